"""Our hooks against those of GSD and oh-my-claudecode, each started as its own settings start it."""

from __future__ import annotations

import json
import shlex
import time
from functools import partial

from .hooks import EVENTS, KB
from .measure import ROOT, Case, Report, Scratch, hook_commands

GSD = ROOT / ".cache/gsd/node_modules/@opengsd/gsd-core"
OMC = ROOT / ".cache/omc/node_modules/oh-my-claude-sisyphus"
_BATCH = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": "a line of output\n" * 70}


def compared(scratch: Scratch, report: Report) -> None:
    transcript = scratch.transcript(100 * KB)
    scratch.env["TMPDIR"] = str(scratch.folder)

    def event(name: str, session: str = "bench", **fields: object) -> str:
        return scratch.event(name, transcript, session, **{**EVENTS.get(name, {}), **fields})

    def gsd_event() -> str:
        """GSD reads the context figure from a file that its status line keeps fresh."""
        figure = {"remaining_percentage": 70, "used_pct": 30, "timestamp": int(time.time())}
        (scratch.folder / "claude-ctx-bench.json").write_text(json.dumps(figure))
        return event("PostToolUse", "bench", **_BATCH)

    def omc(script: str, stdin: str, expect: str) -> Case:
        command = f'node "$CLAUDE_PLUGIN_ROOT"/scripts/run.cjs "$CLAUDE_PLUGIN_ROOT"/scripts/{script}.mjs'
        return Case(
            ["/bin/sh", "-c", command], partial(str, stdin), {"CLAUDE_PLUGIN_ROOT": str(OMC), "OMC_NOTIFY": "0"}, expect
        )

    def ours(name: str, stdin: str, expect: str | None = None) -> Case:
        """The one hook that Claude Code waits for at the event."""
        (argv,) = hook_commands(name).values()
        return Case(argv, partial(str, stdin), expect=expect)

    def working() -> str:
        """A loop that sees no tool used between stops ends itself."""
        scratch.run(ours("PostToolBatch", event("PostToolBatch", "our-loop")))
        return event("Stop", "our-loop")

    scratch.env["CONTEXTMD_LOOP_MAX_REINFORCEMENTS"] = "10000"
    scratch.run(
        ours("UserPromptSubmit", event("UserPromptSubmit", "our-loop", prompt="ralph: port it"), "ralph started")
    )
    our_loop = ours("Stop", event("Stop", "our-loop"), "loop goes on")
    our_loop.prepare = working
    _start_their_loop(scratch)
    monitor = ["/bin/sh", "-c", f"node {shlex.quote(str(GSD / 'hooks/gsd-context-monitor.js'))}"]
    prompt, stop = event("UserPromptSubmit"), event("Stop")
    pairs = {
        "Tool batch, against GSD": (ours("PostToolBatch", event("PostToolBatch")), Case(monitor, gsd_event), 2),
        "Prompt, against oh-my-claudecode": (
            ours("UserPromptSubmit", prompt),
            omc("keyword-detector", prompt, '"continue"'),
            6,
        ),
        "Idle Stop, against oh-my-claudecode": (ours("Stop", stop), omc("persistent-mode", stop, '"continue"'), 6),
        "Stop in a loop, against oh-my-claudecode": (
            our_loop,
            omc("persistent-mode", event("Stop", "their-loop"), "RALPH LOOP"),
            2,
        ),
    }
    cases = {f"{side} {name}": case for name, pair in pairs.items() for side, case in enumerate(pair[:2])}
    times = scratch.times({"bare": scratch.bare, **cases})
    for name, (_, _, target) in pairs.items():
        mine, theirs = times[f"0 {name}"], times[f"1 {name}"]
        report.row(
            name, theirs / mine, "x", target, at_least=True, note=f"{mine * 1000:.0f} ms against {theirs * 1000:.0f} ms"
        )


def _start_their_loop(scratch: Scratch) -> None:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    state = {"active": True, "iteration": 1, "max_iterations": 10_000, "prompt": "port it", "session_id": "their-loop"}
    path = scratch.project / ".omc/state/sessions/their-loop/ralph-state.json"
    path.parent.mkdir(parents=True)
    path.write_text(
        json.dumps({**state, "project_path": str(scratch.project), "started_at": now, "last_checked_at": now})
    )
