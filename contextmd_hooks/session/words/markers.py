"""What the end of a reply says: that the work is done, that it is blocked, or that it awaits an answer."""

from __future__ import annotations


def claims_done(reply: str) -> bool:
    return _last_line(reply).rstrip(".") == "CONTEXTMD_DONE"


def blocked_because(reply: str) -> str:
    """The reason that the model gives for being blocked. Empty if it does not say that it is."""
    marker, _, reason = _last_line(reply).partition(":")
    if marker.rstrip("*_` ") != "CONTEXTMD_BLOCKED":
        return ""
    return reason.strip("*_` ") or "no reason given"


def needs_the_user(reply: str) -> bool:
    asks_a_question = reply.rstrip().rstrip("*_").endswith("?")
    return asks_a_question or bool(blocked_because(reply))


def _last_line(reply: str) -> str:
    """The last line that holds anything, less the Markdown that models wrap around a marker."""
    return reply.rstrip().rpartition("\n")[2].strip().strip("*_`").strip()
