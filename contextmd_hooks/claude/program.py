"""Finding and calling the `claude` program."""

from __future__ import annotations

import os
import shutil
import subprocess

from ..core.errors import Error

PLUGIN = "contextmd@contextmd"


def find(program: str) -> str:
    path = shutil.which(os.path.expanduser(program))
    if path is None:
        raise Error(
            f"Claude Code ({program}) was not found. Install it, or name it with --claude PATH.",
            "npm install -g @anthropic-ai/claude-code",
        )
    return os.path.abspath(path)


def call(program: str, *args: str) -> str:
    try:
        done = subprocess.run([program, *args], stdin=subprocess.DEVNULL, capture_output=True, timeout=120, check=False)
    except subprocess.TimeoutExpired:
        raise Error(f"claude {' '.join(args)} did not finish in two minutes.") from None
    if done.returncode:
        raise Error(f"claude {' '.join(args)} failed: {(done.stderr or done.stdout).decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")
