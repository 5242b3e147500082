"""The words by which a roadmap or a list of requirements says that something is done, or is not."""

from __future__ import annotations

import re

COMPLETE = "Complete"

IN_PROGRESS_MARK = re.compile(r"(?<!\s)\s*(?:[⏳🚧🔄]\ufe0f?\s*)?[(\[]?IN PROGRESS[)\]]?\s*$")
DONE_MARK = re.compile(
    r"✅|✓|✔"
    r"|(?:\s[-–—]+\s*|[(\[])(?i:completed?|done|shipped)(?:[)\]]|\s*$|:?\s*\(?\d)"  # "- done" or "(shipped 2026"
    r"|\b(?:COMPLETED?|DONE|SHIPPED)\b"
)
_DONE = re.compile(r"(?i)\W*(?:complete|done|shipped)|\s*[✅✓✔]")
_OPEN = re.compile(r"(?i)\W*(?:not started|pending|planned|planning|in[ _-]progress|to ?do|open|active|executing)\b")
_REMARK = re.compile(r"\s*[(\[,;].*|\s[-–—]+\s.*")
# Words that hold work back, where they stand as a remark: "(partial)" and "deferred to v2", but not "Partial refunds".
_RESERVATION = re.compile(
    r"(?i)(?:^|[(\[,;:.–—]|\s-|\bv\d+\b)[\s*_]*(?:(?:is|are|was) )?"
    r"(?P<words>partial(?:ly)?|partly|deferred|postponed|dropped|descoped|cancell?ed|blocked|on hold|moved|stretch"
    r"|future|later|backlog|out of scope|not (?:in scope|in this phase|yet|now))"
    r"(?=[\s*_]*(?:$|[()\[\],;:.–—/]|- )|\s(?:to|until|on|by|for|in|from|done|covered|requirements|work|ideas|v\d+)\b)"
)


def is_done(status: str) -> bool:
    return bool(_DONE.match(status))


def is_open(status: str) -> bool:
    """A status such as "Deferred" or "Dropped" is neither open nor done."""
    return bool(_OPEN.match(status))


def is_only_open(status: str) -> bool:
    """Open, with no remark such as that of "Pending (blocked on legal)"."""
    match = _OPEN.match(status)
    return match is not None and not re.search(r"\w", status[match.end() :])


def completed(status: str) -> str:
    """The status that takes this one's place, with its remark."""
    remark = _REMARK.search(status, 1)
    return COMPLETE + (remark.group() if remark else "")


def reservation(text: str) -> str:
    """The words by which the text puts something off or limits it, or nothing."""
    match = _RESERVATION.search(text)
    return match["words"] if match else ""
