"""The swarm mode's view of the issues. Hooks cannot read the store, so this asks `context-md`."""

from __future__ import annotations

import shlex
import tempfile
import time

from ...core import clock, commands, fastjson, files, launcher, text
from ...core.errors import Error
from ..state.store import Session


def survey(session: Session, seconds: float) -> tuple[list[int], list[int]]:
    """The issues that are ready and those in progress. The counts go to `swarm-summary.json`."""
    with tempfile.TemporaryDirectory() as folder:
        command = f"{launcher.command()} issue list --status all --json >{shlex.quote(folder + '/out')}"
        result = commands.run(command, session.project, time.monotonic() + seconds)
        if result.code != 0:
            raise Error(f"the issues could not be read: {text.line(result.output, 300) or 'context-md did not finish'}")
        issues = fastjson.objects(fastjson.loads(files.read_text(folder + "/out") or ""))
    ready = [issue["number"] for issue in issues if issue["ready"]]
    by_status = {
        s: [i["number"] for i in issues if i["status"] == s] for s in ("open", "in_progress", "review", "closed")
    }
    summary = {"version": 1, "updatedAt": clock.stamp(), "ready": len(ready)} | {
        s: len(n) for s, n in by_status.items()
    }
    with session.lock():
        files.write_atomic(session.file("swarm-summary.json"), fastjson.pretty(summary), mode=0o600)
    return ready, by_status["in_progress"]


def describe(ready: list[int], in_progress: list[int]) -> str:
    def listed(numbers: list[int]) -> str:
        return ", ".join(f"#{number}" for number in numbers[:50]) or "none"

    return text.prompt("loop-swarm", ready=listed(ready), in_progress=listed(in_progress))
