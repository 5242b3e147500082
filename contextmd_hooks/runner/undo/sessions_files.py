"""Taking sessions' changes out of the files, or making them again, wherever their work now is."""

from __future__ import annotations

import os
from typing import NamedTuple

from ...core.errors import Error
from ...core.git import Git, operation_in_progress
from ..checkpoints import checkpoint
from ..checkpoints.checkpoint import FileChange
from ..record.entries import SessionEntry
from ..record.run_record import RunRecord
from . import work_tree
from .route import Route


class Moved(NamedTuple):
    # The folder for each session, by its number.
    places: dict[int, str]
    folders: list[work_tree.Outcome]
    reopened: list[int]


def move(record: RunRecord, way: Route) -> Moved:
    """An Error comes before any file has changed."""
    git = Git(record.history.latest.worktree)
    changes = {session.number: _changes(git, session) for session in way.made_again}
    for session in way.taken_back:
        changes[session.number] = [change.reversed() for change in _changes(git, session)]

    if not way.sessions[0].subject.issue_uid:
        _require_its_branch(git, way.sessions[0])
        places = {session.number: session.subject.worktree for session in way.sessions}
        return Moved(places, _change_each_folder(record, places, changes), reopened=[])

    from .issue_work import IssueWork  # it imports pydantic, which is slow

    issues = IssueWork(git.folder, way.sessions)
    places = {session.number: issues.folder_of(session) for session in way.sessions}
    folders = _change_each_folder(record, places, changes)
    return Moved(places, folders, issues.reopen(way.taken_back))


def made_commits(record: RunRecord, sessions: list[SessionEntry]) -> bool:
    git = Git(record.history.latest.worktree)
    return any(checkpoint.about(git, each.before).head != checkpoint.about(git, each.after).head for each in sessions)


def _changes(git: Git, session: SessionEntry) -> list[FileChange]:
    if not git.has_commit(session.after):
        raise Error(f"The checkpoint of session {session.number} is no longer in this repository.")
    return checkpoint.between(git, session.before, session.after)


def _require_its_branch(git: Git, session: SessionEntry) -> None:
    """Or else one that has its commits."""
    about = checkpoint.about(git, session.after)
    has_its_branch = about.branch and git.resolve(f"refs/heads/{about.branch}")
    if has_its_branch and git.branch() != about.branch and not git.is_ancestor(about.head, "HEAD"):
        fact = f"Session {session.number} left its work on {about.branch}, which is not checked out."
        raise Error(fact, f"git switch {about.branch}")


def _change_each_folder(
    record: RunRecord, places: dict[int, str], changes: dict[int, list[FileChange]]
) -> list[work_tree.Outcome]:
    """`places` has the sessions in the order in which their changes are to be made."""
    by_folder: dict[str, list[int]] = {}
    for number, folder in places.items():
        by_folder.setdefault(folder, []).append(number)
    for folder in by_folder:
        operation = operation_in_progress(Git(folder))
        if operation:
            raise Error(f"Nothing was undone, because {operation} in {folder}.", "Finish or abort that first.")

    outcomes = []
    for folder, numbers in by_folder.items():
        git = Git(folder)
        own_folders = checkpoint.about(git, record.history.sessions[min(numbers)].before).folders
        its_changes = [change for number in numbers for change in changes[number]]
        snapshot_ref = checkpoint.ref(record.id, f"before-undo-{os.urandom(3).hex()}")
        outcomes.append(work_tree.change(git, its_changes, snapshot_ref, own_folders))
    return outcomes
