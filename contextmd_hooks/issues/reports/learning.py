"""Failures that recur, as proposed additions to a role's instructions."""

from __future__ import annotations

import difflib
import re
from typing import NamedTuple

from ...core import paths
from ...core.errors import Error
from ...core.exact_text import ExactText
from ...core.snapshot import scratch_index
from ..briefing import guidance
from ..rendering import render
from ..store.repo import Repo
from .history import History

RECURS_AT = 3
_HEADING = "## Lessons from earlier issues"
# A kind comes from the audit log and is written into instructions, so it must be a short, plain name.
_PLAIN_KIND = re.compile(r"[\w ./-]{1,60}")


class Lesson(NamedTuple):
    """The fields are keys in the JSON of `metrics learn`."""

    role: str
    kind: str
    issues: list[int]
    advice: str


class Proposal(NamedTuple):
    lessons: list[Lesson]
    # The new text of each file, by its path.
    files: dict[str, str]
    # The same change as a patch.
    diff: str


def propose(repo: Repo, histories: list[History]) -> Proposal:
    """Against the default branch. A role with no file of its own starts from the instructions that we ship."""
    lessons = []
    files = {}
    diff = ""
    for role, recurring in _recurring_by_role(histories).items():
        path = guidance.override_path(role)
        before = repo.file_at(f"refs/heads/{repo.default_branch}", path)
        new_lessons = [lesson for lesson in recurring if _mark(lesson) not in (before or "")]
        if not new_lessons:
            continue

        instructions = guidance.shipped_role(role) if before is None else before
        files[path] = _with_lessons(instructions, new_lessons)
        lessons += new_lessons
        diff += _patch(path, before, files[path])
    return Proposal(lessons, files, diff)


def _recurring_by_role(histories: list[History]) -> dict[str, list[Lesson]]:
    """Failures are counted by issue, so that one issue which fails ten times is not a pattern."""
    numbers_by_failure: dict[tuple[str, str], set[int]] = {}
    for history in histories:
        for failure in history.failures:
            numbers = numbers_by_failure.setdefault((failure.role, failure.kind), set())
            numbers.add(history.issue.number)

    by_role: dict[str, list[Lesson]] = {}
    for (role, kind), numbers in sorted(numbers_by_failure.items()):
        if len(numbers) < RECURS_AT or not _PLAIN_KIND.fullmatch(kind):
            continue
        advice = render("lesson.md", kind=kind).strip()
        if advice:
            by_role.setdefault(role, []).append(Lesson(role, kind, sorted(numbers), advice))
    return by_role


def _mark(lesson: Lesson) -> str:
    """Follows a lesson in the file, so that it is not proposed again."""
    return f"<!-- lesson: {lesson.kind} -->"


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers))


def _with_lessons(instructions: str, lessons: list[Lesson]) -> str:
    added = ""
    for lesson in lessons:
        added += f"- {lesson.advice} (Seen in issues {_listed(lesson.issues[-10:])}.) {_mark(lesson)}\n"

    above, heading, below = instructions.partition(f"{_HEADING}\n")
    if not heading:
        return f"{instructions.rstrip()}\n\n{_HEADING}\n\n{added}"
    earlier_lessons = below.lstrip("\n")
    return f"{above}{heading}\n{added}{earlier_lessons}"


def _patch(path: str, before: str | None, after: str) -> str:
    """`before` is None for a new file."""
    old_name = "/dev/null" if before is None else f"a/{path}"
    old_lines = (before or "").splitlines(keepends=True)
    new_lines = after.splitlines(keepends=True)

    patch = ""
    for line in difflib.unified_diff(old_lines, new_lines, old_name, f"b/{path}"):
        patch += line
        if not line.endswith("\n"):
            patch += "\n\\ No newline at end of file\n"
    return patch


def apply(repo: Repo, proposal: Proposal) -> str:
    """Commit the proposal to a branch of its own, touching no checkout. Returns the branch."""
    branch = _branch_name(proposal)
    if repo.git.resolve(f"refs/heads/{branch}"):
        return branch
    base = repo.git.resolve(f"refs/heads/{repo.default_branch}")
    if not base:
        raise Error("The repository has no commit yet.", 'git commit --allow-empty -m "Start"')

    tree = _write_tree(repo, base, proposal.files)
    committing_git = repo.committing()
    commit = committing_git("commit-tree", "-p", base, tree, stdin=_commit_message(proposal).encode())
    repo.git("update-ref", f"refs/heads/{branch}", commit, "")
    return branch


def _branch_name(proposal: Proposal) -> str:
    """The same lessons give the same name, so applying them twice makes one branch."""
    subjects = [(lesson.role, lesson.kind) for lesson in proposal.lessons]
    return f"lessons-{paths.key(repr(subjects))[:8]}"


def _write_tree(repo: Repo, base: str, files: dict[str, str]) -> str:
    """The tree of `base` with these files in it, each with the encoding and line endings that it has there."""
    with scratch_index(repo.git, base) as git:
        for path, content in files.items():
            source = ExactText(repo.git.run("cat-file", "blob", f"{base}:{path}").stdout, path)
            data = source.encode_normalized(content)
            blob = git("hash-object", "-w", "--stdin", stdin=data)
            git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}")
        return git.write_tree()


def _commit_message(proposal: Proposal) -> str:
    message = "Add lessons from failures that recur\n\n"
    for lesson in proposal.lessons:
        message += f"- {lesson.role}, {lesson.kind}: issues {_listed(lesson.issues)}\n"
    return message
