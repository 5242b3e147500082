"""The latest entries of each kind in a session's transcript, from which its handoff is written. It does no I/O.

They are stored between saves, so that a refresh reads only the rows that are new.
"""

from __future__ import annotations

from typing import NamedTuple

from ...claude import entries
from ...claude.entries import Entry
from ...core import text
from . import current_task, journal, prose

# Lists besides those that are named after a kind of entry.
USER = "user"  # prompts and asides together
REPLY = "reply"  # the model's last words in a turn, or before the user spoke
EDIT = "edit"
NOTES = "notes"  # `name` is the text, less what went into the notes file
OPENING = "opening"  # messages that may have begun a new task
TASK = "task"  # those of them that led to work


class _Limit(NamedTuple):
    entries: int
    characters: int = 500_000


_LIMITS = {
    USER: _Limit(1_000, 1_000_000),
    entries.PROMPT: _Limit(1_000),
    entries.TEXT: _Limit(300),
    REPLY: _Limit(100),
    entries.CALL: _Limit(400),
    EDIT: _Limit(500),
    entries.FAILED: _Limit(400),
    entries.REFUSED: _Limit(100),
    entries.STARTED: _Limit(100),
    entries.NOTICE: _Limit(1_000),
    entries.REPORT: _Limit(10),
    entries.INTERRUPT: _Limit(1),
    entries.PLAN: _Limit(2),
    entries.SUMMARY: _Limit(1),
    entries.GOAL: _Limit(5),
    NOTES: _Limit(5),
    OPENING: _Limit(2),
    TASK: _Limit(10),
}
LONGEST_TEXT = 100_000
# As a task, a goal is shown as it was typed.
GOAL_COMMAND = "/goal "
# However many messages follow them, the user's first ones stay.
_FIRST_MESSAGES = 10
# A message of no more words than this means little without the question that it answers.
_SHORT_ANSWER_WORDS = 5
_QUESTION_KEPT = 600
_NOTHING = Entry("", -2, "", "")
_NEED_THOUGHT = (entries.PROMPT, entries.ASIDE, entries.NOTICE, entries.GOAL)


