"""Whether work on an issue can begin: the checks of `validate --pre-exec`."""

from __future__ import annotations

from ..store import blockers
from ..store.checklist import FAILED, PASSED, Item
from ..store.model import Issue
from ..store.repo import Repo
from ..store.store import Snapshot
from . import context_file


def check(repo: Repo, snapshot: Snapshot, issue: Issue) -> list[Item]:
    staleness = context_file.staleness(repo, snapshot, issue)
    return [
        _item("context file", staleness, f"context-md context refresh {issue.number}"),
        _item("dependencies closed", _open_dependencies(snapshot, issue), "Finish and merge those first."),
        _item("no blockers", "; ".join(blockers.of(issue)), "Resolve each, then tick it or remove the label."),
    ]


def _open_dependencies(snapshot: Snapshot, issue: Issue) -> str:
    numbers = snapshot.waiting_on(issue)
    if not numbers:
        return ""
    return "not closed: " + ", ".join(f"#{number}" for number in numbers)


def _item(name: str, problem: str, remedy: str) -> Item:
    if problem:
        return Item(name=name, state=FAILED, detail=problem, remedy=remedy)
    return Item(name=name, state=PASSED)
