"""Journalling the older part of a huge transcript, in a process of its own, so that the hook does not wait for it.

It is needed only when the plugin first meets a session that is already very long.
"""

from __future__ import annotations

import sys

from ...claude.entries import Entry, Reader
from ...core import clock, log, process
from ...core.errors import Error, describe
from ..words import commands
from . import folders, journal

# Of what is new, a hook reads this much in full. Before that it reads only the user's words.
READ_IN_FULL = 16 * 1024 * 1024
END = "This is the end of the earlier part."


def pointer(handoff_path: str) -> Entry:
    """The entry with which the usual journal names the other."""
    path = journal.earlier_path_for(handoff_path)
    return Entry(journal.NOTE, 0, clock.stamp(), f"The next part was long. Its replies and tool calls are in {path}")


def start(transcript: str, since: int, until: int, handoff_path: str) -> None:
    path = journal.earlier_path_for(handoff_path)
    journal.append(path, [])
    process.detach(__name__, transcript, str(since), str(until), path)


def main() -> None:
    transcript, since, until, path = sys.argv[1:]
    try:
        for batch in Reader(transcript, int(since), commands.is_about_the_work).batches():
            journal.append(path, [entry for entry in batch if entry.offset < int(until)])
            if batch and batch[-1].offset >= int(until):
                break
        journal.append(path, [Entry(journal.NOTE, 0, clock.stamp(), END)])
        folders.keep_copy(path)
    except (Error, OSError) as error:
        log.write("journal", f"error: {describe(error)}", "")
