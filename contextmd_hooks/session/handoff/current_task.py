"""Which of the user's messages is the task in hand. It does no I/O.

This decides only what a handoff leads with. The other messages are in its conversation either way.
"""

from __future__ import annotations

import re

from ...claude import entries
from ...claude.entries import Entry
from .recent import EDIT, OPENING, TASK, USER, Recent

# As a task, a goal is shown as it was typed.
GOAL_COMMAND = "/goal "

_FOLLOW_UP = re.compile(
    r"\W*(?:y|n|yes|yeah|yep|sure|no|nope|not|never|always|only|but|and|also|plus|actually|wait|oh|sorry|oops|hmm"
    r"|do ?n[o'’]?t|make sure|remember|same|again|still|option|the (?:first|second|third|last|other|former|latter))\b"
    r"|.{0,200}\binstead\b",
    re.IGNORECASE,
)
# A longer message that starts with one of these may be a task of its own.
_SHORT_FOLLOW_UP = re.compile(
    r"\W*(?:use|keep|skip|drop|leave|stop|cancel|note|(?:let'?s )?(?:try|go)|do (?:it|that)|that|it|\d+)\b",
    re.IGNORECASE,
)
_MOST_WORDS_IN_A_SHORT_ONE = 8
_PLEASANTRIES = re.compile(r"(?:\W*(?:ok|okay|thanks|thank you|great|good|nice|perfect|please)\b)*", re.IGNORECASE)
_POLITE_REQUEST = re.compile(r"\b(?:(?:can|could|would|will) (?:you|we)|please)\b", re.IGNORECASE)
_REMAINS = re.compile(r"\bremaining(?: steps| work)?\W{0,2}:|(?<!no )\b(?:steps|work) remains?\b", re.IGNORECASE)
_CHANGE_OF_TASK = re.compile(
    r"(?:\w{1,9}\W{1,3})?(?:(?:forget|scrap|never mind)\b[^.;\n]{0,60}[.;\n]|(?:new|next|different) task\W)\s*\w+ \w+ \w",
    re.IGNORECASE,
)
_TURNS_TO_CLARIFY = 3
_FEWEST_WORDS = 3
_LONGEST_QUESTION = 300


def may_begin_one(message: str, seen: Recent, continues_work: bool) -> bool:
    """Whether the next message may begin a task. Otherwise it corrects one, or answers a question about it."""
    if _CHANGE_OF_TASK.match(message):
        return True
    if not any(seen[name] for name in (entries.TEXT, entries.CALL, USER)):
        return not continues_work
    end_of_reply = seen.last(entries.TEXT).text[-600:]
    if seen.is_in_mid_work() or _REMAINS.search(end_of_reply):
        return False
    return "?" not in end_of_reply or not _is_being_clarified(seen)


def _is_being_clarified(seen: Recent) -> bool:
    """The task is new and nothing is edited yet. A command with no arguments may only have shown a menu."""
    opening = seen.last(OPENING)
    is_new = any(message.offset == opening.offset for message in seen[USER][-_TURNS_TO_CLARIFY:])
    is_bare_command = opening.text.startswith("/") and " " not in opening.text
    return is_new and seen.last(EDIT).offset < opening.offset and not is_bare_command and not _is_question(opening.text)


def candidates(seen: Recent, is_under_way: bool) -> list[Entry]:
    """The openings that led to work. A question counts only if it led to an edit, or is still being looked into."""
    opening = seen.last(OPENING)
    if not opening.text or opening == seen.last(TASK):
        return seen[TASK]
    if _is_question(opening.text):
        counts = seen.last(entries.CALL if is_under_way else EDIT).offset > opening.offset
    else:
        counts = is_under_way or seen.last(entries.CALL).offset > opening.offset
    return [*seen[TASK], opening] if counts else seen[TASK]


def began_at(seen: Recent) -> int:
    """The offset at which the session turned to its latest task. Negative if that came with the session."""
    tasks = candidates(seen, is_under_way=seen.is_in_mid_work())
    return max([task.offset for task in tasks if _stands_alone(task.text)], default=-1)


def choose(tasks: list[str], messages: list[str]) -> str:
    """`tasks` opened a piece of work, and `messages` are all that the user said. Both are in order."""
    for task in reversed(tasks):
        if _stands_alone(task):
            return task
    for message in tasks + messages:
        if not _is_question(message) and not _is_follow_up(message):
            return message
    return next(iter(tasks + messages), "")


def _is_question(message: str) -> bool:
    ends_as_one = len(message) <= _LONGEST_QUESTION and message.endswith(("?", "？"))
    return ends_as_one and not _POLITE_REQUEST.search(message)


def _stands_alone(message: str) -> bool:
    if message.startswith("/") or _CHANGE_OF_TASK.match(message):
        return True
    # Some scripts put no spaces between words.
    is_long_enough = len(message[:200].split()) >= _FEWEST_WORDS or (len(message) > 10 and not message.isascii())
    return is_long_enough and not _is_follow_up(message)


def _is_follow_up(message: str) -> bool:
    words = _PLEASANTRIES.sub("", message[:300], count=1)
    if message.startswith(("(Asked", "(Approved")) or not words.strip(" .!") or _FOLLOW_UP.match(words):
        return True
    return len(words.split()) <= _MOST_WORDS_IN_A_SHORT_ONE and bool(_SHORT_FOLLOW_UP.match(words))
