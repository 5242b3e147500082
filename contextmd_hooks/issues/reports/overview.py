"""Where the work stands, for `status` and `subagent`."""

from __future__ import annotations

import os
from typing import Any

from ...core.git import Git
from ...core.worktree_marker import live_sessions
from ..store import registry, untrusted
from ..store.model import STATUSES
from ..store.repo import Repo
from ..store.store import Snapshot


def counts(snapshot: Snapshot) -> dict[str, int]:
    issues = snapshot.all()
    return {status: sum(issue.status == status for issue in issues) for status in STATUSES} | {
        "ready": sum(map(snapshot.is_ready, issues))
    }


def worktrees(repo: Repo, snapshot: Snapshot) -> list[dict[str, Any]]:
    found = []
    for worktree in registry.read(repo).worktrees:
        issue = snapshot.by_uid(worktree.uid)
        entry = worktree.model_dump() | {"exists": os.path.isdir(worktree.path), "title": "", "status": "unknown"}
        entry["last_activity"] = issue.activity_at if issue else worktree.created_at
        if issue:
            entry |= {
                "issue": issue.number,
                "branch": issue.branch,
                "title": untrusted.title(issue),
                "status": issue.status,
            }
        found.append(entry)
    return sorted(found, key=lambda entry: entry["issue"])


def in_detail(repo: Repo, snapshot: Snapshot, entry: dict[str, Any]) -> dict[str, Any]:
    issue = snapshot.by_uid(entry["uid"])
    commits = repo.git.ask(
        "rev-list", "--count", f"refs/heads/{entry['base']}..refs/heads/{entry['branch']}", "--", "."
    )
    changes = Git(entry["path"]).ask("status", "--porcelain", "--untracked-files=all")
    gate = (
        "not run"
        if not issue or not issue.gate
        else f"{'passed' if issue.gate.passed else 'failed'} at {issue.gate.commit[:12]}"
    )
    live = live_sessions(entry["path"])
    return entry | {
        "commits": int(commits or 0),
        "uncommitted": len(changes.splitlines()),
        "gate": gate,
        "live_session": live,
    }
