"""The dashboard as static pages. They hold no script and load nothing, so they can be opened or hosted anywhere."""

from __future__ import annotations

import os
import re
from typing import Any

from ...core import clock, files, text
from ...core.errors import Error
from ..rendering import GENERATOR_TAG, render
from ..store import changes, texts
from ..store.model import Issue
from ..store.store import Snapshot
from . import board, metrics, needs
from .board import Board
from .history import History
from .needs import Need
from .story import Teller

PAGES = {
    "index": "Overview",
    "backlog": "Backlog",
    "closed": "Closed",
    "trends": "Trends",
    "agents": "Agents",
    "quality": "Quality",
}
_ISSUES_FOLDER = "issues"
_ISSUE_PAGE = re.compile(r"\d+\.html")
# A run's report has the generator's tag too, so only a page with this is ever deleted.
_ISSUE_TAG = b'<meta name="contextmd" content="issue">'
# Both tags come before any text of an issue.
_HEAD_BYTES = 1024
_MENTION = re.compile(r"(?<![\w/&])#([1-9][0-9]{0,8})\b")


def write(folder: str, facts: Board, snapshot: Snapshot, histories: list[History]) -> list[str]:
    """Returns the paths of the main pages, the index first."""
    folder = os.path.abspath(folder)
    issues_folder = os.path.join(folder, _ISSUES_FOLDER)
    pages = {page: os.path.join(folder, f"{page}.html") for page in PAGES}
    issue_pages = {number: os.path.join(issues_folder, f"{number}.html") for number in snapshot.numbers()}
    _require_ours(list(pages.values()), GENERATOR_TAG)
    _require_ours(list(issue_pages.values()), _ISSUE_TAG)
    os.makedirs(issues_folder, exist_ok=True)

    values = _values(facts, snapshot)
    teller = Teller(snapshot)
    for history in histories:
        html = render("site/issue.html", page="issue", root="../", story=teller.story(history), **values)
        _save(issue_pages[history.issue.number], html)
    for page, path in pages.items():
        _save(path, render(f"site/{page}.html", page=page, root="", **values))
    _remove_stale(issues_folder, set(issue_pages.values()))
    return list(pages.values())


def _values(facts: Board, snapshot: Snapshot) -> dict[str, Any]:
    """The names that the templates use."""
    closed = board.closed_issues(snapshot)
    published_needs = [_published(need, snapshot.get(need.number)) for need in facts.needs]
    return {
        **facts._asdict(),
        "needs": published_needs,
        "need_of": {need.number: need for need in published_needs},
        "needs_nobody": facts.needs_nobody,
        "waiting_runs": facts.waiting_runs,
        "closed": closed,
        "listed": {issue.number: issue for issue in [*facts.backlog, *closed]},
        # The site may be public, so a page takes a title from here and from nowhere else.
        "titles": {issue.number: _published_title(issue) for issue in snapshot.all()},
        # Release 0.1.0 shares the store, and lets more secrets into it.
        "cleaned": texts.cleaned,
        "pages": PAGES,
        "headings": needs.HEADINGS,
        "labels": metrics.LABELS,
        "shown": metrics.shown,
        "remark": metrics.remark,
        "clock": clock,
        "plural": text.plural,
        "change_in_words": changes.in_words,
        "split_at_mentions": _MENTION.split,
    }


def _published_title(issue: Issue) -> str:
    return texts.cleaned(issue.title) if issue.vetted else "(not approved yet)"


def _published(need: Need, issue: Issue) -> Need:
    """A need's text may quote a blocker from the issue's."""
    if issue.vetted:
        return need._replace(text=texts.cleaned(need.text))
    return need._replace(text="Its text is by someone without write access, and is not approved.")


def _require_ours(paths: list[str], tag: bytes) -> None:
    for path in paths:
        if os.path.lexists(path) and not _has_tag(path, tag):
            raise Error(f"{path} was not written by contextmd, so it is not replaced.", "Choose another folder.")


def _has_tag(path: str, tag: bytes) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return tag in file.read(_HEAD_BYTES)


def _save(path: str, html: str) -> None:
    """A page can be written again, so it is not worth a disk flush."""
    files.write_atomic(path, html.encode("utf-8", "replace"), durable=False)


def _remove_stale(folder: str, current: set[str]) -> None:
    """A renumbering leaves pages under numbers that no issue has."""
    for name in filter(_ISSUE_PAGE.fullmatch, os.listdir(folder)):
        path = os.path.join(folder, name)
        if path not in current and not os.path.islink(path) and _has_tag(path, _ISSUE_TAG):
            files.remove(path)
