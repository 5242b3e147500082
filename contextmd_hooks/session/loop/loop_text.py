"""What the model and the user are told about a loop."""

from __future__ import annotations

from ...checks import suggestions
from ...core import text
from ..state import loop_state
from ..state.records import Loop, Work
from . import modes

HOW_TO_CANCEL = 'To end it, say "cancel" or run /contextmd:cancel.'
HOW_TO_CONTINUE = '"continue" takes it up again.'
_LONGEST_TASK = 1500


def brief(loop: Loop) -> str:
    """Everything the model needs to take the loop up in a context that has not seen it."""
    return _prompt("loop-brief", loop, method=modes.method(loop))


def feedback(loop: Loop, status: str) -> str:
    """What sends the model back to work."""
    return _prompt("loop-continue", loop, status=status)


def _prompt(name: str, loop: Loop, **more: str) -> str:
    return text.prompt(
        name,
        mode=loop.mode,
        task=text.clip(loop.item if loop.planItem else loop.task, _LONGEST_TASK),
        rule=_rule(loop),
        count=loop.reinforcement_count,
        limit=loop.maxReinforcements,
        **more,
    )


def _rule(loop: Loop) -> str:
    checked = ""
    if loop.checks and not loop.writes_the_plan:
        checked = " " + text.prompt("rule-checked", commands=commands(loop))
    rule = modes.done_rule(loop)
    needs_a_claim = loop.gateReport or not Work(**loop.work).failed_first
    if rule == modes.CHECKS and needs_a_claim:
        rule = "checks-and-claim"
    done = text.prompt(f"rule-{rule}", commands=commands(loop), checked=checked)
    return f"{done} {text.prompt('rule-honest')}"


def commands(loop: Loop) -> str:
    return " and ".join(f"`{text.clip(check['command'], 400)}`" for check in loop.checks)


def place(loop: Loop) -> str:
    """Where the checks ran, if that is not where the loop began."""
    return f" in {loop.movedTo}" if loop.movedTo else ""


def checked_by(loop: Loop) -> str:
    rule = modes.done_rule(loop)
    if rule == modes.ISSUES:
        return "It ends when no issue is ready or in progress; each issue's own gate checks it."
    if rule == modes.PLAN and loop.checks:
        return f"Each item is ticked once the model says it is done and it passes {commands(loop)}."
    if rule == modes.PLAN:
        return "No checks are set, so each item is ticked on the model's word."
    if not loop.checks:
        return "No checks are set, so the model's word will end it."
    if rule == modes.CHECKS:
        return f"It is checked at every stop by {commands(loop)}."
    return f"It is checked when the model says it is done by {commands(loop)}."


def summary(loop: Loop) -> str:
    status = loop_state.status(loop)
    if status == loop_state.ENDED:
        return f"{loop.mode} ended: {loop.message or loop.deactivatedReason}"
    progress = loop.progress()
    if status == loop_state.WAITING:
        progress += f", waiting ({loop.waiting})"
    elif status != loop_state.RUNNING:
        progress += f", paused ({loop.paused})"
    return f"{progress}: {text.line(loop.task)}"


def news(lines: list[str]) -> str:
    return "\n".join(f"contextmd: {line}" for line in lines)


def cancelled(loop: Loop) -> str:
    return f"contextmd: {loop.progress()} is cancelled."


def awaits_an_answer(loop: Loop) -> str:
    return f"contextmd: {loop.progress()} waits for your answer, and then goes on. {HOW_TO_CANCEL}"


def interrupted(loop: Loop) -> str:
    return f"contextmd: {loop.progress()} is paused, as you interrupted it. {HOW_TO_CONTINUE}"


def command_to_set_a_check(workdir: str) -> str:
    command = suggestions.suggest(workdir).get("test", "YOUR TEST COMMAND")
    return f'context-md config checks.test "{command}"'
