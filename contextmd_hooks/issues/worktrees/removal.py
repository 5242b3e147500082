"""Removing an issue's worktree, only when that loses nothing.

`git worktree remove` deletes ignored files without a word, an edited `.env` included.
"""

from __future__ import annotations

import fnmatch
import hashlib
import os
import shutil
from dataclasses import dataclass, field

from ...core import clock, files, paths, snapshot, text
from ...core.errors import Error
from ...core.git import Git, operation_in_progress
from ...core.worktree_marker import Marker, live_sessions
from ..sharing import claims
from ..store import branches, registry
from ..store.model import CLOSED, REVIEW, Issue
from ..store.registry import Worktree
from ..store.repo import Repo
from . import deny_rules

_CACHES = """node_modules __pycache__ *.pyc *.egg-info .venv venv .tox .nox .pytest_cache .mypy_cache .ruff_cache
    .hypothesis .cache .gradle .next .nuxt .turbo .parcel-cache .eslintcache *.tsbuildinfo .nyc_output target dist build
    coverage .coverage .coverage.* coverage.xml lcov.info htmlcov .DS_Store"""
_ORDINARY_WORDS = ("target", "dist", "build", "coverage")


@dataclass
class Removal:
    issue: int
    path: str
    removed: bool
    reason: str = ""
    # After --force: the commit that holds its uncommitted work, and the files that it could not hold.
    snapshot: str = ""
    lost: list[str] = field(default_factory=list)


def ignored_files(folder: str) -> dict[str, str]:
    """A fingerprint of each ignored file or folder that is neither a known cache nor ours."""
    listing = Git(folder)(
        "status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=normal"
    )
    found = {}
    for name in (entry[3:].rstrip("/") for entry in listing.split("\0") if entry.startswith("!!")):
        ours = (
            name.split("/")[0] == paths.AGENT_CONTEXT
            or name == deny_rules.LOCAL_SETTINGS
            or name.startswith(".husky/_")
        )
        if not ours and not _is_cache(name):
            found[name] = _fingerprint(os.path.join(folder, name))
    return {name: value for name, value in found.items() if value}


def _is_cache(name: str) -> bool:
    """A folder called `build` may be the project's own, so `build/.env` is not a cache for being in it."""
    *folders, last = name.split("/")
    return any(fnmatch.fnmatchcase(last, cache) for cache in _CACHES.split()) or any(
        folder in _CACHES.split() and folder not in _ORDINARY_WORDS for folder in folders
    )


def _fingerprint(path: str) -> str:
    inner = sorted(os.path.join(root, name) for root, _, names in os.walk(path) for name in names)
    inner = [
        name for name in (inner if os.path.isdir(path) else [path]) if not name.endswith(deny_rules.LOCAL_SETTINGS)
    ]
    facts = [(name, info.st_size, info.st_mtime_ns) for name in inner for info in [os.lstat(name)]]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16] if facts else ""


def reason_to_keep(repo: Repo, issue: Issue | None, worktree: Worktree) -> str:
    git = Git(worktree.path)
    if live_sessions(worktree.path):
        return "a Claude Code session is running in it"
    if issue and issue.claim and issue.claim.pid and not claims.is_dead(repo, issue.claim):
        return "a run is working in it"
    if not os.path.isfile(os.path.join(worktree.path, ".git")):
        return "git status failed: it is no longer a worktree"
    try:
        changes, ignored = git.changes(), ignored_files(worktree.path)
        before = Marker.load(paths.worktree_marker(worktree.path)).ignored
    except (Error, OSError) as error:
        return text.line(str(error), 200)
    if changes:
        return f"{text.plural(len(changes), 'file')} uncommitted or untracked, such as {text.line(changes[0][1])}"
    flagged = (row[2:] for row in git("ls-files", "-v", "-z").split("\0") if row[:1].islower() or row[:1] == "S")
    if hidden := [name for name in flagged if os.path.lexists(os.path.join(worktree.path, name))]:
        return f"git is told to assume that {text.line(hidden[0])} is unchanged"
    if unknown := [name for name, value in ignored.items() if before.get(name) != value]:
        return f"ignored files that were edited or are not known caches: {text.line(', '.join(unknown), 200)}"
    if busy := operation_in_progress(git):
        return busy
    if not git.branch() and not git.ask("for-each-ref", "--count=1", "--contains", "HEAD", "refs/heads/"):
        return "it has commits on a detached HEAD"
    head = git.resolve("HEAD")
    vouched = issue and (branches.is_merged(repo, issue, head) or (issue.status == REVIEW and issue.head == head))
    if issue is None or (not vouched and branches.adds_to(repo, head, repo.base_of(issue)[1])):
        return f"it has commits that are not merged into {worktree.base}"
    return ""


def remove(repo: Repo, issue: Issue | None, worktree: Worktree, force: bool = False) -> Removal:
    """The branch and the worktree's `.agent-context/` are always kept."""
    number = issue.number if issue else worktree.issue
    saved = snapshot.Snapshot()
    with registry.editing(repo) as known:
        if os.path.exists(worktree.path):
            reason = reason_to_keep(repo, issue, worktree)
            if reason and not force:
                return Removal(number, worktree.path, False, reason)
            saved = _keep_our_files(repo, worktree, number, snapshot_too=bool(reason))
        done = repo.git.run("worktree", "remove", *["--force"] * (2 if force else 0), worktree.path)
        if done.returncode and force and os.path.exists(worktree.path):
            shutil.rmtree(worktree.path)
            repo.git.run("worktree", "remove", "--force", worktree.path)
        if os.path.exists(worktree.path):
            return Removal(number, worktree.path, False, text.line(done.stderr.decode(errors="replace"), 200))
        known.worktrees = [other for other in known.worktrees if other.uid != worktree.uid]
    if issue and issue.status != CLOSED and issue.claim and issue.claim.clone == repo.clone_id:
        claims.release(repo, issue, "its worktree was removed")
    return Removal(number, worktree.path, True, snapshot=saved.commit, lost=saved.left_out)


def archive_folder(repo: Repo, number: int) -> str:
    return paths.agent_context(repo.root, "archive", f"{number}-{clock.file_stamp()}-{os.urandom(2).hex()}")


def _keep_our_files(repo: Repo, worktree: Worktree, number: int, snapshot_too: bool) -> snapshot.Snapshot:
    target = archive_folder(repo, number)
    if os.path.isdir(source := os.path.join(worktree.path, paths.AGENT_CONTEXT)):
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    if data := files.read_bytes(os.path.join(worktree.path, deny_rules.LOCAL_SETTINGS)):
        files.write_atomic(os.path.join(target, "settings.local.json"), data)
    if snapshot_too and os.path.isfile(os.path.join(worktree.path, ".git")):
        try:
            git = Git(worktree.path)
            return snapshot.take(git, f"issue-{os.path.basename(target)}", git.changes())
        except Error:
            pass  # the user has said --force, and git cannot read it
    return snapshot.Snapshot()


def archive_files(repo: Repo, issue: Issue) -> bool:
    """Move an issue's context and plan files out of the way. Says whether it had any."""
    names = [f"{kind}-{issue.number}.md" for kind in ("context", "plan")]
    found = [path for name in names if os.path.exists(path := os.path.join(repo.root, paths.AGENT_CONTEXT, name))]
    target = archive_folder(repo, issue.number) if found else ""
    for path in found:
        shutil.move(path, target)
    return bool(found)
