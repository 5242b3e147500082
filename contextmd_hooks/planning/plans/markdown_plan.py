"""Reading a Markdown plan. An item is a box with what is indented under it, or a "Task N" heading with its boxes."""

from __future__ import annotations

import itertools
import re
import textwrap

from ...core import text
from ...core.exact_text import ExactText
from . import markdown_words as words
from .markdown_outline import LABEL_LEVEL, Box, Heading, Outline
from .plan import MARKDOWN, Item, Mark, Plan


def read(source: ExactText) -> Plan:
    return _Reader(source).plan()


class _Reader:
    def __init__(self, source: ExactText) -> None:
        self._source = source
        pairs = source.lines()
        self._lines = [line for line, _ in pairs]
        self._offsets = [0, *itertools.accumulate(len(line) + len(ending) for line, ending in pairs)]
        self._outline = Outline(self._lines)
        self._lines_of_items: set[int] = set()

        headings = self._outline.headings
        self._tasks = {heading for heading in headings if _is_a_task(heading)}
        self._criteria = {heading for heading in headings if words.is_criteria_heading(heading.title)}
        self._optional = {heading for heading in headings if words.is_optional_heading(heading.title)}
        self._priorities = {heading: words.priority_of(heading.title) for heading in headings}

    def plan(self) -> Plan:
        items = self._items()
        return Plan(
            MARKDOWN,
            self._source,
            items,
            surroundings=self._surroundings(),
            criteria=[line for line in self._lines_under(self._criteria) if line.strip()],
            commands=self._commands(),
            warnings=self._warnings(),
        )

    def _items(self) -> list[Item]:
        self._criteria |= self._closing_checklists()
        not_work = self._criteria | {each for each in self._outline.headings if words.is_legend_heading(each.title)}
        items = []
        plain_items = []
        for task, boxes in itertools.groupby(self._outline.boxes, self._task_of):
            if task:
                items.append(self._task_item(task, list(boxes)))
                continue
            found = [self._box_item(box) for box in boxes if not_work.isdisjoint(box.headings)]
            items += found
            plain_items += found
        _take_ids(plain_items)
        _put_parents_last(plain_items)
        _rank_the_rest(items)
        return items

    def _closing_checklists(self) -> set[Heading]:
        """Where the items are numbered, a checklist of boxes that are not says how to judge them."""
        checklists = {each for each in self._outline.headings if each.level > 1 and "checklist" in each.title.lower()}
        if not checklists:
            return set()
        boxes = self._outline.boxes
        numbered = [box for box in boxes if self._task_of(box) or words.split_id(box.match["text"])[0]]
        if 2 * len(numbered) <= len(boxes):
            return set()
        return checklists.difference(*(box.headings for box in numbered))

    def _task_of(self, box: Box) -> Heading | None:
        return next((heading for heading in box.headings if heading in self._tasks), None)

    def _box_item(self, box: Box) -> Item:
        item = self._item(box.match["text"], box.start, box.end, box.headings)
        item.done = _is_ticked(box)
        item.optional = item.optional or bool(box.match["star"])
        item.marks = [self._mark(box)]
        item.steps = [self._mark(step) for step in box.nested]
        return item

    def _task_item(self, task: Heading, boxes: list[Box]) -> Item:
        named = words.TASK_HEADING.match(task.title)
        assert named
        above = boxes[0].headings[: boxes[0].headings.index(task)]
        item = self._item(named["title"].strip() or task.title, task.start, task.end, above)
        item.id = named["id"]
        item.title = words.title_of(item.title)
        every_box = [each for box in boxes for each in (box, *box.nested)]
        required = [box for box in every_box if not box.match["star"]] or every_box
        item.done = all(map(_is_ticked, required))
        item.marks = [self._mark(box) for box in required]
        return item

    def _item(self, first_line: str, start: int, end: int, headings: list[Heading]) -> Item:
        self._lines_of_items.update(range(start, end))
        whole = "\n".join(self._lines[start:end]).rstrip()
        if whole[0].isspace():
            whole = textwrap.dedent(whole)
        priorities = [self._priorities[heading] for heading in headings if self._priorities[heading] is not None]
        sections = [heading.title for heading in headings if heading.level < LABEL_LEVEL]
        return Item(
            title=first_line,
            text=whole,
            done=False,
            optional=words.is_optional_title(words.split_id(first_line)[1]) or not self._optional.isdisjoint(headings),
            depends_on=words.dependencies_in(whole),
            priority=priorities[-1] if priorities else None,
            section=sections[-1] if sections else "",
        )

    def _mark(self, box: Box) -> Mark:
        start, end = box.match.span("mark")
        offset = self._offsets[box.start]
        if _is_ticked(box):
            return Mark(offset + start, offset + end, ticked=box.match["mark"], opened=" ")
        return Mark(offset + start, offset + end, ticked="x", opened=box.match["mark"])

    def _surroundings(self) -> str:
        outside = [line for number, line in enumerate(self._lines) if number not in self._lines_of_items]
        return re.sub(r"\n\s*\n", "\n\n", "\n".join(outside)).strip()

    def _lines_under(self, headings: set[Heading]) -> list[str]:
        numbers = {number for heading in headings for number in range(heading.start + 1, heading.end)}
        return [self._lines[number] for number in sorted(numbers - self._lines_of_items)]

    def _commands(self) -> list[str]:
        """Each is in backticks, or a line of a code block."""
        headings = {heading for heading in self._outline.headings if words.is_commands_heading(heading.title)}
        commands = []
        is_in_code = False
        for line in map(str.strip, self._lines_under(headings)):
            if line.startswith(("```", "~~~")):
                is_in_code = not is_in_code
            elif not is_in_code:
                commands += re.findall(r"`([^`]+)`", line)[:1]
            elif line and not line.startswith("#"):
                commands.append(line)
        return commands

    def _warnings(self) -> list[str]:
        hidden = self._outline.hidden
        warnings = [f"The box in line {line + 1} is not read as an item, because {hidden[line]}." for line in hidden]
        warnings += self._about_hidden_tasks() + self._about_open_steps()
        for task in sorted(self._tasks, key=lambda heading: heading.start):
            if task.start not in self._lines_of_items:
                warnings.append(f'"{text.line(task.title, 60)}" is not read as an item, because it has no box to tick.')
        return warnings

    def _about_hidden_tasks(self) -> list[str]:
        """One in code may be an example, unless the plan has no other task of that number."""
        numbers = {named["id"] for task in self._tasks if (named := words.TASK_HEADING.match(task.title))}
        hidden = []
        for index, line in enumerate(self._lines if numbers else []):
            named = words.TASK_HEADING.match(line) if line.startswith("##") else None
            if named and named["id"] not in numbers:
                hidden.append(str(index + 1))
        why = "is in a code block or a comment, and so is no item"
        return [f"The task in line {text.line(', '.join(hidden))} {why}."] if hidden else []

    def _about_open_steps(self) -> list[str]:
        ticked = [box for box in self._outline.boxes if _is_ticked(box) and not self._task_of(box)]
        open_steps = [step for box in ticked for step in box.nested if not _is_ticked(step) and not step.match["star"]]
        lines = text.line(", ".join(str(step.start + 1) for step in open_steps), 60)
        return [f"An open step under a ticked item is not worked on: see line {lines}."] if open_steps else []


