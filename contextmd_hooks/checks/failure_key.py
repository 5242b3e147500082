"""Telling whether two runs of a check failed in the same way."""

from __future__ import annotations

import hashlib
import re

from ..core.commands import CUT_MARK

# What differs between two runs of the same failure, wherever it stands.
_VOLATILE = re.compile(
    r"""(?<![a-z0-9])(?:
        (?:\w{0,20}seed|shuffle)["']?(?:[ ](?:is|was))?[ ]?[:=]?[ ]?["'(]?-?\d\w*
      | (?:p?pid|process|port|thread|goroutine)["']?[ ]?[:=]?[ ]?\d+
      | (?:localhost|\d{1,3}(?:\.\d{1,3}){3})(?::|["'],[ ])\d+           # ports
      | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}                      # uuids
      | 0x[0-9a-f]{6,}                                                   # addresses
      | (?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{6,}(?![a-z0-9])                 # hex ids
      | (?:\d{4}-\d\d-\d\d[t ])?\d\d?:\d\d:\d\d(?:[.,]\d+)?              # times of day
      | 1[6-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?!\d)                        # time stamps
      | (?:\d+m[ ]?)?\d+(?:\.\d+)?[ ]?(?:[nuµm]?s|(?:milli)?seconds?|secs?|m|mins?|minutes?)\b
    )
      | /(?:tmp|var/folders)/[^\s:]+
      | (?:\]|::):\d+ | ://[\w.-]{1,100}:\d+                             # ports
      | \(node:\d+\) | ^==\d+== | \[\d+\](?=:[ ]) | \(\d+\)(?=[ ]panicked)  # pids
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Other decimals and long numbers are mostly rates, timings and ids, but in a comparison they are the failure itself.
_MEASUREMENT = re.compile(r"(?<!\d)\d+\.\d+|\d{8,}|\b\d\d:\d\d\b")
_COMPARISON = re.compile(r"(?i)assert|expect|received|actual|\b(?:got|want|left|right)\b| [!=]==? |^(?:e|[+-]) ")

# What depends on the order in which the tests ran.
_PROGRESS_LINE = re.compile(r"(?:\S+\.\w+ )?[.FEsSxX*]+(?: \[[ \d/%]+\])?")
_POSITION = re.compile(r"\[ ?\d+%\]|\[ ?\d+/\d+\]|\[gw\d+\]|^\d+\) |(?<=ok )\d+\b")
# A runner prints some durations only on a slow run, and pads its headings to the width of the screen.
_TRAILING_DURATION = re.compile(r" \(#\)$|, estimated #$")
_RULE = re.compile(r"([=_-])\1{2,}")

_COMPARED_START = 100_000
_COMPARED_END = 300_000


def of(text: str) -> str:
    """The same for two failures that differ only in order, timings, seeds, ids, pids, ports and temporary paths."""
    start, was_cut, end = text.partition(CUT_MARK)
    steady = _steady(start)
    if was_cut:
        # A timing with one more digit moves the cut, so what is near it cannot be compared.
        steady = steady[:_COMPARED_START] + "\n" + _steady(end)[-_COMPARED_END:]

    in_order = "\n".join(sorted(steady.split("\n")))
    return hashlib.sha256(in_order.encode("utf-8", "replace")).hexdigest()[:16]


def _steady(text: str) -> str:
    lines = map(_steady_line, text.split("\n"))
    return "\n".join(line for line in lines if line)


def _steady_line(line: str) -> str:
    line = " ".join(line.split())
    if not line or _PROGRESS_LINE.fullmatch(line):
        return ""
    line = _VOLATILE.sub("#", line)
    if not _COMPARISON.search(line):
        line = _MEASUREMENT.sub("#", line)
    line = _POSITION.sub("", line)
    line = _TRAILING_DURATION.sub("", line)
    return _RULE.sub(r"\1", line).strip()
