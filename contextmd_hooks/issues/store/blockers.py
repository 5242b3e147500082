"""What people have written on an issue to keep work off it."""

from __future__ import annotations

from ...core import text
from . import body
from .model import Issue

_BLOCKING_LABELS = ("blocked", "status:blocked", "status: blocked")


def of(issue: Issue) -> list[str]:
    """The labels that block the issue, and the unticked items under "Blockers"."""
    found = [f"the label {label}" for label in issue.labels if label.lower() in _BLOCKING_LABELS]
    if "blocker" in issue.body.lower():  # parsing is slow, and a listing asks this of every issue
        entries = body.parse(issue.body).entries(body.BLOCKERS)
        found += [f'the blocker "{text.line(entry.text, 80)}"' for entry in entries if not entry.ticked]
    return found
