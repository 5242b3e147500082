"""`.agent-context/context-N.md`: all that a stranger needs to do an issue."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import NamedTuple

from ...core import clock, files, paths, text
from ...core.errors import Error
from ...core.redact import redact
from ..rendering import render
from ..store import body, branches, registry, store
from ..store.body import Body
from ..store.model import Issue
from ..store.repo import Repo
from ..store.store import Snapshot
from . import deliverable_paths, guidance, named_files, news

WARN_TOKENS = 100_000
MAX_TOKENS = 150_000
_MAX_DELIVERABLE_LENGTH = 20_000

# The size and the time are filled in last, so that the file's checksum does not depend on them.
_TOKENS_PLACEHOLDER = "\0tokens\0"
_TIME_PLACEHOLDER = "\0time\0"


class Generated(NamedTuple):
    path: str
    tokens: int
    warnings: list[str]


class _Dependency(NamedTuple):
    # None if there is no such issue.
    issue: Issue | None
    written_number: int
    description: str


class _Reference(NamedTuple):
    path: str
    exists: bool


def path_of(folder: str, issue: Issue) -> str:
    return os.path.join(folder, paths.AGENT_CONTEXT, f"context-{issue.number}.md")


def generate(repo: Repo, snapshot: Snapshot, issue: Issue, output: str = "") -> Generated:
    """Write the file to `output`, or else to the main checkout and the issue's worktree."""
    content = _content(repo, snapshot, issue)
    tokens = text.estimate_tokens(content)
    warnings = _check_size(issue, tokens)

    filled = content.replace(_TOKENS_PLACEHOLDER, f"{tokens:,}").replace(_TIME_PLACEHOLDER, clock.stamp())
    data = (redact(filled) + _checksum_line(content)).encode("utf-8", "replace")

    folders = folders_for(repo, issue)
    if output:
        path = files.export(output, data)
    else:
        for folder in folders:
            _write_with_plan(folder, issue, data)
        nearest = repo.here.folder if repo.here.folder in folders else repo.root
        path = path_of(nearest, issue)

    store.change(repo, lambda draft: draft.put(draft.same(issue), "context", tokens=tokens, role=issue.effective_role))
    return Generated(path, tokens, warnings)


def staleness(repo: Repo, snapshot: Snapshot, issue: Issue) -> str:
    """Why the context file is not current. Empty if it is."""
    written = files.read_text(path_of(repo.root, issue))
    if written is None:
        return "it has not been generated"
    if _checksum_line(_content(repo, snapshot, issue)) not in written:
        return "the issue or its sources have changed since"
    return ""


def _checksum_line(content: str) -> str:
    return f"<!-- contextmd: {paths.key(content)} -->\n"


def _check_size(issue: Issue, tokens: int) -> list[str]:
    """Refuse a context that is too large. Returns a warning for one that is nearly so."""
    size = f"The context for issue {issue.number} is an estimated {tokens:,} tokens"
    if tokens > MAX_TOKENS:
        fix = "Split the issue, or remove labels that bring in large skills."
        raise Error(f"{size}; the limit is {MAX_TOKENS:,}.", fix)
    if tokens > WARN_TOKENS:
        return [f"{size}, which leaves little room to work."]
    return []


def folders_for(repo: Repo, issue: Issue) -> list[str]:
    worktree = registry.read(repo).of(issue.uid)
    if worktree and os.path.isdir(worktree.path):
        return [repo.root, worktree.path]
    return [repo.root]


def _write_with_plan(folder: str, issue: Issue, data: bytes) -> None:
    """Write the context file, and a plan template if there is no plan yet."""
    agent_context = paths.agent_context(folder)
    files.write_atomic(path_of(folder, issue), data)

    plan_path = os.path.join(agent_context, f"plan-{issue.number}.md")
    if not os.path.exists(plan_path):
        plan = render("plan.md", issue=issue, criteria=_criteria(body.parse(issue.body)))
        files.write_atomic(plan_path, redact(plan).encode())


def _content(repo: Repo, snapshot: Snapshot, issue: Issue) -> str:
    """The file, with placeholders for the parts that differ each time it is written."""
    parsed = body.parse(issue.body)
    exists = named_files.file_finder(repo, issue)
    dependencies = _dependencies(snapshot, issue, parsed)

    related = _with_ancestors(snapshot, issue)
    related += [dependency.issue for dependency in dependencies if dependency.issue]

    return render(
        "context.md",
        issue=issue,
        time=_TIME_PLACEHOLDER,
        tokens=_TOKENS_PLACEHOLDER,
        news=news.for_the_worker(issue),
        instructions=guidance.role_instructions(repo.root, issue.effective_role),
        comments=[comment for comment in issue.comments if comment.trusted],
        dependencies=dependencies,
        criteria=_criteria(parsed),
        deliverables=_deliverables(repo, issue, related),
        references=_references(parsed, exists),
        skills=guidance.skills(repo.root, issue),
    )


def _criteria(parsed: Body) -> list[str]:
    return [entry.text for entry in parsed.entries(body.CRITERIA)]


def _dependencies(snapshot: Snapshot, issue: Issue, parsed: Body) -> list[_Dependency]:
    descriptions = parsed.dependencies()
    found = []
    for dependency in issue.dependencies:
        description = descriptions.get(dependency.written, "").strip()
        found.append(_Dependency(snapshot.by_uid(dependency.uid), dependency.written, description))
    return found


def _references(parsed: Body, exists: Callable[[str], bool]) -> list[_Reference]:
    named = []
    for entry in parsed.entries(body.REFERENCES) + parsed.entries(body.DOCUMENTATION):
        named += body.paths_in(entry.text)
    return [_Reference(path, named_files.is_url(path) or exists(path)) for path in dict.fromkeys(named)]


def _with_ancestors(snapshot: Snapshot, issue: Issue) -> list[Issue]:
    """The issue's ancestors from the top down, and then the issue."""
    family = [issue]
    parent = snapshot.by_uid(issue.parent)
    while parent and parent not in family:
        family.insert(0, parent)
        parent = snapshot.by_uid(parent.parent)
    return family


def _deliverables(repo: Repo, issue: Issue, related: list[Issue]) -> dict[str, str]:
    """The documents written for the related issues, by path. The copy on an issue's branch wins over the base's."""
    documents = {}
    for other in related:
        base_tip = repo.git.resolve(f"refs/heads/{issue.base or repo.default_branch}")
        for commit in (base_tip, branches.tip(repo, other)):
            if commit:
                documents.update(_deliverables_at(repo, other, commit))
    return documents


def _deliverables_at(repo: Repo, issue: Issue, commit: str) -> dict[str, str]:
    wanted = [pattern.format(issue.number) for pattern in deliverable_paths.ALL]
    documents = {}
    for path in repo.git.ask("ls-tree", "--name-only", commit, "--", *wanted).splitlines():
        content = repo.file_at(commit, path) or ""
        documents[path] = text.clip(content, _MAX_DELIVERABLE_LENGTH).strip()
    return documents
