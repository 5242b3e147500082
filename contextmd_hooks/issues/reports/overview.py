"""Where the work stands, for `status` and `subagent`.

A worktree is a dict, as `--json` prints it: it keeps any fields that a later version has stored in the registry.
"""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from ...core.git import Git
from ...core.worktree_marker import live_sessions
from ..store import changes, registry, untrusted
from ..store.model import STATUSES, Issue
from ..store.repo import Repo
from ..store.store import Snapshot
from .work import Work


class Detail(NamedTuple):
    fields: dict[str, Any]
    work: Work


def counts(snapshot: Snapshot) -> dict[str, int]:
    """How many issues have each status, and how many are ready."""
    issues = snapshot.all()
    found = {status: sum(issue.status == status for issue in issues) for status in STATUSES}
    found["ready"] = sum(snapshot.is_ready(issue) for issue in issues)
    return found


def worktrees(repo: Repo, snapshot: Snapshot) -> list[dict[str, Any]]:
    found = [_describe(worktree, snapshot.by_uid(worktree.uid)) for worktree in registry.read(repo).worktrees]
    return sorted(found, key=lambda entry: entry["issue"])


def _describe(worktree: registry.Worktree, issue: Issue | None) -> dict[str, Any]:
    entry = worktree.model_dump()
    entry["exists"] = os.path.isdir(worktree.path)
    if issue is None:
        entry.update(title="", status="unknown", last_activity=worktree.created_at)
        return entry

    entry.update(title=untrusted.title(issue), status=issue.status, last_activity=issue.activity_at)
    # The issue may have been renumbered since its worktree was made.
    entry.update(issue=issue.number, branch=issue.branch)
    return entry


def in_detail(repo: Repo, snapshot: Snapshot, entry: dict[str, Any]) -> Detail:
    """An entry of `worktrees`, with its commits, uncommitted files and last gate."""
    issue = snapshot.by_uid(entry["uid"])
    own_commits = f"refs/heads/{entry['base']}..refs/heads/{entry['branch']}"
    commit_count = repo.git.ask("rev-list", "--count", own_commits, "--", ".")
    uncommitted = Git(entry["path"]).ask("status", "--porcelain", "--untracked-files=all")
    fields = {
        **entry,
        "commits": int(commit_count or 0),
        "uncommitted": len(uncommitted.splitlines()),
        "gate": _last_gate(issue),
        "live_session": live_sessions(entry["path"]),
    }
    work = Work.of(issue, changes.of(repo, issue)) if issue else Work(None, None, "", [], [], None)
    return Detail(fields, work)


def without_a_worktree(repo: Repo, issue: Issue) -> Detail:
    change = changes.of(repo, issue)
    fields = {
        "issue": issue.number,
        "uid": issue.uid,
        "title": untrusted.title(issue),
        "role": issue.effective_role,
        "status": issue.status,
        "branch": issue.branch,
        "base": issue.base,
        "path": None,
        "exists": False,
        "last_activity": issue.activity_at,
        "commits": change.commit_count if change else 0,
        "uncommitted": 0,
        "gate": _last_gate(issue),
        "live_session": False,
    }
    return Detail(fields, Work.of(issue, change))


def _last_gate(issue: Issue | None) -> str:
    if issue is None or issue.gate is None:
        return "not run"
    result = "passed" if issue.gate.passed else "failed"
    return f"{result} at {issue.gate.commit[:12]}"
