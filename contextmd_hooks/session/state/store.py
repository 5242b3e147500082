"""What is remembered about a session, in `<state folder>/<session id>/session.json`."""

from __future__ import annotations

import os

from ...claude import host
from ...claude.protocol import BadEvent
from ...core import files, paths
from ...core.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...claude.protocol import Event
    from ...core.settings import Settings

# The stages of a wrap-up: the model was asked to wind down, then its turn ended.
ASKED, CLOSED = "asked", "closed"
LOOP_SUFFIX = "-state.json"
# How long a queue counts as freshly written, and an item as just finished.
FRESH_SECONDS = 15 * 60
# How long a handoff is worth mentioning to a new session.
RECENT_SECONDS = 24 * 3600


class State(Record):
    start_dir = ""
    workdir = ""
    transcript = ""
    pid = 0
    model = ""
    window = 0
    # Claude Code's --autocompact, in tokens, and the settings that it overrides for as long as they stay the same.
    compact_flag = 0
    compact_settings = ""
    # The count at a compaction that came well before it was expected.
    surprised_at = 0
    # Started by `context-md run`, which arms the loop and supplies the fresh contexts.
    run = False
    # Which of the two SessionStart hooks have seen the current start.
    starters: list[str] = []

    # The highest level that has fired, and the transcript's size when it did.
    level = 0
    level_offset = 0
    # Token counts before this offset predate a compaction that is not on disk yet.
    counts_from = 0
    # For the model, held back because saying it at a Stop would have cost a turn.
    model_note = ""
    hinted = False
    # The starts of the prompts that the model has scheduled for itself.
    scheduled: list[str] = []

    wrap = ""
    # The turn in which the model was asked. A prompt in another one means the user cut that turn short.
    wrap_turn = ""
    discarded = False
    # Whether `/clear` would pick the handoff up.
    pending = False
    handoff = ""
    # The transcript's size when the handoff was last saved.
    handoff_offset = 0

    # The queue item being worked on, and when a turn on it last ended.
    item = ""
    item_unanswered = False
    item_finished = 0.0
    # The user has typed something since the item began.
    joined_in = False
    # The Next Up commands that this terminal has followed.
    followed: list[str] = []
    # The ticket of an automatic `/clear` that is waiting to be sent.
    clearing = ""
    # From the status line: the percentage used of each quota, and what the user has yet to be told.
    quota: dict[str, int] = {}
    quota_alert = ""
    # A queued slash command that the user was asked to type.
    announced = ""

    def call_off(self) -> None:
        """End a wrap-up, so that `/clear` starts nothing. The handoff stays on disk."""
        self.pending, self.clearing, self.wrap = False, "", self.wrap and CLOSED


class Session:
    """One Claude Code session: where it works, and its stored state."""

    def __init__(self, session_id: str, event: Event | None = None, settings: Settings | None = None) -> None:
        self.id = session_id
        self.folder = paths.state_dir(session_id)
        self.state = State.load(self.file("session.json"))
        self.event = event
        self.start_dir = event.start_dir if event else self.state.start_dir
        self.transcript = (event.transcript_path if event else "") or self.state.transcript
        self._settings = settings

    @classmethod
    def of(cls, event: Event) -> Session:
        if not event.session_id:
            raise BadEvent("the event has no session_id")
        return cls(event.session_id, event)

    def file(self, name: str) -> str:
        return os.path.join(self.folder, name)

    @property
    def receipt(self) -> str:
        """The record of a queue item that was given to this session and has had no reply."""
        return os.path.join(receipts_dir(), self.id + ".json")

    @property
    def project(self) -> str:
        return self.event.project if self.event else paths.find_project(self.start_dir)

    @property
    def workdir(self) -> str:
        """The project, or the linked git worktree that the session has moved into."""
        if self.event is None:
            return self.state.workdir or self.project
        here = self.project if self.event.cwd == self.start_dir else paths.find_project(self.event.cwd)
        return here if here != self.project and paths.is_linked_worktree(here) else self.project

    @property
    def settings(self) -> Settings:
        if self.event:
            return self.event.settings
        if self._settings is None:
            from ...core.settings import Settings

            self._settings = Settings(self.project)
        return self._settings

    @property
    def can_turn_over(self) -> bool:
        """Whether anyone, person or runner, can give this work a fresh context."""
        return self.state.run or host.attended()

    def has_had_loop(self) -> bool:
        return any(name.endswith(LOOP_SUFFIX) for name in paths.entries(self.folder))

    def may_have_schedule(self) -> bool:
        return bool(self.state.scheduled) or os.path.exists(self.schedule_file)

    @property
    def schedule_file(self) -> str:
        return os.path.join(self.start_dir, ".claude", "scheduled_tasks.json")

    def lock(self) -> _Edit:
        """The session's lock, for changing its other files."""
        return _Edit(self, save=False)

    def edit(self) -> _Edit:
        """Lock the state and read it afresh; changes are saved at the end of the `with`."""
        return _Edit(self, save=True)


class _Edit:
    def __init__(self, session: Session, save: bool) -> None:
        from ...core.locks import Lock

        self._session = session
        self._lock = Lock(paths.private_dir(session.folder))
        self._path = session.file("session.json")
        self._save = save

    def __enter__(self) -> State:
        session = self._session
        if self._lock.__enter__().acquired:
            try:
                session.state = State.load(self._path)
            except BaseException:
                self._lock.__exit__()
                raise
        return session.state

    def __exit__(self, failure: object, *_: object) -> None:
        session, state = self._session, self._session.state
        try:
            if self._save and failure is None:
                if session.event:
                    state.start_dir, state.transcript = session.start_dir, session.transcript
                    state.workdir, state.pid = session.workdir, host.pid() or state.pid
                state.save(self._path)
        finally:
            self._lock.__exit__()


def receipts_dir() -> str:
    return paths.state_dir(".deliveries")


class Decision(Record):
    """What a session starts with, in `start.json`."""

    model = ""
    user = ""
    wake = ""


class Terminal(Record):
    """The latest session of one Claude Code process, which links a `/clear` to what came before."""

    session = ""


def _terminal_file() -> str:
    return paths.state_dir(".terminals", f"{host.pid()}.json")


def release_terminal() -> str:
    """The session that last claimed this terminal. A claim is good for one start only."""
    before = Terminal.load(_terminal_file()).session
    files.remove(_terminal_file())
    return before


def claim_terminal(session_id: str) -> None:
    paths.private_dir(os.path.dirname(_terminal_file()))
    Terminal(session=session_id).save(_terminal_file())
