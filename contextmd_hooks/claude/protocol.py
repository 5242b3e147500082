"""Claude Code's hook protocol: one event in, one answer out, and never a failure that blocks."""

from __future__ import annotations

import os
import sys
import time

from ..core import fastjson, paths, switches
from ..core.errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    from ..core.settings import Settings

# The exit code that bin/launch.sh turns into the exit 2 that wakes the model.
WAKE = 75
MAX_EVENT_BYTES = 32 * 1024 * 1024
_STDIN_SECONDS = 1.5


class BadEvent(Error):
    """The input was not an event. There is no session to tell, so it is only logged."""


class Event:
    """One hook payload, under the wire's field names."""

    def __init__(self, data: dict[str, Any], default_name: str) -> None:
        self.data = data
        self.name = self.text("hook_event_name") or default_name
        self.session_id = self.text("session_id")
        self.transcript_path = os.path.expanduser(self.text("transcript_path"))
        self.agent_id = self.text("agent_id")
        self.cwd = self.text("cwd") or os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()
        self.start_dir = os.environ.get("CLAUDE_PROJECT_DIR") or self.cwd
        self.loaded_settings: Settings | None = None
        self._project = ""
        if self.session_id and not valid_session_id(self.session_id):
            raise BadEvent(f"session_id {self.session_id[:80]!r} is not a session id")
        if "\0" in self.transcript_path + self.cwd:
            raise BadEvent("a path in the event holds a NUL")

    def text(self, field: str) -> str:
        value = self.data.get(field)
        if value is not None and not isinstance(value, str):
            raise BadEvent(f"{field} must be a string, not {type(value).__name__}")
        return value or ""

    @property
    def project(self) -> str:
        self._project = self._project or paths.find_project(self.start_dir)
        return self._project

    @property
    def settings(self) -> Settings:
        if self.loaded_settings is None:
            from ..core.settings import Settings

            self.loaded_settings = Settings(self.project)
        return self.loaded_settings


def valid_session_id(text: str) -> bool:
    """Session ids name folders, so they may hold nothing that a path could use."""
    return len(text) <= 128 and text.isascii() and text.replace("-", "").replace("_", "").isalnum()


class Answer:
    """What a hook has to say.

    `model` is added to the model's context; at Stop that continues the turn. `user` is shown
    to the user. `reply` answers a prompt in the model's place, or refuses a compaction. `halt` ends the turn. `wake`
    starts one.
    """

    def __init__(self, *, model: str = "", user: str = "", reply: str = "", halt: str = "", wake: str = ""):
        self.model, self.user, self.reply, self.halt, self.wake = model, user, reply, halt, wake

    def add(self, other: Answer | None) -> Answer:
        for field, more in vars(other).items() if other else ():
            gap = "\n\n" if field in ("model", "wake") else "\n"
            setattr(self, field, gap.join(part for part in (getattr(self, field), more) if part))
        return self

    def wire(self, event_name: str) -> dict[str, Any]:
        from ..core.text import HOST_LIMIT, clip

        output: dict[str, Any] = {}
        specific: dict[str, Any] = {}
        if self.reply:
            output.update(decision="block", reason=clip(f"{self.reply}\n{self.user}".strip(), HOST_LIMIT))
            if event_name == "UserPromptSubmit":
                specific["suppressOriginalPrompt"] = True
        else:
            if self.user:
                output["systemMessage"] = clip(self.user, HOST_LIMIT)
            if self.model:
                specific["additionalContext"] = clip(self.model, HOST_LIMIT)
        if self.halt:
            output.update({"continue": False, "stopReason": self.halt})
        if specific:
            output["hookSpecificOutput"] = {"hookEventName": event_name, **specific}
        return output


def serve(hook: str, default_event: str, handle: Callable[[Event], Answer | None]) -> NoReturn:
    """Run one hook from standard input to exit."""
    event, answer, code = None, None, 0
    try:
        try:
            if not switches.hooks_are_disabled():
                event = Event(read_payload(), default_event)
                answer = handle(event)
        except Exception as error:
            from . import faults

            answer = faults.failure(hook, event, error)
        if event and event.loaded_settings and event.loaded_settings.problems:
            from . import faults

            answer = faults.bad_settings(hook, event, event.loaded_settings.problems).add(answer)
        if event and answer and answer.wake:
            _write(2, answer.wake)
            code = WAKE
        elif event and answer and (output := answer.wire(event.name)):
            _write(1, fastjson.dumps(output) + "\n")
    finally:
        # Skipping interpreter shutdown saves a tenth of an idle hook's time.
        os._exit(code)


def _write(fd: int, text: str) -> None:
    with open(fd, "wb", closefd=False) as stream:
        stream.write(text.encode("utf-8", "replace"))


def read_payload() -> dict[str, Any]:
    """Read one JSON object, without waiting for a standard input that is never closed."""
    deadline = time.monotonic() + _STDIN_SECONDS
    data, worth_parsing = bytearray(), 0
    while True:
        chunk = _read_chunk(deadline - time.monotonic())
        data += chunk
        if len(data) > MAX_EVENT_BYTES:
            raise BadEvent(f"the event is larger than {MAX_EVENT_BYTES // 2**20} MB")
        if chunk and (len(data) < worth_parsing or not data[-16:].rstrip().endswith(b"}")):
            continue
        try:
            payload = fastjson.loads(data.decode("utf-8", "replace").lstrip("\ufeff"))
        except ValueError as error:
            if chunk:  # it only looked whole; trying at every "}" of a large event would take minutes
                worth_parsing = 2 * len(data) if len(data) > 1 << 18 else 0
                continue
            raise BadEvent(f"standard input is not JSON: {error}" if data else "no event arrived") from None
        if not isinstance(payload, dict):
            raise BadEvent("standard input is not a JSON object")
        return payload


def _read_chunk(seconds: float) -> bytes:
    """The next bytes of standard input; none at its end or after `seconds`."""
    if sys.platform == "win32":  # select() takes only sockets there
        import threading

        chunks: list[bytes] = []
        reader = threading.Thread(target=lambda: chunks.append(os.read(0, 1 << 20)), daemon=True)
        reader.start()
        reader.join(max(seconds, 0.05))
        return b"".join(chunks)
    blocking = os.get_blocking(0)
    try:  # the event is nearly always there already, which saves loading `select`
        os.set_blocking(0, False)
        return os.read(0, 1 << 16)
    except BlockingIOError:
        pass
    finally:
        os.set_blocking(0, blocking)
    import select

    return os.read(0, 1 << 16) if select.select([0], [], [], max(seconds, 0.05))[0] else b""
