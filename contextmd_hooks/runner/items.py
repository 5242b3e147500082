"""A run over one task and what it names next, or over the queue."""

from __future__ import annotations

from contextlib import ExitStack

from ..claude import skills
from ..core import paths, text
from ..session.loop import new_loop
from ..session.queue import checkout, following, holding
from ..session.queue.following import Followed
from ..session.queue.holding import Held
from ..session.queue.queue_file import Queue
from ..session.state.store import Session
from . import queue_guard
from .answers import Answers
from .assignment import Assignment
from .job import Job
from .journal import JournalFile
from .preflight import WORK_LINES_SHOWN, Outline
from .record.entries import Subject
from .results import SET_ASIDE, UNFINISHED, Ending, ItemResult, short_label
from .run import Run, Stop

LATER_ITEMS_WAIT = "Later items may depend on the one set aside. --keep-going starts them anyway."


def outline(run: Run, task: str) -> Outline:
    work = [task] if task else _queue_outline(run.project)
    return Outline(work, check_commands(run, task))


def waiting(run: Run, task: str) -> list[str]:
    return [] if task else [item.text for item in Queue.of(run.project).items_for(run.project)]


def _queue_outline(project: str) -> list[str]:
    queue = Queue.of(project)
    lines = []
    for position, item in enumerate(queue.items_for(project)):
        line = text.line(item.text, 150)
        # This asks git, so it is left out for the items that are not shown.
        if position < WORK_LINES_SHOWN and checkout.brought(queue.path, item.text):
            line += " (came with the checkout)"
        lines.append(line)
    return lines or ["nothing is queued"]


def check_commands(run: Run, task: str) -> list[str]:
    """Preparing a loop also refuses a mode that lacks what it needs."""
    session = Session("preflight", settings=run.settings)
    session.start_dir = run.start_dir
    loop = new_loop.prepare(session, run.options.mode, task or "the queue", run.options.until)
    return [check["command"] for check in loop.checks]


