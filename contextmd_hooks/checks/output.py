"""Choosing what the model is shown of a check's output, and saving the whole of it.

The end alone is not enough, because a coverage table or a log often follows the failure.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from ..core import files, paths, text
from .results import Result

MAX_LENGTH = 4000

# The end is kept whatever else is found, because that is where a runner sums up.
_END_LENGTH = 1200
_MAX_LINE_LENGTH = 500
_LINES_BEFORE = 4
_LINES_AFTER = 12
_LONGEST_TRACEBACK = 200
# A line that only says "FAILED" gives no reason, so a list of them must leave room for one.
_MAX_VERDICTS = 2
_GAP = "[… {lines} left out …]"
_GAP_LENGTH = len(_GAP.format(lines="1,000,000 lines\n"))

# Signs of failure, surest first. They go by a line's shape, as names and logs of passing tests say "error" too.
_REPORT = re.compile(
    r"""^E[ ]{3}                                     # pytest
      | ^(?:FAIL|ERROR):[ ]\w+[ ]\(                  # unittest
      | ^\s*not[ ]ok\b(?!.*\#[ ]TODO)                # TAP
      | ^\s*(?:✖|●(?![ ]Console))[ ]                 # node --test, jest
      | ^\s*---[ ]FAIL: | ^panic:                    # Go
      | ^thread[ ].*[ ]panicked[ ]at                 # Rust
      | ^\s*Failure/Error: | ^[ ]+\d+[ ]failing$     # RSpec, mocha
      | ^[ ]FAIL[ ].*[ ]>[ ]                         # vitest
    """,
    re.VERBOSE,
)
_COMPILER_ERROR = re.compile(r"^error(?:\[\w+\])?: |^\S+[\d)]:? (?:- |fatal )?error(?::| TS\d)")
_VERDICT = re.compile(r"(?:^|\s)(?:FAIL|FAILED|FAILURE|[✕✗✘×])(?:[\s:!]|$)")
_HINT = re.compile(
    r"^Traceback |^\s*[\w.]*(?:Error|Exception)\b(?![./])"
    r"|(?<![\w./-])(?<!\b0 )(?i:error|failed|failure|fatal|segmentation fault)(?![\w/-]|\.\w)"
)
_EXCEPTION = re.compile(r"[\w.]+(?::|$)")
_PASSED = re.compile(r"^\s*(?:[✓✔√]|ok\b|PASS\b|--- PASS|# Subtest:)|\s(?:PASSED|SKIPPED|XFAIL)\b|^PASSED |\.\.\. ok$")


def excerpt(output: str) -> str:
    """Short output whole. Of long output, the lines round the first signs of failure, and the end."""
    if text.units(output) <= MAX_LENGTH:
        return output

    lines = _shortened(output.split("\n"))
    from_the_end = range(len(lines) - 1, -1, -1)
    selection = _Selection(lines)
    selection.add(from_the_end, _END_LENGTH)
    selection.add(_round_failures(lines), MAX_LENGTH)
    selection.add(from_the_end, MAX_LENGTH)
    return selection.joined()


def save(result: Result, project: str) -> str:
    """Write the whole output and return its path. Empty if the excerpt has it all, or if it cannot be written."""
    if result.output == result.whole_output:
        return ""

    name = re.sub(r"[^\w-]", "_", result.check.name)
    data = (result.whole_output + "\n").encode("utf-8", "replace")
    try:
        path = os.path.join(paths.agent_context(project, "checks"), f"{name}.log")
        # Writing over an old file would keep its permissions, and follow it if it is a link.
        files.remove(path)
        files.write_atomic(path, data, mode=0o600, durable=False)
    except OSError:
        return ""
    return path


def _shortened(lines: list[str]) -> list[str]:
    """One huge line must not take all the room, unless there are few others to share it."""
    share = MAX_LENGTH // len(lines) - _GAP_LENGTH - 1
    limit = max(share, _MAX_LINE_LENGTH)
    return [text.clip(line, limit) for line in lines]


class _Selection:
    """The lines chosen so far, and the most that they can take up with the marks between them."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._chosen: set[int] = set()
        self._length = 0

    def add(self, numbers: Iterable[int], limit: int) -> None:
        """Choose lines in the order given, as far as the first that does not fit."""
        for number in numbers:
            if number in self._chosen:
                continue
            length = self._length + text.units(self._lines[number]) + 1
            has_neighbour = number - 1 in self._chosen or number + 1 in self._chosen
            if not has_neighbour:
                length += _GAP_LENGTH
            if length > limit:
                return
            self._chosen.add(number)
            self._length = length

    def joined(self) -> str:
        parts = []
        previous = -1
        for number in sorted(self._chosen):
            left_out = number - previous - 1
            if left_out:
                parts.append(_GAP.format(lines=text.plural(left_out, "line")))
            parts.append(self._lines[number])
            previous = number
        return "\n".join(parts)


def _round_failures(lines: list[str]) -> Iterator[int]:
    """The numbers of the lines that tell of failure, the most useful first."""
    signs = _matching(lines, _REPORT)
    if not signs:
        signs += _matching(lines, _VERDICT)[:_MAX_VERDICTS]
        signs += _matching(lines, _COMPILER_ERROR)
        signs += _matching(lines, _HINT)

    for sign in signs:
        yield sign
        yield from _end_of_traceback(lines, sign)
        yield from range(sign + 1, min(sign + 1 + _LINES_AFTER, len(lines)))
        yield from reversed(range(max(sign - _LINES_BEFORE, 0), sign))


def _matching(lines: list[str], sign: re.Pattern[str]) -> list[int]:
    return [number for number, line in enumerate(lines) if sign.search(line) and not _PASSED.search(line)]


def _end_of_traceback(lines: list[str], sign: int) -> range:
    """Python names the exception last, which may be far below the sign."""
    in_traceback = False
    for number in range(sign, min(sign + _LONGEST_TRACEBACK, len(lines))):
        if lines[number].startswith("Traceback "):
            in_traceback = True
        elif in_traceback and _EXCEPTION.match(lines[number]):
            return range(number, max(number - _LINES_BEFORE, sign), -1)
        elif not in_traceback and number > sign + _LINES_BEFORE:
            break
    return range(0)
