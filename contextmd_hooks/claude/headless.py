"""Starting one `claude -p` session and following it to its end."""

from __future__ import annotations

import os
import queue
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, TYPE_CHECKING, NamedTuple

from ..core import files, process, process_tree, switches
from ..core.errors import Error
from . import command_line, host, plugin_folder, plugins, transcript
from .stream import Stream

if TYPE_CHECKING:
    import psutil

# Inherited from a Claude Code that started us, these would make the session pass for part of that one.
_PARENT_VARIABLES = (
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_PLUGIN_ROOT",
    "CLAUDE_PLUGIN_DATA",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_SESSION_ID",
)
_OPTIONS_THAT_SKIP_HOOKS = ("--bare", "--safe-mode")
_RESERVED_OPTIONS = (
    "-p",
    "--print",
    "--output-format",
    "--input-format",
    "--session-id",
    "--max-budget-usd",
    "-r",
    "--resume",
    "-c",
    "--continue",
    "--no-session-persistence",
    "-w",
    "--worktree",
)
_KILLED = "killed by signal"
_SECONDS_TO_EXIT = 10
_STDERR_BYTES_SHOWN = 500
_END_OF_OUTPUT = b""


class Launch(NamedTuple):
    """What one session is started with."""

    program: str
    arguments: list[str]
    budget_usd: float
    session_id: str
    start_dir: str
    env: dict[str, str]
    prompt: str
    # Where the prompt is kept while the session runs.
    prompt_file: str
    # Claude Code is left to load the plugin that is installed, and is not given this copy.
    uses_installed_plugin: bool = False


class Exit(NamedTuple):
    """How a session ended."""

    stream: Stream
    # How the process exited, if it reported no result.
    crash: str
    # A command of the model's may have been at work during its last checks.
    left_something_running: bool

    @property
    def refused_our_plugin(self) -> bool:
        return self.failed_to_start and plugins.NO_SIDELOADING_SETTING in self.crash

    @property
    def failed_to_start(self) -> bool:
        return bool(self.crash) and not self.stream.started and _KILLED not in self.crash


def check_arguments(arguments: list[str]) -> None:
    """Refuse what a run cannot work with."""
    for word in arguments:
        option = command_line.option_name(word)
        if option in _OPTIONS_THAT_SKIP_HOOKS:
            raise Error(f"With {option} Claude Code runs no hooks, and a run depends on them.", f"Leave out {option}.")
        if option in _RESERVED_OPTIONS:
            raise Error(f"{option} cannot be passed on: the run manages its sessions itself.", "context-md run --help")
    if switches.hooks_are_disabled():
        raise Error("CONTEXTMD_DISABLE silences the hooks, and a run depends on them.", "unset CONTEXTMD_DISABLE")


def how_to_turn_hooks_on(start_dir: str) -> str:
    """What to change, if Claude Code has been told to run no hooks. Otherwise empty."""
    if plugins.all_hooks_are_disabled(start_dir):
        return f"Remove {plugins.DISABLE_HOOKS_SETTING} from Claude Code's settings."
    if plugins.managed_settings_block_our_hooks():
        return f"The managed setting {plugins.MANAGED_HOOKS_SETTING} is on. {plugins.ASK_FOR_THE_PLUGIN}"
    if switches.is_on("CLAUDE_CODE_SIMPLE"):
        return "Unset CLAUDE_CODE_SIMPLE, which turns hooks off."
    return ""


def end_leftovers(session_id: str) -> bool:
    """End what a session has left running, the session itself included if its runner was killed.

    Returns whether a command of the model's was among that.
    """
    return any(map(_is_of_a_tool_call, process_tree.kill_marked(host.RUN_SESSION, session_id)))


def running_commands(session_id: str) -> list[psutil.Process]:
    """The processes of the model's commands."""
    marked = process_tree.marked(host.RUN_SESSION, session_id)
    return [found for found, environment in marked if _is_of_a_tool_call(environment)]


