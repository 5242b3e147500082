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
    facts = _tmux("display", "-p", "-t", pane, "#{pane_tty} #{cursor_y} #{pane_in_mode}#{pane_synchronized}").split()
    if len(facts) != 3 or facts[2] != "00" or not process_info.in_foreground_of(host.pid(), facts[0]):
        return None
    styled = _tmux("capture-pane", "-p", "-e", "-t", pane).split("\n")
    rows, at = [_STYLE.sub("", row) for row in styled], int(facts[1])
    if not 0 < at < len(rows) - 1 or not rows[at].startswith(("❯", ">")):
        return None
    footer = "\n".join(rows[at:])
    if not (rows[at - 1].startswith("──") and rows[at + 1].startswith("──")) or "esc to interrupt" in footer:
        return None
    if "INSERT" not in footer and any(s.get("editorMode") == "vim" for s in host.settings(start_dir, "editorMode")):
        return None
    # A suggestion in an empty prompt is dim, but for its first character, which is under the cursor.
    before, dim, _ = styled[at].replace("\x1b[0;2m", "\x1b[2m").partition("\x1b[2m")
    typed = _STYLE.sub("", before)[1:].strip()
    return "" if dim and len(typed) <= 1 and (not typed or "7m" in before) else typed


def spawn(folder: str, prompt: str = "", program: str = "claude") -> str:
    """Open Claude Code in a new tmux window, on `prompt` or the next queued item. Says what happened."""
    folder = os.path.abspath(os.path.expanduser(folder))
    if not os.path.isdir(folder):
        raise Error(f"{folder} is not a folder.")
    words = [shutil.which(program) or program]
    for plugin in command_line.values_of("--plugin-dir", command_line.current()):
        words += ["--plugin-dir", os.path.abspath(plugin)]
    if prompt and not messages.slash_command(prompt)[0] and len(prompt.split()) == 1:
        prompt += " "  # or `update` would be taken for a subcommand
    words = [*words, "--", prompt] if prompt else ["env", f"{host.SPAWNED}=1", *words]
    command = f"cd {shlex.quote(folder)} && {shlex.join(words)}"
    if not os.environ.get("TMUX") or not shutil.which("tmux"):
        return f"This is not tmux, so run this in another terminal:\n{command}"
    _tmux("new-window", "sh", "-c", command)
    return f"Opened a tmux window in {paths.shown(folder, paths.home())}."
