"""Asking `context-md` for what a hook cannot work out, as it has no libraries."""

from __future__ import annotations

import os
import shlex
import tempfile
import time
from typing import Any

from ...claude import launcher
from ...core import commands, fastjson, files
from ...core.errors import Error

_ERROR = "error: "


def ask(arguments: list[str], folder: str, seconds: float, given: object = None) -> Any:
    """The JSON that it prints. `given` is its standard input, as JSON."""
    # Through files, because a command's output is cut to its end and redacted.
    with tempfile.TemporaryDirectory() as scratch:
        question = files.export(os.path.join(scratch, "question.json"), fastjson.dumps(given).encode())
        answer = os.path.join(scratch, "answer.json")
        command = f"{launcher.command()} {shlex.join(arguments)} <{shlex.quote(question)} >{shlex.quote(answer)}"
        result = commands.run(command, folder, time.monotonic() + seconds)
        if result.code != 0:
            fact, _, fix = result.output.strip().split(_ERROR, 1)[-1].partition("\n")
            raise Error(fact or "context-md did not finish.", fix)
        return fastjson.loads(files.read_text(answer) or "")
