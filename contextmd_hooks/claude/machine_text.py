"""What is worth keeping of the messages that Claude Code writes: a subagent's report, and a compaction's summary."""

from __future__ import annotations

from typing import NamedTuple

_NOTICE = "<task-notification>"
# In the transcript, a summary stands between these.
_BEFORE_SUMMARY = "Summary:\n"
_AFTER_SUMMARY = (
    "\n\nIf you need specific details from before compaction",
    "\nPlease continue the conversation from where",
    "\nContinue the conversation from where",
)


class Notice(NamedTuple):
    task_id: str
    subject: str
    # Only a subagent has one.
    report: str


def notice(message: str) -> Notice | None:
    """The news of a background task, if that is what the message is."""
    if not message.startswith(_NOTICE):
        return None
    head = message.partition("<result>")[0]
    return Notice(_inside("task-id", head), _inside("summary", head), _inside("result", message))


def summary(message: str) -> str:
    """The summary alone, from the summariser's reply or from the row that stores it."""
    if message.startswith("This session is being continued"):
        message = message.partition(_BEFORE_SUMMARY)[2] or message
        for ending in _AFTER_SUMMARY:
            message = message.rpartition(ending)[0] or message
        return message.strip()
    without_analysis = message.rpartition("</analysis>")[2]
    return _inside("summary", without_analysis) or without_analysis.strip()


def _inside(tag: str, message: str) -> str:
    return message.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
