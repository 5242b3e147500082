"""What a reviewer is given. Of the worker's words, that is only its reasons for changing tests."""

from __future__ import annotations

import os

from ..checks import project_files
from ..core import files, snapshot, text
from ..core.git import Git
from ..session.state.records import Work

_LONGEST_REQUEST = 60_000
_LONGEST_DIFF = 120_000
_LONGEST_FILE_LIST = 10_000
# Whatever the user's git settings are, the reviewer gets a plain patch.
_PLAIN_DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--find-renames")


def tree_now(git: Git) -> snapshot.Tree:
    """The files as they are, new ones included. Caches are left out, and so are likely secrets."""
    return snapshot.tree_with(git, [change for change in git.changes() if project_files.is_work(change.path)])


def write(git: Git, start: str, requests: list[str], checks: list[str], work: Work, folder: str) -> str:
    """`start` is the tree or commit that the work began from. What is too long to show goes to a file in `folder`."""
    now = tree_now(git)
    if not start or not git.resolve(f"{start}^{{tree}}"):  # there was no commit yet, or git has discarded it
        start = git("mktree")
    changed_files = _diff(git, "--stat=200", start, now.id)
    if now.left_out:
        changed_files += "\nNot in the diff: " + ", ".join(now.left_out)

    return text.prompt(
        "review",
        request=_fit("\n\nLater, the user added:\n".join(requests), _LONGEST_REQUEST, folder, "request.txt"),
        checks=", ".join(f"`{command}`" for command in checks) or "none",
        about_the_work=_about_the_work(work),
        files=text.clip(changed_files, _LONGEST_FILE_LIST) or "No file has changed.",
        diff=_fit(_diff(git, start, now.id), _LONGEST_DIFF, folder, "work.diff"),
    )


def _diff(git: Git, *arguments: str) -> str:
    return git.raw(*_PLAIN_DIFF, *arguments).decode("utf-8", "replace").rstrip("\n")


def _about_the_work(work: Work) -> str:
    parts = []
    if work.open_boxes:
        parts.append(text.prompt("review-open-boxes", boxes=work.open_boxes))
    if work.doubt and work.changed_tests:
        listing = text.clip("\n".join(f"- {path}" for path in work.changed_tests), _LONGEST_FILE_LIST)
        reasons = work.reasons or "It was not asked."
        parts.append(text.prompt("review-changed-tests", doubt=work.doubt, files=listing, reasons=reasons))
    return "".join(f"\n\n{part}" for part in parts)


def _fit(content: str, limit: int, folder: str, name: str) -> str:
    if len(content) <= limit:
        return content
    path = os.path.join(folder, name)
    files.write_atomic(path, content.encode("utf-8", "replace"), durable=False)
    return f"{content[:limit]}\n{text.prompt('review-cut', path=path)}"
