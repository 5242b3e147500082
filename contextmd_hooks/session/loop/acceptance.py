"""Whether one piece of work is done: a loop's task, or an item of a pipeline or a plan.

The rules are in `Acceptance.objection`, in the order in which they apply. They run the checks, so no lock is held.
"""

from __future__ import annotations

from typing import NamedTuple

from ...checks.originals import comparison
from ...claude import tasks
from ...core import text
from ..state.records import ABOUT_BOXES, ABOUT_TESTS, Loop, Work
from ..state.store import Session
from ..words import markers
from . import loop_text

_MAX_ITEMS_SHOWN = 20
_LONGEST_REPLY = 3000


class Objection(NamedTuple):
    # For the model.
    status: str
    # For the user, in one line. Empty if nothing has failed.
    failure: str = ""
    # What shows whether it is the same failure as before.
    evidence: str = ""
    # Set if it is raised only once.
    question: str = ""


class Acceptance:
    """It does not change the loop: what it learns is left in its own fields."""

    def __init__(self, session: Session, loop: Loop, reply: str, command_is_running: bool) -> None:
        self._session = session
        self._loop = loop
        self._reply = reply
        self._command_is_running = command_is_running
        self._tree_before = ""

        self.work = Work(**loop.work)
        self.verification = loop.lastVerification
        # `work.start_key` follows what the checks write, so it may differ from this once they have run.
        self._start_key = self.work.start_key

    def objection(self, *, claimed: bool, checks_every_stop: bool) -> Objection | None:
        """Why the model goes back to work. Otherwise `work` says how sure the result is."""
        if ABOUT_TESTS in self.work.asked and not self.work.reasons:
            self._take_reasons()
        if not claimed and not checks_every_stop:
            return Objection(text.prompt("loop-unclaimed"))
        failure = self.failed_check()
        if failure:
            return failure

        if not (checks_every_stop and self._a_pass_is_enough()):
            if not claimed:
                return Objection(text.prompt("loop-passes-unclaimed"))
            open_tasks = self._open_tasks()
            if open_tasks:
                return open_tasks
        return self._open_boxes() or self.changed_tests()

    def _a_pass_is_enough(self) -> bool:
        """Whether passing checks show that the work is done, with no claim."""
        if not self.work.failed_first or self._command_is_running or markers.mentions_being_blocked(self._reply):
            return False
        if self.tree_before() == self._start_key:  # with no file changed, the check may only be flaky
            return False
        if self._loop.gateReport:  # a gate can pass from the first commit on, so the model must find no more to do
            has_just_worked = self._loop.batches != self._loop.batchesAtStop
            return not has_just_worked and not markers.needs_the_user(self._reply)
        return True

    def begin(self, work: Work) -> None:
        """The loop has gone on to its next item."""
        self.work = work

    def tree_before(self) -> str:
        """The files' fingerprint before the checks ran, so that what they write does not look like work."""
        from ...checks import tree_key  # slow to load, as are the checks, and a Stop with no claim may run none

        self._tree_before = self._tree_before or tree_key.of(self._loop.folder)
        return self._tree_before

    def failed_check(self) -> Objection | None:
        if not self._loop.checks:
            return None
        from ...checks import tree_key
        from . import loop_checks

        is_untouched = self.tree_before() == self.work.start_key
        outcome = loop_checks.run(self._loop, loop_checks.watch_for_cancel(self._session, self._loop))
        self.verification = outcome.verification
        if is_untouched:
            self.work.start_key = tree_key.of(self._loop.folder)
        if outcome.last.passed:
            self.work.changed_nothing = is_untouched and not self.work.failed_first
            return None

        if is_untouched and outcome.last.found_a_fault:
            self.work.failed_first = True
        summary = outcome.last.summary + loop_text.place(self._loop)
        status = text.prompt("loop-failed", failure=loop_checks.describe_failure(self._loop, outcome.last))
        return Objection(status, summary, summary + outcome.last.whole_output)

    def _open_tasks(self) -> Objection | None:
        items = tasks.open_items(self._session.id, self._session.transcript)
        if not items:
            return None
        status = text.prompt("loop-open-tasks", items=_bullets(items))
        return Objection(status, text.plural(len(items), "open task"), status)

    def _open_boxes(self) -> Objection | None:
        """The task may mean only some of them, so the model is asked once."""
        from ...checks import boxes

        folders = [self._loop.movedTo or self._session.start_dir, self._loop.folder]
        found = boxes.named_in(self._loop.item or self._loop.task, folders, other_than=self._loop.plan)
        found += boxes.still_open(self._loop.plan, self._loop.planSteps)
        counts = [f"{text.plural(len(file.items), 'box')} in {text.line(file.file)}" for file in found]
        self.work.open_boxes = " and ".join(counts)
        if not found or ABOUT_BOXES in self.work.asked:
            return None

        listing = "\n\n".join(f"{file.file}:\n{_bullets(file.items)}" for file in found)
        prompt = "plan-open-steps" if self._loop.planSteps else "loop-open-boxes"
        status = text.prompt(prompt, items=text.clip(listing, 4000))
        return Objection(status, f"{self.work.open_boxes} still open", status, ABOUT_BOXES)

    def changed_tests(self) -> Objection | None:
        """The model is asked once about each file, and then its reasons go to the user."""
        if not self._loop.checks:
            return None
        asked_about = self.work.changed_tests if ABOUT_TESTS in self.work.asked else []
        if asked_about and self.work.compared_key == self.tree_before():
            self._take_reasons()  # it has changed nothing since, so the originals would fail again
            return None

        found = self._compare()
        if found.outcome == comparison.FAILED and set(found.files) <= set(asked_about):
            self._take_reasons()
            return None

        self.work.forget_question_about_tests()
        if found.outcome != comparison.FAILED:
            return None
        files = _bullets(found.files)
        status = text.prompt("loop-changed-tests", files=files, summary=found.summary, output=found.output)
        return Objection(status, f"it {found.doubt}", status, ABOUT_TESTS)

    def _compare(self) -> comparison.Comparison:
        from . import loop_checks

        is_cancelled = loop_checks.watch_for_cancel(self._session, self._loop)
        found = loop_checks.compare(self._loop, self.work, self.verification, is_cancelled)
        self.work.compared_key = self.tree_before()
        self.work.changed_tests = found.files
        self.work.doubt = found.doubt
        self.work.originals_output = found.output
        return found

    def _take_reasons(self) -> None:
        """They may be in the first reply after the question, or in the last."""
        from ...core.redact import redact

        reply = text.clip(redact(markers.without_markers(self._reply)).strip(), _LONGEST_REPLY)
        if reply not in self.work.reasons:
            self.work.reasons = f"{self.work.reasons}\n\n{reply}".strip()


def _bullets(items: list[str]) -> str:
    lines = [f"- {text.line(item, 150)}" for item in items[:_MAX_ITEMS_SHOWN]]
    if len(items) > _MAX_ITEMS_SHOWN:
        lines.append(f"- and {len(items) - _MAX_ITEMS_SHOWN:,} more")
    return "\n".join(lines)
