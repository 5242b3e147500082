"""Following a live session for signs that it should not go on."""

from __future__ import annotations

import os
from collections.abc import Callable

from ..checks import stall
from ..claude import host, messages, transcript
from ..claude.stream import RETRYING, Stream
from ..core import log, switches
from ..session.context import usage
from ..session.state.store import Session
from .run import Activity, Run, Stop

_DENIED_IN_A_ROW, _DENIED_IN_ALL = 8, 20


class Watcher:
    def __init__(
        self, run: Run, session: Session, prompt: str, activity: Activity, stop_reason: Callable[[], str]
    ) -> None:
        self._run, self._session, self._activity = run, session, activity
        self._prompt, self._stop_reason = prompt, stop_reason
        self._tree = stall.tree_key(session.workdir)
        self._denials_checked = self._tokens = 0
        self._vetted = False
        # Why this job cannot go on, although the run can.
        self.refusal = ""

    def changed_files(self) -> bool:
        return stall.tree_key(self._session.workdir) != self._tree

    def __call__(self, stream: Stream) -> bool:
        run = self._run
        if stream.started and not self._vetted:
            self._vetted = True
            self._vet(stream)
        if stream.logged_out and not stream.result:  # Claude Code itself would retry for minutes
            run.halt(logged_out(stream))
        denials = sum(stream.denied.values())
        if stream.denied_in_a_row >= _DENIED_IN_A_ROW:
            run.halt(denied(stream))
        elif denials >= self._denials_checked + _DENIED_IN_ALL:
            if not self.changed_files():
                run.halt(denied(stream))
            self._denials_checked, self._tree = denials, stall.tree_key(self._session.workdir)
        if reason := self._stop_reason():
            self.refusal = reason
        self._show(stream)
        return not run.stop and not self.refusal

    def _vet(self, stream: Stream) -> None:
        name = messages.slash_command(self._prompt)[0]
        if not Session(self._session.id).state.starters:
            self._run.halt(no_hooks(self._session.start_dir))
        elif name in messages.BUILT_IN_COMMANDS:
            self.refusal = f"/{name} is Claude Code's own command, which cannot run as a loop."
        elif name and stream.commands and not any(name in (c, c.rpartition(":")[2]) for c in stream.commands):
            self.refusal = f"Claude Code has no command /{name}."

    def _show(self, stream: Stream) -> None:
        if stream.tokens != self._tokens:
            self._tokens, state = stream.tokens, Session(self._session.id).state
            now = usage.measure(
                "", self._run.settings, self._session.start_dir, state, known=transcript.Count(stream.tokens)
            )
            self._activity.used = 1 - now.left / 100
        if stream.action and stream.action != self._activity.action:
            self._activity.action = stream.action
            retrying = stream.action.startswith(RETRYING)  # which it does for minutes, and would look like a hang
            self._run.note(stream.action) if retrying else self._run.log(f"  {stream.action}")
        self._run.view.update(self._run)


def logged_out(stream: Stream) -> Stop:
    said = f" ({stream.error})" if stream.error else ""
    return Stop("error", f"Claude Code is not logged in{said}. Run `claude`, then /login; or set ANTHROPIC_API_KEY.", 2)


def denial_advice(stream: Stream) -> str:
    narrower = ', or one command, as in "Bash(pytest:*)"' if "Bash" in stream.denied else ""
    names, tools = " and ".join(stream.denied), ",".join(stream.denied)
    return f'Claude Code denied {names}. To allow that, add: -- --allowedTools "{tools}"{narrower}'


def denied(stream: Stream) -> Stop:
    return Stop("denied", f"The run is getting nowhere. {denial_advice(stream)}")


def no_hooks(start_dir: str) -> Stop:
    cause = (
        f"Look in {log.path()}, or run: context-md doctor" if os.path.exists(log.path()) else "Run: context-md doctor"
    )
    if any(layer.get("disableAllHooks") for layer in host.settings(start_dir, "disableAllHooks")):
        cause = "Remove disableAllHooks from Claude Code's settings."
    elif switches.is_on("CLAUDE_CODE_SIMPLE"):
        cause = "Unset CLAUDE_CODE_SIMPLE, which turns hooks off."
    return Stop("error", f"contextmd's hooks did not fire, so nothing would check the work. {cause}", 2)
