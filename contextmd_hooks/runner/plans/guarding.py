"""Putting a plan right after a model has been at it, and telling the user what was found."""

from __future__ import annotations

import os
from collections.abc import Callable

from ...core import paths, text
from ...planning.plans import ledger
from ...planning.plans.ledger import Ledger
from .plan_file import PlanFile

_MOST_NAMED = 5


def put_right(
    file: PlanFile, known: Ledger, in_hand: list[str], tell: Callable[[str], None], quiet_since: float
) -> bool:
    """Returns whether more was taken back than a tick of the items in hand. The caller saves the ledger."""
    repaired = file.repaired(in_hand, quiet_since)
    ticked_ahead = [label for label in repaired.ticked if label not in in_hand]
    if ticked_ahead:
        tell(f"ticked in {file.name} with no check, and so opened again: {listed(ticked_ahead)}")
    if repaired.drops_text:
        what = f"{listed(repaired.changed)} in {file.name}" if repaired.changed else file.name
        news = f"{what} had been changed or removed, and is put back"
        if file.content():
            news += f". That version is kept as {paths.shown(file.back_up(known.project), os.getcwd())}"
        tell(news)
    if repaired.lost:
        tell(f"warning: a session had changed or removed {listed(repaired.lost)}, and you have edited there")

    if repaired.data:  # the user may have deleted it
        file.write(repaired.data)
    if not quiet_since:
        _note_new_items(file, known, tell)
    return bool(ticked_ahead) or repaired.drops_text


def _note_new_items(file: PlanFile, known: Ledger, tell: Callable[[str], None]) -> None:
    old = {*file.copy(ledger.FIXED).by_label(), *known.new_items}
    new = [label for label in file.copy(ledger.KEPT).by_label() if label not in old]
    if new:
        tell(f"new in {file.name}, and left for a later command: {listed(new)}")
        known.new_items += new


def listed(names: list[str]) -> str:
    shown = ", ".join(f'"{text.line(name, 60)}"' for name in names[:_MOST_NAMED])
    return f"{shown} and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else shown
