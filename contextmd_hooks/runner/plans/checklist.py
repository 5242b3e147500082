"""The list that was fixed at the start, and how far the work on it is. It does no I/O."""

from __future__ import annotations

from collections.abc import Collection

from ...core import text
from ...planning.plans import order
from ...planning.plans.order import Unit
from ...planning.plans.plan import Plan
from .brief import Place


class Checklist:
    def __init__(self, fixed: Plan, per: str, new_items: Collection[str] = ()) -> None:
        """`new_items` are in the plan, but are left for a later command."""
        self.plan = fixed
        self._items = [item for item in fixed.items if item.label not in new_items]
        self._units = order.units(self._items, per)
        self._open = {item.id: item for item in self._items if not item.done}

    def note_done(self, labels: Collection[str]) -> None:
        self._open = {name: item for name, item in self._open.items() if item.label not in labels}

    def open_units(self) -> list[Unit]:
        return [unit for unit in self._units if unit.items[0].id in self._open]

    def next(self, set_aside: Collection[str] = ()) -> Unit | None:
        candidates = (unit for unit in self.open_units() if unit.label not in set_aside)
        return next((unit for unit in candidates if not order.waits_for(unit, self._open)), None)

    def successor(self, earlier: Plan, labels: list[str]) -> Unit | None:
        """The open unit that has one of these items of an earlier version, as it was or reworded."""
        before = earlier.by_label()
        ids = {before[label].id for label in labels if label in before}
        for unit in self.open_units():
            if any(item.label in labels or (item.id in ids and item.label not in before) for item in unit.items):
                return unit
        return None

    def why_it_waits(self, unit: Unit) -> str:
        """Empty if it does not."""
        needed = order.waits_for(unit, self._open)
        names = [f'"{text.line(item.label, 40)}"' + (" (optional)" if item.optional else "") for item in needed]
        return f"it waits for {text.line(' and '.join(names), 200)}" if names else ""

    def place(self) -> Place:
        """That of the next item to be done."""
        total = sum(item.done or not item.optional for item in self._items)
        left = sum(not item.optional for item in self._open.values())
        return Place(total - left + 1, total)

    def skipped(self) -> list[str]:
        return [item.label for item in self._open.values() if item.optional]

    @property
    def states_dependencies(self) -> bool:
        """If it does not, its order is all that shows what an item needs."""
        return any(item.depends_on for item in self._items)
