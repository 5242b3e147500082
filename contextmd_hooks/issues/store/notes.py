"""`refs/notes/context`: a local view of the store, from each issue branch's tip to its issue."""

from __future__ import annotations

from ...core import files
from ...core.errors import Error
from . import objects, store
from .model import BRANCH, CLOSED, OPEN, Issue
from .repo import Repo

REF = "refs/notes/context"


def refresh(repo: Repo, snapshot: store.Snapshot | None = None, branches: dict[str, str] | None = None) -> None:
    """Rebuild the view if it is out of date. A reset or `branch -f` fires no hook, so every command calls this."""
    snapshot = snapshot or store.read(repo)
    tips = branches or repo.branches()
    issues = [issue for issue in snapshot.named_by(tips) if _has_branch(issue, tips)]
    wanted = {tips[issue.branch]: snapshot.blobs[issue.number] for issue in issues}
    existing = _read(repo)
    try:
        if wanted != existing:
            _write(repo, wanted)
        _mark_work_in_flight(repo, any(_is_in_flight(issue, tips[issue.branch]) for issue in issues))
    except (OSError, Error):
        pass  # a repository that cannot be written can still be read


def _has_branch(issue: Issue, tips: dict[str, str]) -> bool:
    return issue.branch in tips and BRANCH.match(issue.branch) is not None


def _read(repo: Repo) -> dict[str, str]:
    """The blob that is the note of each commit."""
    notes = {}
    for line in repo.git.ask("ls-tree", "-r", "--full-tree", REF).splitlines():
        _mode, _kind, blob, path = line.split()[:4]
        notes[path.replace("/", "")] = blob
    return notes


def _write(repo: Repo, notes: dict[str, str]) -> None:
    # Git looks for a note under its commit's id, of which the first two characters may be a folder.
    entries = "".join(f"M 100644 {blob} {commit[:2]}/{commit[2:]}\n" for commit, blob in notes.items())
    stream = objects.commit_header(REF, b"View of the issue store") + entries.encode()
    objects.fast_import(repo, REF, stream, force=True)


def _is_in_flight(issue: Issue, tip: str) -> bool:
    if issue.status == OPEN:
        return tip != issue.start
    return issue.status != CLOSED


def _mark_work_in_flight(repo: Repo, in_flight: bool) -> None:
    """The post-merge shim looks for this file, and does not start Python without it."""
    path = repo.private("work-in-flight")
    if in_flight:
        open(path, "a").close()
    else:
        files.remove(path)
