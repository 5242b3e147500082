"""Making issues of a plan's items."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...core import text
from ...planning.plans import order
from ...planning.plans.plan import BEADS, MARKDOWN, Item, Plan
from ..store import dependencies, dependency_line, issue_numbers, store, texts, tracker, transitions
from ..store.model import GROUP_LABEL, OPTIONAL_LABEL, PRIORITY_LABEL, TYPES, Issue
from ..store.repo import Repo
from ..store.stored import derived_id

_LONGEST_TEXT = 200_000
_LONGEST_SURROUNDINGS = 10_000


class Imported(NamedTuple):
    new: list[Issue]
    # Those that an earlier import made, each with its item.
    known: list[tuple[Issue, Item]]
    about_secrets: list[str]


def import_plan(repo: Repo, plan: Plan, name: str) -> Imported:
    """`name` is the file's path in the repository. All are stored in one change, or none."""
    order.refuse_cycle(plan.items, name)
    uids = {item.id: _uid(plan, name, item) for item in plan.items}
    by_id = {item.id: item for item in plan.items}
    parents = {item.parent for item in plan.items}
    base = repo.current_base()

    def change(draft: store.Draft) -> Imported:
        known = [(issue, item) for item in plan.items if (issue := draft.by_uid(uids[item.id]))]
        numbers = {item.id: issue.number for issue, item in known}
        missing = [item for item in plan.items if item.id not in numbers]
        numbers |= {item.id: number for number, item in enumerate(missing, draft.next_number())}

        wanted = []
        about_secrets = []
        for item in missing:
            depends_on = [numbers[needed] for needed in _needs(item, by_id)]
            changes = _changes(plan, name, item, depends_on, has_children=item.id in parents)
            about_secrets += changes.about_secrets(f" of issue {numbers[item.id]}")
            changes.title = text.line(
                texts.cleaned_line(item.title), texts.MAX_TITLE
            )  # half a secret is not recognised
            closing = transitions.as_closed(is_done=item.done) if item.done or item.cancelled else {}
            fields = {"uid": uids[item.id], "parent": uids.get(item.parent, ""), "base": base, **closing}
            wanted.append((changes, {"number": numbers[item.id], **fields}))
        return Imported(tracker.add_many(draft, wanted), known, about_secrets)

    return store.change(repo, change)


def _uid(plan: Plan, name: str, item: Item) -> str:
    """It is the same in every clone. A number in Markdown changes as items are added, so there the title counts."""
    if plan.format == BEADS:
        return derived_id("beads", item.id)
    has_a_lasting_id = item.has_own_id and not (plan.format == MARKDOWN and item.id[0].isdigit())
    if has_a_lasting_id:
        return derived_id("plan", name, plan.scope, item.id)
    return derived_id("plan", name, plan.scope, item.title, item.namesakes_before)


def _needs(item: Item, by_id: dict[str, Item]) -> list[str]:
    """In beads, a child also waits for all that its ancestors wait for."""
    family = {item.id: item}
    while item.parent in by_id and item.parent not in family:
        item = by_id[item.parent]
        family[item.id] = item
    own, *ancestors = family.values()
    inherited = [name for each in ancestors for name in each.depends_on if by_id[name].parent not in family]
    return [name for name in dict.fromkeys([*own.depends_on, *inherited]) if name not in family]


def _changes(plan: Plan, name: str, item: Item, depends_on: list[int], has_children: bool) -> tracker.Changes:
    labels = list(item.labels)
    if item.type == "epic" and has_children:  # it needs no pm to break it down
        labels.append(GROUP_LABEL)
    if item.priority is not None:
        labels.append(f"{PRIORITY_LABEL}{max(int(item.priority), 0)}")
    if item.optional and not item.done:
        labels.append("cancelled" if item.cancelled else OPTIONAL_LABEL)
    return tracker.Changes(
        title=item.title,
        type=item.type if item.type in TYPES else None,
        body=_body(plan, name, item, depends_on),
        labels=labels,
    )


def _body(plan: Plan, name: str, item: Item, depends_on: list[int]) -> str:
    origin = f"Imported from `{name}`" + (f", where it is {item.id}." if item.has_own_id else ".")
    parts = [_without_issue_numbers(text.clip(item.whole, _LONGEST_TEXT)), "## Origin", origin]
    if plan.format != BEADS:
        parts[-1] += " Leave that file alone: this issue keeps the item's state."
    if plan.surroundings:
        parts += ["The plan's text, without its items:", _as_code(text.clip(plan.surroundings, _LONGEST_SURROUNDINGS))]
    return dependency_line.with_numbers(texts.as_unicode("\n\n".join(filter(None, parts))), depends_on, [])


def _without_issue_numbers(content: str) -> str:
    """In a plan, "depends on #3" means its own third item."""
    return issue_numbers.NUMBER.sub(r"item \1", content) if dependencies.numbers_in(content) else content


def _as_code(content: str) -> str:
    """So that its headings are not read as the issue's own."""
    longest_run = max(map(len, re.findall("`+", content)), default=0)
    fence = "`" * max(longest_run + 1, 3)
    return f"{fence}markdown\n{content}\n{fence}"
