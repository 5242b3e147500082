"""The fields of STATE.md, each read and edited in the style that it was written in."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..core.errors import Error
from . import yaml_values
from .document import TEXT, Document, normal_name

_LEAD = r"(?P<lead>[ \t\xa0]*(?:[-*+][ \t\xa0]+)?)"
_NAME = r"(?P<name>[^\W_][^:：*|]{0,80}?)"
_VALUE = r"(?P<gap>[ \t\xa0]*)(?P<value>.*)"
_STYLES = [
    re.compile(
        rf"{_LEAD}(?P<mark>\*\*|__|\*|_){_NAME}(?:[ \t\xa0]*[:：] ?(?P=mark)(?![*_])(?=\s|$|[^*_]*$)|(?P=mark)[ \t\xa0]*[:：]){_VALUE}"
    ),
    re.compile(rf"{_LEAD}(?P<wrap>\*\*|__|\*|_){_NAME}[ \t\xa0]*[:：]{_VALUE}(?P=wrap)\s*"),
    re.compile(rf"{_LEAD}{_NAME}[ \t\xa0]*[:：]{_VALUE}"),
]
_ROW = re.compile(
    r"\s*\|\s*[*_]*(?P<name>[^|*:]{1,80}?):?[*_]*:?\s*\|(?P<gap>[ \t]*)(?P<value>(?:\\\||[^|])*)(?:\|.*)?"
)
_ENTITY = re.compile(r"&#(\d{1,5});")


@dataclass
class Field:
    index: int
    before: str
    value: str
    after: str
    in_table: bool
    # A whole line in italics, which is how files are signed off.
    is_footer: bool


def parse_line(text: str) -> tuple[str, re.Match[str]] | None:
    if ":" in text or "：" in text or "|" in text:
        for style in (_ROW,) if text.lstrip().startswith("|") else _STYLES:
            if match := style.fullmatch(text):
                return normal_name(match["name"]), match
    return None


def _matches(document: Document, name: str) -> list[Field]:
    found, wanted = [], normal_name(name)
    for index, line in enumerate(document.lines):
        parsed = parse_line(line.text) if not line.level and wanted.partition(" ")[0] in line.text.lower() else None
        if not parsed or parsed[0] != wanted:
            continue
        match, in_table = parsed[1], parsed[1].re is _ROW
        if in_table and document.is_table_header(index):
            continue
        raw = match["value"].rstrip()
        before, after = line.text[: match.start("value")], line.text[match.start("value") + len(raw) :]
        if not match["gap"] and not in_table:
            before += " "
        value = _decode(raw.replace("\\|", "|") if in_table else raw)
        found.append(Field(index, before, value, after, in_table, match.groupdict().get("wrap") in ("*", "_")))
    return found


def _live(document: Document, found: list[Field]) -> list[Field]:
    live = [f for f in found if document.lines[f.index].kind == TEXT and not document.lines[f.index].archived]
    return [field for field in live if not field.is_footer] or live


def _locate(document: Document, name: str) -> tuple[Field | None, yaml_values.Scalar | None]:
    """The one live field of this name and its twin in the front matter; at least one of them exists."""
    everywhere = _matches(document, name)
    live = _live(document, everywhere)
    twins = yaml_values.find(document, name)
    if len(live) > 1 or len(twins) > 1:
        indexes = [field.index for field in live] if len(live) > 1 else [twin.start for twin in twins]
        raise Error(
            f"{name!r} stands more than once in {document.path}:\n{document.quote(indexes)}",
            "Remove or rename all but one.",
        )
    if not live and not twins:
        elsewhere = (
            f", other than in code or an archive:\n{document.quote([f.index for f in everywhere])}"
            if everywhere
            else "."
        )
        names = dict.fromkeys(
            p[1]["name"]
            for line in document.lines[:500]
            if line.kind == TEXT and (p := parse_line(line.text)) and p[1].re is not _ROW
        )
        raise Error(
            f"{document.path} has no field {name!r}{elsewhere}",
            f"Its fields include: {', '.join(list(names)[:15]) or 'none'}",
        )
    return next(iter(live), None), next(iter(twins), None)


def exists(document: Document, name: str) -> bool:
    return bool(_live(document, _matches(document, name)) or yaml_values.find(document, name))


def get(document: Document, name: str) -> str:
    field, twin = _locate(document, name)
    return field.value if field else twin.value if twin else ""


def find(document: Document, *names: str) -> str | None:
    """The value of the first of these fields that stands exactly once."""
    for name in names:
        try:
            return get(document, name)
        except Error:
            continue
    return None


def put(document: Document, name: str, value: str) -> None:
    field, twin = _locate(document, name)
    if field:  # first, because rewriting the twin can move the lines below it
        document.replace(field.index, field.index + 1, [field.before + _encode(value, field.in_table) + field.after])
    if twin:
        yaml_values.write(document, twin, value)
    if find(Document(document.to_bytes()), name) != value:
        raise Error(f"That value cannot be stored in {name!r} so that it reads back the same.")


def _special(character: str) -> bool:
    return character.isspace() or character in "&\\*_"


def _encode(value: str, in_table: bool) -> str:
    """Only what a Markdown line cannot hold is escaped: line breaks, and spaces at either end."""
    troublesome = r"&(?=#\d{1,5};)|[\r\n]|^\s|\s\Z|^[*_]+\Z" + (r"|\\(?=\||\Z)" if in_table else "")
    value = re.sub(troublesome, lambda match: "".join(f"&#{ord(c)};" for c in match.group()), value)
    return value.replace("|", "\\|") if in_table else value


def _decode(raw: str) -> str:
    return _ENTITY.sub(lambda match: c if _special(c := chr(int(match[1]))) else match.group(), raw)
