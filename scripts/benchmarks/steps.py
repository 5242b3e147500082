"""What a plugin adds to a tool step, inside the real Claude Code."""

from __future__ import annotations

import json
import random
import shlex
import shutil
import statistics
import time
from pathlib import Path
from typing import Any

from tests.support.model import ALLOWED, CURRENT, Host, Reply, bash
from tests.support.world import World, copy_plugin

from .measure import Report, Scratch
from .peers import GSD

_STEPS = 45
# A session's first steps warm it up.
_STEPS_LEFT_OUT = 5


def added_to_a_step(scratch: Scratch, report: Report) -> None:
    world = World(scratch.folder)
    world.env["CONTEXTMD_PYTHON"] = scratch.python
    node = shutil.which("node") or "node"
    host = Host(world, CURRENT)
    monitor = shlex.join([node, str(GSD / "hooks/gsd-context-monitor.js")])
    plugins = {
        "no plugin": None,
        "exit 0": _plugin_with(world, "exit", "PostToolBatch", "exit 0"),
        "contextmd": copy_plugin(world.folder / "ours"),
        "contextmd without its mod": _without_the_mod(copy_plugin(world.folder / "no-mod")),
        "GSD's monitor": _plugin_with(world, "gsd", "PostToolUse", monitor),
    }
    seconds: dict[str, list[float]] = {name: [] for name in plugins}
    order = list(plugins)
    shuffler = random.Random(0)
    try:
        for _ in range(max(scratch.rounds // 4, 1)):
            shuffler.shuffle(order)
            for name in order:
                seconds[name] += _time_steps(host, plugins[name])
    finally:
        host.close()
    if "error" in world.log():
        raise SystemExit(f"A hook failed:\n{world.log()[:2000]}")

    medians = {name: statistics.median(times) * 1000 for name, times in seconds.items()}
    bare = medians.pop("no plugin")
    least = medians.pop("exit 0") - bare
    print(f"  a step takes {bare:.1f} ms, and a hook that is only `exit 0` adds {least:.1f} ms")
    ours = medians.pop("contextmd") - bare
    report.row("contextmd, against that hook", ours / least, "x", 2.5, note=f"{ours:.1f} ms")
    for name, median in medians.items():
        print(f"  {name}: {(median - bare) / least:.2f} x, {median - bare:.1f} ms")


def _time_steps(host: Any, plugin: Path | None) -> list[float]:
    """From each model request of one session to the next."""
    arrivals = []

    def script(request: Any) -> Any:
        arrivals.append(time.perf_counter())
        if request.turn == 0:
            _give_gsd_its_figure(host.world, request.session)
        return bash("true") if request.turn < _STEPS else Reply("Done.")

    host.script = script
    host.run("-p", "Work", *(["--plugin-dir", plugin] if plugin else []), *ALLOWED)
    host.requests.clear()
    gaps = [later - earlier for earlier, later in zip(arrivals, arrivals[1:])]
    return gaps[_STEPS_LEFT_OUT:]


def _give_gsd_its_figure(world: Any, session: str) -> None:
    """GSD reads it from a file that its status line writes."""
    figure = {"remaining_percentage": 70, "used_pct": 30, "timestamp": int(time.time())}
    world.write(f"claude-ctx-{session}.json", figure, Path(world.env["TMPDIR"]))


def _plugin_with(world: Any, name: str, event: str, command: str) -> Path:
    folder: Path = world.folder / name
    world.write(".claude-plugin/plugin.json", {"name": name, "hooks": "./hooks.json"}, folder)
    world.write("hooks.json", {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}, folder)
    return folder


def _without_the_mod(plugin: Path) -> Path:
    hooks_file = plugin / "hooks.json"
    hooks_file.write_text(json.dumps({"hooks": json.loads(hooks_file.read_text())["hooks"]}))
    return plugin
