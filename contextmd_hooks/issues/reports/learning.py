"""Failures that recur, as proposed additions to a role's instructions."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass

from ...core import paths
from ...core.errors import Error
from ...core.snapshot import scratch_index
from ..briefing import guidance
from ..rendering import render
from ..store.repo import Repo
from .history import Story

RECURS_AT = 3
_HEADING = "## Lessons from earlier issues"


@dataclass
class Lesson:
    role: str
    kind: str
    issues: list[int]
    advice: str


@dataclass
class Proposal:
    lessons: list[Lesson]
    # The new text of each file, by its path, and the change as a patch.
    files: dict[str, str]
    diff: str


def _recurring(stories: list[Story]) -> list[Lesson]:
    """Counted by issue, so that one issue which fails ten times is not a pattern."""
    seen: dict[tuple[str, str], set[int]] = {}
    for story in stories:
        for failure in story.failures:
            seen.setdefault((failure.role, failure.kind), set()).add(story.issue.number)
    return [
        Lesson(role, kind, sorted(numbers), advice)
        for (role, kind), numbers in sorted(seen.items())
        if len(numbers) >= RECURS_AT
        and re.fullmatch(r"[\w ./-]{1,60}", kind)
        and (advice := render("lesson.md", kind=kind).strip())
    ]


def propose(repo: Repo, stories: list[Story]) -> Proposal:
    """Against the default branch. A role with no file of its own starts from the instructions that we ship."""
    proposal, found = Proposal([], {}, ""), _recurring(stories)
    for role in dict.fromkeys(lesson.role for lesson in found):
        path = guidance.override_path(role)
        before = repo.file_at(f"refs/heads/{repo.default_branch}", path)
        new = [lesson for lesson in found if lesson.role == role and _mark(lesson) not in (before or "")]
        if not new:
            continue
        proposal.lessons += new
        proposal.files[path] = after = _with_lessons(guidance.shipped_role(role) if before is None else before, new)
        lines = difflib.unified_diff(
            (before or "").splitlines(True),
            after.splitlines(True),
            "/dev/null" if before is None else f"a/{path}",
            f"b/{path}",
        )
        proposal.diff += "".join(
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
        )
    return proposal


def _mark(lesson: Lesson) -> str:
    return f"<!-- lesson: {lesson.kind} -->"


def _with_lessons(instructions: str, lessons: list[Lesson]) -> str:
    added = "".join(
        f"- {lesson.advice} (Seen in issues {', '.join(map(str, lesson.issues[-10:]))}.) {_mark(lesson)}\n"
        for lesson in lessons
    )
    above, heading, below = instructions.partition(f"{_HEADING}\n")
    if heading:
        return f"{above}{heading}\n{added}{below.lstrip(chr(10))}"
    return f"{instructions.rstrip()}\n\n{_HEADING}\n\n{added}"


def apply(repo: Repo, proposal: Proposal) -> str:
    """Commit the proposal to a branch of its own, touching no checkout. Returns the branch."""
    branch = f"lessons-{paths.key(repr([(lesson.role, lesson.kind) for lesson in proposal.lessons]))[:8]}"
    if repo.git.resolve(f"refs/heads/{branch}"):
        return branch
    if not (base := repo.git.resolve(f"refs/heads/{repo.default_branch}")):
        raise Error("The repository has no commit yet.", 'git commit --allow-empty -m "Start"')
    with scratch_index(repo.git, base) as git:
        for path, content in proposal.files.items():
            if b"\r\n" in repo.git.run("cat-file", "blob", f"{base}:{path}").stdout:
                content = content.replace("\n", "\r\n")  # noqa: PLW2901
            blob = git("hash-object", "-w", "--stdin", stdin=content.encode())
            git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}")
        tree = git("write-tree")
    evidence = "".join(f"- {x.role}, {x.kind}: issues {', '.join(map(str, x.issues))}\n" for x in proposal.lessons)
    message = f"Add lessons from failures that recur\n\n{evidence}".encode()
    repo.git(
        "update-ref", f"refs/heads/{branch}", repo.committing()("commit-tree", "-p", base, tree, stdin=message), ""
    )
    return branch
