"""Reading a plan in whichever format it has."""

from __future__ import annotations

import re

from ...core import files
from ...core.errors import Error
from ...core.exact_text import ExactText
from ..document import MAX_BYTES
from . import beads, json_plan, order
from .plan import Plan, complete

# Markdown can begin with a bracket too, as a badge or a link does.
_START_OF_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{"\]])')
_AN_ITEM = 'An item is a line such as "- [ ] Add the parser", outside code, comments and lists of criteria.'


def bytes_of(path: str, name: str) -> bytes:
    data = files.read_bytes(path, MAX_BYTES)
    if data is None:
        raise Error(f"{name} does not exist.")
    return data


def parse(data: bytes, path: str) -> Plan:
    """`path` is for messages, and for its suffix."""
    plan = _in_its_format(ExactText(data, path), path)
    if not plan.items:
        fact = " ".join([f"{path} has no items.", *plan.warnings[:1]])
        raise Error(fact, _AN_ITEM if path.lower().endswith((".md", ".markdown", ".txt")) else "")
    complete(plan)
    order.refuse_cycle([item for item in plan.items if not item.done], path)
    return plan


def _in_its_format(source: ExactText, path: str) -> Plan:
    content = source.content
    if "\0" in content:
        raise Error(f"{path} is not text, or is UTF-16 with no byte-order mark.", "Save it as UTF-8.")
    if content.strip() and beads.is_its_format(content, path):
        return beads.read(source, path)
    if _START_OF_JSON.match(content) or (content.strip() and path.lower().endswith(".json")):
        return json_plan.read(source, path)
    from . import markdown_plan  # its library is slow to load

    return markdown_plan.read(source)
