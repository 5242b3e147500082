"""Playing the part of `claude -p` for a run: it fires the real hooks, and reports on standard output as a run expects."""

from __future__ import annotations

import json
import os
import sys
import uuid
from pathlib import Path

from .rehearsal import HookRun, Rehearsal


class StandIn:
    """The session that this process was started for. `tokens` is always how much of the context is in use.

    Each step returns the runs of the hooks that it fired.
    """

    def __init__(self) -> None:
        env = {**os.environ, "CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
        self._rehearsal = Rehearsal(Path.cwd(), env, _argument("--session-id"), Path(_argument("--plugin-dir")))

    def start(self) -> list[HookRun]:
        runs = self._rehearsal.fire_start()
        _report({"type": "system", "subtype": "init"})
        prompt = sys.stdin.read()
        runs += self._rehearsal.fire_prompt(prompt)
        self._rehearsal.record_prompt(prompt)
        return runs

    def write(self, name: str, content: str, tokens: int) -> list[HookRun]:
        path = self._rehearsal.project / name
        call = {"type": "tool_use", "id": uuid.uuid4().hex, "name": "Write", "input": {"file_path": str(path)}}
        _report(self._rehearsal.record_reply([call], tokens))
        path.write_text(content, encoding="utf-8")
        return self._rehearsal.fire_tool_batch()

    def reply(self, words: str, tokens: int) -> list[HookRun]:
        _report(self._rehearsal.record_reply(words, tokens))
        return self._rehearsal.fire_stop(words)

    def end(self) -> None:
        _report({"type": "result", "subtype": "success", "total_cost_usd": 0})


def _argument(option: str) -> str:
    return sys.argv[sys.argv.index(option) + 1]


def _report(event: dict[str, object]) -> None:
    print(json.dumps(event), flush=True)
