"""One run's record. It is in the state folder, out of reach of whatever is done to the work tree."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from ...core import command_lock, event_log, files, locks, paths
from ...core.errors import NewerFormat
from . import events
from .events import Event
from .history import History

_STEP_LINE = f'{{"kind": "{events.STEP}"'.encode()
# Steps are most of a record, and only the latest say anything that later events do not repeat.
_LATEST_LINES = 2000


class RunRecord:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.id = os.path.basename(folder)
        self.path = os.path.join(folder, "events.jsonl")
        self.history = History()
        # Each is called with every event that is read from now on.
        self.listeners: list[Callable[[Event], None]] = []
        # How far the file has been read.
        self.offset = 0
        # Hold this to read `history` while other threads add to it.
        self.lock = threading.RLock()
        self._heartbeat_file = os.path.join(folder, "alive")
        self.refresh()

    def add(self, kind: str, **fields: object) -> None:
        """For a command. An event that cannot be stored is an error."""
        event_log.append(self.path, _event(kind, fields), durable=kind not in (events.STEP, events.DETAIL))
        self.refresh()

    def add_if_possible(self, kind: str, **fields: object) -> None:
        """For the run itself, whose work matters more than its record."""
        with self.lock:
            try:
                self.add(kind, **fields)
            except OSError:
                self._take(_event(kind, fields))

    def refresh(self) -> None:
        """Take in the events that any process has added."""
        with self.lock:
            lines = event_log.lines(self.path, self.offset)
            self.offset += sum(map(len, lines))
            older = [line for line in lines[:-_LATEST_LINES] if not line.startswith(_STEP_LINE)]
            for event in filter(None, map(event_log.parse, older + lines[-_LATEST_LINES:])):
                self._take(event)

    def _take(self, event: Event) -> None:
        if event.get("version", 0) > events.VERSION:
            raise NewerFormat(self.path)
        self.history.apply(event)
        for listener in self.listeners:
            listener(event)

    def events_so_far(self) -> list[Event]:
        return list(filter(None, map(event_log.parse, event_log.lines(self.path))))

    def running(self) -> locks.Lock:
        """The lock that the runner holds. The system frees it if that is killed.

        It is on the folder, so that `is_live` can be asked where nothing can be written. filelock opens to write.
        """
        return locks.Lock(paths.private_dir(self.folder))

    def undoing(self) -> AbstractContextManager[None]:
        """The lock that an undo holds, for which a live run waits."""
        return command_lock.held(os.path.join(paths.private_dir(self.folder), "undo.lock"), timeout=0.5)

    @property
    def is_live(self) -> bool:
        return not self.history.latest.status and locks.is_held(self.folder)

    def beat(self) -> None:
        """Note that the runner is alive now."""
        with suppress(OSError):
            open(self._heartbeat_file, "wb").close()
            os.utime(self._heartbeat_file)

    @property
    def last_alive(self) -> float:
        return max(files.modified(self._heartbeat_file), self.history.latest.started)


def _event(kind: str, fields: dict[str, object]) -> Event:
    return {"kind": kind, "at": time.time(), **fields}
