"""Starting one `claude -p` session and following it to its end."""

from __future__ import annotations

import os
import queue
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from typing import IO

from ..core import files, launcher, process, switches
from ..core.errors import Error
from . import transcript
from .stream import Stream

_MARK = "CONTEXTMD_SESSION"
# Inherited from a Claude Code that started us, these would make the session pass for part of that one.
_PARENTS = ("CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA")
_PARENTS_TOO = ("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID")
_SKIP_HOOKS = ("--bare", "--safe-mode")
_OURS = (
    *("-p", "--print", "--output-format", "--input-format", "--session-id", "--max-budget-usd"),
    *("-r", "--resume", "-c", "--continue", "--no-session-persistence", "-w", "--worktree"),
)


def check_arguments(arguments: list[str]) -> None:
    for word in (word.partition("=")[0] for word in arguments):
        if word in _SKIP_HOOKS:
            raise Error(f"With {word} Claude Code runs no hooks, and a run depends on them.", f"Leave out {word}.")
        if word in _OURS:
            raise Error(f"{word} cannot be passed on: the run manages its sessions itself.", "context-md run --help")
    if switches.hooks_are_disabled():
        raise Error("CONTEXTMD_DISABLE silences the hooks, and a run depends on them.", "unset CONTEXTMD_DISABLE")


def end_leftovers(session_id: str) -> None:
    """End what a session has left running, the session itself included if its runner was killed."""
    process.kill_marked(f"{_MARK}={session_id}")


def run_session(
    argv: list[str],
    session_id: str,
    start_dir: str,
    prompt_file: str,
    prompt: str,
    env: dict[str, str],
    watch: Callable[[Stream], bool],
) -> tuple[Stream, str]:
    """Run a session; return what it reported, and how it exited if it reported no result.

    `watch` is called on every event and a few times a second, and ends the session by returning False.
    """
    ours = ["-p", "--output-format", "stream-json", "--verbose", "--session-id", session_id]
    # This replaces an installed copy of the plugin, so its hooks fire once either way.
    argv = [argv[0], *ours, "--plugin-dir", launcher.plugin_root(), *argv[1:]]
    env = {name: value for name, value in env.items() if name not in _PARENTS + _PARENTS_TOO} | {_MARK: session_id}
    # On standard input a prompt can be of any length, and cannot be taken for an option or a subcommand.
    files.write_atomic(prompt_file, prompt.encode("utf-8", "replace"), mode=0o600, durable=False)
    stream = Stream()
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    with tempfile.TemporaryFile() as errors:
        child = process.tethered(
            argv, "TERM", stdin=prompt_file, cwd=start_dir, env=env, stdout=subprocess.PIPE, stderr=errors
        )
        reader = threading.Thread(target=_pump, args=(child.stdout, lines), daemon=True)
        reader.start()
        try:
            _follow(child, lines, stream, watch)
        finally:
            stream.ended = time.monotonic()
            _end(child)
            end_leftovers(session_id)
            files.remove(prompt_file)
        reader.join(2)
        while not lines.empty():
            stream.read(transcript.parse(lines.get()))
        errors.seek(max(errors.seek(0, os.SEEK_END) - 500, 0))
        said = errors.read().decode("utf-8", "replace").strip()
    how = f"was killed by signal {-child.returncode}" if child.returncode < 0 else f"exited {child.returncode}"
    return stream, "" if stream.result else f"claude {how}{': ' + said if said else ''}"


def _pump(source: IO[bytes], lines: queue.SimpleQueue[bytes]) -> None:
    with source:
        while line := source.readline(transcript.MAX_ROW_BYTES):
            lines.put(line)
    lines.put(b"")


def _follow(
    child: subprocess.Popen[bytes], lines: queue.SimpleQueue[bytes], stream: Stream, watch: Callable[[Stream], bool]
) -> None:
    while child.poll() is None:
        try:
            line = lines.get(timeout=0.1)
        except queue.Empty:
            line = b"{}"
        if not line:  # its output has ended, so it is about to
            deadline = time.monotonic() + 10
            while child.poll() is None and time.monotonic() < deadline:
                time.sleep(0.005)
            return
        stream.read(transcript.parse(line))
        if not watch(stream):
            return


def _end(child: subprocess.Popen[bytes]) -> None:
    """Ask first, so that Claude Code writes out its transcript and ends its own children."""
    if child.poll() is None:
        child.terminate()
        try:
            child.wait(10)
        except subprocess.TimeoutExpired:
            pass
    process.kill_group(child.pid)
    child.wait()
    if child.stdin:
        child.stdin.close()
