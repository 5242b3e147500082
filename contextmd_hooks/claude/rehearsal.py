"""Playing Claude Code's part: firing the commands in hooks.json in a scratch project and home."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import launcher


@dataclass
class Fired:
    """What one hook command did."""

    hook: str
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


class Rehearsal:
    def __init__(self, folder: Path) -> None:
        self.project = folder / "project"
        self.project.mkdir()
        self._folder = folder
        self._root = Path(launcher.plugin_root())
        self.env = {
            **{name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "TMPDIR") if name in os.environ},
            "HOME": str(folder),
            "USERPROFILE": str(folder),
            "CONTEXTMD_PYTHON": sys.executable,
            "CLAUDE_PLUGIN_ROOT": str(self._root),
            "CLAUDE_PROJECT_DIR": str(self.project),
            "CLAUDE_PID": str(os.getpid()),
            "CLAUDE_CODE_ENTRYPOINT": "cli",
        }
        self.new_session()

    def new_session(self) -> None:
        self.session_id = str(uuid.uuid4())
        self.transcript = self._folder / f"{self.session_id}.jsonl"

    def record(self, role: str, content: object, tokens: int = 0) -> None:
        message = {"role": role, "content": content, **({"usage": {"input_tokens": tokens}} if tokens else {})}
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"type": role, "message": message}) + "\n")

    def fire(self, event: str, **fields: object) -> list[Fired]:
        """Run the event's hooks side by side, as Claude Code does."""
        payload = {
            "hook_event_name": event,
            "session_id": self.session_id,
            "transcript_path": str(self.transcript),
            "cwd": str(self.project),
            "context_window": {"context_window_size": 200_000},
            **fields,
        }
        groups = json.loads((self._root / "hooks.json").read_text(encoding="utf-8"))["hooks"][event]
        commands = [hook["command"] for group in groups for hook in group["hooks"]]
        with ThreadPoolExecutor() as pool:
            return list(pool.map(lambda command: self._run(command, payload), commands))

    def _run(self, command: str, payload: dict[str, object]) -> Fired:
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
        hook = command.partition("set -- ")[2].partition(";")[0].replace("_", "-")
        return Fired(hook, done.returncode, json.loads(done.stdout or "{}"), done.stderr, time.perf_counter() - started)
