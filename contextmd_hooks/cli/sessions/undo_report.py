"""What `runs undo` says that it has done."""

from __future__ import annotations

from ...core import paths, text
from ...runner.record.run_record import RunRecord
from ...runner.report import facts
from ...runner.undo import undoing
from ..output import project, show

_PATHS_SHOWN = 20


def show_undone(record: RunRecord, undone: undoing.Undone, way_back: str) -> None:
    if undone.taken_back:
        show(f"Took back {_sessions(undone.taken_back)}.", bold=True)
    if undone.made_again:
        show(f"Brought back {_sessions(undone.made_again)}.", bold=True)
    for folder in undone.folders:
        where = "" if folder.folder == project() else f" in {paths.shown(folder.folder, project())}"
        _show_paths(f"Changed{where}", folder.changed)
        if not folder.changed and not folder.kept:
            show(f"No file{where} needed changing.")
        _show_paths(f"Left alone{where}, as the same lines have been changed since", folder.kept, "yellow")
        if folder.changed:
            show(f"The files as they were are kept in {folder.snapshot}")
    _show_paths("Not put back, as no checkpoint has them", undone.left_out, "yellow")
    if undone.commits_brought_in:
        show(f"Kept: {text.plural(undone.commits_brought_in, 'commit')} of others that the run merged or pulled.")
    if undone.reopened:
        show(f"Open again: {', '.join(f'#{number}' for number in undone.reopened)}")

    if any(record.history.sessions[number].subject.issue for number in undone.made_again):
        show("Their issues stay open, until the run carries on and hands them in again.")

    show(f"The way back: {way_back}")
    if undone.needs_a_commit:
        show("That was merged work. Commit these changes before the run carries on.", "yellow")
    elif undone.leaves_commits and any(folder.changed for folder in undone.folders):
        show("The run's commits stay on the branch, and the undo is uncommitted. Commit it before you push.", "yellow")
    if undone.is_taken_over:
        show("This run cannot carry on, because its command now belongs to a later, unfinished one.")
    elif record.is_live and not undone.needs_a_commit:
        show("The run carries on from there.")
    elif not record.history.is_finished:
        show(f"To carry on from there: {facts.command_to_carry_on(record.history)}")


def _sessions(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"session {numbers[0]}"
    return f"{len(numbers)} sessions, from {numbers[0]} to {numbers[-1]}"


def _show_paths(title: str, names: list[str], colour: str | None = None) -> None:
    if not names:
        return
    show(f"{title}:", colour)
    for name in names[:_PATHS_SHOWN]:
        show(f"  {name}")
    if len(names) > _PATHS_SHOWN:
        show(f"  and {len(names) - _PATHS_SHOWN:,} more")
