"""`run --plan`: a plan's open items in order, a job for each."""

from __future__ import annotations

from ...core import text
from ...planning.plans import ledger
from ...planning.plans.order import Unit
from ...session.loop import loop_text
from ...session.queue import holding
from ...session.state.records import Loop
from .. import account, items
from ..answers import Answers
from ..assignment import Assignment, Escort
from ..job import Job
from ..journal import JournalFile
from ..record import events
from ..record.entries import Subject
from ..results import SET_ASIDE, UNFINISHED, Ending, ItemResult, short_label
from ..run import Run, Stop
from .brief import Place
from .checklist import Checklist
from .keeper import Keeper, Request
from .landing import Landed
from .plan_file import PlanFile


def journal_name(file: PlanFile) -> str:
    """No task can hold a NUL, so this names no task's journal."""
    return f"\0plan {file.path}"


class _Escort(Escort):
    def __init__(self, keeper: Keeper, unit: Unit) -> None:
        self._keeper = keeper
        self._unit = unit
        self.landed: Landed | None = None

    def session_begins(self) -> None:
        self._keeper.start_work(self._unit)

    def session_is_live(self) -> None:
        ledger.note_life(self._keeper.file.path)

    def session_has_ended(self) -> None:
        self._keeper.stop_work()

    def hand_in(self, ending: Ending, loop: Loop) -> None:
        self.landed = self._keeper.land(self._unit, ending, loop_text.commands(loop))


class PlanWork:
    def __init__(self, run: Run, journal: JournalFile, file: PlanFile, request: Request, only_write: bool) -> None:
        self._run = run
        self._journal = journal
        self._request = request
        self._only_write = only_write
        self._keeper = Keeper(file, run.project, run.note)
        # None until the plan is written.
        self._checklist: Checklist | None = None
        # The reason for each unit that was set aside, by its label.
        self._set_aside: dict[str, str] = {}
        self._answers = Answers(run)
        self._has_begun = False

    def work(self) -> None:
        with holding.hold_for_run(self._keeper.file.path):
            self._begin()
            try:
                self._work_through()
            finally:
                self._report()
                self._keeper.close()

    def results(self) -> list[ItemResult]:
        if not self._has_begun:
            return self._run.record.history.items
        left = self._left()
        # The user may have taken a tick back.
        reopened = {result.task for result in left}
        finished = map(ItemResult.from_json, self._journal.data.finished)
        return [result for result in finished if result.task not in reopened] + left

    def _left(self) -> list[ItemResult]:
        checklist = self._checklist
        if checklist is None:
            return [self._result_of(self._keeper.writing())] if self._keeper.ledger.is_unwritten else []
        if checklist.next(self._set_aside):  # the rest only wait for their turn
            return [self._result_of(unit) for unit in checklist.open_units()]
        return [self._result_of(unit, checklist.why_it_waits(unit)) for unit in checklist.open_units()]

    def _result_of(self, unit: Unit, why_it_waits: str = "") -> ItemResult:
        if unit.label in self._set_aside:
            return ItemResult(unit.label, SET_ASIDE, self._set_aside[unit.label])
        return ItemResult(unit.label, UNFINISHED, why_it_waits)

    def _begin(self) -> None:
        keeper = self._keeper
        # After an undo it is still the same command, and the ledger may have been closed in between.
        earlier = self._run.record.history.latest.plan
        if earlier:
            keeper.ledger.new_items = earlier["new"]
        landed = keeper.begin(self._request, goes_on=bool(earlier))
        if landed:
            self._finish(landed)
        if not keeper.ledger.is_unwritten:
            self._checklist = keeper.checklist()
        self._has_begun = True
        self._run.report_items(self.results())

    def _work_through(self) -> None:
        if self._checklist is None:
            self._work_on(self._keeper.writing())
            if self._set_aside:
                raise Stop("failed", "The plan was not written.")
            if self._only_write:
                return
            self._checklist = self._keeper.checklist()
            self._run.report_items(self.results())

        in_a_row = 0
        while (unit := self._next(self._checklist)) is not None:
            self._work_on(unit)
            in_a_row = in_a_row + 1 if unit.label in self._set_aside else 0
            if in_a_row and not self._run.options.keep_going and self._next(self._checklist):
                self._stop_if_the_rest_may_be_affected(self._checklist, in_a_row)
        if self._set_aside:
            raise Stop("failed", f"{text.plural(len(self._set_aside), 'item')} could not be finished.")
        if self._checklist.open_units():
            raise Stop("waiting", "The rest depend on optional items. Tick those, or make them required.")

    def _stop_if_the_rest_may_be_affected(self, checklist: Checklist, set_aside_in_a_row: int) -> None:
        if not checklist.states_dependencies:
            raise Stop("failed", items.LATER_ITEMS_WAIT)
        last_checks = self._run.record.history.standing()[-1].checks
        # What one item has left half done can fail the checks of all the rest, each at the price of its attempts.
        if set_aside_in_a_row > 1 and last_checks and not last_checks[-1]["passed"]:
            raise Stop("failed", "Two items in a row were set aside, and the checks fail. --keep-going goes on anyway.")

    def _next(self, checklist: Checklist) -> Unit | None:
        for session in self._answers.take(lambda subject: subject.task in self._set_aside):
            del self._set_aside[session.subject.task]
        return checklist.next(self._set_aside)

    def _work_on(self, unit: Unit) -> None:
        run = self._run
        file = self._keeper.file
        subject = Subject(short_label(unit.label), unit.label, run.start_dir, run.worktree, journal_name(file))
        escort = _Escort(self._keeper, unit)
        assignment = Assignment(
            run,
            self._journal,
            subject._replace(plan=file.path, plan_items=unit.labels),
            run.options.arguments,
            check=run.options.until,
            brief=self._keeper.brief(unit, self._checklist),
            plan_steps=self._keeper.open_steps(unit),
            escort=escort,
        )
        ending = Job(assignment).work()
        if escort.landed:
            self._finish(escort.landed)
            return
        self._set_aside[unit.label] = ending.detail
        run.report_item(ItemResult(unit.label, ending.status, ending.detail), subject.item)

    def _finish(self, landed: Landed) -> None:
        landing = landed.landing
        result = ItemResult(landing.label, landing.status, landing.detail)
        finished = self._journal.data.finished
        finished[:] = [each for each in finished if each["task"] != landing.label] + [result.as_json()]
        self._journal.forget(landing.label)
        self._journal.save()
        if self._checklist:
            self._checklist.note_done(landing.items)

        account.add_to_last_session(self._run.record, result, landed.changes)
        self._run.report_item(result, short_label(landing.label))
        if landed.news:
            self._run.note(landed.news)

    def _report(self) -> None:
        known = self._keeper.ledger
        place = self._checklist.place() if self._checklist else Place(1, 0)
        said_before = self._run.record.history.latest.plan.get("remarks", [])
        about = {
            "file": self._keeper.file.name,
            "done": place.number - 1,
            "total": place.total,
            "skipped": self._checklist.skipped() if self._checklist else [],
            "new": known.new_items,
            "remarks": said_before + known.remarks,
        }
        self._run.record.add_if_possible(events.PLAN, plan=about)
