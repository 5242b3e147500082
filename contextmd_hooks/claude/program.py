"""Finding and calling the `claude` program."""

from __future__ import annotations

import os
import re
import shutil
import subprocess

from ..core.errors import Error

UPDATE_COMMAND = "claude update"
_OLDEST_SUPPORTED = (2, 1, 240)
_FIRST_WITH_MODS = (2, 1, 287)


def find(program: str) -> str:
    """The full path of the program, which is given as a name or a path."""
    path = shutil.which(os.path.expanduser(program))
    if path is None:
        raise Error(
            f"Claude Code ({program}) was not found. Install it, or name it with --claude PATH.",
            "npm install -g @anthropic-ai/claude-code",
        )
    return os.path.abspath(path)


def call(program: str, *args: str) -> str:
    """The program's output, or an Error with its own words."""
    command = f"claude {' '.join(args)}"
    try:
        done = subprocess.run([program, *args], stdin=subprocess.DEVNULL, capture_output=True, timeout=120, check=False)
    except subprocess.TimeoutExpired:
        raise Error(f"{command} did not finish in two minutes.") from None
    if done.returncode:
        output = done.stderr or done.stdout
        raise Error(f"{command} failed: {output.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")


def version(program: str) -> str:
    """Such as "2.1.240 (Claude Code)"."""
    return call(program, "--version").strip()


def answer_to(program: str, slash_command: str) -> str:
    """What a plugin answers to its command. No model has this name, so one that goes unanswered costs nothing."""
    return call(program, "-p", slash_command, "--no-session-persistence", "--model", "no-model")


def is_supported(version_text: str) -> bool:
    return _numbers(version_text) >= _OLDEST_SUPPORTED


def has_mods(version_text: str) -> bool:
    return _numbers(version_text) >= _FIRST_WITH_MODS


def _numbers(version_text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version_text)[:3]))
