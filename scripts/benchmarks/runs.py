"""In the real Claude Code: the runner's own time between sessions, and the text that the plugin adds."""

from __future__ import annotations

import json
import re
from typing import Any

from tests.support.model import ALLOWED, CURRENT, Host, Reply, bash
from tests.support.world import World

from .measure import ROOT, Report, Scratch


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