class Items:
    """An item stays queued until it is done, so no way of ending the run can lose or skip it."""

    def __init__(self, run: Run, journal: JournalFile, task: str) -> None:
        self._run = run
        self._journal = journal
        self._task = task

        self._project_queue = Queue(paths.project_queue(run.project))
        # Chosen once: when the project's queue is empty, the run must not go on into the user's own.
        first_queue = Queue.of(run.project)
        self._queues = [self._project_queue]
        if first_queue.path != self._project_queue.path:
            self._queues.append(first_queue)

        # What the user was shown. Anything later may be the model's own writing.
        self._shown = {held.text for held in holding.waiting(first_queue, run.project)}
        self._shown.update((task, journal.data.chain))
        # The reason for each item that was set aside.
        self._set_aside: dict[str, str] = {}
        self._answers = Answers(run)

    def work(self) -> None:
        self._run.report_items(self.results())
        if self._task and not self._journal.data.task_done:
            self._work_on(self._task, held=None)
        self._work_through_queues()
        if self._set_aside:
            raise Stop("failed", f"{text.plural(len(self._set_aside), 'item')} could not be finished.")

    def results(self) -> list[ItemResult]:
        results = [ItemResult.from_json(done) for done in self._journal.data.finished]
        for prompt in self._prompts_left():
            if prompt in self._set_aside:
                results.append(ItemResult(prompt, SET_ASIDE, self._set_aside[prompt]))
            elif prompt:
                results.append(ItemResult(prompt, UNFINISHED))
        return results

    def _prompts_left(self) -> list[str]:
        if not self._task:
            return [held.text for held in self._waiting()]
        if self._journal.data.task_done:
            return [self._journal.data.chain]
        return [self._task]

    def _work_through_queues(self) -> None:
        """A queue is held from its first item until the run ends."""
        held_queues = set()
        with ExitStack() as holds:
            while (held := self._next()) is not None:
                if held.queue.path not in held_queues:
                    holds.enter_context(holding.hold_for_run(held.queue.path))
                    held_queues.add(held.queue.path)
                self._work_on(held.text, held)

    def _waiting(self) -> list[Held]:
        waiting = []
        for queue in self._queues:
            waiting += holding.waiting(queue, self._run.project)
        return waiting

    def _next(self) -> Held | None:
        for session in self._answers.take(lambda subject: subject.task in self._set_aside):
            subject = session.subject
            del self._set_aside[subject.task]
        for held in self._candidates():
            if held.text and held.text not in self._set_aside:
                return held
        return None

    def _candidates(self) -> list[Held]:
        data = self._journal.data
        if not self._task:
            # An item that was leaving the queue when the last run was killed must finish leaving.
            leaving = [Held(Queue(data.leaving_queue), prompt) for prompt in data.leaving]
            return leaving + self._waiting()
        if data.task_done:
            return [Held(self._project_queue, data.chain)]
        return []

    def _work_on(self, prompt: str, held: Held | None) -> None:
        """`held` is None for the task from the command line, which is in no queue."""
        job = Job(self._assignment(prompt, held))
        if prompt not in self._shown and skills.user_only(prompt, self._run.start_dir):
            ending = Ending(SET_ASIDE, "the model may not invoke this command, and it was queued during the run.")
        elif held is None or held.queue.is_global:
            ending = job.work()
        else:
            with queue_guard.guarding(self._run.record, held.queue):
                ending = job.work()
        self._run.report_item(ItemResult(prompt, ending.status, ending.detail), short_label(prompt), ending.next_up)

        if ending.status == SET_ASIDE:
            self._put_aside(prompt, ending.detail)
        else:
            self._finish(prompt, held, ending)

    def _assignment(self, prompt: str, held: Held | None) -> Assignment:
        run = self._run
        subject = Subject(short_label(prompt), prompt, run.start_dir, run.worktree, journal=self._task)
        if held is None:
            return Assignment(run, self._journal, subject, run.options.arguments, until=run.options.until)
        entry = next((item.raw for item in held.queue.items() if item.text == prompt), prompt)
        subject = subject._replace(queue=held.queue.path, queue_entry=entry)
        # One command that passes says nothing about whether each of many items was done.
        return Assignment(run, self._journal, subject, run.options.arguments, check=run.options.until)

    def _put_aside(self, prompt: str, reason: str) -> None:
        self._set_aside[prompt] = reason
        if not self._run.options.keep_going and self._next() is not None:
            raise Stop("failed", LATER_ITEMS_WAIT)

    def _finish(self, prompt: str, held: Held | None, ending: Ending) -> None:
        """Every step can be repeated, because a kill may come between any two."""
        if held is not None:
            self._take_off_queue(held)
        next_command = self._follow(ending.next_up)

        self._journal.forget(prompt)
        data = self._journal.data
        data.finished.append(ItemResult(prompt, ending.status, ending.detail).as_json())
        if next_command:
            data.followed.append(next_command)
        data.leaving = {}
        data.task_done = True
        data.chain = next_command
        self._journal.save()

        if ending.next_up and not next_command:
            raise Stop("failed", f"{text.line(ending.next_up)} keeps being named next, so it was not run again.")

    def _take_off_queue(self, held: Held) -> None:
        data = self._journal.data
        copies_before = data.leaving.get(held.text, held.copies())
        data.leaving = {held.text: copies_before}
        data.leaving_queue = held.queue.path
        self._journal.save()
        held.finish(copies_before)

    def _follow(self, next_up: str) -> str:
        """Queue the command that was named next, and return it. Empty if none was, or it keeps being named."""
        if not next_up:
            return ""
        followed = following.follow(self._run.project, next_up, self._journal.data.followed)
        if followed is Followed.CIRCLING:
            return ""
        if followed is Followed.QUEUED:
            self._run.note(f"queued {text.line(next_up)}")
        return next_up
