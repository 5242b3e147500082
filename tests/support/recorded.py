"""A run's record, made by the library as a run would make it, with no Claude Code."""

import uuid
from contextlib import contextmanager

from contextmd_hooks.runner import account
from contextmd_hooks.runner.record import catalog, events
from contextmd_hooks.runner.record.entries import Subject


class Recorded:
    """The process must have the environment of the project's user."""

    def __init__(self, project, task="Port the ledger"):
        self.record = catalog.open_record(str(project), catalog.new_id())
        self.subject = Subject(task, task, str(project), str(project), journal=task)
        places = dict.fromkeys(("start_dir", "worktree", "project"), str(project))
        with self.record.running():
            self.record.add(events.STARTED, version=1, work=task, journal=task, arguments=["run", task], **places)
        self.record.add(events.ITEMS, items=[{"task": task, "status": "unfinished", "detail": ""}])

    @contextmanager
    def session(self, **fields):
        entry = account.open_session(self.record, self.subject, str(uuid.uuid4()), heard=0)
        yield entry
        account.close_session(self.record, entry, {"outcome": "context full", **fields})

    def end(self):
        self.record.add(events.ENDED, status="limit", message="A limit was reached.", changes={})
