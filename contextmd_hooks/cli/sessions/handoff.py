"""`context-md handoff`."""

from __future__ import annotations

import os
from dataclasses import asdict

import click

from ...core import files, snapshot, text
from ...core.errors import Error
from ...core.git import Git
from ...session.handoff import handoff_file
from ..options import Group, json_option
from ..output import project, say, show, show_json, table, warn

_name = click.argument("name", metavar="[ID]", default="")


@click.group(cls=Group, example="context-md handoff show")
def handoff() -> None:
    """List, show and restore handoffs. ID is any unique part of one's name; the default is the newest."""


def _summary(saved: handoff_file.Handoff) -> dict[str, object]:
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
        show_json([_summary(saved) for saved in found])
    elif found:
        table(("ID", "STATUS", "TASK"), ((h.id, h.meta.get("status", ""), text.line(h.task, 60)) for h in found))
    else:
        say("This project has no handoffs.")


@handoff.command("show", example="context-md handoff show")
@_name
@json_option
def show_handoff(name: str, as_json: bool) -> None:
    """Print a handoff."""
    saved = handoff_file.find(project(), name)
    content = files.read_text(saved.path) or ""
    if as_json:
        show_json({**_summary(saved), "text": content})
    else:
        show(content.rstrip("\n"))


def _with_snapshot(name: str) -> handoff_file.Handoff:
    """A snapshot outlives its handoff when that goes with a worktree, and can then be named by its whole ID."""
    git = Git.find(project())
    commit = git.resolve(snapshot.REFS + name) if git and name else ""
    if commit and not any(name in path for path in handoff_file.paths_in(project())):
        return handoff_file.Handoff(name, {"snapshot": commit})
    return handoff_file.find(project(), name)


@handoff.command(example="context-md handoff restore")
@_name
@click.option("--earlier", type=click.IntRange(min=0), default=0, metavar="N", help="Go back N snapshots.")
@json_option
def restore(name: str, earlier: int, as_json: bool) -> int:
    """Put back the uncommitted work that was saved with a handoff.

    A file that has changed since is kept as it is, and the exit code is then 1.
    """
    saved = _with_snapshot(name)
    commit, worktree = saved.meta.get("snapshot", ""), saved.meta.get("worktree", "")
    if not commit:
        raise Error(f"{saved.id} has no snapshot: nothing was uncommitted, or this is not a git repository.")
    git = Git.find(project())
    if git is None:
        raise Error(f"{project()} is not a git repository.")
    # A copy of the project must not restore into the original.
    if os.path.isdir(worktree) and f"worktree {worktree}" in git("worktree", "list", "--porcelain").split("\n"):
        git = Git(worktree)
    history = snapshot.history(git, saved.id) or [commit]
    if earlier >= len(history):
        raise Error(f"{saved.id} has only {text.plural(len(history), 'snapshot')}.")
    commit = history[earlier]
    result = snapshot.restore(git, commit)
    if as_json:
        show_json(asdict(result))
    else:
        for path in result.restored:
            say(f"restored  {path}")
        for path in result.deleted:
            say(f"deleted   {path} (as it was then)")
        for path in result.kept_newer:
            show(f"kept      {path} (changed since; the saved one: git show {commit[:12]}:{path})", "yellow")
        say(f"{len(result.restored)} restored, {len(result.unchanged)} already there, {len(result.kept_newer)} kept.")
        if earlier + 1 < len(history):
            say(f"The snapshot before this one: context-md handoff restore {saved.id} --earlier {earlier + 1}")
    return 1 if result.kept_newer else 0
