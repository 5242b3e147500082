"""Keeping what an author wrote on GitHub when an edit is sent back. It does no I/O.

Our copy has a mark wherever theirs looked like a secret. That may have been an ordinary word, and is not ours to remove.
"""

from __future__ import annotations

from ...core import redact
from ...core.redact import Certainty
from ..store import texts


def restored(ours: str, theirs: str) -> str:
    """`ours`, with each redacted line that has not been edited here as it is in `theirs`."""
    originals = _original_lines(theirs)
    lines = []
    for line in ours.split("\n"):
        candidates = originals.get(line)
        lines.append(candidates.pop(0) if candidates else line)
    result = "\n".join(lines)

    # Without the words that showed it to be one, a secret would come back from GitHub unrecognised.
    is_still_recognised = texts.cleaned_everywhere(result) == ours
    return result if is_still_recognised else ours


def _original_lines(theirs: str) -> dict[str, list[str]]:
    """For each line of our copy, the text that it stands for, in order. A key's many lines have become one."""
    spans = redact.find(theirs, Certainty.DOUBTFUL, with_environment=False)
    continued = {number for lines in redact.lines_of(theirs, spans) for number in lines[1:]}
    groups: list[list[str]] = []
    for number, line in enumerate(theirs.split("\n"), 1):
        if number not in continued:
            groups.append([])
        groups[-1].append(line)

    originals: dict[str, list[str]] = {}
    for line, group in zip(redact.replaced(theirs, spans).split("\n"), groups):
        originals.setdefault(line, []).append("\n".join(group))
    return originals
