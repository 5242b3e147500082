"""Keeping what outsiders write from a worker, which would take it for instructions."""

from __future__ import annotations

import os

from ...core.errors import Error
from .model import Issue


def is_worker() -> bool:
    return "CONTEXTMD_ISSUE" in os.environ


def _is_hidden(issue: Issue) -> bool:
    return not issue.vetted and is_worker()


def title(issue: Issue) -> str:
    if _is_hidden(issue):
        return "(not approved yet)"
    return issue.title


def readable(issue: Issue) -> Issue:
    """The issue, or an Error if a worker asks for one that is not approved."""
    if _is_hidden(issue):
        raise Error(f"Issue {issue.number} is by someone without write access, and has not been approved.")
    return issue
