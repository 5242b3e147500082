"""What the model and the user are told about a loop."""

from __future__ import annotations

from ...core import front_matter, text
from ...core.errors import Error
from ..state.loop_state import Loop
from ..words import keywords

# The done rules, as each mode's file names them.
CLAIM, CHECKS, QUEUE, ISSUES = "claim", "checks", "queue", "issues"
HOW_TO_CANCEL = 'To end it, say "cancel" or run /contextmd:cancel.'


def _mode_file(loop: Loop) -> tuple[str, str]:
    if loop.mode not in keywords.MODES:
        raise Error(f"There is no mode {loop.mode!r}.", f"The modes are {', '.join(keywords.MODES)}.")
    front, method = front_matter.split(text.prompt(f"modes/{loop.mode}", other_cli=loop.otherCli))
    return front_matter.flat_values(front)["done"], method


def done_rule(loop: Loop) -> str:
    rule = _mode_file(loop)[0]
    return CHECKS if loop.until and rule == CLAIM else rule


def commands(loop: Loop) -> str:
    return " and ".join(f"`{text.clip(check['command'], 400)}`" for check in loop.checks)


def place(loop: Loop) -> str:
    return f" in {loop.movedTo}" if loop.movedTo else ""


def rule(loop: Loop) -> str:
    checked = " " + text.prompt("rule-checked", commands=commands(loop)) if loop.checks else ""
    done = text.prompt(f"rule-{done_rule(loop)}", commands=commands(loop), checked=checked)
    return f"{done} {text.prompt('rule-blocked')}"


def _task(loop: Loop) -> str:
    return text.clip(loop.task, 1500)


def brief(loop: Loop) -> str:
    """Everything the model needs to take the loop up in a context that has not seen it."""
    counts = {"count": loop.reinforcement_count, "limit": loop.maxReinforcements}
    method = _mode_file(loop)[1]
    return text.prompt("loop-brief", mode=loop.mode, task=_task(loop), method=method, rule=rule(loop), **counts)


def feedback(loop: Loop, status: str) -> str:
    counts = {"count": loop.reinforcement_count, "limit": loop.maxReinforcements}
    return text.prompt("loop-continue", mode=loop.mode, task=_task(loop), status=status, rule=rule(loop), **counts)


def checked_by(loop: Loop) -> str:
    if done_rule(loop) == ISSUES:
        return "It ends when no issue is ready or in progress; each issue's own gate checks it."
    if not loop.checks:
        return "No checks are set, so the model's word will end it."
    when = "at every stop" if done_rule(loop) == CHECKS else "when the model says it is done"
    return f"It is checked {when} by {commands(loop)}."


def summary(loop: Loop) -> str:
    if not loop.active:
        return f"{loop.mode} ended: {loop.message or loop.deactivatedReason}"
    state = f", paused ({loop.paused})" if loop.paused else f", waiting ({loop.waiting})" if loop.waiting else ""
    return f"{loop.progress()}{state}: {text.line(loop.task)}"
