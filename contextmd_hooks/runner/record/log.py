"""A run's log: its events in words, in the project. If the model deletes it, it is written again from the record."""

from __future__ import annotations

import os
from contextlib import suppress

from ...core import clock, files, paths
from . import wording
from .events import Event
from .run_record import RunRecord


def path_of(project: str, run_id: str) -> str:
    return os.path.join(project, paths.AGENT_CONTEXT, "runs", f"{run_id}.log")


class Log:
    def __init__(self, record: RunRecord, project: str) -> None:
        self._record = record
        self._project = project
        self._path = path_of(project, record.id)
        # The size that the file has if nobody else has touched it.
        self._size = -1

    def write(self, event: Event) -> None:
        with suppress(OSError):  # the work matters more than its log
            if files.size(self._path) == self._size:
                self._append(_lines(event))
            else:
                self._rewrite(event)

    def _append(self, content: bytes) -> None:
        with open(self._path, "ab") as file:
            file.write(content)
        self._size += len(content)

    def _rewrite(self, latest: Event) -> None:
        stored = self._record.events_so_far()
        if latest in stored:
            stored = stored[: stored.index(latest)]
        content = b"".join(map(_lines, [*stored, latest]))
        paths.agent_context(self._project, "runs")
        files.write_atomic(self._path, content, mode=0o600, durable=False)
        self._size = len(content)


def _lines(event: Event) -> bytes:
    stamp = clock.stamp(event["at"])
    lines = [f"{stamp} {line}\n" for line in wording.news(event) + wording.details(event)]
    return "".join(lines).encode("utf-8", "replace")
