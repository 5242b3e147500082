"""Keeping a plan while models work on it: only this ticks it. Each step can be taken by another process."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from typing import NamedTuple

from ...checks import project_files
from ...core import files, paths, text
from ...core.committing import obstacle_to_a_commit
from ...core.errors import Error
from ...core.git import NO_SPACE
from ...planning.plans import ledger, order
from ...planning.plans.ledger import Ledger
from ...planning.plans.order import Unit
from ...planning.plans.plan import BEADS, Plan
from ...session.loop import success
from ..results import UNVERIFIED, VERIFIED, Ending, NotAccepted
from . import brief, commit, guarding
from .checklist import Checklist
from .landing import Landed, Lander, Landing
from .plan_file import PlanFile
from .spans import Spans


class Request(NamedTuple):
    """What the user has asked for."""

    goal: str
    per: str
    commits: bool
    commit_seconds: int


class Keeper:
    def __init__(self, file: PlanFile, project: str, tell: Callable[[str], None]) -> None:
        """`tell` gives the user a line of news."""
        self.file = file
        self.ledger = Ledger.load(file.own_file(ledger.LEDGER))
        if self.ledger.project != project:
            self.ledger = Ledger(project=project, unit=self.ledger.unit, in_hand=self.ledger.in_hand)
        self._tell = tell
        git = project_files.around(project).git
        self.spans = Spans(git, self.ledger, file.path) if git else None
        if self.spans:
            self.spans.drop_if_discarded()

    def save(self) -> None:
        path = self.file.own_file(ledger.LEDGER)
        paths.private_dir(os.path.dirname(path))
        self.ledger.save(path, durable=True)

    # --- Beginning and ending

    def preview(self, request: Request) -> Checklist | None:
        """What `begin` would find, or None if the plan is to be written first. Nothing is changed."""
        obstacle = obstacle_to_a_commit(self.spans.git) if self.spans and request.commits else ""
        if obstacle:
            raise Error(f"The items could not be committed, because {obstacle}.", "Put that right, or add --no-commit.")
        is_missing = self.file.is_missing(self.ledger.in_hand)
        if request.goal and (is_missing or self._is_a_sessions_draft()):
            return None
        if is_missing:
            raise Error(f"{self.file.name} does not exist.", "To have it written first, give a task as well.")
        plan = self.file.as_it_stands()
        if plan.format == BEADS:
            fact = f"{self.file.name} is written by beads, which would undo a tick."
            raise Error(fact, f"context-md issue import {self.file.name}, and then context-md run --issues")
        return Checklist(plan, request.per)

    def _is_a_sessions_draft(self) -> bool:
        """Once the user has written in it, it is their plan."""
        if not self.ledger.is_unwritten:
            return False
        was_being_written = bool(self.ledger.unit) and not self.file.has_changed_since(self.file.quiet_since())
        return was_being_written or self.file.content() == files.read_bytes(self.file.own_file(ledger.SEEN))

    def begin(self, request: Request, goes_on: bool = False) -> Landed | None:
        """Fix the list. If the same command `goes_on`, the items that a model has added stay out of it.

        Returns the item that an earlier command was landing, if there was one.
        """
        self.preview(request)  # a refusal must change nothing
        known = self.ledger
        known.commits = request.commits and self.spans is not None
        known.commit_seconds = request.commit_seconds
        landed = self.recover()

        checklist = self.preview(request)
        known.goal = request.goal
        known.per = request.per
        known.is_unwritten = checklist is None
        known.was_refused = False
        known.new_items = known.new_items if goes_on else []
        self._pass_on_spans(checklist)
        self.save()
        if checklist:
            self._take_as_the_list(checklist.plan)
        return landed

    def _pass_on_spans(self, checklist: Checklist | None) -> None:
        """The user may since have reworded, regrouped, ticked or removed the item that half-done work is for."""
        if self.spans is None or checklist is None:
            return
        open_labels = {unit.label for unit in checklist.open_units()}
        owned, self.ledger.owned_items = self.ledger.owned_items, {}
        for owner, labels in owned.items():
            if owner in open_labels:
                self.ledger.owned_items[owner] = labels
                continue
            heir = checklist.successor(self.file.copy(ledger.FIXED), labels) if labels else None
            if heir:
                self.spans.pass_on(owner, heir.label)
                self.ledger.owned_items[heir.label] = heir.labels
            elif left := self.spans.settle(owner):
                self.ledger.remarks.append(f"Left from {guarding.listed([owner])}: {text.line(', '.join(left), 500)}")

    def _take_as_the_list(self, plan: Plan) -> None:
        data = plan.to_bytes()
        self.file.save_copy(ledger.FIXED, data)
        self.file.write(data)

    def recover(self) -> Landed | None:
        """Put right what work left that was interrupted or killed. Returns the item that was landing, if one was."""
        if self.ledger.unit or self.ledger.is_in_a_span:
            self.stop_work(quiet_since=self.file.quiet_since())
        if not self.ledger.landing:
            return None
        lander = Lander(self.file, self.ledger, self.spans, Landing(**self.ledger.landing))
        landed = None
        try:
            landed = lander.land_again()
        except NotAccepted:
            pass  # it is open again
        except Error as error:
            # With room, a later command can still land it. None can if the user has spoilt the plan.
            if NO_SPACE in error.fact:
                raise
        self._end_landing(landed)
        return landed

    def close(self) -> None:
        """Call this once the user has had the remarks. Nothing is kept if no work waits for its commit."""
        self.ledger.remarks = []
        self.save()
        self.forget_if_finished()

    def forget_if_finished(self) -> None:
        if self.ledger.spans or self.ledger.unit or self.ledger.landing or self.ledger.is_unwritten:
            return
        if self.spans:
            self.spans.forget()
        shutil.rmtree(os.path.dirname(self.file.own_file(ledger.LEDGER)), ignore_errors=True)

    # --- The list

    def checklist(self) -> Checklist:
        checklist = Checklist(self.file.copy(ledger.FIXED), self.ledger.per, self.ledger.new_items)
        checklist.note_done({item.label for item in self.file.copy(ledger.KEPT).items if item.done})
        return checklist

    def writing(self) -> Unit:
        """The work of writing the plan."""
        return Unit(f"Write {self.file.name}", f"Write a plan: {text.line(self.ledger.goal)}", [])

    def brief(self, unit: Unit, checklist: Checklist | None) -> str:
        if checklist is None:
            return brief.for_writing(self.file.name, self.ledger.goal)
        return brief.whole(checklist.plan, self.file.name, unit, checklist.place(), self.ledger)

    def open_steps(self, unit: Unit) -> dict[str, int]:
        return brief.open_steps(self.file.copy(ledger.KEPT), unit) if unit.items else {}

    # --- Around a model's work

    def start_work(self, unit: Unit) -> None:
        self.guard(unit.labels)
        if self.spans:
            self.spans.begin(unit.label)
        self.ledger.unit = unit.label
        self.ledger.in_hand = unit.labels
        self.ledger.owned_items[unit.label] = unit.labels
        self.save()
        ledger.note_life(self.file.path)

    def stop_work(self, quiet_since: float = 0) -> None:
        """What has changed after `quiet_since` is the user's."""
        ledger.note_life(self.file.path, quiet_since)
        if quiet_since and self.spans:  # the repair comes too late to be part of that span
            self.spans.end(quiet_since)
            self.spans.go_on(self.ledger.span_owner)
        self.guard(self.ledger.in_hand, quiet_since)
        if self.spans:
            self.spans.end()
        self.ledger.unit = ""
        self.ledger.in_hand = []
        self.save()

    def guard(self, in_hand: list[str], quiet_since: float = 0) -> bool:
        """With no item in hand the plan is being written, and there is nothing to guard."""
        return bool(in_hand) and guarding.put_right(self.file, self.ledger, in_hand, self._tell, quiet_since)

    # --- Landing

    def land(self, unit: Unit, ending: Ending, commands: str) -> Landed:
        """`commands` have passed. It raises NotAccepted if the model has more to do."""
        self.guard(unit.labels)
        spans_before = len(self.ledger.spans)
        if not unit.items:
            ending = Ending(VERIFIED, self._accept_the_plan())
        elif ending.status == VERIFIED and self._only_the_plan_changed(unit):
            ending = Ending(UNVERIFIED, success.NOTHING_CHANGED)

        head = self.spans.git.resolve("HEAD") if self.spans else ""
        landing = Landing(
            unit.label, unit.labels, unit.title, ending.status, ending.detail, commands, head, spans_before
        )
        self.ledger.landing = landing._asdict()
        self.save()
        try:
            landed = Lander(self.file, self.ledger, self.spans, landing).land()
        except NotAccepted:
            self._end_landing(None)
            raise
        self._end_landing(landed)
        return landed

    def _end_landing(self, landed: Landed | None) -> None:
        if landed:
            self.ledger.is_unwritten = False
            self.ledger.owned_items.pop(landed.landing.label, None)
        self.ledger.landing = {}
        self.save()

    def _accept_the_plan(self) -> str:
        try:
            plan = self.file.on_disk()
        except Error as error:
            raise NotAccepted(f"the plan cannot be used: {error.fact}", error.fix) from None
        plan = self.file.parse(plan.with_done([item.label for item in plan.items], False))
        if not order.units(plan.items, order.ITEM):
            raise NotAccepted(f"the plan cannot be used: every item of {self.file.name} is optional.")
        if self.spans:
            self.spans.go_on(self.writing().label)
        self._take_as_the_list(plan)
        if self.spans:
            self.spans.end()
        return f"it has {text.plural(len(plan.items), 'item')}"

    def _only_the_plan_changed(self, unit: Unit) -> bool:
        """A model's own tick makes it look as if it had changed something."""
        if self.spans is None:
            return False
        spans = self.spans.of(unit.label)
        changed = {change.path for change in self.spans.changes(spans)} | self.spans.left_out(spans).keys()
        return bool(spans) and changed <= {commit.path_in(self.spans.git, self.file.path)}
