"""Runs: the runner's own time between sessions, the report of a long one, and the text that the plugin adds."""

from __future__ import annotations

import json
import os
import re
from typing import Any
from unittest import mock

from contextmd_hooks.runner.record import events
from tests.support.model import ALLOWED, CURRENT, Host, Reply, bash
from tests.support.recorded import Recorded
from tests.support.world import World

from .measure import CLI, ROOT, Case, Report, Scratch, sentences

_SESSIONS = 500
_STEPS_IN_A_SESSION = 100


def between_sessions(scratch: Scratch, report: Report) -> None:
    world = World(scratch.folder)
    world.git("init", "-q")
    world.commit({f"src/{number}.py": str(number) for number in range(2000)})
    host = Host(world, CURRENT)

    def script(request: Any) -> Any:
        notes = "Notes." if len(host.sessions()) < 10 else "CONTEXTMD_DONE"
        return Reply(notes, 150_000) if request.turn else bash("echo x >> rounds; sleep 0.3", 150_000)

    host.script = script
    try:
        done = world.cli("run", "Work", "--until", 'test "$(wc -l < rounds)" -ge 10', "--json", "--", *ALLOWED)
    finally:
        host.close()
    gaps = re.findall(r"([\d.]+) s since the previous session", world.read(json.loads(done.stdout)["log"]))
    report.row(f"longest of {len(gaps)} gaps between sessions", max(map(float, gaps)), "s", 1)


def long_report(scratch: Scratch, report: Report) -> None:
    scratch.build_environment()
    with mock.patch.dict(os.environ, scratch.env, clear=True):
        _record_a_long_run(scratch)
    cases = {
        "bare": scratch.bare,
        "runs show": Case([CLI, "runs", "show"], expect=f"Session {_SESSIONS}:"),
        "runs show --json": Case([CLI, "runs", "show", "--json"], expect=f'"session": {_SESSIONS}'),
    }
    times = scratch.times(cases, rounds=10)
    bare = times.pop("bare")
    for name, seconds in times.items():
        report.row(f"{name}, {_SESSIONS} sessions", seconds, "s", 1, note=f"{seconds / bare:.0f} times a bare start")


def _record_a_long_run(scratch: Scratch) -> None:
    """Each session makes tool calls, fails a check, changes five files and leaves a note of 2,000 characters."""
    words = sentences()
    run = Recorded(scratch.project)
    for _ in range(_SESSIONS):
        with run.session(note="\n".join(next(words) for _ in range(20))) as entry:
            for _ in range(_STEPS_IN_A_SESSION):
                run.record.add(events.STEP, item=run.subject.item, number=entry.number, action=next(words), tokens=1)
            failure = {"summary": "`pytest` exited 1", "passed": False, "output": next(words) * 20}
            run.record.add(events.CHECKED, session_id=entry.session_id, results=[failure])
            for name in "abcde":
                (scratch.project / name).write_text(next(words))
    run.end()


def added_text(scratch: Scratch, report: Report) -> None:
    world = World(scratch.folder)
    host = Host(world, CURRENT)
    try:
        for plugin in ([], ["--plugin-dir", ROOT]):
            host.run("-p", "hello", *plugin)
    finally:
        host.close()
    without, loaded = (len(json.dumps(request.body, ensure_ascii=False)) for request in host.requests)
    report.row("characters that the plugin adds to a request", loaded - without, "", 1000)
