"""Following a live session for signs that it should not go on."""

from __future__ import annotations

from collections.abc import Callable

from ..checks import tree_key
from ..claude import messages, transcript
from ..claude.stream import Stream
from ..session.context import usage
from ..session.state.records import State
from ..session.state.store import Session
from . import stops
from .run import Activity, Run

_MAX_DENIALS_IN_A_ROW = 8
_MAX_DENIALS_WITHOUT_A_CHANGE = 20


class Watcher:
    def __init__(
        self, run: Run, session: Session, prompt: str, activity: Activity, stop_reason: Callable[[], str]
    ) -> None:
        self._run = run
        self._session = session
        self._prompt = prompt
        self._activity = activity
        self._stop_reason = stop_reason

        self._start_was_checked = False
        self._tokens_shown = 0
        # The files' fingerprint, and how many calls had been denied when it was taken.
        self._tree_key = tree_key.of(session.workdir)
        self._denials_at_tree_key = 0
        # Why this job cannot go on, although the run can.
        self.set_aside_reason = ""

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

        self._show_context(stream)
        self._show_action(stream)
        self._run.view.update(self._run)
        return not self._run.stop and not self.set_aside_reason

    def _stored_state(self) -> State:
        """Read afresh, because the session's hooks write it."""
        return Session(self._session.id).state

    def _check_start(self, stream: Stream) -> None:
        hooks_fired = self._stored_state().starters
        if not hooks_fired:
            self._run.halt(stops.no_hooks(self._session.start_dir))
            return

        command, _ = messages.slash_command(self._prompt)
        if command in messages.BUILT_IN_COMMANDS:
            self.set_aside_reason = f"/{command} is Claude Code's own command, which cannot run as a loop."
        elif command and stream.lacks_command(command):
            self.set_aside_reason = f"Claude Code has no command /{command}."

    def _check_denials(self, stream: Stream) -> None:
        if stream.denied_in_a_row >= _MAX_DENIALS_IN_A_ROW:
            self._run.halt(stops.denied(stream))
            return

        denials = sum(stream.denied.values())
        if denials - self._denials_at_tree_key < _MAX_DENIALS_WITHOUT_A_CHANGE:
            return
        if not self.changed_files():
            self._run.halt(stops.denied(stream))
        self._tree_key = tree_key.of(self._session.workdir)
        self._denials_at_tree_key = denials

    def _show_context(self, stream: Stream) -> None:
        if stream.tokens == self._tokens_shown:
            return
        self._tokens_shown = stream.tokens
        count = transcript.Count(stream.tokens)
        measured = usage.measure("", self._run.settings, self._session.start_dir, self._stored_state(), known=count)
        self._activity.context_used = 1 - measured.left / 100

    def _show_action(self, stream: Stream) -> None:
        if not stream.action or stream.action == self._activity.action:
            return
        self._activity.action = stream.action
        if stream.is_retrying:  # Claude Code retries for minutes, which would look like a hang
            self._run.note(stream.action)
        else:
            self._run.log(f"  {stream.action}")
