"""What a reviewer is given. Of the worker's words, that is only its reasons for changing tests."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..checks import project_files
from ..core import files, snapshot, text
from ..core.git import Git
from ..session.loop import loop_text
from ..session.state.records import Loop, Work

_LONGEST_REQUEST = 60_000
_LONGEST_DIFF = 120_000
_LONGEST_FILE_LIST = 10_000
# Whatever the user's git settings are, the reviewer gets a plain patch.
_PLAIN_DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--find-renames")


class Subject(NamedTuple):
    """The work to be reviewed."""

    # What the user asked for, and then each correction.
    requests: list[str]
    # The tree or commit that it began from, or for an issue the branch that it is for.
    start: str
    base: str
    loop: Loop
    was_taken_up: bool
    criteria: list[str] = []
    # What tools have found on the changed lines.
    inspection: str = ""


def tree_now(git: Git) -> snapshot.Tree:
    """The files as they are, new ones included. Caches are left out, and so are likely secrets."""
    return snapshot.tree_with(git, [change for change in git.changes() if project_files.is_work(change.path)])


def write(git: Git, subject: Subject, folder: str) -> str:
    """What is too long to show goes to a file in `folder`."""
    start = _start(git, subject)
    now = tree_now(git)
    changed_files = _diff(git, "--stat=200", start, now.id)
    inner = project_files.inner_repositories(project_files.Project(git.folder, git), [])
    left_out = now.left_out + [f"{name} (a repository of its own)" for name in inner]
    if left_out:
        changed_files += "\nNot in the diff: " + ", ".join(left_out)

    return text.prompt(
        "review",
        request=_fit("\n\nLater, the user added:\n".join(subject.requests), _LONGEST_REQUEST, folder, "request.txt"),
        checks=loop_text.commands(subject.loop) or "none",
        about_the_work=_about_the_work(subject),
        files=text.clip(changed_files, _LONGEST_FILE_LIST) or "No file has changed.",
        diff=_fit(_diff(git, start, now.id), _LONGEST_DIFF, folder, "work.diff"),
    )


def _start(git: Git, subject: Subject) -> str:
    start = git.ask("merge-base", subject.base, "HEAD") if subject.base else subject.start
    if start and git.resolve(f"{start}^{{tree}}"):
        return start
    return git("mktree")  # there was no commit yet, or git has discarded the tree


def _diff(git: Git, *arguments: str) -> str:
    return git.raw(*_PLAIN_DIFF, *arguments).decode("utf-8", "replace").rstrip("\n")


def _about_the_work(subject: Subject) -> str:
    work = Work(**subject.loop.work)
    parts = []
    if subject.was_taken_up and not subject.base:
        parts.append(text.prompt("review-taken-up"))
    if work.open_boxes:
        parts.append(text.prompt("review-open-boxes", boxes=work.open_boxes))
    if work.doubt and work.changed_tests:
        listing = text.clip("\n".join(f"- {path}" for path in work.changed_tests), _LONGEST_FILE_LIST)
        reasons = work.reasons or "None were given."
        output = work.originals_output or "(nothing)"
        parts.append(
            text.prompt("review-changed-tests", doubt=work.doubt, files=listing, output=output, reasons=reasons)
        )
    if subject.inspection:
        parts.append(text.prompt("review-inspection", findings=subject.inspection))
    if subject.criteria:
        numbered = [f"{number}. {text.line(each, 1000)}" for number, each in enumerate(subject.criteria, 1)]
        parts.append(text.prompt("review-criteria", criteria="\n".join(numbered)))
    return "".join(f"\n\n{part}" for part in parts)


def _fit(content: str, limit: int, folder: str, name: str) -> str:
    if len(content) <= limit:
        return content
    path = os.path.join(folder, name)
    files.write_atomic(path, content.encode("utf-8", "replace"), durable=False)
    return f"{content[:limit]}\n{text.prompt('review-cut', path=path)}"
