"""`context-md loop`."""

from __future__ import annotations

import click

from ...claude import host
from ...core import paths
from ...session.events.actions import loops, plans
from ...session.loop import loop_text
from ...session.loop.description import describe
from ...session.state.records import Loop
from ...session.state.store import Session, active_loops
from ..options import Group, json_option
from ..output import plain, project, say, show_json, table

_all = click.option("--all", "every", is_flag=True, help="The loops of every project, not only this one's.")


@click.group(cls=Group, example="context-md loop status")
def loop() -> None:
    """See and cancel loops, from any terminal."""


@loop.command(example="context-md loop status --all")
@_all
@json_option
def status(every: bool, as_json: bool) -> None:
    """List the active loops."""
    found = active_loops(None if every else project())
    if as_json:
        show_json([describe(*pair) for pair in found])
    elif found:
        table(("SESSION", "PROJECT", "LOOP"), [_row(session, active) for session, active in found])
    else:
        say("No loop is active." if every else "No loop is active in this project.")


def _row(session: Session, active: Loop) -> tuple[str, str, str]:
    return session.id[:8], paths.shown(active.projectDir, paths.home()), loop_text.summary(active)


@loop.command(example="context-md loop cancel")
@_all
@json_option
def cancel(every: bool, as_json: bool) -> None:
    """Cancel this project's loops. Run inside a Claude Code session that has a loop, it cancels only that one."""
    cancelled = []
    for session in _sessions_to_cancel(every):
        ended = loops.cancel(session)
        if ended:
            cancelled.append((session, ended))
            for line in plans.put_down(session, ended).user.splitlines():
                click.echo(plain(line), err=True)

    if as_json:
        show_json([describe(*pair) for pair in cancelled])
        return
    for session, ended in cancelled:
        say(f"Cancelled {ended.progress()} in session {session.id[:8]}. Its current turn is the last.")
    if not cancelled:
        say("No loop is active." if every else "No loop is active in this project; --all looks in every project.")


def _sessions_to_cancel(every: bool) -> list[Session]:
    if every:
        return [session for session, _ in active_loops(None)]
    in_project = [session for session, _ in active_loops(project())]
    own = [session for session in in_project if session.id == host.session_id()]
    return own or in_project
