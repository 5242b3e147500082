"""Following a live session, for signs that it is over or should not go on."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..checks import tree_key
from ..claude import messages, transcript
from ..claude.stream import Stream
from ..core import clock
from ..session.context import usage
from ..session.events import run_link
from ..session.state import loop_state
from ..session.state.records import Loop, State
from ..session.state.store import Session
from . import session_over, stops
from .activity import Activity
from .idle_servers import IdleServers
from .record import wording
from .record.entries import SessionEntry
from .run import Run

_MAX_DENIALS_IN_A_ROW = 8
_MAX_DENIALS_WITHOUT_A_CHANGE = 20
_CHECKING = "checking the work"
# A Stop that takes longer than this is running checks.
_QUICK_STOP_SECONDS = 1
# A command that has only listened on a port for this long is a server.
_SERVER_SECONDS = 60


class Watcher:
    def __init__(
        self, run: Run, session: Session, entry: SessionEntry, activity: Activity, stop_reason: Callable[[], str]
    ) -> None:
        self._run = run
        self._session = session
        self._entry = entry
        self._activity = activity
        self._stop_reason = stop_reason

        self._start_was_checked = False
        self._lacks_hooks = False
        self._tokens_shown = 0
        self._action_shown = ""
        # Set while the loop waits for a background command.
        self._servers: IdleServers | None = None
        # The files' fingerprint, and how many calls had been denied when it was taken.
        self._tree_key = tree_key.of(session.workdir)
        self._denials_at_tree_key = 0
        # On the monotonic clock.
        self._last_seen_checking = 0.0
        self._last_seen_needed = time.monotonic()

        # Why this job cannot go on, although the run can.
        self.set_aside_reason = ""
        # Why the session was ended, for another to take its place.
        self.restart_reason = ""

    def changed_files(self) -> bool:
        return tree_key.of(self._session.workdir) != self._tree_key

    def may_go_on(self, stream: Stream) -> bool:
        """Take in what the session has reported so far."""
        if stream.started and not self._start_was_checked:
            self._start_was_checked = True
            self._check_start(stream)
        if stream.logged_out and not stream.result:  # Claude Code itself would retry for minutes
            self._run.halt(stops.logged_out(stream))
        self._check_denials(stream)
        self.set_aside_reason = self._stop_reason() or self.set_aside_reason

        # Read before the hook is looked for, because the hook goes on working after it has moved the loop.
        loop = self._session.latest_loop() or Loop()
        hook_is_working = run_link.is_answering_a_stop(self._session)
        self._check_for_life(stream, hook_is_working)
        self._show(stream, hook_is_working)
        self._follow_a_wait(stream, loop, hook_is_working)
        if self._run.must_end_now() or self.set_aside_reason or self.restart_reason or self._lacks_hooks:
            return False
        return not self._is_over(stream, loop, hook_is_working)

    def _stored_state(self) -> State:
        """Read afresh, because the session's hooks write it."""
        return Session(self._session.id).state

    def _check_start(self, stream: Stream) -> None:
        self._lacks_hooks = not self._stored_state().starters
        command, _ = messages.slash_command(self._entry.subject.task)
        if self._lacks_hooks or not command:
            return
        if command in messages.BUILT_IN_COMMANDS:
            self.set_aside_reason = f"/{command} is Claude Code's own command, which cannot run as a loop."
        elif stream.lacks_command(command):
            self.set_aside_reason = f"Claude Code has no command /{command}."

    def _check_denials(self, stream: Stream) -> None:
        if stream.denied_in_a_row >= _MAX_DENIALS_IN_A_ROW:
            self._run.halt(stops.denied(stream))
            return

        denials = len(stream.denied_calls)
        if denials - self._denials_at_tree_key < _MAX_DENIALS_WITHOUT_A_CHANGE:
            return
        if not self.changed_files():
            self._run.halt(stops.denied(stream))
        self._tree_key = tree_key.of(self._session.workdir)
        self._denials_at_tree_key = denials

    def _check_for_life(self, stream: Stream, hook_is_working: bool) -> None:
        now = time.monotonic()
        if hook_is_working:
            self._last_seen_checking = now
        silent_seconds = min(stream.seconds_without_life, now - self._last_seen_checking)
        self.restart_reason = stops.lifeless(self._run, silent_seconds, stream.action)

    def _follow_a_wait(self, stream: Stream, loop: Loop, hook_is_working: bool) -> None:
        is_at_rest = stream.turn_is_over and not hook_is_working and not stream.agent_is_running
        if not (is_at_rest and stream.background and loop.waiting == loop_state.BACKGROUND_COMMAND):
            if self._activity.action.startswith(wording.WAITING):
                self._activity.show("the wait is over")
            self._servers = None
            return

        if self._servers is None:
            limit = self._run.settings["run.idle_minutes"] * 60
            self._servers = IdleServers(self._session.id, min(_SERVER_SECONDS, limit / 2))
            action = wording.waiting_for(stream.background_descriptions, limit)
            self._run.note(action)
            self._activity.show(action)
        if self._servers.end_if_nothing_else_runs():
            quiet = clock.length(self._servers.quiet_seconds)
            self._run.note(
                f"the background command has only listened on a port for {quiet}, so it is ended as a server"
            )

    def _is_over(self, stream: Stream, loop: Loop, hook_is_working: bool) -> bool:
        facts = session_over.Facts(
            loop_status=loop_state.status(loop),
            waiting_for=loop.waiting,
            is_at_a_stop=bool(loop.lastStop),
            hook_is_working=hook_is_working,
            turn_is_over=stream.turn_is_over,
            agent_is_running=stream.agent_is_running,
            has_background_tasks=bool(stream.background),
            run_is_stopping=self._run.stop is not None,
            was_halted=self._entry.was_halted,
        )
        grace = session_over.grace(facts)
        if grace is None:
            self._last_seen_needed = time.monotonic()
            return False
        return time.monotonic() - self._last_seen_needed >= grace

    def _show(self, stream: Stream, hook_is_working: bool) -> None:
        action = self._activity.action
        if stream.action != self._action_shown:
            action = self._action_shown = stream.action
            if stream.is_retrying:  # Claude Code retries for minutes, which would look like a hang
                self._run.note(action)
        elif hook_is_working and stream.seconds_without_life > _QUICK_STOP_SECONDS:
            action = _CHECKING
        self._activity.show(action, **self._new_figures(stream))

    def _new_figures(self, stream: Stream) -> dict[str, object]:
        if stream.spending.tokens == self._tokens_shown:
            return {}
        self._tokens_shown = stream.spending.tokens
        count = transcript.Count(stream.tokens)
        measured = usage.measure("", self._run.settings, self._session.start_dir, self._stored_state(), known=count)
        return {
            "context_used": round(1 - measured.left / 100, 3),
            "context_tokens": stream.tokens,
            "tokens": stream.spending.tokens,
            "cost_usd": round(stream.spending.usd, 6),
        }
