"""A check, and what came of running it."""

from __future__ import annotations

from typing import NamedTuple


class Check(NamedTuple):
    name: str
    command: str
    cwd: str


class Result(NamedTuple):
    check: Check
    # None if the check was cut off.
    exit_code: int | None
    seconds: float
    summary: str
    # An excerpt of `whole_output` that fits in a prompt.
    output: str
    # Cleaned, redacted, and at most about 1 MB.
    whole_output: str

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def could_not_start(self) -> bool:
        """The shell did not find the program, or may not run it."""
        return self.exit_code in (126, 127)

    @property
    def found_a_fault(self) -> bool:
        """False also if it ran out of time, or the shell could not start it. That says nothing about the work."""
        return self.exit_code not in (0, None) and not self.could_not_start