class Recent:
    def __init__(self, stored: dict[str, list[Entry]], continues_work: bool) -> None:
        self.lists = {name: stored.get(name, []) for name in _LIMITS}
        # The session began with a handoff, so its first prompt is about the task that it was given.
        self._continues_work = continues_work
        self._by_parent = {prompt.name: prompt for prompt in self.lists[entries.PROMPT]}

    def __getitem__(self, name: str) -> list[Entry]:
        return self.lists[name]

    def last(self, name: str) -> Entry:
        """The latest, or an empty entry that comes before all others."""
        found = self.lists[name]
        return found[-1] if found else _NOTHING

    def add(self, batch: list[Entry]) -> list[Entry]:
        """Returns the entries for the journal: without repeats, and with a mark at each rewind."""
        told: list[Entry] = []
        for entry in batch:
            if entry.kind in _NEED_THOUGHT:
                told += self._add_with_thought(entry)
                continue
            told.append(entry)
            self.lists[entry.kind].append(entry)
            if entry.name in entries.EDIT_TOOLS:
                self.lists[EDIT].append(entry)
        self._trim()
        return told

    def _add_with_thought(self, entry: Entry) -> list[Entry]:
        if entry.kind == entries.NOTICE:
            if self.last(REPLY).offset < self.last(USER).offset and self.turn_is_closed():
                self._keep_reply()  # replies to the news that follows are seldom about the user's request
            self.lists[entries.NOTICE].append(entry)
            return []
        if entry.kind == entries.GOAL:
            return self._add_goal(entry)
        rewind = self._undo_if_rewound(entry) if entry.kind == entries.PROMPT else []
        if not entry.text or self._is_a_repeat(entry):
            return rewind
        self._add_message(entry)
        return [*rewind, entry]

    def _add_goal(self, entry: Entry) -> list[Entry]:
        """Its status is written again at every Stop."""
        if self.lists[entries.GOAL] and self.last(entries.GOAL).text == entry.text:
            return []
        self.lists[entries.GOAL].append(entry)
        if entry.text:
            self._note_opening(entry._replace(text=GOAL_COMMAND + entry.text))
        return [entry]

    def _is_a_repeat(self, entry: Entry) -> bool:
        """Some versions store a mid-turn prompt twice, and a run's task is known before its row is read."""
        latest = self.last(USER)
        nothing_between = max(self.last(entries.TEXT).offset, self.last(entries.CALL).offset) < latest.offset
        return nothing_between and latest.text == _kept_text(entry.text)

    def _add_message(self, entry: Entry) -> None:
        entry = entry._replace(text=_kept_text(entry.text))
        self._keep_reply()
        if entry.kind == entries.PROMPT:
            self._note_opening(entry)
            question = self._question_before(entry)
            if question:
                entry = entry._replace(text=f"(Asked: {question}) {entry.text}")
        self.lists[USER].append(entry)

    def _keep_reply(self) -> None:
        latest = self.last(entries.TEXT)
        if latest.offset > max(self.last(USER).offset, self.last(REPLY).offset):
            self.lists[REPLY].append(latest)

    def _question_before(self, answer: Entry) -> str:
        is_short = len(answer.text) < 100 and len(answer.text.split()) <= _SHORT_ANSWER_WORDS
        if not is_short or answer.text.startswith("/") or not self.turn_is_closed():
            return ""
        reply = self.last(entries.TEXT).text
        end = text.tail(reply, _QUESTION_KEPT)
        if not current_task.offers_a_choice(end):
            return ""
        return end if end == reply else f"… {end}"

    def turn_is_closed(self) -> bool:
        """Whether the model has had the last word, and stopped by itself."""
        others = (entries.CALL, USER, entries.INTERRUPT)
        return all(self.last(entries.TEXT).offset > self.last(name).offset for name in others)

    # --- The current task

    def _note_opening(self, message: Entry) -> None:
        if self._may_begin_a_task():
            self.lists[TASK] = self.tasks(is_under_way=False)
            self.lists[OPENING].append(message)

    def _may_begin_a_task(self) -> bool:
        """Otherwise a message corrects the task, or answers a question about it."""
        if not any(self.lists[name] for name in (entries.TEXT, entries.CALL, USER)):
            return not self._continues_work
        if not self.turn_is_closed() or self._stopped_for_a_wrap_up():
            return False
        opening = self.last(OPENING)
        has_not_begun = bool(opening.text) and self.last(EDIT).offset < opening.offset
        is_being_clarified = has_not_begun and not current_task.is_question(opening.text)
        return not current_task.leaves_work(self.last(entries.TEXT).text, is_being_clarified)

    def _stopped_for_a_wrap_up(self) -> bool:
        return bool(self.lists[NOTES]) and self.last(NOTES).text == self.last(entries.TEXT).text

    def tasks(self, is_under_way: bool) -> list[Entry]:
        """The openings that led to work. A question counts only if it led to an edit, or is still being worked on."""
        opening = self.last(OPENING)
        if not opening.text or opening == self.last(TASK):
            return self.lists[TASK]
        if current_task.is_question(opening.text):
            counts = self.last(entries.CALL if is_under_way else EDIT).offset > opening.offset
        else:
            counts = is_under_way or self.last(entries.CALL).offset > opening.offset
        return [*self.lists[TASK], opening] if counts else self.lists[TASK]

    def is_under_way(self) -> bool:
        return not self.turn_is_closed() or self._stopped_for_a_wrap_up()

    # --- Forgetting

    def _undo_if_rewound(self, prompt: Entry) -> list[Entry]:
        """The prompt that follows a rewind has the same parent as the first prompt that the rewind undid."""
        if prompt.name == entries.UNKNOWN_PARENT:
            return []
        earlier = self._by_parent.get(prompt.name, prompt)
        was_rewound = earlier.id != prompt.id
        if was_rewound:
            for name, found in self.lists.items():
                self.lists[name] = [entry for entry in found if entry.offset < earlier.offset]
        if was_rewound or earlier is prompt:
            self._by_parent[prompt.name] = prompt._replace(text="")
            self.lists[entries.PROMPT].append(self._by_parent[prompt.name])
        if not was_rewound:
            return []
        news = f"The user took back all from their message of {earlier.time or 'earlier'} to here."
        return [Entry(journal.NOTE, prompt.offset, prompt.time, news)]

    def _trim(self) -> None:
        for name, limit in _LIMITS.items():
            found = self.lists[name]
            first = found[:_FIRST_MESSAGES] if name == USER else []
            self.lists[name] = first + _newest(found[len(first) :], limit)


def _kept_text(message: str) -> str:
    return text.clip(prose.squeeze_traces(message), LONGEST_TEXT)


def _newest(found: list[Entry], limit: _Limit) -> list[Entry]:
    kept = [entry if len(entry.text) <= LONGEST_TEXT else _clipped(entry) for entry in found[-limit.entries :]]
    excess = sum(len(entry.text) for entry in kept) - limit.characters
    while excess > 0:
        excess -= len(kept.pop(0).text)
    return kept


def _clipped(entry: Entry) -> Entry:
    return entry._replace(text=text.clip(entry.text, LONGEST_TEXT))
