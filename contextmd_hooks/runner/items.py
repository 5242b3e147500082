"""A run over one task and what it names next, or over the queue."""

from __future__ import annotations

from contextlib import ExitStack

from ..claude import skills
from ..core import paths, text
from ..session.queue import following, holding
from ..session.queue.following import Followed
from ..session.queue.queue_file import Queue
from ..session.queue.queue_format import Item
from .job import Ending, Job
from .journal import JournalFile
from .run import SET_ASIDE, UNFINISHED, Run, Stop


def queued(project: str) -> list[tuple[Queue, Item]]:
    queue = Queue.of(project)
    return [(queue, item) for item in queue.items_for(project)]


class Items:
    """An item stays queued until it is done, so no way of ending the run can lose or skip it."""

    def __init__(self, run: Run, journal: JournalFile, task: str) -> None:
        self._run, self._journal, self._task = run, journal, task
        # What the user was shown. Anything later may be the model's own writing.
        self._shown = {task, journal.data.chain, *(item.text for _, item in queued(run.project))}
        # Once the project's queue is empty, the run must not wander on into the user's own.
        self._queues = list(
            {q.path: q for q in (Queue(paths.project_queue(run.project)), Queue.of(run.project))}.values()
        )
        self._aside: dict[str, str] = {}
        self._locked: set[str] = set()

    def work(self) -> None:
        with ExitStack() as held:
            while (found := self._next()) is not None:
                queue, prompt = found
                if queue and queue.path not in self._locked:
                    held.enter_context(holding.hold_for_run(queue))
                    self._locked.add(queue.path)
                self._one(queue, prompt)
        if self._aside:
            raise Stop("failed", f"{text.plural(len(self._aside), 'item')} could not be finished.")

    def results(self) -> list[dict[str, str]]:
        left = [self._journal.data.chain if self._journal.data.task_done else self._task]
        if not self._task:
            left = [prompt for _, prompt in self._queued()]
        return self._journal.data.finished + [
            {
                "task": task,
                "status": SET_ASIDE if task in self._aside else UNFINISHED,
                "detail": self._aside.get(task, ""),
            }
            for task in filter(None, left)
        ]

    def _queued(self) -> list[tuple[Queue, str]]:
        return [(queue, item.text) for queue in self._queues for item in queue.items_for(self._run.project)]

    def _next(self) -> tuple[Queue | None, str] | None:
        data = self._journal.data
        own = Queue(paths.project_queue(self._run.project))
        if self._task:
            found: list[tuple[Queue | None, str]] = [(own, data.chain) if data.task_done else (None, self._task)]
        else:  # an item that was leaving the queue when the last run was killed must finish leaving
            found = [(Queue(data.leaving_queue), prompt) for prompt in data.leaving]
            found += self._queued()
        return next(((queue, prompt) for queue, prompt in found if prompt and prompt not in self._aside), None)

    def _one(self, queue: Queue | None, prompt: str) -> None:
        run, until = self._run, self._run.options.until
        # One command that passes says nothing about whether each of many items was done.
        job = Job(run, self._journal, prompt, run.start_dir, until="" if queue else until, check=until if queue else "")
        if prompt not in self._shown and skills.user_only(prompt, run.start_dir):
            ending = Ending(SET_ASIDE, "the model may not invoke this command, and it was queued during the run.")
        else:
            ending = job.work()
        run.note(f"{ending.status}: {text.line(prompt)}{' - ' + ending.detail if ending.detail else ''}")
        if ending.status == SET_ASIDE:
            self._aside[prompt] = ending.detail
            if not run.options.keep_going and self._next():
                raise Stop("failed", "Later items may depend on the one set aside. --keep-going starts them anyway.")
        else:
            self._finish(job, queue, ending)

    def _finish(self, job: Job, queue: Queue | None, ending: Ending) -> None:
        """Every step can be repeated, because a kill may come between any two."""
        data, prompt = self._journal.data, job.prompt
        if queue:
            held = holding.Held(queue, prompt)
            data.leaving, data.leaving_queue = {prompt: data.leaving.get(prompt, held.copies())}, queue.path
            self._journal.save()
            held.finish(data.leaving[prompt])
        followed = following.follow(self._run.project, ending.next_up, data.followed) if ending.next_up else None
        circling = followed is Followed.CIRCLING
        command = "" if circling else ending.next_up
        if followed is Followed.QUEUED:
            self._run.note(f"queued {text.line(command)}")
        job.forget()
        data.finished.append({"task": prompt, "status": ending.status, "detail": ""})
        data.followed += filter(None, [command])
        data.leaving, data.task_done, data.chain = {}, True, command
        self._journal.save()
        if circling:
            raise Stop("failed", f"{text.line(ending.next_up)} keeps being named next, so it was not run again.")
