"""Writes by a hook, which on a full disk tells the user once and lets the session go on."""

import json
import os
import re

from contextmd_hooks.checks.originals import record
from contextmd_hooks.claude import events, faults, protocol
from contextmd_hooks.core.errors import Error
from contextmd_hooks.hooks import context_monitor, detect_handoff, persistent_mode
from contextmd_hooks.session.handoff import journal, notes_file, search

from ..injection import NO_SPACE
from .base import MARK, Writer, mark_of, words
from .commands import STATE

_DID_NOT_START = "the loop did not start"


class Hook(Writer):
    def __init__(self, world):
        super().__init__(world)
        self.session = world.session()
        self.session.said("Build the exporter")
        self._times_told = 0
        os.environ.update(self.session.env)

    def send(self, hook, name, **fields):
        """If the hook fails, it raises what the user is told."""
        event = events.parse(self.session.payload(name, **fields))
        try:
            return protocol.dispatch(hook.HANDLERS, event)
        except (Error, OSError) as error:
            answer = faults.failure(hook.__name__, event, error)
            assert not (answer.block or answer.halt or answer.model), "the session must go on"
            raise Error(answer.user) from None

    def check_refusal(self, mark, refusal):
        self._times_told += bool(NO_SPACE.search(refusal))
        assert self._times_told == 1, f"the user was told {self._times_told} times"


class Loop(Hook):
    replaces = True

    def write(self, mark):
        answer = self.send(detect_handoff, "UserPromptSubmit", prompt=f"ralph: {words(mark)}")
        if _DID_NOT_START in answer.user:
            raise Error(answer.user)
        self.send(persistent_mode, "Stop", last_assistant_message="Some steps remain.")

    def check_refusal(self, mark, refusal):
        if _DID_NOT_START in refusal:  # the user has asked for something, so that is said every time
            assert NO_SPACE.search(refusal)
        else:
            super().check_refusal(mark, refusal)

    def marks(self):
        return [mark_of(json.loads(path.read_text())["task"]) for path in self.session.folder.glob("ralph-state.json")]


class Handoff(Hook):
    """A whole wrap-up in a repository, with its snapshot and its section in STATE.md."""

    weight = 1
    replaces = True

    def __init__(self, world):
        super().__init__(world)
        self._state = world.write(".planning/STATE.md", STATE)
        self.make_repository()

    def prepare(self, mark):
        super().prepare(mark)
        self.world.write("work.txt", mark)
        self.session.said(f"Go on with {mark}")

    def write(self, mark):
        self.send(detect_handoff, "UserPromptSubmit", prompt="handoff")
        self.send(persistent_mode, "Stop", last_assistant_message="Next come the tests.")

    def marks(self):
        assert self._state.read_bytes().startswith(STATE.encode())
        assert len(self.world.handoffs()) <= 1, "a session has one handoff"
        content = "".join(path.read_text() for path in self.world.handoffs())
        assert not content or re.fullmatch(r"---\nversion: 2\n.*## Current task.*\n", content, re.DOTALL)
        assert "by hand" not in content, "our own lines were taken for the user's"
        return sorted(set(MARK.findall(content)))


class Journal(Hook):
    """The transcript keeps what was said, so the next save takes in whatever a fault has kept out."""

    weight = 6
    promises = False

    def prepare(self, mark):
        super().prepare(mark)
        self.session.said(words(mark))

    def write(self, mark):
        self.send(context_monitor, "PreCompact", trigger="manual")

    def check_refusal(self, mark, refusal):
        assert not refusal, "Claude Code shows nothing at a compaction, so the one telling must be kept for later"

    def marks(self):
        hits = search.find(str(self.world.project), "mark-", 1000).hits
        hits = [hit for hit in hits if hit.source == "user"]
        assert all(hit.passage == words(hit.passage[:11]) or hit.passage.endswith("…") for hit in hits), "torn"
        return [MARK.match(hit.passage)[0] for hit in hits]

    def check_recovery(self, found):
        (path,) = self.world.journals()
        heading, *entries = path.read_text().split(journal.ENTRY_START)
        assert heading.count("contextmd journal") == 1 and heading.endswith("left out.")
        said = [passage.text for passage in map(journal.parse, entries) if passage.speaker == "user"]
        assert list(map(mark_of, said[1:])) == self.tried


class Notes(Journal):
    _BY_HAND = "\n## Mine\n\n- Never touch the users table.\n"
    _was_edited = False

    def prepare(self, mark):
        super().prepare(mark)
        self.session.replied(f"## Decisions and why\n- {words(mark)}\n\n## Next steps\n1. Go on.", 20_000)
        if self.world.notes() and not self._was_edited:
            with self.world.notes()[0].open("a") as file:
                file.write(self._BY_HAND)
            self._was_edited = True

    def marks(self):
        assert not self._was_edited or self.world.notes()[0].read_text().endswith(self._BY_HAND)
        return [mark_of(note.text) for path in self.world.notes() for note in notes_file.read(str(path)) if note.date]

    def check_recovery(self, found):
        super().check_recovery(found)
        assert found == self.tried, "a decision is lost, or is out of its order"


class OriginalTests(Writer):
    """While the work is put aside, the user corrects a test. That version is then the original."""

    weight = 2
    replaces = True
    _TEST = "tests/test_app.py"

    def __init__(self, world):
        super().__init__(world)
        self._folders = (str(world.state / "originals"), str(world.project))
        world.write("pyproject.toml", "")

    def prepare(self, mark):
        super().prepare(mark)
        if record.exists(self._folders[0]) and not self._changes():
            record.put_aside(*self._folders)
        self.world.write(self._TEST, words(mark))

    def write(self, mark):
        take = record.take_up if record.exists(self._folders[0]) else record.take
        take(*self._folders, [], [])

    def marks(self):
        if not record.exists(self._folders[0]):
            return []
        return [mark_of(record.since_record(*self._folders).read(self._TEST).decode())]

    def check_recovery(self, found):
        assert not self._changes(), "the user's correction is taken for the model's"

    def _changes(self):
        return any(record.since_record(*self._folders).changes)
