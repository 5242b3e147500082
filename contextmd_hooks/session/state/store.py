"""One session's stored state, and the lock under which it is changed."""

from __future__ import annotations

import os

from ...claude import host
from ...claude.events import BadEvent, Event, valid_session_id
from ...core import files, paths
from ...core.errors import Error
from ...core.locks import Lock
from ...core.settings import Settings
from . import wrap_up
from .records import Loop, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ...claude.mod import Report

_STATE_FILE = "session.json"
_LOOP_SUFFIX = "-state.json"


class Session:
    """One Claude Code session: where it works, and what is stored about it.

    In a hook it is built from the event. Elsewhere its folders are those that were last stored.
    """

    def __init__(self, session_id: str, event: Event | None = None, settings: Settings | None = None) -> None:
        self.id = session_id
        self.folder = paths.state_dir(session_id)
        self.state = self._load()
        self.event = event
        self.start_dir = self.state.start_dir
        self.transcript = self.state.transcript
        if event:
            self.start_dir = event.start_dir
            self.transcript = event.transcript_path or self.transcript
        self._settings = settings

    @classmethod
    def of(cls, event: Event) -> Session:
        if not event.session_id:
            raise BadEvent("the event has no session_id")
        return cls(event.session_id, event)

    def file(self, name: str) -> str:
        return os.path.join(self.folder, name)

    @property
    def opening_file(self) -> str:
        return self.file("start.json")

    @property
    def carried_file(self) -> str:
        return self.file("carried.json")

    @property
    def receipt_file(self) -> str:
        """The record of a queue item that was given to this session and has had no reply."""
        return os.path.join(receipts_dir(), self.id + ".json")

    @property
    def turn(self) -> str:
        return self.event.turn if self.event else ""

    @property
    def project(self) -> str:
        return self.event.project if self.event else paths.find_project(self.start_dir)

    @property
    def workdir(self) -> str:
        """The project, or the linked git worktree that the session has moved into."""
        if self.event is None:
            return self.state.workdir or self.project
        if self.event.cwd == self.start_dir:
            return self.project
        here = paths.find_project(self.event.cwd)
        return here if paths.is_linked_worktree(here) else self.project

    @property
    def settings(self) -> Settings:
        if self.event:
            return self.event.settings
        if self._settings is None:
            self._settings = Settings(self.project)
        return self._settings

    def aliases(self) -> dict[str, str]:
        return dict(self.settings["loop.aliases"])

    @property
    def can_turn_over(self) -> bool:
        """Whether anyone, person or runner, can give this work a fresh context."""
        return self.state.run or host.attended()

    @property
    def mod(self) -> Report | None:
        """What the mod reports with this event."""
        return self.event.mod if self.event else None

    @property
    def mod_has_terminal(self) -> bool:
        """Whether the mod can draw above a prompt, notify the user and run a command."""
        return self.mod is not None and self.mod.has_terminal and host.attended()

    @property
    def counts_down(self) -> bool:
        """Whether the mod clears this session, after a countdown."""
        if not self.mod_has_terminal:
            return False
        chosen = self.settings["context.auto_clear"]
        # A clear that nothing follows would be of no use to a user who has left.
        return bool(self.settings["queue.auto_start"] if chosen is None else chosen)

    @property
    def can_clear_itself(self) -> bool:
        """By the mod's countdown, or else through tmux."""
        return self.counts_down or (bool(self.settings["context.auto_clear"]) and host.owns_tmux_pane())

    def latest_loop(self) -> Loop | None:
        """The active loop, else the one that ended last."""
        names = [name for name in paths.entries(self.folder) if name.endswith(_LOOP_SUFFIX)]
        if not names:
            return None
        loop = max(map(self._read_loop, names), key=lambda loop: (loop.active, loop.id, loop.deactivatedAt))
        if loop.active and not loop.maxReinforcements:  # another tool wrote it
            loop.maxReinforcements = self.settings["loop.max_reinforcements"]
        return loop

    def _read_loop(self, name: str) -> Loop:
        loop = Loop.load(self.file(name))
        loop.mode = name.removesuffix(_LOOP_SUFFIX)
        return loop

    def active_loop(self) -> Loop | None:
        loop = self.latest_loop()
        return loop if loop and loop.active else None

    def going_loop(self) -> Loop | None:
        """The active loop, unless it is paused."""
        loop = self.latest_loop()
        return loop if loop and loop.is_going else None

    def save_loop(self, loop: Loop) -> None:
        """Call this under the lock under which the loop was read."""
        loop.save(self.file(loop.mode + _LOOP_SUFFIX))

    def change_loop(self, change: Callable[[Loop], None]) -> None:
        """A loop that has ended is changed too, for as long as it is marked as having answered the last Stop."""
        loop = self.latest_loop()
        if loop is None or not (loop.active or loop.lastStop):
            return
        with self.lock():
            loop = self.latest_loop()
            if loop:
                change(loop)
                self.save_loop(loop)

    def lock(self) -> _Locked:
        """The session's lock, for changing its loop or its other files. It reads the state afresh."""
        return _Locked(self, saves=False)

    def edit(self) -> _Locked:
        """The same lock, which also saves the state at the end of the `with`."""
        return _Locked(self, saves=True)

    def _load(self) -> State:
        state = State.load(self.file(_STATE_FILE))
        if wrap_up.may_have_been_finished(state) and _handoff_says_finished(state.handoff):
            wrap_up.apply(state, wrap_up.DONE)
        return state

    def _save(self) -> None:
        if self.event:
            self.state.start_dir = self.start_dir
            self.state.transcript = self.transcript
            self.state.workdir = self.workdir
            self.state.pid = host.pid() or self.state.pid
        self.state.save(self.file(_STATE_FILE))


class _Locked:
    """Written as a class because `contextlib` is too slow for an idle hook to import. It can be nested."""

    def __init__(self, session: Session, saves: bool) -> None:
        self._session = session
        self._lock = Lock(paths.private_dir(session.folder))
        self._saves = saves

    def __enter__(self) -> State:
        is_outermost = self._lock.__enter__().acquired
        if is_outermost:
            try:
                self._session.state = self._session._load()
            except BaseException:
                self._lock.__exit__()
                raise
        return self._session.state

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if self._saves and failure is None:
                self._session._save()
        finally:
            self._lock.__exit__()


def _handoff_says_finished(path: str) -> bool:
    # Whatever a person or the model wrote is block-quoted, so only the front matter has such a line.
    return "\nstatus: finished\n" in (files.read_text(path) or "")


def receipts_dir() -> str:
    return paths.state_dir(".deliveries")


def active_loops(project: str | None = None) -> list[tuple[Session, Loop]]:
    """The active loops of every session, or of one project's."""
    found = []
    for name in filter(valid_session_id, paths.entries(paths.state_dir())):
        try:
            session = Session(name)
            loop = session.active_loop()
        except Error:
            continue  # one session's unreadable state must not keep the others from being cancelled
        if loop and (project is None or paths.inside(loop.projectDir, project)):
            found.append((session, loop))
    return found
