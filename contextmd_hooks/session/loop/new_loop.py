"""Making a loop, with its commands and limits fixed."""

from __future__ import annotations

import time

from ...checks.running import Check
from ...core import clock, files, text
from ...core.errors import Error
from ..state import loop_state
from ..state.records import Loop
from ..state.store import Session
from . import loop_text, modes

_LONGEST_TASK = 50_000
_MAX_PROBLEMS_SHOWN = 5
_DEFAULT_TASKS = {
    "ultraqa": "Make the checks pass.",
    "pipeline": "Work through the queue.",
    "swarm": "Work through the ready issues.",
}


def prepare(
    session: Session, mode: str, task: str, until: str = "", check: str = "", rounds: int | None = None
) -> Loop:
    """A running loop that is not stored yet, or an Error if the mode lacks what it needs.

    `until` ends the loop by itself when it passes. `check` only takes the place of the project's checks.
    """
    settings = session.settings
    now = time.time()
    loop = Loop(
        mode=mode,
        id=str(time.time_ns()),
        task=text.clip(task or _default_task(mode, until), _LONGEST_TASK),
        startedAt=clock.stamp(now),
        projectDir=session.workdir,
        maxReinforcements=rounds or settings["loop.max_reinforcements"],
        until=until,
        checks=[planned._asdict() for planned in _checks(session, until or check)],
        timeout=settings["checks.timeout"],
        protect=settings["checks.protect"],
        strict=settings["checks.strict"],
        otherCli=settings["loop.other_cli"],
    )
    loop_state.start(loop, now, session.turn, files.size(session.transcript))
    _require_what_it_needs(session, loop)
    return loop


def _default_task(mode: str, until: str) -> str:
    if mode in _DEFAULT_TASKS:
        return _DEFAULT_TASKS[mode]
    return f"Make `{until}` pass." if until else ""


def _checks(session: Session, typed_command: str) -> list[Check]:
    if typed_command:
        # It is relative to where the session began, which may be below the project's root.
        has_moved = session.workdir != session.project
        return [Check("until", typed_command, session.workdir if has_moved else session.start_dir)]
    if session.settings.check_problems:
        problems = "\n".join(session.settings.check_problems[:_MAX_PROBLEMS_SHOWN])
        fact = f"no loop was started, as it might run without your checks.\n{problems}"
        raise Error(fact, 'Correct the settings, or add --until "COMMAND".')
    checks = []
    for name in ("build", "test", "lint"):
        command = session.settings[f"checks.{name}"].strip()
        if command:
            checks.append(Check(name, command, session.workdir))
    return checks


def _require_what_it_needs(session: Session, loop: Loop) -> None:
    rule = modes.done_rule(loop)
    if not loop.task:
        raise Error(f"{loop.mode} needs a task.", '/contextmd:loop make the tests pass --until "pytest -q"')
    if rule == modes.CHECKS and not loop.checks:
        fix = loop_text.command_to_set_a_check(session.workdir)
        raise Error(f'{loop.mode} needs something to check. Add --until "COMMAND", or set one:', fix)
    if loop.mode == "hulw" and not loop.otherCli:
        raise Error("hulw needs to know your other coding CLI.", 'context-md config loop.other_cli "opencode run"')
