"""The steps of a plan loop in the terminal. Its hooks have no libraries, so they ask `context-md` to take each."""

from __future__ import annotations

import os
from typing import Any

from ...core import files, locks, paths, text
from ...core.errors import Error
from ...planning.plans import ledger
from ...planning.plans.order import Unit
from ..results import Ending, NotAccepted
from . import brief, outline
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

    def begin(self, request: dict[str, Any], checks: list[str]) -> None:
        keeper = self._keeper
        keeper.recover()
        keeper.begin(Request(**request))
        if not keeper.ledger.is_unwritten:
            self._news += outline.remarks(keeper.checklist(), checks)
        self._start_next()
        keeper.close()

    def guard(self) -> None:
        self.answer["was_repaired"] = self._keeper.guard()
        if self._keeper.ledger.unit:
            self._keeper.save()

    def resume(self) -> None:
        """The user has had the files to themselves meanwhile."""
        keeper = self._keeper
        label, items = keeper.ledger.unit, keeper.ledger.in_hand
        keeper.recover()
        if label:
            keeper.start_work(label, items)

    def hand_in(self, label: str, status: str, detail: str, commands: str) -> None:
        keeper = self._keeper
        if keeper.ledger.unit != label:
            raise Error(f"something else has worked on {keeper.file.name} meanwhile. Start the loop again.")
        unit, _ = self._next()
        assert unit
        keeper.stop_work()
        try:
            landed = keeper.land(unit, Ending(status, detail), commands)
        except NotAccepted as refusal:
            self.answer["refusal"] = {"reason": refusal.reason, "evidence": refusal.evidence}
            keeper.start_work(unit.label, unit.labels)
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

        keeper.start_work(unit.label, unit.labels)
        whole = keeper.brief(unit, checklist)
        path = os.path.join(
            paths.agent_context(keeper.ledger.project, "plans"), f"item-{paths.key(keeper.file.path)[:8]}.md"
        )
        files.write_atomic(path, whole.encode("utf-8", "replace"), mode=0o600)
        place = checklist.place() if checklist else brief.Place(0, 0)
        self.answer["whole"] = whole
        self.answer["item"] = {
            "label": unit.label,
            "text": brief.item(keeper.file.name, unit, place, keeper.ledger) if checklist else whole,
            "path": path,
            **place._asdict(),
        }
