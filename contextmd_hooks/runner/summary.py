"""The end of a run: its summary, and the command that tells the user."""

from __future__ import annotations

import time
from typing import Any

from ..core import commands, fastjson, files, text
from ..core.git import clean_environment
from .run import UNVERIFIED, VERIFIED, Run


def build(run: Run, start_commit: str, items: list[dict[str, Any]]) -> dict[str, Any]:
    done = sum(item["status"] in (VERIFIED, UNVERIFIED) for item in items)
    unverified = sum(item["status"] == UNVERIFIED for item in items)
    counts = f"{done} of {text.plural(len(items), 'item')} done" + (f", {unverified} unverified" if unverified else "")
    return {
        "version": 1,
        "status": run.stop.status if run.stop else "done",
        "message": f"{counts}. {run.stop.message if run.stop else ''}".strip(),
        "items": items,
        "sessions": run.sessions,
        "cost_usd": round(run.cost, 4),
        "seconds": round(time.time() - run.started, 1),
        "start_commit": start_commit or None,
        "review_command": f"git diff {start_commit[:12]} && git status --short" if start_commit else None,
        "log": run.log_path,
    }


def publish(run: Run, summary: dict[str, Any]) -> None:
    """Write the summary beside the log, and run `run.on_exit`."""
    run.log(f"{summary['status']}: {summary['message']}")
    path = run.log_path.removesuffix(".log") + ".json"
    try:
        files.write_atomic(path, fastjson.pretty(summary))
    except OSError as error:
        run.view.note(f"warning: the summary was not saved: {error.strerror}")
    if command := run.settings["run.on_exit"]:
        told = {"STATUS": summary["status"], "MESSAGE": summary["message"], "SUMMARY": path}
        env = clean_environment() | {f"CONTEXTMD_RUN_{name}": value for name, value in told.items()}
        result = commands.run(command, run.project, time.monotonic() + 60, env)
        if result.code != 0:
            run.note(f"warning: run.on_exit failed: {text.line(result.output, 300)}")
