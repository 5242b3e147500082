"""The runner's own time between two sessions of the real Claude Code."""

from __future__ import annotations

import json
import re
from typing import Any

from tests.support.model import ALLOWED, CURRENT, Host, Reply, bash, program
from tests.support.world import World

from .measure import Report, Scratch


def between_sessions(scratch: Scratch, report: Report) -> None:
    if not program(CURRENT).exists():
        print("  (skipped: it needs npm, to install Claude Code)")
        return
    world = World(scratch.folder)
    world.git("init", "-q")
    world.commit({f"src/{number}.py": str(number) for number in range(2000)})
    host = Host(world, CURRENT)

    def script(request: Any) -> Any:
        return Reply("Notes.", 150_000) if request.turn else bash("echo x >> rounds; sleep 0.3", 150_000)

    host.script = script
    try:
        done = world.cli("run", "Work", "--until", 'test "$(wc -l < rounds)" -ge 10', "--json", "--", *ALLOWED)
    finally:
        host.close()
    gaps = re.findall(r"([\d.]+) s since the previous session", world.read(json.loads(done.stdout)["log"]))
    report.row(f"longest of {len(gaps)} gaps between sessions", max(map(float, gaps)), "s", 1)
