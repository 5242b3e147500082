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


def is_done(status: str) -> bool:
    return bool(_DONE.match(status))


def is_open(status: str) -> bool:
    """A status such as "Deferred" or "Dropped" is neither open nor done."""
    return bool(_OPEN.match(status))
