"""Whether work on an issue can begin: the checks of `validate --pre-exec`."""

from __future__ import annotations

from ...core import text
from ..store import body
from ..store.model import FAILED, PASSED, Issue, Item
from ..store.repo import Repo
from ..store.store import Snapshot
from . import context_file

_BLOCKING_LABELS = ("blocked", "status:blocked")


def check(repo: Repo, snapshot: Snapshot, issue: Issue) -> list[Item]:
    staleness = context_file.staleness(repo, snapshot, issue)
    return [
        _item("context file", staleness, f"context-md context refresh {issue.number}"),
        _item("dependencies closed", _open_dependencies(snapshot, issue), "Finish and merge those first."),
        _item("no blockers", "; ".join(blockers(issue)), "Resolve each, then tick it or remove the label."),
    ]


def blockers(issue: Issue) -> list[str]:
    """The labels that block the issue, and the unticked items under "Blockers"."""
    found = [f"the label {label}" for label in issue.labels if label.lower() in _BLOCKING_LABELS]
    if "blocker" in issue.body.lower():  # parsing is slow, and a run asks this of every issue
        entries = body.parse(issue.body).entries(body.BLOCKERS)
        found += [text.line(entry.text, 80) for entry in entries if not entry.ticked]
    return found


def _open_dependencies(snapshot: Snapshot, issue: Issue) -> str:
    numbers = snapshot.waiting_on(issue)
    if not numbers:
        return ""
    return "not closed: " + ", ".join(f"#{number}" for number in numbers)


def _item(name: str, problem: str, remedy: str) -> Item:
    if problem:
        return Item(name=name, state=FAILED, detail=problem, remedy=remedy)
    return Item(name=name, state=PASSED)
