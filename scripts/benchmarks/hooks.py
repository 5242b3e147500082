"""The hooks against a bare interpreter, and what they cost when they have work."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import time
import uuid
from functools import partial
from pathlib import Path

from contextmd_hooks.session.handoff import backlog
from tests.support.world import wait_for

from .measure import CLI, Case, Report, Scratch, hook_commands

KB, MB = 1024, 1024 * 1024
EVENTS: dict[str, dict[str, object]] = {
    "SessionStart": {"source": "startup", "model": "claude-opus-5"},
    "UserPromptSubmit": {"prompt": "Please fix the failing test in the exporter."},
    "PostToolBatch": {"tool_calls": [{"tool_name": "Bash", "tool_response": "a line of output\n" * 70}]},
    "Stop": {"last_assistant_message": "Done.", "background_tasks": [], "session_crons": []},
    "SubagentStart": {"agent_type": "general-purpose", "agent_id": "a1"},
    "SessionEnd": {"reason": "other"},
}


def _shim(scratch: Scratch) -> dict[str, str]:
    """An environment whose `python3` is pyenv's real shim, if pyenv provides this interpreter."""
    root, _, version = scratch.python.partition("/versions/")
    if not Path(root, "shims/python3").exists():
        return {}
    return {
        "PATH": f"{root}/shims{os.pathsep}{os.environ['PATH']}",
        "PYENV_VERSION": version.partition("/")[0],
        "CONTEXTMD_STATE_DIR": str(scratch.folder / "shim-state"),
    }


def idle(scratch: Scratch, report: Report) -> None:
    small, large = scratch.transcript(100 * KB), scratch.transcript(200 * MB)
    variants: dict[str, tuple[Path, dict[str, str]]] = {"100 KB": (small, {}), "200 MB": (large, {})}
    if shim := _shim(scratch):
        variants["pyenv shim"] = (small, shim)
    else:
        print("  (this interpreter is not pyenv's, so the shim is not measured)")

    def payload(event: str, transcript: Path) -> str:
        session = str(uuid.uuid4()) if event == "SessionStart" else "bench"
        return scratch.event(event, transcript, session, **EVENTS[event])

    cases = {"bare": scratch.bare}
    for event in EVENTS:
        for hook, argv in hook_commands(event).items():
            for variant, (transcript, env) in variants.items():
                cases[f"{event}, {hook}, {variant}"] = Case(argv, partial(payload, event, transcript), env)
    status_line = ["/bin/sh", "-c", f"{shlex.quote(CLI)} statusline"]
    cases["status line, 200 MB"] = Case(status_line, partial(payload, "Stop", large), expect="% left")
    times = scratch.times(cases)
    bare = times.pop("bare")
    print(f"  {scratch.python} -I -S -c pass: {bare * 1000:.1f} ms")
    for name, seconds in times.items():
        report.row(name, seconds / bare, "x", 2, note=f"{seconds * 1000:.1f} ms")


def command_help(scratch: Scratch, report: Report) -> None:
    scratch.build_environment()
    times = scratch.times({"bare": scratch.bare, "help": Case([CLI, "--help"], expect="Try it and set it up:")})
    report.row("context-md --help", times["help"] / times["bare"], "x", 8, note=f"{times['help'] * 1000:.0f} ms")


def work(scratch: Scratch, report: Report) -> None:
    full = scratch.transcript(200 * MB, tokens=150_000)
    (scratch.project / "new.txt").write_text("uncommitted")

    def payload() -> str:
        _wait_for_journals(scratch)
        return scratch.event("Stop", full, str(uuid.uuid4()), **EVENTS["Stop"])

    wrap_up = Case(hook_commands("Stop")["persistent-mode"], payload, expect="/clear")
    report.row("wrap-up, 200 MB transcript", scratch.times({"": wrap_up}, 5)[""], "s", 3)
    report.row("wrap-up, 200 MB transcript, peak memory", _peak_megabytes(scratch, wrap_up), "MB", 100)
    print(f"  the earlier part of its journal was complete {_wait_for_journals(scratch):.1f} s after that")

    def one_more_turn() -> str:
        _wait_for_journals(scratch)
        with full.open("a") as file:
            file.write(scratch.transcript(20 * KB, tokens=150_000).read_text())
        return scratch.event("PreCompact", full, "refreshed")

    refresh = Case(hook_commands("PreCompact")["context-monitor"], one_more_turn, expect="Dead ends")
    report.row("a refresh of it, one turn later", scratch.times({"": refresh}, 5)[""], "s", 1)

    log = '2026-01-01 ERROR the worker can\'t stop: "timeout" in `poll` until retry\n'
    prompts = {
        "1 MB prompt": ("Why does this fail?\n", None),
        "1 MB prompt that starts a loop": ("ralph: fix this\n", "ralph started"),
        "1 MB prompt with a quoted cancel word": ('what is "cancelomc"?\n', None),
    }
    (detect,) = hook_commands("UserPromptSubmit").values()
    for name, (start, expect) in prompts.items():
        event = scratch.event("UserPromptSubmit", scratch.folder / "none", prompt=start + log * (MB // len(log)))
        seconds = scratch.times({"": Case(detect, partial(str, event), expect=expect)}, 15)[""]
        report.row(name, seconds * 1000, "ms", 100)


def _wait_for_journals(scratch: Scratch) -> float:
    """The process that writes the earlier part of one must not compete with the next run. Returns the seconds waited."""
    started = time.monotonic()
    for path in scratch.project.glob(".agent-context/handoffs/*.earlier.journal.txt"):
        wait_for(partial(_ends_with, path, f"{backlog.END}\n".encode()), seconds=120)
    return time.monotonic() - started


def _ends_with(path: Path, ending: bytes) -> bool:
    with path.open("rb") as file:
        file.seek(-len(ending), os.SEEK_END)
        return file.read() == ending


def _peak_megabytes(scratch: Scratch, case: Case) -> float:
    # Through a small parent, because a child's peak starts from its parent's size.
    program = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL); "
    program += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    argv = [scratch.python, "-c", program, *case.argv]
    peak = int(subprocess.check_output(argv, input=case.prepare(), text=True, cwd=scratch.project, env=scratch.env))
    return peak / (MB if sys.platform == "darwin" else KB)
