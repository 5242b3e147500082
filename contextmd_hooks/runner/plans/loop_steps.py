"""The steps of a plan loop in the terminal. Its hooks have no libraries, so they ask `context-md` to take each."""

from __future__ import annotations

import os
from typing import Any

from ...core import files, locks, paths, text
from ...core.errors import Error
from ...planning.plans import ledger
from ...planning.plans.order import Unit
from ..results import Ending, NotAccepted
from . import brief, guarding, remarks
from .checklist import Checklist
from .keeper import Keeper, Request
from .plan_file import PlanFile


class Steps:
    """Each public method is a step. `answer` has the fields of `Step` in session/loop/plan_loop.py."""

    def __init__(self, file: PlanFile, project: str) -> None:
        if locks.is_held(paths.run_dir(file.path)):
            raise Error(f"`context-md run` is working through {file.name}.")
        self._news: list[str] = []
        self._keeper = Keeper(file, project, self._news.append)
        self.answer: dict[str, Any] = {"news": self._news}

    def begin(self, request: dict[str, Any], checks: list[str], doubts_ticks: bool) -> None:
        """With `doubts_ticks`, a model has been at work while a loop on this plan was paused."""
        keeper = self._keeper
        if doubts_ticks:
            self._take_ticks_back(self._open_items())
        keeper.begin(Request(**request))
        if not keeper.ledger.is_unwritten:
            self._news += remarks.about(keeper.checklist(), checks)
        self._start_next()
        keeper.forget_if_finished()

    def pause(self, label: str) -> None:
        self._unit_in_hand(label)
        self._keeper.stop_work()

    def resume(self, label: str, request: dict[str, Any], doubts_ticks: bool) -> None:
        """After a pause, in which the user may have changed the plan and the files."""
        keeper = self._keeper
        was_open = self._open_items()
        users_files = keeper.ledger.users_files
        # Whoever has ticked the item in hand, its work has yet to be checked and committed.
        self._take_ticks_back(was_open if doubts_ticks else keeper.ledger.owned_items.get(label, []))
        keeper.begin(Request(**request), goes_on=True)
        self._start_next()

        is_open = set(self._open_items())
        gone = [each for each in was_open if each not in is_open]
        if gone:
            self._news.append(f"ticked or changed in the pause, and so taken as your doing: {guarding.listed(gone)}")
        changed = sorted(set(keeper.ledger.users_files) - set(users_files))
        if changed:
            self._news.append(f"changed in the pause, and so left for you to commit: {guarding.listed(changed)}")

    def guard(self, label: str) -> None:
        self._unit_in_hand(label)
        self.answer["was_repaired"] = self._keeper.guard(self._keeper.ledger.in_hand)
        self._keeper.save()

    def hand_in(self, label: str, status: str, detail: str, commands: str) -> None:
        keeper = self._keeper
        unit = self._unit_in_hand(label)
        keeper.stop_work()
        try:
            landed = keeper.land(unit, Ending(status, detail), commands)
        except NotAccepted as refusal:
            self.answer["refusal"] = {"reason": refusal.reason, "evidence": refusal.evidence}
            keeper.start_work(unit)
            return
        self.answer["landed"] = {"status": landed.landing.status, "detail": landed.landing.detail}
        what = f'"{text.line(unit.label, 60)}" is ticked' if unit.items else f"{keeper.file.name} is written"
        self._news.append(f"{what}, {landed.news}" if landed.news else what)
        self._start_next()

    def end(self) -> None:
        keeper = self._keeper
        if not os.path.exists(keeper.file.own_file(ledger.LEDGER)):
            return
        keeper.recover()
        known = keeper.ledger
        skipped = [] if known.is_unwritten else keeper.checklist().skipped()
        for what, labels in (("optional, and skipped", skipped), ("new, and left for a later loop", known.new_items)):
            if labels:
                self._news.append(f"{what}: {text.line(', '.join(labels), 300)}")
        self._news += known.remarks
        keeper.close()

    def _unit_in_hand(self, label: str) -> Unit:
        unit = self._next()[0] if self._keeper.ledger.unit == label else None
        if unit is None or unit.label != label:
            raise Error(f"something else has worked on {self._keeper.file.name} meanwhile. Start the loop again.")
        return unit

    def _open_items(self) -> list[str]:
        """Less those that were being ticked when a hook was cut off."""
        known = self._keeper.ledger
        if known.is_unwritten or not os.path.exists(self._keeper.file.own_file(ledger.FIXED)):
            return []
        units = self._keeper.checklist().open_units()
        return [label for unit in units for label in unit.labels if label not in known.landing.get("items", [])]

    def _take_ticks_back(self, labels: list[str]) -> None:
        file = self._keeper.file
        landed = self._keeper.recover()
        if landed or not labels or not os.path.exists(file.path):
            return
        doubted = set(labels)
        ticked = [item.label for item in file.on_disk().items if item.done and item.label in doubted]
        if ticked:
            file.mark(ticked, done=False)
            self._news.append(f"ticked in the pause with no check, and so opened again: {guarding.listed(ticked)}")

    def _next(self) -> tuple[Unit | None, Checklist | None]:
        if self._keeper.ledger.is_unwritten:
            return self._keeper.writing(), None
        checklist = self._keeper.checklist()
        return checklist.next(), checklist

    def _start_next(self) -> None:
        keeper = self._keeper
        unit, checklist = self._next()
        if unit is None:
            assert checklist
            held_back = [
                f'"{text.line(each.label, 60)}": {checklist.why_it_waits(each)}' for each in checklist.open_units()
            ]
            self.answer["held_back"] = text.line("; ".join(held_back), 500)
            return

        keeper.start_work(unit)
        whole = keeper.brief(unit, checklist)
        folder = paths.agent_context(keeper.ledger.project, "plans")
        path = os.path.join(folder, f"item-{paths.key(keeper.file.path)[:8]}.md")
        files.write_atomic(path, whole.encode("utf-8", "replace"), mode=0o600)
        place = checklist.place() if checklist else brief.Place(0, 0)
        self.answer["whole"] = whole
        self.answer["item"] = {
            "label": unit.label,
            "text": brief.item(keeper.file.name, unit, place, keeper.ledger) if checklist else whole,
            "path": path,
            "steps": keeper.open_steps(unit),
            **place._asdict(),
        }
