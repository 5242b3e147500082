"""How the final code fares with the tests as they were, and how that is put in words."""

from __future__ import annotations

from typing import NamedTuple

from ...core import fastjson, files, text

UNCHANGED = "unchanged"
PASSED = "passed"
FAILED = "failed"
# They have changed, and could not be run as they were.
UNKNOWN = "unknown"

_FILES_SHOWN = 10


class Comparison(NamedTuple):
    outcome: str
    # The tests and runner settings that differ from those at the start.
    files: list[str] = []
    # The check that failed, or why nothing is known.
    summary: str = ""
    output: str = ""

    @property
    def doubt(self) -> str:
        """Why the pass does not verify the work. Empty if it does."""
        if self.outcome == FAILED:
            return f"passed only with changed tests ({listed(self.files)})"
        if self.outcome != UNKNOWN:
            return ""
        if self.files:
            return f"the tests have changed ({listed(self.files)}), and {text.line(self.summary, 500)}"
        return f"the tests could not be compared with those at the start: {text.line(self.summary, 500)}"


def save(found: Comparison, path: str) -> None:
    """This is how an issue's gate tells the loop that has run it."""
    files.export(path, fastjson.pretty(found._asdict()))


def load(path: str) -> Comparison:
    fields = files.read_object(path)
    return Comparison(**fields) if fields else Comparison(UNCHANGED)


def listed(paths: list[str]) -> str:
    shown = ", ".join(text.line(path, 150) for path in paths[:_FILES_SHOWN])
    if len(paths) > _FILES_SHOWN:
        shown += f" and {len(paths) - _FILES_SHOWN:,} more"
    return shown
