"""Sorting a transcript's entries into the recent lists: turns, repeats, short answers and rewinds. It does no I/O."""

from __future__ import annotations

from ...claude import entries
from ...claude.entries import Entry
from ...core import text
from ...core.redact import redact
from . import current_task, journal, prose
from .recent import EDIT, OPENING, REPLY, TASK, USER, Recent, shortened

# A message of no more words than this means little without the question that it answers.
_SHORT_ANSWER_WORDS = 5
_QUESTION_KEPT = 600


class Recorder:
    """`continues_work` says that the session began with a handoff."""

    def __init__(self, seen: Recent, continues_work: bool) -> None:
        self._seen = seen
        self._continues_work = continues_work
        self._by_parent = {prompt.name: prompt for prompt in seen[entries.PROMPT]}

    def add(self, batch: list[Entry]) -> list[Entry]:
        """Returns the entries for the journal: without repeats, and with a mark at each rewind."""
        told: list[Entry] = []
        for entry in batch:
            if entry.kind in (entries.PROMPT, entries.ASIDE):
                told += self._undo_if_rewound(entry)
                told += self._add_message(entry)
            elif entry.kind == entries.GOAL:
                told += self._add_goal(entry)
            else:
                self._add_other(entry)
                told.append(entry)
        self._seen.trim()
        return told

    def _add_other(self, entry: Entry) -> None:
        seen = self._seen
        # A background task's news starts a turn whose reply is seldom about the user's request.
        if entry.kind == entries.NOTICE and seen.turn_is_closed() and seen.last(REPLY).offset < seen.last(USER).offset:
            self._keep_reply()
        seen[entry.kind].append(entry)
        if entry.kind == entries.CALL and entry.name in entries.EDIT_TOOLS:
            seen[EDIT].append(entry)

    def _add_goal(self, entry: Entry) -> list[Entry]:
        """Its status is written again at every Stop."""
        goals = self._seen[entries.GOAL]
        if goals and goals[-1].text == entry.text:
            return []
        goals.append(entry)
        if entry.text:
            self._note_opening(entry._replace(text=current_task.GOAL_COMMAND + entry.text))
        return [entry]

    def _add_message(self, entry: Entry) -> list[Entry]:
        kept = entry._replace(text=shortened(prose.squeeze_traces(entry.text)))
        if not kept.text or self._is_a_repeat(kept):
            return []
        self._keep_reply()
        if entry.kind == entries.PROMPT:
            self._note_opening(kept)
            kept = self._with_its_question(kept)
        self._seen[USER].append(kept)
        return [entry]

    def _is_a_repeat(self, message: Entry) -> bool:
        """Some versions store a mid-turn prompt twice, and a run's task is known before its row is read."""
        latest = self._seen.last(USER)
        nothing_between = all(self._seen.last(kind).offset < latest.offset for kind in (entries.TEXT, entries.CALL))
        return latest.text == message.text and nothing_between

    def _keep_reply(self) -> None:
        seen = self._seen
        latest = seen.last(entries.TEXT)
        if latest.offset > max(seen.last(USER).offset, seen.last(REPLY).offset):
            seen[REPLY].append(latest)

    def _note_opening(self, message: Entry) -> None:
        if current_task.may_begin_one(message.text, self._seen, self._continues_work):
            self._seen.lists[TASK] = current_task.candidates(self._seen, is_under_way=False)
            self._seen[OPENING].append(message)

    def _with_its_question(self, answer: Entry) -> Entry:
        """The question also becomes its `name`."""
        answer = answer._replace(name="")
        is_short = len(answer.text) < 100 and len(answer.text.split()) <= _SHORT_ANSWER_WORDS
        if not is_short or answer.text.startswith("/") or not self._seen.turn_is_closed():
            return answer
        reply = redact(self._seen.last(entries.TEXT).text)  # before a secret can be cut in two
        end = text.tail(reply, _QUESTION_KEPT)
        if not prose.offers_a_choice(end):
            return answer
        if end == reply:
            return answer._replace(text=f"(Asked: {end}) {answer.text}", name=end)
        end = end.partition("\n")[2].lstrip() or end.partition(" ")[2] or end  # so that it starts with a whole line
        return answer._replace(text=f"(Asked: … {end}) {answer.text}", name=end)

    def _undo_if_rewound(self, prompt: Entry) -> list[Entry]:
        """The prompt that follows a rewind has the same parent as the first prompt that the rewind undid."""
        if prompt.kind != entries.PROMPT or prompt.name == entries.UNKNOWN_PARENT:
            return []
        earlier = self._by_parent.get(prompt.name)
        if earlier and earlier.id == prompt.id:  # the same row, written again
            return []
        marks = []
        if earlier:
            self._seen.forget_from(earlier.offset)
            news = f"The user took back all from their message of {earlier.time or 'earlier'} to here."
            marks.append(Entry(journal.NOTE, earlier.offset, prompt.time, news))
        self._by_parent[prompt.name] = prompt._replace(text="")
        self._seen[entries.PROMPT].append(self._by_parent[prompt.name])
        return marks
