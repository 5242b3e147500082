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

from ..core import shell
from . import plugin_folder

_INHERITED_VARIABLES = ("PATH", "SYSTEMROOT", "TMPDIR")
_WINDOW_TOKENS = 200_000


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


def scratch_environment(home: Path) -> dict[str, str]:
    """Variables with which nothing of the user's is read or changed."""
    inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    return {**inherited, "HOME": str(home), "USERPROFILE": str(home), "CONTEXTMD_PYTHON": sys.executable}


def in_scratch_project(home: Path) -> Rehearsal:
    """A session in a terminal, in a new project below `home`."""
    project = home / "project"
    project.mkdir()
    env = {**scratch_environment(home), "CLAUDE_CODE_ENTRYPOINT": "cli"}
    return Rehearsal(project, env, str(uuid.uuid4()), Path(plugin_folder.root()))


class Rehearsal:
    """A pretend session. The `record_` methods write its transcript, and the `fire_` methods run its hooks.

    Each `fire_` method returns one run for each of the event's commands, in the order of hooks.json.
    """

    def __init__(self, project: Path, env: dict[str, str], session_id: str, plugin_root: Path) -> None:
        self.project = project
        self._session_id = session_id
        self._plugin_root = plugin_root
        self._transcript = Path(env["HOME"], f"{session_id}.jsonl")
        self._env = {
            **env,
            "CLAUDE_PLUGIN_ROOT": str(plugin_root),
            "CLAUDE_PROJECT_DIR": str(project),
            "CLAUDE_PID": str(os.getpid()),
        }

    def write_instructions(self, text: str) -> None:
        (self.project / "CLAUDE.md").write_text(text, encoding="utf-8")

    def record_prompt(self, text: str) -> None:
        self._record({"role": "user", "content": text})

    def record_reply(self, content: object, tokens: int) -> dict[str, object]:
        """`tokens` is how much of the context is in use. Returns the transcript's row."""
        usage = {"input_tokens": tokens}
        return self._record({"id": uuid.uuid4().hex, "role": "assistant", "content": content, "usage": usage})

    def fire_start(self) -> list[HookRun]:
        return self._fire("SessionStart", source="startup")

    def fire_prompt(self, text: str) -> list[HookRun]:
        return self._fire("UserPromptSubmit", prompt=text)

    def fire_tool_batch(self) -> list[HookRun]:
        return self._fire("PostToolBatch", tool_calls=[{"tool_name": "Write", "tool_response": "ok"}])

    def fire_subagent_start(self) -> list[HookRun]:
        return self._fire("SubagentStart", agent_type="Explore")

    def fire_stop(self, reply: str) -> list[HookRun]:
        return self._fire("Stop", last_assistant_message=reply)

    def _record(self, message: dict[str, object]) -> dict[str, object]:
        row = {"type": message["role"], "message": message}
        with self._transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
        return row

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
            [shell.sh(), "-c", command],
            input=json.dumps(payload),
            capture_output=True,
            encoding="utf-8",
            cwd=self.project,
            env=self._env,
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
