"""How a model is told its part of a plan. It does no I/O."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from ...checks import boxes
from ...core import files, text
from ...planning.plans.ledger import Ledger
from ...planning.plans.order import Unit
from ...planning.plans.plan import MARKDOWN, Plan

_LONGEST_SURROUNDINGS = 20_000


class Place(NamedTuple):
    """As in "item 3 of 12". Optional items that are open do not count."""

    number: int
    total: int


def whole(plan: Plan, name: str, unit: Unit, place: Place, ledger: Ledger) -> str:
    parts = [item(name, unit, place, ledger)]
    if ledger.goal:
        parts.append(text.prompt("plan-goal", goal=ledger.goal))
    surroundings = text.clip(plan.surroundings, _LONGEST_SURROUNDINGS)
    if surroundings != plan.surroundings and plan.criteria:
        surroundings += "\n\n" + text.prompt("plan-criteria", criteria="\n".join(plan.criteria))
    if surroundings:
        parts.append(text.prompt("plan-surroundings", surroundings=surroundings))
    return "\n\n".join(parts)


def item(name: str, unit: Unit, place: Place, ledger: Ledger) -> str:
    """Without the text around it."""
    section = unit.items[0].section
    return text.prompt(
        "plan-item",
        file=name,
        progress=f"{place.number - 1:,} of its {place.total:,}",
        part=f"these {len(unit.items)} items" if len(unit.items) > 1 else "this item",
        section=f', under "{section}"' if section else "",
        items="\n\n".join(each.whole for each in unit.items),
        commit=text.prompt("plan-commits" if ledger.commits else "plan-no-commits"),
    )


def open_steps(plan: Plan, unit: Unit) -> dict[str, int]:
    """The text of each open box under its items, with how many boxes elsewhere in the plan have that text."""
    if plan.format != MARKDOWN:
        return {}
    its_items = [item for item in plan.items if item.steps and item.label in unit.labels]
    own = Counter(step for item in its_items for step in _boxes_for_a_hook(plan, item.text.partition("\n")[2]))
    everywhere = Counter(_boxes_for_a_hook(plan, plan.source.content)) if own else own
    return {step: everywhere[step] - count for step, count in own.items()}


def _boxes_for_a_hook(plan: Plan, part: str) -> list[str]:
    """A hook looks for these in the file, so they are spelt as it reads them: it knows no code page."""
    data = plan.source.encode(part)
    return boxes.open_items(files.normalized(data.decode(files.unicode_encoding_of(data), "replace")))


def for_writing(name: str, goal: str) -> str:
    example = "plan-example-json" if name.lower().endswith(".json") else "plan-example"
    return text.prompt("plan-write", file=name, goal=goal, example=text.prompt(example))
