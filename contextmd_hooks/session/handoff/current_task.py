"""Which of the user's messages is the task in hand. It does no I/O.

This decides only what a handoff leads with. The other messages are in its conversation either way.
"""

from __future__ import annotations

import re

_FOLLOW_UP = re.compile(
    r"\W*(?:y|n|yes|yeah|yep|sure|no|nope|not|never|always|only|but|and|also|plus|actually|wait|oh|sorry|oops|hmm"
    r"|do ?n[o'’]?t|use|keep|skip|drop|leave|stop|cancel|make sure|remember|note|same|again|still|try|go|do (?:it|that)"
    r"|option|the (?:first|second|third|last|other|former|latter)|that|it|\d+)\b"
    r"|.{0,200}\binstead\b",
    re.IGNORECASE,
)
_PLEASANTRIES = re.compile(r"(?:\W*(?:ok|okay|thanks|thank you|great|good|nice|perfect|please)\b)*", re.IGNORECASE)
_POLITE_REQUEST = re.compile(r"\b(?:(?:can|could|would|will) (?:you|we)|please)\b", re.IGNORECASE)
_OPTION = re.compile(r"^\W{0,4}(?:\d|[A-Za-z])[.):]|\by/n\b", re.MULTILINE | re.IGNORECASE)
_REMAINS = re.compile(r"\bremain(?:s|ing)?\b", re.IGNORECASE)
_FEWEST_WORDS = 3
_LONGEST_QUESTION = 300


def choose(tasks: list[str], messages: list[str]) -> str:
    """`tasks` opened a piece of work, and `messages` are all that the user said. Both are in order."""
    for task in reversed(tasks):
        if _stands_alone(task):
            return task
    for message in tasks + messages:
        if not is_question(message) and not _is_follow_up(message):
            return message
    return next(iter(tasks + messages), "")


def is_question(message: str) -> bool:
    ends_as_one = len(message) <= _LONGEST_QUESTION and message.endswith(("?", "？"))
    return ends_as_one and not _POLITE_REQUEST.search(message)


def offers_a_choice(reply_end: str) -> bool:
    return "?" in reply_end or "？" in reply_end or bool(_OPTION.search(reply_end))


def leaves_work(reply: str, is_being_clarified: bool) -> bool:
    """Whether the reply that closed a turn shows that its task goes on."""
    end = reply[-600:]
    return bool(_REMAINS.search(end)) or (is_being_clarified and "?" in end)


def _stands_alone(message: str) -> bool:
    if message.startswith("/"):
        return True
    # Some scripts put no spaces between words.
    is_long_enough = len(message[:200].split()) >= _FEWEST_WORDS or (len(message) > 10 and not message.isascii())
    return is_long_enough and not _is_follow_up(message)


def _is_follow_up(message: str) -> bool:
    words = _PLEASANTRIES.sub("", message[:300], count=1)
    return message.startswith(("(Asked", "(Approved")) or not words.strip(" .!") or bool(_FOLLOW_UP.match(words))
