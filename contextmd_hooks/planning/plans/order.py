"""The order in which a plan's open items are done, and which of them share a session. It does no I/O."""

from __future__ import annotations

import graphlib
import heapq
import itertools
import math
from typing import NamedTuple

from ...core import text
from ...core.errors import Error
from .plan import Item

ITEM = "item"
SECTION = "section"


class Unit(NamedTuple):
    """What is worked on, checked and committed together."""

    # It is unique in the plan.
    label: str
    title: str
    items: list[Item]

    @property
    def labels(self) -> list[str]:
        return [item.label for item in self.items]


def refuse_cycle(items: list[Item], path: str) -> None:
    try:
        _sorter(items).prepare()
    except graphlib.CycleError as error:
        cycle = text.line(" -> ".join(reversed(error.args[1])), 300)
        raise Error(f"The dependencies in {path} form a cycle: {cycle}.", "Remove one of them.") from None


def units(every_item: list[Item], per: str) -> list[Unit]:
    """A section is split only where another's item must come in between."""
    ordered = _in_order([item for item in every_item if not item.done and not item.optional])
    found = []
    for section, group in itertools.groupby(ordered, lambda item: item.section if per == SECTION else ""):
        items = list(group)
        if section and len(items) > 1:
            found.append(Unit(f"{section} ({items[0].id} to {items[-1].id})", section, items))
        else:
            found += [Unit(item.label, item.title, [item]) for item in items]
    return found


def waits_for(unit: Unit, open_items: dict[str, Item]) -> list[Item]:
    """`open_items` are those that are not done, by id."""
    own = {item.id for item in unit.items}
    needed = dict.fromkeys(name for item in unit.items for name in item.depends_on if name not in own)
    return [open_items[name] for name in needed if name in open_items and not open_items[name].cancelled]


def _in_order(items: list[Item]) -> list[Item]:
    """Of the items whose dependencies are behind them, that with the highest priority, and then the first."""
    ranks = {item.id: (math.inf if item.priority is None else item.priority, index) for index, item in enumerate(items)}
    sorter = _sorter(items)
    sorter.prepare()
    ready: list[tuple[float, int]] = []
    ordered = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(ready, ranks[name])
        _, index = heapq.heappop(ready)
        ordered.append(items[index])
        sorter.done(items[index].id)
    return ordered


def _sorter(items: list[Item]) -> graphlib.TopologicalSorter[str]:
    known = {item.id for item in items}
    return graphlib.TopologicalSorter({item.id: [name for name in item.depends_on if name in known] for item in items})
