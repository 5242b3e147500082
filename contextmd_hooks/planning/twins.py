"""Setting a field of STATE.md whose twin in the front matter is read by programs.

GSD keeps a sentence in the text, such as "Ready to plan", and a token or a date in the front matter.
"""

from __future__ import annotations

import re

from ..core import clock
from ..core.errors import Error
from . import fields, names, yaml_values
from .document import Document

# GSD's tokens, and the sentences that each stands for.
_STATUS_TOKENS = {
    "planning": r"planning(?: complete)?|ready to plan",
    "discussing": r"discussing|ready to discuss",
    "executing": r"executing|in progress|ready to execute",
    "verifying": r"verifying|ready (?:to verify|for verification)|phase complete\W+ready for verification",
    "paused": r"paused|stopped",
    "completed": r"(?:all phases |phase (?:\S+ )?|(?:\S+ )?milestone )?(?:completed?|done)",
}
# What may follow a sentence, as in "Executing Phase 2 (Rates)". Any other words may change its meaning.
_OF_A_PHASE = r"(?: (?:phase|plan) [\w.-]+(?: of \d+)?)?(?: \([^()]*\))?"
_DESCRIPTION = "last_activity_desc"
_DATE = r"\d{4}-\d\d-\d\d"
_DATED = re.compile(rf"{_DATE}(?:\s+[-–—]+\s+|[\s:,]+|$)(?P<description>.*)", re.DOTALL)


def put(state: Document, name: str, value: str) -> None:
    """A field that stands only in the front matter gets the value exactly, unless it must be a date."""
    if fields.in_text(state, name):
        put_in_each_form(state, name, value)
    elif _takes_a_date(state, name) and _is_from_gsd(state) and not _is_only_a_date(value):
        if fields.exists(state, name) and not fields.exists(state, _DESCRIPTION):
            fact = f"{state.path} keeps only a date for {name!r}, so the words would be lost."
            raise Error(fact, f'Give a date, such as {clock.today()}, or add a "Last activity:" line to its text.')
        _put_activity(state, name, value)
    else:
        fields.put(state, name, value)


def put_in_each_form(state: Document, name: str, value: str) -> None:
    if names.field_name(name) == "status" and _status_is_a_token(state):
        fields.put(state, name, value, twin_value=_token(value))
    elif _takes_a_date(state, name):
        _put_activity(state, name, value)
    else:
        fields.put(state, name, value)


def _put_activity(state: Document, name: str, value: str) -> None:
    """An activity with no date took place today."""
    leading_date = re.match(_DATE, value)
    fields.put(state, name, value, twin_value=leading_date.group() if leading_date else clock.today())
    if fields.find(state, _DESCRIPTION) is not None:
        dated = _DATED.fullmatch(value)
        fields.put(state, _DESCRIPTION, dated["description"] if dated else value)


def _is_from_gsd(state: Document) -> bool:
    return bool(yaml_values.get(state, "gsd_state_version") or yaml_values.get(state, "progress.total_phases"))


def _status_is_a_token(state: Document) -> bool:
    return _is_from_gsd(state) or yaml_values.get(state, "status") in _STATUS_TOKENS


def _takes_a_date(state: Document, name: str) -> bool:
    if names.field_name(name) != "last activity":
        return False
    return _is_from_gsd(state) or _is_only_a_date(yaml_values.get(state, "last_activity"))


def _is_only_a_date(text: str) -> bool:
    return bool(re.fullmatch(_DATE, text))


def _token(status: str) -> str:
    """A status that has no token is stored as it is, which GSD does too."""
    for token, sentences in _STATUS_TOKENS.items():
        ending = "" if token == "completed" else _OF_A_PHASE
        if re.fullmatch(rf"(?i)(?:{sentences}){ending}[\s.!✅✓✔]*", status):
            return token
    return status
