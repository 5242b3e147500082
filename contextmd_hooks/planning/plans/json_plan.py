"""Reading a JSON plan: Ralph's stories, a list of features, or Task Master's tasks."""

from __future__ import annotations

import json
import re
from typing import Any

from ...core import files, text
from ...core.errors import Error
from ...core.exact_text import ExactText
from . import json_spans, json_text
from .json_spans import Span
from .plan import JSON, Item, Mark, Plan

_LISTS = ("userStories", "user_stories", "stories", "features", "tasks")
_FLAGS = ("passes", "done", "completed")
_STATUS = "status"
_DONE_STATUSES = ("done", "completed", "complete", "passing", "passed", "closed")
_OPEN_STATUSES = re.compile(r"none|pending|open|to.?do|not.started|in.progress|review|blocked|fail(?:ing|ed)|deferred")
_CANCELLED_STATUSES = ("cancelled", "canceled")
_DEPENDENCIES = ("dependencies", "dependsOn", "depends_on")
_MAIN_TAG = "master"
# These say where an item stands, and tools rewrite them as they go.
_BOOKKEEPING = (*_FLAGS, _STATUS, *_DEPENDENCIES, "id", "priority", "updatedAt")
_SHAPES = "A JSON plan is a list of items, or has one under userStories, features or tasks."


def read(source: ExactText, path: str) -> Plan:
    content = source.content
    files.parse_json(content, path)
    holder, name, warnings = _find_list(content, path)
    entries = _entries(content, holder, name)
    about = {key: value for key, value in holder.value.items() if key not in (name, "metadata")} if name else {}

    flag = _usual_flag(entries, name)
    objects = [entry.value for entry in entries if isinstance(entry.value, dict)]
    statuses = [_status(fields) for fields in objects if _flag_in(fields) == _STATUS]
    warnings += _about_unknown_statuses(statuses)
    done = _word_for_done(statuses)
    items = [_item(content, entry, flag, done, f"Item {number} of {path}") for number, entry in enumerate(entries, 1)]
    return Plan(
        JSON,
        source,
        items,
        surroundings=json_text.describe(about),
        criteria=json_text.describe({key: about[key] for key in about if "criteria" in key.lower()}).splitlines(),
        scope=str(about.get("branchName") or ""),
        warnings=warnings,
    )


def entries_of(plan: Plan) -> list[Span]:
    """Where each of its items is."""
    content = plan.source.content
    holder, name, _ = _find_list(content, "")
    return _entries(content, holder, name)


def _entries(content: str, holder: Span, list_name: str) -> list[Span]:
    listed = json_spans.members(content, holder)[list_name] if list_name else holder
    return json_spans.elements(content, listed)


def _find_list(content: str, path: str) -> tuple[Span, str, list[str]]:
    """The object that holds the list, the list's name, and any warning. A bare list has no name."""
    root = json_spans.whole(content)
    if isinstance(root.value, list):
        return root, "", []
    if not isinstance(root.value, dict):
        raise Error(f"{path} is JSON of an unknown shape. It holds a single value.", _SHAPES)
    name = _list_name(root.value)
    if name:
        return root, name, []

    tags = [tag for tag, value in root.value.items() if _list_name(value)]
    if not tags:
        keys = text.line(", ".join(root.value)) or "nothing"
        raise Error(f"{path} is JSON of an unknown shape. It has {keys}.", _SHAPES)
    tags = [tag for tag in tags if root.value[tag][_list_name(root.value[tag])]] or tags[:1]
    if _MAIN_TAG not in tags and len(tags) > 1:
        fact = f"{path} has tasks under several tags, and none under {_MAIN_TAG}: {text.line(', '.join(tags))}."
        raise Error(fact, "Copy the one that you want into a file of its own.")

    chosen = _MAIN_TAG if _MAIN_TAG in tags else tags[0]
    others = text.line(", ".join(tag for tag in tags if tag != chosen))
    warnings = [f"Only the tag {chosen} is read, and not {others}."] if others else []
    return json_spans.members(content, root)[chosen], _list_name(root.value[chosen]), warnings


def _list_name(value: object) -> str:
    """A product's description may have a list of features beside that of its tasks, so one of objects comes first."""
    if not isinstance(value, dict):
        return ""
    names = [name for name in _LISTS if isinstance(value.get(name), list)]
    with_objects = [name for name in names if any(isinstance(each, dict) for each in value[name])]
    return next(iter(with_objects or names), "")


