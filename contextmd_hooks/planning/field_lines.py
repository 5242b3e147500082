"""One line that holds a field, in any of the styles that people write it in."""

from __future__ import annotations

import re
from typing import NamedTuple

from . import names

_SPACE = r"[ \t\xa0]"
_COLON = r"[:：]"
_EMPHASIS = r"\*\*|__|\*|_"
_BULLET = rf"{_SPACE}*(?:[-*+]{_SPACE}+)?"
_NAME = r"(?P<name>[^\W_][^:：*|]{0,80}?)"
_VALUE = rf"(?P<gap>{_SPACE}*)(?P<value>.*)"
_COLON_THEN_MARK = rf"{_SPACE}*{_COLON} ?(?P=mark)(?![*_])(?=\s|$|[^*_]*$)"
_MARK_THEN_COLON = rf"(?P=mark){_SPACE}*{_COLON}"

# **Name:** value, or **Name**: value
_EMPHASISED_NAME = re.compile(
    rf"{_BULLET}(?P<mark>{_EMPHASIS}){_NAME}(?:{_COLON_THEN_MARK}|{_MARK_THEN_COLON}){_VALUE}"
)
# *Name: value*
_EMPHASISED_LINE = re.compile(rf"{_BULLET}(?P<mark>{_EMPHASIS}){_NAME}{_SPACE}*{_COLON}{_VALUE}(?P=mark)\s*")
# Name: value
_PLAIN = re.compile(rf"{_BULLET}{_NAME}{_SPACE}*{_COLON}{_VALUE}")
# | Name | value |
_TABLE_ROW = re.compile(
    r"\s*\|\s*[*_]*(?P<name>[^|*:]{1,80}?):?[*_]*:?\s*"
    r"\|(?P<gap>[ \t]*)(?P<value>(?:\\\||[^|])*)(?:\|.*)?"
)

# What a line cannot hold as it is. It is written as an entity, such as `&#10;`.
_NEEDS_ESCAPE = (
    r"&(?=#\d{1,5};)"  # text that would be read as an entity
    r"|[\r\n]"
    r"|^\s|\s\Z"
    r"|^[*_]+\Z"  # a value that would be read as emphasis
)
# In a table, a backslash must not come to stand before a `|`.
_NEEDS_ESCAPE_IN_TABLE = _NEEDS_ESCAPE + r"|\\(?=\||\Z)"
_ENTITY = re.compile(r"&#(\d{1,5});")


class FieldLine(NamedTuple):
    written_name: str
    # The line is `before + written_value + after`, except that `before` always leaves a space after a colon.
    before: str
    written_value: str
    after: str
    in_table: bool
    # A whole line in italics, such as "*Last updated: today*" at the end of a file.
    is_footer: bool

    @property
    def name(self) -> str:
        return names.field_name(self.written_name)

    @property
    def value(self) -> str:
        text = self.written_value
        if self.in_table:
            text = text.replace("\\|", "|")
        return _ENTITY.sub(_from_entity, text)

    def with_value(self, value: str) -> str:
        """The whole line, with another value."""
        if self.in_table:
            written = re.sub(_NEEDS_ESCAPE_IN_TABLE, _to_entities, value).replace("|", "\\|")
        else:
            written = re.sub(_NEEDS_ESCAPE, _to_entities, value)
        return self.before + written + self.after


def parse(text: str) -> FieldLine | None:
    match = _match_style(text)
    if not match:
        return None

    in_table = match.re is _TABLE_ROW
    written_value = match["value"].rstrip()
    value_start = match.start("value")
    before = text[:value_start]
    if not match["gap"] and not in_table:
        before += " "
    return FieldLine(
        written_name=match["name"],
        before=before,
        written_value=written_value,
        after=text[value_start + len(written_value) :],
        in_table=in_table,
        is_footer=match.re is _EMPHASISED_LINE and match["mark"] in ("*", "_"),
    )


def _match_style(text: str) -> re.Match[str] | None:
    if text.lstrip().startswith("|"):
        return _TABLE_ROW.fullmatch(text)
    if ":" not in text and "：" not in text:
        return None
    return _EMPHASISED_NAME.fullmatch(text) or _EMPHASISED_LINE.fullmatch(text) or _PLAIN.fullmatch(text)


def _to_entities(match: re.Match[str]) -> str:
    return "".join(f"&#{ord(character)};" for character in match.group())


def _from_entity(match: re.Match[str]) -> str:
    """An entity that we would not have written is the user's own text, and stays."""
    character = chr(int(match[1]))
    if character.isspace() or character in "&\\*_":
        return character
    return match.group()
