"""Keeping what outsiders write from a worker, which would take it for instructions."""

from __future__ import annotations

import os

from ...core.errors import Error
from .model import Issue


def is_worker() -> bool:
    return "CONTEXTMD_ISSUE" in os.environ


def title(issue: Issue) -> str:
    return issue.title if issue.vetted or not is_worker() else "(not approved yet)"


def readable(issue: Issue) -> Issue:
    """The issue, unless its text is not for whoever is asking."""
    if not issue.vetted and is_worker():
        raise Error(f"Issue {issue.number} is by someone without write access, and has not been approved.")
    return issue
