"""Whether one piece of work is done: a loop's task, or a pipeline's item.

The rules are in `Acceptance.objection`, in the order in which they apply. They run the checks, so no lock is held.
"""

from __future__ import annotations

from typing import NamedTuple

from ...claude import tasks
from ...core import text
from ..state.records import Loop, Work
from ..state.store import Session
from ..words import markers
from . import loop_text

ABOUT_BOXES = "boxes"
ABOUT_TESTS = "tests"
_MAX_ITEMS_SHOWN = 20
_LONGEST_REASONS = 4000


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

    def __init__(self, session: Session, loop: Loop, reply: str) -> None:
        self._session = session
        self._loop = loop
        self._reply = reply
        self._tree_before = ""

        self.work = Work(**loop.work)
        self.verification = loop.lastVerification

    def objection(self, *, claimed: bool, checks_every_stop: bool) -> Objection | None:
        """Why the model goes back to work. Otherwise `work` says how sure the result is."""
        if not claimed and not checks_every_stop:
            return Objection(text.prompt("loop-unclaimed"))
        failure = self.failed_check()
        if failure:
            return failure

        ends_by_itself = checks_every_stop and self.work.failed_first and not self._may_be_a_first_step()
        if not ends_by_itself:
            if not claimed:
                return Objection(text.prompt("loop-passes-unclaimed"))
            open_tasks = self._open_tasks()
            if open_tasks:
                return open_tasks
        return self._open_boxes() or self.changed_tests()

    def _may_be_a_first_step(self) -> bool:
        """An issue's gate can pass from the first commit on. So it is enough only once the model finds no more to do."""
        if not self._loop.gateReport:
            return False
        has_just_worked = self._loop.batches != self._loop.batchesAtStop
        return has_just_worked or markers.needs_the_user(self._reply)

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
        outcome = loop_checks.run(self._loop, loop_checks.cancel_test(self._session, self._loop))
        self.verification = outcome.verification
        if is_untouched:
            self.work.start_key = tree_key.of(self._loop.folder)
        if outcome.last.passed:
            self.work.changed_nothing = is_untouched and not self.work.failed_first
            return None

        self.work.failed_first = self.work.failed_first or is_untouched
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
        found = boxes.named_in(self._loop.item or self._loop.task, folders)
        counts = [f"{text.plural(len(file.items), 'box')} in {text.line(file.file)}" for file in found]
        self.work.open_boxes = " and ".join(counts)
        if not found or ABOUT_BOXES in self.work.asked:
            return None

        listing = "\n\n".join(f"{file.file}:\n{_bullets(file.items)}" for file in found)
        status = text.prompt("loop-open-boxes", items=text.clip(listing, 4000))
        return Objection(status, f"{self.work.open_boxes} still open", status, ABOUT_BOXES)

    def changed_tests(self) -> Objection | None:
        """The model is asked once, and then its reasons go to the user."""
        if not self._loop.checks:
            return None
        from ...checks.originals import comparison
        from . import loop_checks

        work = self.work
        was_asked = ABOUT_TESTS in work.asked
        if was_asked and work.reasons and work.compared_key == self.tree_before():
            self._take_reasons()
            return None

        is_cancelled = loop_checks.cancel_test(self._session, self._loop)
        found = loop_checks.compare(self._loop, work, self.verification, is_cancelled)
        work.compared_key = self.tree_before()
        work.changed_tests = found.files
        work.doubt = found.doubt
        work.reasons = ""
        if found.outcome != comparison.FAILED:
            return None
        self._take_reasons()
        if was_asked:
            return None

        files = _bullets(found.files)
        status = text.prompt("loop-changed-tests", files=files, summary=found.summary, output=found.output)
        return Objection(status, f"it {found.doubt}", status, ABOUT_TESTS)

    def _take_reasons(self) -> None:
        from ...core.redact import redact

        reasons = text.clip(redact(markers.without_markers(self._reply)).strip(), _LONGEST_REASONS)
        self.work.reasons = reasons or "It gave none."


def _bullets(items: list[str]) -> str:
    lines = [f"- {text.line(item, 150)}" for item in items[:_MAX_ITEMS_SHOWN]]
    if len(items) > _MAX_ITEMS_SHOWN:
        lines.append(f"- and {len(items) - _MAX_ITEMS_SHOWN:,} more")
    return "\n".join(lines)
