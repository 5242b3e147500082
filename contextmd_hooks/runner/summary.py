"""The end of a run: its summary, and the command that tells the user."""

from __future__ import annotations

import time
from typing import NamedTuple

from ..core import commands, fastjson, files, text
from ..core.git import clean_environment
from ..core.redact import redact, redact_values
from .results import ALL_DONE, ItemResult, counts
from .run import Run

_ON_EXIT_SECONDS = 60


class Summary(NamedTuple):
    """These are the fields of `run --json`."""

    status: str
    message: str
    items: list[ItemResult]
    sessions: int
    cost_usd: float
    seconds: float
    start_commit: str | None
    review_command: str | None
    log: str
    id: str
    cost_is_estimated: bool
    plan: dict[str, object] | None

    def as_json(self) -> dict[str, object]:
        fields = {"version": 1, **self._asdict()}
        fields["items"] = [item.as_json() for item in self.items]
        return fields


def build(run: Run, start_commit: str, items: list[ItemResult]) -> Summary:
    status = ALL_DONE
    message = counts(items)
    if run.stop:
        status = run.stop.status
        message = f"{message} {run.stop.message}".strip()

    history = run.record.history
    own_sessions = [session for session in history.sessions.values() if session.started >= history.latest.started]
    return Summary(
        status=status,
        message=redact(message),
        items=[item._replace(task=redact(item.task), detail=redact(item.detail)) for item in items],
        sessions=run.sessions,
        cost_usd=round(run.cost, 4),
        seconds=round(time.time() - run.started, 1),
        start_commit=start_commit or None,
        review_command=f"git diff {start_commit[:12]} && git status --short" if start_commit else None,
        log=run.log_path,
        id=run.record.id,
        cost_is_estimated=any(session.cost_is_estimated for session in own_sessions),
        plan=redact_values(history.latest.plan or None),
    )


def publish(run: Run, summary: Summary) -> None:
    """Write the summary beside the log, and run `run.on_exit`."""
    path = run.log_path.removesuffix(".log") + ".json"
    try:
        files.write_atomic(path, fastjson.pretty(summary.as_json()), mode=0o600)
    except OSError as error:
        run.note(f"warning: the summary was not saved: {error.strerror}")
    _run_on_exit(run, summary, path)


def _run_on_exit(run: Run, summary: Summary, summary_path: str) -> None:
    command = run.settings["run.on_exit"]
    if not command:
        return
    env = clean_environment() | {
        "CONTEXTMD_RUN_STATUS": summary.status,
        "CONTEXTMD_RUN_MESSAGE": summary.message,
        "CONTEXTMD_RUN_SUMMARY": summary_path,
    }
    result = commands.run(command, run.project, time.monotonic() + _ON_EXIT_SECONDS, env)
    if result.code != 0:
        run.note(f"warning: run.on_exit failed: {text.line(result.output, 300)}")
