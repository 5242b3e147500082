"""Setting a field of STATE.md whose twin in the front matter is read by programs.

GSD keeps a sentence in the text, such as "Ready to plan", and a token or a date in the front matter.
"""

from __future__ import annotations

import re

from . import fields, names, yaml_values
from .document import Document

# GSD's tokens, and the sentences that each stands for.
_STATUS_TOKENS = {
    "planning": r"planning|ready to plan",
    "discussing": r"discussing|ready to discuss",
    "executing": r"executing|in progress|ready to execute",
    "verifying": r"verifying|ready (?:to verify|for verification)|phase complete\W+ready for verification",
    "paused": r"paused|stopped",
    "completed": r"(?:all phases |phase (?:\S+ )?|(?:\S+ )?milestone )?(?:completed?|done)",
}
_DATED = re.compile(r"(?P<date>\d{4}-\d\d-\d\d)(?:\s+[-–—]+\s+|[\s:,]+|$)(?P<description>.*)", re.DOTALL)


def put(state: Document, name: str, value: str) -> None:
    """A field that stands only in the front matter gets the value exactly, so that it reads back."""
    if fields.in_text(state, name):
        put_in_each_form(state, name, value)
    else:
        fields.put(state, name, value)


def put_in_each_form(state: Document, name: str, value: str) -> None:
    field = names.field_name(name)
    dated = _DATED.fullmatch(value)
    if field == "status" and _status_is_a_token(state):
        fields.put(state, name, value, twin_value=_token(value))
    elif field == "last activity" and dated and _activity_is_a_date(state):
        fields.put(state, name, value, twin_value=dated["date"])
        if fields.find(state, "last_activity_desc") is not None:
            fields.put(state, "last_activity_desc", dated["description"])
    else:
        fields.put(state, name, value)


def _is_from_gsd(state: Document) -> bool:
    return bool(yaml_values.get(state, "gsd_state_version") or yaml_values.get(state, "progress.total_phases"))


def _status_is_a_token(state: Document) -> bool:
    return _is_from_gsd(state) or yaml_values.get(state, "status") in _STATUS_TOKENS


def _activity_is_a_date(state: Document) -> bool:
    dated = _DATED.fullmatch(yaml_values.get(state, "last_activity"))
    return _is_from_gsd(state) or bool(dated and not dated["description"])


def _token(status: str) -> str:
    """A status that has no token is stored as it is, which GSD does too."""
    for token, sentences in _STATUS_TOKENS.items():
        if re.match(rf"(?i)(?:{sentences})\b", status):
            return token
    return status