def _is_of_a_tool_call(environment: dict[str, str]) -> bool:
    """Claude Code gives its hooks both of these variables, and the model's commands only the first."""
    return "CLAUDE_PID" in environment and "CLAUDE_PROJECT_DIR" not in environment


def run_session(launch: Launch, watch: Callable[[Stream], bool]) -> Exit:
    """`watch` is called on every event and a few times a second, and ends the session by returning False."""
    argv = _argv(launch)
    # On standard input a prompt can be of any length, and cannot be taken for an option or a subcommand.
    files.write_atomic(launch.prompt_file, launch.prompt.encode("utf-8", "replace"), mode=0o600, durable=False)
    stream = Stream()
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    with tempfile.TemporaryFile() as stderr:
        child = process.tethered(
            argv,
            "TERM",
            stdin=launch.prompt_file,
            cwd=launch.start_dir,
            env=_environment(launch),
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
        reader = threading.Thread(target=_queue_lines, args=(child.stdout, lines), daemon=True)
        reader.start()
        try:
            _follow(child, lines, stream, watch)
        finally:
            stream.ended = time.monotonic()
            _end(child)
            had_leftovers = end_leftovers(launch.session_id)
            files.remove(launch.prompt_file)

        reader.join(2)
        while not lines.empty():
            stream.read(transcript.parse(lines.get()))
        crash = "" if stream.result else _describe_crash(child.returncode, stderr)
    return Exit(stream, crash, had_leftovers or stream.ran_in_background)


def _argv(launch: Launch) -> list[str]:
    argv = [launch.program, "-p", "--output-format", "stream-json", "--verbose"]
    argv += ["--session-id", launch.session_id]
    if not launch.uses_installed_plugin:
        # This replaces an installed copy of the plugin, so its hooks fire once either way.
        argv += ["--plugin-dir", plugin_folder.root()]
    argv += ["--max-budget-usd", f"{launch.budget_usd:.4f}"]
    return argv + launch.arguments


def _environment(launch: Launch) -> dict[str, str]:
    env = {name: value for name, value in launch.env.items() if name not in _PARENT_VARIABLES}
    env[host.RUN_SESSION] = launch.session_id
    # Claude Code would end a background agent after ten minutes. The run decides when a session is over.
    env["CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS"] = "0"
    return env


def _queue_lines(source: IO[bytes], lines: queue.SimpleQueue[bytes]) -> None:
    with source:
        while line := source.readline(transcript.MAX_ROW_BYTES):
            lines.put(line)
    lines.put(_END_OF_OUTPUT)


def _follow(
    child: subprocess.Popen[bytes], lines: queue.SimpleQueue[bytes], stream: Stream, watch: Callable[[Stream], bool]
) -> None:
    while child.poll() is None:
        try:
            line = lines.get(timeout=0.1)
        except queue.Empty:
            pass
        else:
            if line == _END_OF_OUTPUT:
                _wait_for_exit(child)
                return
            stream.read(transcript.parse(line))
        if not watch(stream):
            return


def _wait_for_exit(child: subprocess.Popen[bytes]) -> None:
    """This polls more often than `Popen.wait`, so that the next session starts sooner."""
    deadline = time.monotonic() + _SECONDS_TO_EXIT
    while child.poll() is None and time.monotonic() < deadline:
        time.sleep(0.005)


def _end(child: subprocess.Popen[bytes]) -> None:
    """Ask first, so that Claude Code writes out its transcript and ends its own children."""
    if child.poll() is None:
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(_SECONDS_TO_EXIT)
    process.kill_group(child.pid)
    child.wait()
    if child.stdin:
        child.stdin.close()


def _describe_crash(exit_code: int, stderr: IO[bytes]) -> str:
    if exit_code < 0:
        crash = f"claude was {_KILLED} {-exit_code}"
    else:
        crash = f"claude exited {exit_code}"

    size = stderr.seek(0, os.SEEK_END)
    stderr.seek(max(size - _STDERR_BYTES_SHOWN, 0))
    output = stderr.read().decode("utf-8", "replace").strip()
    return f"{crash}: {output}" if output else crash
