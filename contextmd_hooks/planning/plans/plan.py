"""A plan as it has been read, whatever its format. It does no I/O."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ...core import text
from ...core.exact_text import ExactText

MARKDOWN = "markdown"
JSON = "json"
BEADS = "beads"

PRIORITIES = {"critical": 0, "urgent": 0, "high": 1, "medium": 2, "normal": 2, "low": 3}


class Mark(NamedTuple):
    """The characters that say whether something is done."""

    start: int
    end: int
    # What would stand there if it were ticked, and if it were open.
    ticked: str
    opened: str


@dataclass
class Item:
    title: str
    # All that the plan says of it.
    text: str
    done: bool
    # As the file writes it. `complete` gives one to each item that has none.
    id: str = ""
    has_own_id: bool = False
    optional: bool = False
    # It is optional, and nothing waits for it.
    cancelled: bool = False
    depends_on: list[str] = field(default_factory=list)
    # The lower, the sooner.
    priority: float | None = None
    section: str = ""
    # What makes it done, and the marks of the steps under it, which do not.
    marks: list[Mark] = field(default_factory=list)
    steps: list[Mark] = field(default_factory=list)
    # It is unique in the plan. It names the item to the user, and finds it in another version of the file.
    label: str = ""
    # How many earlier items have its title.
    namesakes_before: int = 0

    # What a JSON plan has under a name such as "notes". A model may rewrite that.
    notes: str = ""

    # Only beads has these.
    parent: str = ""
    type: str = ""
    labels: list[str] = field(default_factory=list)

    @property
    def whole(self) -> str:
        return f"{self.text}\n\n{self.notes}".strip()

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "title": self.title,
            "done": self.done,
            "optional": self.optional,
            "depends_on": self.depends_on,
            "priority": self.priority,
            "section": self.section or None,
        }


@dataclass
class Plan:
    format: str
    source: ExactText
    items: list[Item]
    # The text that belongs to no item.
    surroundings: str = ""
    # The lines of it that say what the whole is judged by.
    criteria: list[str] = field(default_factory=list)
    # What it lists as commands that validate the work.
    commands: list[str] = field(default_factory=list)
    # It tells apart the plans that one file holds in turn, as Ralph's does for each branch.
    scope: str = ""
    # What the user should know of how it was read.
    warnings: list[str] = field(default_factory=list)

    def by_label(self) -> dict[str, Item]:
        return {item.label: item for item in self.items}

    def to_bytes(self) -> bytes:
        return self.source.encode(self.source.content)

    def with_marks(self, changes: dict[Mark, str]) -> bytes:
        """The file, with those marks changed and every other byte as it was."""
        content = self.source.content
        pieces = []
        position = 0
        for mark in sorted(changes):
            pieces += [content[position : mark.start], changes[mark]]
            position = mark.end
        return self.source.encode("".join(pieces) + content[position:])

    def with_done(self, labels: list[str], done: bool) -> bytes:
        """The file, with these items ticked or opened."""
        wanted = set(labels)
        changes: dict[Mark, str] = {}
        for item in self.items:
            if item.label in wanted and item.done != done:
                changes |= {mark: mark.ticked if done else mark.opened for mark in item.marks}
        return self.with_marks(changes)

    def written(self, mark: Mark) -> str:
        return self.source.content[mark.start : mark.end]


def complete(plan: Plan) -> None:
    """Give each item a unique id and label, and keep only the dependencies that name another item."""
    _give_ids(plan.items)
    _give_labels(plan.items)
    known = {item.id for item in plan.items}
    for item in plan.items:
        found = {written: _item_meant(written, known) for written in item.depends_on}
        item.depends_on = list(dict.fromkeys(name for name in found.values() if name and name != item.id))
        missing = [written for written, name in found.items() if not name]
        if missing and not item.done:
            names = text.line(", ".join(missing))
            plan.warnings.append(f'"{text.line(item.label, 60)}" depends on {names}, which is not in the plan.')


def _give_ids(items: list[Item]) -> None:
    written = {item.id for item in items}
    given: set[str] = set()
    for position, item in enumerate(items, 1):
        item.has_own_id = bool(item.id) and item.id not in given
        if not item.has_own_id:
            item.id = f"item-{position}" if str(position) in written else str(position)
        given.add(item.id)


def _give_labels(items: list[Item]) -> None:
    """A position is no part of a label, as it changes when an item is added above."""
    seen: Counter[str] = Counter()
    titles: Counter[str] = Counter()
    for item in items:
        item.namesakes_before = titles[item.title]
        titles[item.title] += 1
        name = f"{item.id} {item.title}" if item.has_own_id else item.title
        seen[name] += 1
        item.label = name if seen[name] == 1 else f"{name} (no. {seen[name]} of that name)"


def _item_meant(written: str, known: set[str]) -> str:
    """A step such as 2.1 stands for the item that it is part of."""
    name = written
    while name and name not in known:
        name = name.rpartition(".")[0]
    return name
