"""`.agent-context/context-N.md`: all that a stranger needs to do an issue."""

from __future__ import annotations

import os
from dataclasses import dataclass

from ...core import clock, files, paths, text
from ...core.errors import Error
from ...core.redact import redact
from ...core.text import estimate_tokens
from ..gate import deliverables
from ..rendering import render
from ..store import body, branches, registry, store
from ..store.model import Issue
from ..store.repo import Repo
from ..store.store import Snapshot
from . import guidance, task_rules

WARN_TOKENS, MAX_TOKENS = 100_000, 150_000
_TOKENS, _TIME = "\0tokens\0", "\0time\0"


@dataclass
class Generated:
    path: str
    tokens: int
    warnings: list[str]


def path_of(folder: str, issue: Issue) -> str:
    return os.path.join(folder, paths.AGENT_CONTEXT, f"context-{issue.number}.md")


def _content(repo: Repo, snapshot: Snapshot, issue: Issue) -> str:
    """The file, less the parts that differ each time it is written."""
    parsed, exists = body.parse(issue.body), task_rules.file_finder(repo, issue)
    described = parsed.dependencies()
    needed = [(snapshot.by_uid(d.uid), d.written, described.get(d.written, "").strip()) for d in issue.dependencies]
    named = (
        path for s in (body.REFERENCES, body.DOCUMENTATION) for e in parsed.entries(s) for path in body.paths_in(e.text)
    )
    return render(
        "context.md",
        issue=issue,
        time=_TIME,
        tokens=_TOKENS,
        instructions=guidance.role_instructions(repo.root, issue.effective_role),
        comments=[comment for comment in issue.comments if comment.trusted],
        dependencies=needed,
        criteria=[entry.text for entry in parsed.entries(body.CRITERIA)],
        deliverables=_deliverables(repo, snapshot, issue, [found for found, _, _ in needed if found]),
        references=[(path, "://" in path or exists(path)) for path in dict.fromkeys(named)],
        skills=guidance.skills(repo.root, issue),
    )


def _deliverables(repo: Repo, snapshot: Snapshot, issue: Issue, needed: list[Issue]) -> dict[str, str]:
    """The documents written for this issue, its ancestors and its dependencies."""
    family = [issue]
    while (parent := snapshot.by_uid(family[-1].parent)) and parent not in family:
        family.append(parent)
    found: dict[str, str] = {}
    for related in [*reversed(family), *needed]:
        wanted = [pattern.format(related.number) for pattern in deliverables.ALL]
        for commit in filter(
            None, (repo.git.resolve(f"refs/heads/{issue.base or repo.default_branch}"), branches.tip(repo, related))
        ):
            for path in repo.git.ask("ls-tree", "--name-only", commit, "--", *wanted).splitlines():
                found[path] = text.clip(repo.file_at(commit, path) or "", 20_000).strip()
    return found


def _stamp(content: str) -> str:
    return f"<!-- contextmd: {paths.key(content)} -->\n"


def generate(repo: Repo, snapshot: Snapshot, issue: Issue, output: str = "") -> Generated:
    content = _content(repo, snapshot, issue)
    tokens = estimate_tokens(content)
    size = f"The context for issue {issue.number} is an estimated {tokens:,} tokens"
    if tokens > MAX_TOKENS:
        raise Error(
            f"{size}; the limit is {MAX_TOKENS:,}.", "Split the issue, or remove labels that bring in large skills."
        )
    filled = content.replace(_TOKENS, f"{tokens:,}").replace(_TIME, clock.stamp())
    data = (redact(filled) + _stamp(content)).encode("utf-8", "replace")
    worktree = registry.read(repo).of(issue.uid)
    folders = [repo.root, *([worktree.path] if worktree and os.path.isdir(worktree.path) else [])]
    if output:
        files.export(output, data)
    for folder in [] if output else folders:
        plan = os.path.join(paths.agent_context(folder), f"plan-{issue.number}.md")
        files.write_atomic(path_of(folder, issue), data)
        if not os.path.exists(plan):
            criteria = [entry.text for entry in body.parse(issue.body).entries(body.CRITERIA)]
            files.write_atomic(plan, redact(render("plan.md", issue=issue, criteria=criteria)).encode())
    store.change(repo, lambda draft: draft.put(draft.same(issue), "context", tokens=tokens, role=issue.effective_role))
    where = (
        os.path.abspath(output)
        if output
        else path_of(repo.here.folder if repo.here.folder in folders else repo.root, issue)
    )
    return Generated(where, tokens, [f"{size}, which leaves little room to work."] if tokens > WARN_TOKENS else [])


def staleness(repo: Repo, snapshot: Snapshot, issue: Issue) -> str:
    """Why the context file is not current; nothing if it is."""
    written = files.read_text(path_of(repo.root, issue))
    if written is None:
        return "it has not been generated"
    return "" if _stamp(_content(repo, snapshot, issue)) in written else "the issue or its sources have changed since"
