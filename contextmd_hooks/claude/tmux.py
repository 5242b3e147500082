"""Using the tmux that Claude Code runs in: sending `/clear` to its pane, and opening another window."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import time

from ..core import paths, process_info
from ..core.errors import Error
from . import command_line, host, messages

_STYLE = re.compile(r"\x1b\[[0-9;]*m")
_DIM = "\x1b[2m"
_RESET_AND_DIM = "\x1b[0;2m"
# The end of the code for reverse video, in which Claude Code draws its cursor.
_REVERSED = "7m"
_PROMPT_SIGNS = ("❯", ">")
_BORDER = "──"


def _tmux(*args: str) -> str:
    try:
        done = subprocess.run(["tmux", "-u", *args], capture_output=True, timeout=10, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Error(f"tmux could not be run: {error}") from None
    if done.returncode:
        raise Error(f"tmux {args[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode("utf-8", "replace")


def prompt_is_free(start_dir: str) -> bool:
    """Whether keys sent now would reach an empty prompt."""
    return _draft(os.environ["TMUX_PANE"], start_dir) == ""


def send_clear(start_dir: str) -> None:
    """Type `/clear`, and press Enter only once the prompt shows that and nothing else."""
    pane = os.environ["TMUX_PANE"]
    _tmux("send-keys", "-t", pane, "-l", "/clear")
    for _ in range(30):
        time.sleep(0.1)
        if _draft(pane, start_dir) == "/clear":
            _tmux("send-keys", "-t", pane, "Enter")
            return
    raise Error("something else was typed at the same moment")


def _draft(pane: str, start_dir: str) -> str | None:
    """What is typed at Claude Code's prompt; None if keys sent to the pane would go anywhere else."""
    cursor_row = _cursor_row(pane)
    if cursor_row is None:
        return None
    styled_rows = _tmux("capture-pane", "-p", "-e", "-t", pane).split("\n")
    rows = [_STYLE.sub("", row) for row in styled_rows]
    if not _is_prompt_box(rows, cursor_row):
        return None

    footer = "\n".join(rows[cursor_row:])
    is_working = "esc to interrupt" in footer
    if is_working or _in_vim_normal_mode(footer, start_dir):
        return None
    return _typed_text(styled_rows[cursor_row])


def _cursor_row(pane: str) -> int | None:
    """None unless keys sent to the pane go to Claude Code, and to it alone."""
    wanted = "#{pane_tty} #{cursor_y} #{pane_in_mode}#{pane_synchronized}"
    facts = _tmux("display", "-p", "-t", pane, wanted).split()
    if len(facts) != 3:
        return None
    tty, row, modes = facts
    is_scrolling_or_synchronized = modes != "00"
    if is_scrolling_or_synchronized or not process_info.in_foreground_of(host.pid(), tty):
        return None
    return int(row)


def _is_prompt_box(rows: list[str], position: int) -> bool:
    """Whether the row at `position` is a prompt of one line, between its two borders."""
    if not 0 < position < len(rows) - 1:
        return False
    above, row, below = rows[position - 1 : position + 2]
    return above.startswith(_BORDER) and row.startswith(_PROMPT_SIGNS) and below.startswith(_BORDER)


def _in_vim_normal_mode(footer: str, start_dir: str) -> bool:
    if "INSERT" in footer:
        return False
    return any(layer.get("editorMode") == "vim" for layer in host.settings(start_dir, "editorMode"))


def _typed_text(styled_row: str) -> str:
    """The prompt's text, without the sign before it and without a suggestion."""
    bright, dim, _ = styled_row.replace(_RESET_AND_DIM, _DIM).partition(_DIM)
    typed = _STYLE.sub("", bright)[1:].strip()
    # A suggestion in an empty prompt is dim, but for its first character, which is under the cursor.
    is_suggestion = bool(dim) and len(typed) == 1 and _REVERSED in bright
    return "" if is_suggestion else typed


def spawn(folder: str, prompt: str = "", program: str = "claude") -> str:
    """Open Claude Code in a new tmux window, on `prompt` or the next queued item. Says what happened."""
    folder = os.path.abspath(os.path.expanduser(folder))
    if not os.path.isdir(folder):
        raise Error(f"{folder} is not a folder.")

    command = f"cd {shlex.quote(folder)} && {shlex.join(_spawn_argv(program, prompt))}"
    if not os.environ.get("TMUX") or not shutil.which("tmux"):
        return f"This is not tmux, so run this in another terminal:\n{command}"
    _tmux("new-window", "sh", "-c", command)
    return f"Opened a tmux window in {paths.shown(folder, paths.home())}."


def _spawn_argv(program: str, prompt: str) -> list[str]:
    argv = [shutil.which(program) or program]
    for plugin in command_line.values_of("--plugin-dir", command_line.current()):
        argv += ["--plugin-dir", os.path.abspath(plugin)]
    if not prompt:
        return ["env", f"{host.SPAWNED}=1", *argv]

    command_name, _ = messages.slash_command(prompt)
    if not command_name and len(prompt.split()) == 1:
        prompt += " "  # a lone word such as `update` would be taken for a subcommand
    return [*argv, "--", prompt]
