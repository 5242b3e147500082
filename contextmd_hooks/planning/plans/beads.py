"""Reading the `issues.jsonl` of beads. It is only ever imported, because beads writes it from a database."""

from __future__ import annotations

from typing import Any

from ...core import fastjson
from ...core.errors import Error
from ...core.exact_text import ExactText
from . import json_text
from .plan import BEADS, Item, Plan

_TEXT_FIELDS = ("description", "design", "acceptance_criteria", "notes", "close_reason")
_NOT_TO_BE_WORKED_ON = ("deferred", "pinned")


def is_its_format(content: str, path: str) -> bool:
    if path.lower().endswith(".jsonl"):
        return True
    try:
        first = fastjson.loads(content.lstrip().partition("\n")[0])
    except ValueError:
        return False
    return isinstance(first, dict) and "id" in first and "title" in first


def read(source: ExactText, path: str) -> Plan:
    # By id, as a merge can leave an issue in two lines. The later is the newer.
    items = {}
    for number, (line, _) in enumerate(source.lines(), 1):
        if not line.strip():
            continue
        fields = _fields(line, f"Line {number} of {path}")
        if fields.get("_type", "issue") != "issue":
            continue
        if not fields.get("id") or not json_text.title_in(fields):
            raise Error(f"Line {number} of {path} is not an issue of beads: it lacks an id or a title.")
        items[fields["id"]] = None if fields.get("status") == "tombstone" else _item(fields)
    plan = Plan(BEADS, source, [item for item in items.values() if item])
    _defer_children(plan.items)
    return plan


def _defer_children(items: list[Item]) -> None:
    deferred = {item.id for item in items if item.optional}
    while children := [item for item in items if item.parent in deferred and not item.optional]:
        for child in children:
            child.optional = True
            deferred.add(child.id)


def _fields(line: str, where: str) -> dict[str, Any]:
    try:
        return fastjson.mapping(fastjson.loads(line))
    except ValueError as error:
        raise Error(f"{where} is not valid JSON: {error}.") from None


def _item(fields: dict[str, Any]) -> Item:
    about = {name: fields.get(name) for name in _TEXT_FIELDS}
    about["comments"] = [comment.get("text") for comment in fastjson.objects(fields.get("comments"))]
    labels = fields.get("labels")
    return Item(
        title=json_text.title_in(fields),
        text=json_text.describe(about),
        done=fields.get("status") == "closed",
        id=str(fields["id"]),
        optional=fields.get("status") in _NOT_TO_BE_WORKED_ON,
        depends_on=_linked(fields, "blocks"),
        priority=json_text.priority_in(fields),
        parent=next(iter(_linked(fields, "parent-child")), ""),
        type=str(fields.get("issue_type") or ""),
        labels=[str(label) for label in labels] if isinstance(labels, list) else [],
    )


def _linked(fields: dict[str, Any], kind: str) -> list[str]:
    links = fastjson.objects(fields.get("dependencies"))
    return [str(link.get("depends_on_id")) for link in links if link.get("type", "blocks") == kind]
