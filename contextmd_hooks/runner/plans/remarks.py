"""What to tell the user before work on a plan begins. A loop's hook waits for this, so it loads nothing of a run."""

from __future__ import annotations

import shlex

from ...core import text
from .checklist import Checklist


def about(checklist: Checklist, checks: list[str]) -> list[str]:
    """What will not happen, although the plan might lead the user to expect it."""
    lines = [f"warning: {warning}" for warning in checklist.plan.warnings[:10]]
    skipped = checklist.skipped()
    if skipped:
        lines.append(f"{text.plural(len(skipped), 'optional item')} skipped: {text.line(', '.join(skipped), 150)}")
    own_check = own_check_of(checklist)
    if own_check and own_check not in checks:
        lines.append(f"its own commands are not run. To approve them, add: --until {shlex.quote(own_check)}")
    return lines


def own_check_of(checklist: Checklist) -> str:
    """The plan's commands as one. Empty if any could look other than it is."""
    command = " && ".join(checklist.plan.commands)
    return command if command.isprintable() else ""
