"""`context-md handoff`."""

from __future__ import annotations

import os

import click

from ...core import files, snapshot, text
from ...core.errors import Error
from ...core.git import Git
from ...session.handoff import handoff_file
from ...session.handoff.handoff_file import Handoff
from ..options import Group, json_option
from ..output import project, say, show, show_json, table, warn

_id_argument = click.argument("name", metavar="[ID]", default="")


@click.group(cls=Group, example="context-md handoff show")
def handoff() -> None:
    """List, show and restore handoffs. ID is any unique part of one's name; the default is the newest."""


def _as_json(saved: Handoff) -> dict[str, object]:
    meta = {key: saved.meta.get(key) for key in ("session", "saved", "reason", "status", "snapshot")}
    return {"id": saved.id, "path": saved.path, **meta, "task": saved.task}


@handoff.command("list", example="context-md handoff list")
@json_option
def list_handoffs(as_json: bool) -> None:
    """List this project's handoffs, newest first."""
    found = []
    for path in handoff_file.paths_in(project()):
        try:
            found.append(handoff_file.read(path))
        except Error as error:
            warn(error.fact)

    if as_json:
        show_json([_as_json(saved) for saved in found])
    elif found:
        rows = [(saved.id, saved.meta.get("status", ""), text.line(saved.task, 60)) for saved in found]
        table(("ID", "STATUS", "TASK"), rows)
    else:
        say("This project has no handoffs.")


@handoff.command("show", example="context-md handoff show")
@_id_argument
@json_option
def show_handoff(name: str, as_json: bool) -> None:
    """Print a handoff."""
    saved = handoff_file.find(project(), name)
    content = files.read_text(saved.path) or ""
    if as_json:
        show_json({**_as_json(saved), "text": content})
    else:
        show(content.rstrip("\n"))


@handoff.command(example="context-md handoff restore")
@_id_argument
@click.option("--earlier", type=click.IntRange(min=0), default=0, metavar="N", help="Go back N snapshots.")
@json_option
def restore(name: str, earlier: int, as_json: bool) -> int:
    """Put back the uncommitted work that was saved with a handoff.

    A file that has changed since is kept as it is, and the exit code is then 1.
    """
    saved = _find_to_restore(name)
    newest = saved.meta.get("snapshot", "")
    if not newest:
        raise Error(f"{saved.id} has no snapshot: nothing was uncommitted, or this is not a git repository.")
    git = _checkout_to_restore_into(saved)
    history = snapshot.history(git, saved.id) or [newest]
    if earlier >= len(history):
        raise Error(f"{saved.id} has only {text.plural(len(history), 'snapshot')}.")

    commit = history[earlier]
    result = snapshot.restore(git, commit)
    if as_json:
        show_json(result._asdict())
    else:
        _show_restored(result, commit)
        if earlier + 1 < len(history):
            say(f"The snapshot before this one: context-md handoff restore {saved.id} --earlier {earlier + 1}")
    return 1 if result.kept_newer else 0


def _find_to_restore(name: str) -> Handoff:
    """A snapshot outlives its handoff when that goes with a worktree, and can then be named by its whole ID."""
    git = Git.find(project())
    commit = git.resolve(snapshot.REFS + name) if git and name else ""
    if commit and not _has_handoff_file(name):
        return Handoff(name, {"snapshot": commit})
    return handoff_file.find(project(), name)


def _has_handoff_file(name: str) -> bool:
    return any(name in path for path in handoff_file.paths_in(project()))


def _checkout_to_restore_into(saved: Handoff) -> Git:
    """The worktree that the work was saved from, if it is this repository's. Otherwise the project."""
    git = Git.find(project())
    if git is None:
        raise Error(f"{project()} is not a git repository.")
    worktree = saved.meta.get("worktree", "")
    if not os.path.isdir(worktree):
        return git

    # A copy of the project must not restore into the original.
    listing = git("worktree", "list", "--porcelain").split("\n")
    return Git(worktree) if f"worktree {worktree}" in listing else git


def _show_restored(result: snapshot.Restored, commit: str) -> None:
    for path in result.restored:
        say(f"restored  {path}")
    for path in result.deleted:
        say(f"deleted   {path} (as it was then)")
    for path in result.kept_newer:
        show(f"kept      {path} (changed since; the saved one: git show {commit[:12]}:{path})", "yellow")
    say(f"{len(result.restored)} restored, {len(result.unchanged)} already there, {len(result.kept_newer)} kept.")