def _usual_flag(entries: list[Span], list_name: str) -> str:
    """The field that an item gets, if it has none that says whether it is done."""
    for entry in entries:
        if isinstance(entry.value, dict) and _flag_in(entry.value):
            return _flag_in(entry.value)
    return _STATUS if list_name == "tasks" else _FLAGS[0]


def _about_unknown_statuses(statuses: list[str]) -> list[str]:
    known = (*_DONE_STATUSES, *_CANCELLED_STATUSES)
    unknown = [
        status for status in dict.fromkeys(statuses) if status not in known and not _OPEN_STATUSES.fullmatch(status)
    ]
    return [f"An item is read as open if its status is {text.line(' or '.join(unknown))}."] if unknown else []


def _word_for_done(statuses: list[str]) -> str:
    usual = "passing" if "failing" in statuses else "done"
    return next((status for status in statuses if status in _DONE_STATUSES), usual)


def _flag_in(fields: dict[str, Any]) -> str:
    return next((name for name in (*_FLAGS, _STATUS) if name in fields), "")


def _item(content: str, entry: Span, usual_flag: str, word_for_done: str, where: str) -> Item:
    fields = entry.value
    title = json_text.title_in(fields) if isinstance(fields, dict) else ""
    if not title:
        raise Error(f"{where} is not an object with a title, a name or a description.", _SHAPES)
    flag = _flag_in(fields) or usual_flag
    if flag != _STATUS and not isinstance(fields.get(flag), (bool, type(None))):
        raise Error(f"{where} has {flag}: {text.line(json.dumps(fields[flag]), 40)}, which is neither true nor false.")

    members = json_spans.members(content, entry)
    status = _status(fields)
    notes = [name for name in fields if name.lower().endswith("notes")]
    return Item(
        title=title,
        text=json_text.describe({name: fields[name] for name in fields if name not in (*_BOOKKEEPING, *notes)}),
        notes=json_text.describe({name: fields[name] for name in notes}),
        done=_is_done(fields, flag),
        id=_id(fields.get("id")),
        optional=status in ("deferred", *_CANCELLED_STATUSES) or fields.get("optional") is True,
        cancelled=status in _CANCELLED_STATUSES,
        depends_on=_dependencies(fields),
        priority=json_text.priority_in(fields),
        section=str(fields.get("category") or ""),
        marks=[_mark(content, entry, members, flag, word_for_done)],
        steps=_steps(content, members),
    )


def _status(fields: dict[str, Any]) -> str:
    return str(fields.get(_STATUS)).strip().lower()


def _is_done(fields: dict[str, Any], flag: str) -> bool:
    return _status(fields) in _DONE_STATUSES if flag == _STATUS else fields.get(flag) is True


def _id(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def _dependencies(fields: dict[str, Any]) -> list[str]:
    written: object = next((fields[name] for name in _DEPENDENCIES if fields.get(name)), [])
    listed = written if isinstance(written, list) else str(written).split(",")
    return list(filter(None, map(_id, listed)))


def _mark(content: str, entry: Span, members: dict[str, Span], flag: str, word_for_done: str = "done") -> Mark:
    ticked = f'"{word_for_done}"' if flag == _STATUS else "true"
    if flag not in members:
        end = max(member.end for member in members.values())
        indent = content[entry.start + 1 : content.index('"', entry.start)] or " "
        return Mark(end, end, ticked=f',{indent}"{flag}": {ticked}', opened="")

    start, end, _ = members[flag]
    if _is_done(entry.value, flag):
        return Mark(start, end, ticked=content[start:end], opened='"pending"' if flag == _STATUS else "false")
    return Mark(start, end, ticked, opened=content[start:end])


def _steps(content: str, members: dict[str, Span]) -> list[Mark]:
    if "subtasks" not in members or not isinstance(members["subtasks"].value, list):
        return []
    subtasks = json_spans.elements(content, members["subtasks"])
    with_a_status = [each for each in subtasks if isinstance(each.value, dict) and _STATUS in each.value]
    return [_mark(content, each, json_spans.members(content, each), _STATUS) for each in with_a_status]
