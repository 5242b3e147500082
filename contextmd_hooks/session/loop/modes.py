"""A mode's method and done rule, which its file in `prompts/modes/` gives."""

from __future__ import annotations

from ...core import front_matter, text
from ...core.errors import Error
from ..state.records import Loop
from ..words import keywords

# The done rules, as the files name them. verdict.py applies them.
CLAIM = "claim"  # the model says so, and the checks pass
CHECKS = "checks"  # the checks pass
QUEUE = "queue"  # the queue is empty
ISSUES = "issues"  # no issue is ready or in progress
PLAN = "plan"  # with --plan, in any mode: each item has been claimed and checked


def done_rule(loop: Loop) -> str:
    if loop.planItem:
        return PLAN
    rule = front_matter.flat_values(_file(loop).front)["done"]
    if loop.plan and rule == CHECKS:  # one command that passes says nothing about each of many items
        return CLAIM
    if loop.until and rule == CLAIM:
        return CHECKS
    return rule


def method(loop: Loop) -> str:
    return _file(loop).body


def _file(loop: Loop) -> front_matter.Parts:
    if loop.mode not in keywords.MODES:
        raise Error(f"There is no mode {loop.mode!r}.", f"The modes are {', '.join(keywords.MODES)}.")
    return front_matter.split(text.prompt(f"modes/{loop.mode}", other_cli=loop.otherCli))
