"""A run as its events tell it. It does no I/O."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..results import ALL_DONE, SUCCESSES, ItemResult, short_label
from . import entries, events
from .entries import Doing, Invocation, Said, SessionEntry, Subject, fill
from .events import Event


class History:
    def __init__(self) -> None:
        self.invocations: list[Invocation] = []
        self.items: list[ItemResult] = []
        self.sessions: dict[int, SessionEntry] = {}
        self.said: list[Said] = []
        self.doing: dict[str, Doing] = {}
        # The counts of all that the run has changed, as of its last ending or undo.
        self.changes: dict[str, Any] = {}
        # Of the latest undo: the files that it had to leave alone, and by folder those of merged work that it changed.
        self.left_alone: list[str] = []
        self.to_commit: dict[str, list[str]] = {}
        self.is_held = False
        self.is_stopping = False

        # An undo makes the sessions a tree. Each has the number of the one that it followed, and `_head` is the tip.
        self._follows: dict[int, int] = {}
        self._head = 0
        self._head_at_ending = 0
        self._by_id: dict[str, SessionEntry] = {}

    def apply(self, event: Event) -> None:
        kind = event["kind"]
        if kind in _HANDLERS and (self.invocations or kind == events.STARTED):
            _HANDLERS[kind](self, event)

    # --- Questions

    @property
    def latest(self) -> Invocation:
        return self.invocations[-1]

    @property
    def cost(self) -> float:
        return sum(session.whole_cost for session in self.sessions.values())

    @property
    def was_undone(self) -> bool:
        """Since it last ended."""
        # The way back from an undo leaves an issue open.
        was_reopened = self.latest.status == ALL_DONE and any(item.status not in SUCCESSES for item in self.items)
        return was_reopened or (bool(self.latest.status) and self._head != self._head_at_ending)

    @property
    def is_finished(self) -> bool:
        return self.latest.status == ALL_DONE and not self.was_undone

    def next_number(self) -> int:
        return max(self.sessions, default=0) + 1

    def leading_to(self, number: int) -> list[SessionEntry]:
        """The sessions whose work stood when this one ended, oldest first. 0 is the start."""
        found = []
        while number:
            if number in self.sessions:
                found.append(self.sessions[number])
            number = self._follows[number]
        return found[::-1]

    def standing(self) -> list[SessionEntry]:
        """The sessions that have not been undone."""
        return self.leading_to(self._head)

    def last_of_each_item(self) -> list[SessionEntry]:
        return list({session.subject.task: session for session in self.standing()}.values())

    def last_for(self, item: ItemResult) -> SessionEntry | None:
        return next((session for session in reversed(self.standing()) if session.is_for(item)), None)

    def unfinished(self) -> set[str]:
        """The short labels of the items that are begun or listed, and not done."""
        listed = {short_label(item.task) for item in self.items if item.status not in SUCCESSES}
        return listed | {session.subject.item for session in self.last_of_each_item() if not session.finished_its_item}

    def open_questions(self) -> list[SessionEntry]:
        return [session for session in self._asking() if not self.has_unheard_words(session)]

    def answered_questions(self) -> list[SessionEntry]:
        """The sessions whose answers no later one has had."""
        return [session for session in self._asking() if self.has_unheard_words(session)]

    def has_unheard_words(self, session: SessionEntry) -> bool:
        return len(self.said) > session.heard

    def by_id(self, session_id: str) -> SessionEntry | None:
        return self._by_id.get(session_id)

    def _asking(self) -> list[SessionEntry]:
        """The user may have taken such an item off the list."""
        asking = [session for session in self.last_of_each_item() if session.asks]
        open_items = [item for item in self.items if item.status not in SUCCESSES]
        return [session for session in asking if any(map(session.is_for, open_items))]

    # --- Events

    def _started(self, event: Event) -> None:
        self.invocations.append(fill(Invocation(started=event["at"], cost_before=self.cost), event))
        self._come_to_rest()

    def _ended(self, event: Event) -> None:
        self.latest.ended = event["at"]
        fill(self.latest, event)
        self.changes = event["changes"]
        self._head_at_ending = self._head
        self._come_to_rest()

    def _held(self, event: Event) -> None:
        self._come_to_rest()
        self.is_held = True

    def _released(self, event: Event) -> None:
        self.is_held = False

    def _come_to_rest(self) -> None:
        self.doing.clear()
        self.is_held = False
        self.is_stopping = False

    def _items(self, event: Event) -> None:
        items = [ItemResult.from_json(item) for item in event["items"]]
        # Each command lists only the issues that it has taken itself.
        listed = {item.issue for item in items}
        earlier = [item for item in self.items if item.issue and item.issue not in listed and item.status in SUCCESSES]
        self.items = earlier + items

    def _item(self, event: Event) -> None:
        result = ItemResult.from_json(event["item"])
        self.doing.pop(event["label"], None)
        self._replace_item(result)
        last = self.last_for(result)
        if last:
            last.result = result
            last.next_command = event["next_command"]

    def _replace_item(self, result: ItemResult) -> None:
        for index, item in enumerate(self.items):
            # A queue can hold the same text twice.
            is_a_finished_twin = item.status in SUCCESSES and item.issue is None
            if item.task == result.task and not is_a_finished_twin:
                self.items[index] = result
                return
        self.items.append(result)

    def _session_started(self, event: Event) -> None:
        subject = Subject(**{name: value for name, value in event["about"].items() if name in Subject._fields})
        session = fill(SessionEntry(subject, started=event["at"]), event)
        self.sessions[session.number] = session
        self._by_id[session.session_id] = session
        self._follows[session.number] = self._head
        self._head = session.number
        self.to_commit = {}
        self.doing[session.subject.item] = Doing(session.subject.item, session.number, "starting")

    def _session_ended(self, event: Event) -> None:
        session = self.sessions.get(event["number"])
        if session is None:
            return
        session.ended = event["at"]
        fill(session, event)
        if event.get("was_turned_away"):  # by a rate limit, before it began
            del self.sessions[session.number]
            while self._head and self._head not in self.sessions:
                self._head = self._follows[self._head]

    def _session_amended(self, event: Event) -> None:
        if event["number"] in self.sessions:
            fill(self.sessions[event["number"]], event)

    def _plan(self, event: Event) -> None:
        fill(self.latest, event)

    def _step(self, event: Event) -> None:
        doing = self.doing.setdefault(event["item"], Doing())
        doing.until = 0.0
        fill(doing, event)
        session = self.sessions.get(event["number"])
        if session and session.outcome == entries.WORKING:
            fill(session, event)

    def _reviewed(self, event: Event) -> None:
        session = self.sessions.get(event["number"])
        if session:
            session.review = event["review"] or session.review
            session.review_cost_usd += event["cost_usd"]
            session.review_tokens += event.get("tokens", 0)

    def _said(self, event: Event) -> None:
        self.said.append(Said(event["at"], event["text"], event["words"]))

    def _stop_asked(self, event: Event) -> None:
        self.is_stopping = True

    def _undone(self, event: Event) -> None:
        self._head = event["to"]
        self.left_alone = event["left_alone"]
        self.to_commit = event["to_commit"]
        self.changes = event["changes"]
        self.items = [ItemResult.from_json(item) for item in event["items"]]
        for number, folder in event["places"].items():
            self.sessions[int(number)].place = folder

    def _from_a_hook(self, event: Event) -> None:
        session = self.by_id(event["session_id"])
        if session is None:
            return
        if event["kind"] == events.HEARD:
            session.heard += event["count"]
        elif event["kind"] == events.HALTED:
            session.was_halted = True
        else:
            session.checks += event["results"]
            fill(session, event)


_HANDLERS: dict[str, Callable[[History, Event], None]] = {
    events.STARTED: History._started,
    events.ENDED: History._ended,
    events.HELD: History._held,
    events.RELEASED: History._released,
    events.ITEMS: History._items,
    events.ITEM: History._item,
    events.SESSION_STARTED: History._session_started,
    events.SESSION_ENDED: History._session_ended,
    events.SESSION_AMENDED: History._session_amended,
    events.PLAN: History._plan,
    events.STEP: History._step,
    events.REVIEWED: History._reviewed,
    events.SAID: History._said,
    events.STOP_ASKED: History._stop_asked,
    events.UNDONE: History._undone,
    events.HEARD: History._from_a_hook,
    events.HALTED: History._from_a_hook,
    events.CHECKED: History._from_a_hook,
}