def _is_a_task(heading: Heading) -> bool:
    """At level 1 it is the name of the whole file."""
    return 1 < heading.level < LABEL_LEVEL and bool(words.TASK_HEADING.match(heading.title))


def _is_ticked(box: Box) -> bool:
    return box.match["mark"] in words.TICKS


def _take_ids(items: list[Item]) -> None:
    """Where few items begin with one, what looks like an id is part of the title, as in "1.5 GB uploads"."""
    splits = [words.split_id(item.title) for item in items]
    has_ids = 2 * sum(bool(name) for name, _ in splits) >= len(items)
    for item, (name, rest) in zip(items, splits):
        if has_ids:
            item.id = name
        item.title = words.title_of(rest if has_ids else item.title)


def _put_parents_last(items: list[Item]) -> None:
    """Kiro may list 2.1 beside 2, and not under it. Then 2 is done by doing those."""
    by_id = {item.id: item for item in items if item.id}
    for item in items:
        parent = by_id.get(item.id.rpartition(".")[0])
        if parent and parent.optional:
            item.optional = True
        elif parent and not item.optional and not item.depends_on:
            parent.depends_on.append(item.id)


def _rank_the_rest(items: list[Item]) -> None:
    """An item under a heading with no priority does not overtake any that is above it."""
    lowest = min((item.priority for item in items if item.priority is not None), default=None)
    if lowest is None:
        return
    for item in items:
        item.priority = lowest if item.priority is None else item.priority
        lowest = max(lowest, item.priority)
