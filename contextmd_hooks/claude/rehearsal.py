"""Playing Claude Code's part: firing the commands in hooks.json in a scratch project and home."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from . import plugin_folder

_INHERITED_VARIABLES = ("PATH", "SYSTEMROOT", "TMPDIR")
_WINDOW_TOKENS = 200_000
# The exit code with which a hook starts a turn, on the text of its standard error.
_WAKE_CODE = 2


class HookRun(NamedTuple):
    """What one hook command did."""

    # Such as "context-monitor".
    executable: str
    event: str
    code: int
    output: dict[str, Any]
    stderr: str
    seconds: float

    @property
    def to_user(self) -> str:
        return str(self.output.get("systemMessage") or self.output.get("reason") or "")

    @property
    def to_model(self) -> str:
        return str(self.output.get("hookSpecificOutput", {}).get("additionalContext", ""))

    @property
    def wakes_with(self) -> str:
        return self.stderr if self.code == _WAKE_CODE else ""


class Rehearsal:
    """A pretend session. The `record_` methods write its transcript, and the `fire_` methods run its hooks.

    Each `fire_` method returns one run for each of the event's commands, in the order of hooks.json.
    """

    def __init__(self, home: Path) -> None:
        self.project = home / "project"
        self.project.mkdir()
        self._home = home
        self._plugin_root = Path(plugin_folder.root())
        self._session_id = str(uuid.uuid4())

        inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
        self.env = {
            **inherited,
            "HOME": str(home),
            "USERPROFILE": str(home),
            "CONTEXTMD_PYTHON": sys.executable,
            "CLAUDE_PLUGIN_ROOT": str(self._plugin_root),
            "CLAUDE_PROJECT_DIR": str(self.project),
            "CLAUDE_PID": str(os.getpid()),
            "CLAUDE_CODE_ENTRYPOINT": "cli",
        }

    def write_instructions(self, text: str) -> None:
        (self.project / "CLAUDE.md").write_text(text, encoding="utf-8")

    def record_prompt(self, text: str) -> None:
        self._record({"role": "user", "content": text})

    def record_reply(self, content: object, tokens: int) -> None:
        """`tokens` is how much of the context is in use."""
        self._record({"role": "assistant", "content": content, "usage": {"input_tokens": tokens}})

    def record_write(self, path: Path, tokens: int) -> None:
        call = {"type": "tool_use", "id": uuid.uuid4().hex, "name": "Write", "input": {"file_path": str(path)}}
        self.record_reply([call], tokens)

    def fire_start(self) -> list[HookRun]:
        return self._fire("SessionStart", source="startup")

    def fire_clear(self) -> list[HookRun]:
        """End this session, and start the one that follows `/clear`. Returns the runs of that start."""
        self._fire("SessionEnd", reason="clear")
        self._session_id = str(uuid.uuid4())
        return self._fire("SessionStart", source="clear")

    def fire_prompt(self, text: str) -> list[HookRun]:
        return self._fire("UserPromptSubmit", prompt=text)

    def fire_tool_batch(self) -> list[HookRun]:
        return self._fire("PostToolBatch", tool_calls=[{"tool_name": "Write", "tool_response": "ok"}])

    def fire_subagent_start(self) -> list[HookRun]:
        return self._fire("SubagentStart", agent_type="Explore")

    def fire_stop(self, reply: str) -> list[HookRun]:
        return self._fire("Stop", last_assistant_message=reply)

    @property
    def _transcript(self) -> Path:
        return self._home / f"{self._session_id}.jsonl"

    def _record(self, message: dict[str, object]) -> None:
        with self._transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"type": message["role"], "message": message}) + "\n")

    def _fire(self, event: str, **fields: object) -> list[HookRun]:
        """Run the event's hooks side by side, as Claude Code does."""
        payload = {
            "hook_event_name": event,
            "session_id": self._session_id,
            "transcript_path": str(self._transcript),
            "cwd": str(self.project),
            "context_window": {"context_window_size": _WINDOW_TOKENS},
            **fields,
        }
        with ThreadPoolExecutor() as pool:
            runs = pool.map(lambda command: self._run(command, event, payload), self._commands(event))
            return list(runs)

    def _commands(self, event: str) -> list[str]:
        hooks_file = json.loads((self._plugin_root / "hooks.json").read_text(encoding="utf-8"))
        commands = []
        for group in hooks_file["hooks"][event]:
            commands += [hook["command"] for hook in group["hooks"]]
        return commands

    def _run(self, command: str, event: str, payload: dict[str, object]) -> HookRun:
        started = time.perf_counter()
        done = subprocess.run(
            ["sh", "-c", command],
            input=json.dumps(payload),
            capture_output=True,
            encoding="utf-8",
            cwd=self.project,
            env=self.env,
            timeout=120,
            check=False,
        )
        seconds = time.perf_counter() - started
        output = json.loads(done.stdout or "{}")
        return HookRun(_executable(command), event, done.returncode, output, done.stderr, seconds)


def _executable(command: str) -> str:
    """Each command in hooks.json names its module to bin/launch.sh, as in `set -- context_monitor;`."""
    match = re.search(r"set -- (\w+)", command)
    return match[1].replace("_", "-") if match else command
