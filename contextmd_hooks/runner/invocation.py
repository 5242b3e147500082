"""One `context-md run` command from start to end. It begins a run, or carries on the one that its journal names."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import NamedTuple, Protocol

from ..core import awake, locks, process
from ..core.errors import Error, describe
from ..core.git import Git
from ..session.queue import holding
from . import account, killed, summary
from .journal import JournalFile
from .record import catalog, events
from .record.events import Event
from .record.log import Log
from .record.run_record import RunRecord
from .results import ItemResult, short_label
from .run import HELD, Run, Stop, Work
from .supervisor import Supervisor


class View(Protocol):
    """Shows the run's progress to the user."""

    def tell(self, event: Event) -> None: ...

    def draw(self, record: RunRecord) -> None: ...


class Source(NamedTuple):
    """Where the work comes from."""

    name: str
    has_many_items: bool
    journal_name: str
    open: Callable[[JournalFile], Work]
    # The items that it would begin with. For a task, the journal alone says which run it is.
    waiting: Callable[[], list[str]] = list


def carry_out(run: Run, source: Source, view: View, arguments: list[str]) -> summary.Summary:
    """`arguments` are those of the command, with which it can be run again."""
    _halt_on_signals(run)
    with holding.only_run(run.worktree, f"in {run.worktree}"):
        journal = _open_journal(run, source)
        run.record = catalog.open_record(run.project, journal.data.run)
        with run.record.running(), awake.keeping_awake("A run is at work"):
            killed.settle(run.record)
            _begin(run, source, journal, view, arguments)
            with Supervisor(run, on_tick=lambda: view.draw(run.record)):
                results = _work_to_the_end(run, source)

            result = summary.build(run, journal.data.start_commit, results)
            run.report_items(results)
            changes = account.changes_of_the_run(run.record, run.record.history.standing())
            run.record.add_if_possible(events.ENDED, status=result.status, message=_why(run), changes=changes)
            if not run.stop:
                journal.delete()
    summary.publish(run, result)  # with no lock held, as `run.on_exit` may start another run
    return result


def _why(run: Run) -> str:
    return run.stop.message if run.stop else ""


def _halt_on_signals(run: Run) -> None:
    def halt(signal_number: int) -> None:
        run.halt(Stop("interrupted", "It was interrupted. The same command carries on.", code=128 + signal_number))

    process.on_termination(halt)


def _open_journal(run: Run, source: Source) -> JournalFile:
    journal = JournalFile(run.worktree, source.journal_name)
    if journal.data.run and _is_other_work(run, source, journal):
        journal.delete()
        journal = JournalFile(run.worktree, source.journal_name)
    journal.data.run = journal.data.run or catalog.new_id()
    git = Git.find(run.start_dir)
    if git and not journal.data.start_commit:
        journal.data.start_commit = git.resolve("HEAD")
    journal.save()
    return journal


def _is_other_work(run: Run, source: Source, journal: JournalFile) -> bool:
    """Whether none of what the earlier run left is still waiting. Its messages must not reach unrelated work."""
    record = catalog.open_record(run.project, journal.data.run)
    if not record.history.invocations or journal.data.leaving:
        return False
    killed.settle_if_dead(record)
    waiting = set(map(short_label, source.waiting()))
    return bool(waiting) and waiting.isdisjoint(record.history.unfinished())


def _begin(run: Run, source: Source, journal: JournalFile, view: View, arguments: list[str]) -> None:
    earlier_dirs = [each.start_dir for each in run.record.history.invocations]
    run.record.listeners += [Log(run.record, run.project).write, view.tell]
    run.record.add(
        events.STARTED,
        version=events.VERSION,
        work=source.name,
        has_many_items=source.has_many_items,
        arguments=arguments,
        start_dir=run.start_dir,
        worktree=run.worktree,
        project=run.project,
        journal=source.journal_name,
        start_commit=journal.data.start_commit,
        pid=os.getpid(),
        max_cost=run.options.max_cost,
    )
    what = "carrying on run" if journal.resumed else "run"
    run.note(f"{what} {run.record.id}; follow and steer it with: context-md runs")
    if earlier_dirs and earlier_dirs[-1] != run.start_dir:
        run.note(f"warning: it worked in {earlier_dirs[-1]} before, and now works and checks in {run.start_dir}")


def _work_to_the_end(run: Run, source: Source) -> list[ItemResult]:
    """Afterwards `run.stop` says why the work is not all done, or is None."""
    while True:
        results = _work_until_stopped(run, source)
        if run.stop is None or run.stop.status != HELD:
            return results
        run.report_items(results)
        _wait_for_the_undo(run)
        if run.stop:
            return run.record.history.items


def _work_until_stopped(run: Run, source: Source) -> list[ItemResult]:
    work = None
    try:
        work = source.open(JournalFile(run.worktree, source.journal_name))
        work.work()
    except Stop as stop:
        run.halt(stop)
    except (Error, OSError) as error:
        run.halt(Stop.error(describe(error)))
    else:
        run.stop = None  # a signal that came as the last item finished has interrupted nothing
    return work.results() if work else run.record.history.items


def _wait_for_the_undo(run: Run) -> None:
    """Even an interrupted run waits, because the undo counts on its lock of the work tree."""
    run.record.add_if_possible(events.HELD)
    while True:
        try:
            with run.record.undoing():
                run.record.add_if_possible(events.RELEASED)
                if run.stop and run.stop.status == HELD:
                    run.stop = None
                return
        except locks.Busy:
            time.sleep(0.05)
