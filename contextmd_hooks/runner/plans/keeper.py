"""Keeping a plan while models work on it: only this ticks it. Each step can be taken by another process."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from typing import NamedTuple

from ...checks import project_files
from ...core import paths, text
from ...core.errors import Error
from ...core.git import obstacle_to_a_commit
from ...planning.plans import ledger, order
from ...planning.plans.ledger import Ledger
from ...planning.plans.order import Unit
from ...planning.plans.plan import BEADS, Plan
from ...planning.plans.repair import Repair
from ...session.loop import success
from ..results import UNVERIFIED, VERIFIED, Ending, NotAccepted
from . import brief, commit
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
        if request.goal and (self.ledger.is_unwritten or not (os.path.exists(self.file.path) or self.ledger.in_hand)):
            return None
        if not os.path.exists(self.file.path) and not self.ledger.in_hand:
            raise Error(f"{self.file.name} does not exist.", "To have it written first, give a task as well.")
        plan = self.file.as_it_stands()
        if plan.format == BEADS:
            fact = f"{self.file.name} is written by beads, which would undo a tick."
            raise Error(fact, f"context-md issue import {self.file.name}, and then context-md run --issues")
        return Checklist(plan, request.per)

    def begin(self, request: Request) -> None:
        """Fix the list. Call `recover` first."""
        checklist = self.preview(request)
        known = self.ledger
        known.goal, known.per, _, known.commit_seconds = request
        known.commits = request.commits and self.spans is not None
        known.is_unwritten = checklist is None
        known.was_refused = False
        known.new_items = []
        known.remarks = []
        self.save()
        if checklist:
            self._fix(checklist.plan)

    def _fix(self, plan: Plan) -> None:
        data = plan.with_marks({})
        self.file.save_copy(ledger.FIXED, data)
        self.file.write(data)

    def recover(self) -> Landed | None:
        """Put right what work left that was interrupted or killed. Returns the item that was landing, if one was."""
        if self.ledger.unit or self.ledger.is_in_a_span:
            self.stop_work(quiet_since=self.file.quiet_since())
        if not self.ledger.landing:
            return None
        try:
            return self._land(Landing(**self.ledger.landing))
        except (NotAccepted, Error):  # it is open again, or the user has since spoilt the plan
            self.ledger.landing = {}
            self.save()
            return None

    def close(self) -> None:
        """Nothing is kept once no work waits for its commit."""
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

    # --- Around a model's work

    def start_work(self, label: str, items: list[str]) -> None:
        self.ledger.in_hand = items
        self.guard()
        if self.spans:
            self.spans.begin(label)
        self.ledger.unit = label
        self.save()
        ledger.note_life(self.file.path)

    def stop_work(self, quiet_since: float = 0) -> None:
        """What has changed after `quiet_since` is the user's."""
        if quiet_since and self.spans:  # the repair comes too late to be part of that span
            self.spans.end(quiet_since)
            self.spans.go_on(self.ledger.unit)
        self.guard(quiet_since)
        if self.spans:
            self.spans.end()
        self.ledger.unit = ""
        self.ledger.in_hand = []
        self.save()

    def guard(self, quiet_since: float = 0) -> bool:
        """Take back what was done to the plan's items. Returns whether there was anything."""
        if not self.ledger.in_hand:
            return False
        repaired = self.file.repaired(self.ledger.in_hand, quiet_since)
        was_damaged = repaired.data != self.file.content()
        if was_damaged or repaired.lost:
            self._report(repaired)
        self.file.write(repaired.data)
        if not quiet_since:
            self._note_new_items()
        return was_damaged

    def _report(self, repaired: Repair) -> None:
        name = self.file.name
        ticked_ahead = [label for label in repaired.ticked if label not in self.ledger.in_hand]
        if ticked_ahead:
            self._tell(f"ticked in {name} with no check, and so opened again: {_listed(ticked_ahead)}")
        if repaired.drops_text:
            what = f"{_listed(repaired.changed)} in {name}" if repaired.changed else name
            news = f"{what} had been changed or removed, and is put back"
            if self.file.content():
                news += f". That version is kept as {paths.shown(self.file.back_up(self.ledger.project), os.getcwd())}"
            self._tell(news)
        if repaired.lost:
            self._tell(f"warning: a session had changed or removed {_listed(repaired.lost)}, and you have edited there")

    def _note_new_items(self) -> None:
        now = [item.label for item in self.file.copy(ledger.KEPT).items]
        known = {*self.file.copy(ledger.FIXED).by_label(), *self.ledger.new_items}
        new = [label for label in now if label not in known]
        if new:
            self._tell(f"new in {self.file.name}, and left for a later command: {_listed(new)}")
            self.ledger.new_items += new

    # --- Landing

    def land(self, unit: Unit, ending: Ending, commands: str) -> Landed:
        """`commands` have passed. It raises NotAccepted if the model has more to do."""
        self.ledger.in_hand = unit.labels
        self.guard()
        self.ledger.in_hand = []
        spans_before = len(self.ledger.spans)
        if not unit.items:
            ending = Ending(VERIFIED, self._accept_the_plan())
        elif ending.status == VERIFIED and self._only_the_plan_changed(unit):
            ending = Ending(UNVERIFIED, success.NOTHING_CHANGED)

        checked = self._how_it_was_checked(ending, commands) if unit.items else ""
        head = self.spans.git.resolve("HEAD") if self.spans else ""
        landing = Landing(
            unit.label, unit.labels, unit.title, ending.status, ending.detail, checked, head, spans_before
        )
        self.ledger.landing = landing._asdict()
        self.save()
        return self._land(landing)

    def _land(self, landing: Landing) -> Landed:
        try:
            landed = Lander(self.file, self.ledger, self.spans, landing).land()
        except NotAccepted:
            self.ledger.landing = {}
            self.save()
            raise
        self.ledger.landing = {}
        self.ledger.is_unwritten = False
        self.save()
        return landed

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
        self._fix(plan)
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

    def _how_it_was_checked(self, ending: Ending, commands: str) -> str:
        origin = f"From {os.path.basename(self.file.path)}."
        if ending.status == VERIFIED:
            return f"{origin} Verified by {commands}."
        return f"{origin} Not verified: {ending.detail or 'no checks are set'}."


def _listed(labels: list[str]) -> str:
    shown = ", ".join(f'"{text.line(label, 60)}"' for label in labels[:5])
    return f"{shown} and {len(labels) - 5:,} more" if len(labels) > 5 else shown
