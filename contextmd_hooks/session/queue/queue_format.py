"""The forms that a queue file can take. Other tools write it too."""

from __future__ import annotations

import os
import re
from typing import Any, NamedTuple

from ...claude import messages
from ...core import fastjson, paths
from ...core.errors import Error

_CODE_FENCE = re.compile(r"```(?:json)?\n(.*)\n```", re.DOTALL)
# JSON under a comment counts too. It is malformed JSON, and must not be taken for a task.
_START_OF_JSON = re.compile(r'"|(?:(?://|/\*)[^\n]*\n\s*)*[\[{]')
_FIX = "Correct or delete it."


class Item(NamedTuple):
    # The entry as it was written, which is stored again unchanged.
    raw: Any

    @property
    def text(self) -> str:
        candidates = [self.raw]
        if isinstance(self.raw, dict):
            candidates = [self.raw.get("command"), self.raw.get("task")]
        for candidate in candidates:
            if candidate and isinstance(candidate, str):
                return candidate.strip()
        return ""

    @property
    def project(self) -> str:
        fields = fastjson.mapping(self.raw)
        named = fields.get("project") or fields.get("projectDir") or fields.get("cwd")
        return os.path.expanduser(named) if isinstance(named, str) else ""

    def belongs_to(self, project: str) -> bool:
        if not os.path.isabs(self.project):
            return self.project in ("", os.path.basename(project))
        return os.path.realpath(paths.find_project(self.project)) == os.path.realpath(project)


def parse(content: str, path: str) -> list[Item]:
    """`path` is only for the errors."""
    content = content.strip()
    fenced = _CODE_FENCE.fullmatch(content)
    if fenced:
        content = fenced[1].strip()
    if content == "null":
        return []
    if _START_OF_JSON.match(content):
        return _from_json(content, path)
    return _from_plain_text(content)


def _from_plain_text(content: str) -> list[Item]:
    lines = [line.strip() for line in content.split("\n") if line.strip()]
    if all(map(_is_slash_command, lines)):
        return [Item(line) for line in lines]
    return [Item(content)]


def _is_slash_command(line: str) -> bool:
    name, _ = messages.slash_command(line)
    return bool(name)


def _from_json(content: str, path: str) -> list[Item]:
    try:
        value = fastjson.loads(content)
    except ValueError as error:
        raise Error(f"{path} is not valid JSON: {error}. It is left as it is.", _FIX) from None
    if not value:
        return []

    entries = value if isinstance(value, list) else [value]
    items = [Item(entry) for entry in entries if not _is_blank(entry)]
    for number, item in enumerate(items, 1):
        if not item.text:
            fact = f'Item {number} in {path} is neither text nor an object with "command" or "task".'
            raise Error(f"{fact} The file is left as it is.", _FIX)
    return items


def _is_blank(entry: object) -> bool:
    return isinstance(entry, str) and not entry.strip()
