"""What Claude Code's environment and settings say about the session."""

from __future__ import annotations

import os
import sys

from ..core import fastjson, files, paths, switches
from ..core.errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Set by `spawn`: this session was opened in order to take the next queued item.
SPAWNED = "CONTEXTMD_SPAWNED"
# Every process of a run's session inherits this variable, which holds the session's id.
RUN_SESSION = "CONTEXTMD_SESSION"

MANAGED_FOLDERS = {
    "linux": "/etc/claude-code",
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}

_INSTRUCTION_NAMES = (
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    ".claude/CLAUDE.md",
    ".claude/AGENTS.md",
    ".claude/rules",
)
_MOST_DIGITS = 11


def number(variable: str) -> int:
    """The whole number in an environment variable. 0 if it holds anything else."""
    digits = os.environ.get(variable, "").strip()
    if digits.isascii() and digits.isdigit() and len(digits) <= _MOST_DIGITS:
        return int(digits)
    return 0


def pid() -> int:
    """The Claude Code process. It stands for the terminal, because it outlives `/clear`."""
    return number("CLAUDE_PID")


def attended() -> bool:
    """Whether a person could run `/clear`: true in a terminal, an editor and the desktop app."""
    entry_point = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli")
    is_scripted = entry_point.startswith("sdk") or entry_point in ("mcp", "claude-code-github-action")
    return not is_scripted


def is_inside_a_run() -> bool:
    """Whether a session of `context-md run` started this process."""
    return bool(os.environ.get(RUN_SESSION))


def owns_tmux_pane() -> bool:
    """A nested `claude -p` inherits the pane too, but only the terminal session may type into it."""
    in_tmux = os.environ.get("TMUX") and os.environ.get("TMUX_PANE")
    return bool(in_tmux) and os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"


def session_id() -> str:
    """The session whose model or hook started this process. Empty outside Claude Code."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def plugin_root() -> str:
    """The folder of the plugin that is running. Only hooks are told."""
    return os.environ.get("CLAUDE_PLUGIN_ROOT", "")


def remove_idle_flag() -> None:
    """A mod that has crashed leaves the flag of mod/silence.ts, on which the hook for tool steps exits."""
    folder = os.environ.get("CLAUDE_PLUGIN_DATA")
    if not folder:
        return
    try:
        files.remove(os.path.join(folder, f"idle-step-{session_id()}-{pid()}"))
    except OSError:
        return  # the event in hand must still be answered


def may_have_instructions(folder: str) -> bool:
    """Whether Claude Code could find instruction files at or above `folder`. It is quick, and may say yes wrongly."""
    if switches.is_on("CLAUDE_CODE_DISABLE_CLAUDE_MDS"):
        return False

    folder = os.path.abspath(folder)
    while not _has_instructions(folder):
        parent = os.path.dirname(folder)
        if parent == folder:
            return False
        folder = parent
    return True


def _has_instructions(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in _INSTRUCTION_NAMES)


def settings(start_dir: str, mention: str) -> list[dict[str, Any]]:
    """Claude Code's settings files that hold the word `mention`, weakest first."""
    return _layers(_settings_files(start_dir), mention)


def managed_settings(mention: str) -> list[dict[str, Any]]:
    """The same, of those that an administrator has put on this machine."""
    return _layers(_managed_files(), mention)


def _layers(settings_files: list[str], mention: str) -> list[dict[str, Any]]:
    layers = []
    for path in settings_files:
        try:
            content = files.read_text(path) or ""
            if mention in content:
                layers.append(files.read_object(path))
        except (Error, OSError):
            continue  # Claude Code reports its own broken files
    return layers


def variables_in_settings(start_dir: str) -> dict[str, str]:
    """What Claude Code adds to the environment of a session's hooks."""
    variables = {}
    for layer in settings(start_dir, '"env"'):
        variables.update({name: str(value) for name, value in fastjson.mapping(layer.get("env")).items()})
    return variables


def _settings_files(start_dir: str) -> list[str]:
    return [
        os.path.join(paths.claude_dir(), "settings.json"),
        os.path.join(start_dir, ".claude", "settings.json"),
        os.path.join(start_dir, ".claude", "settings.local.json"),
        *_managed_files(),
    ]


def _managed_files() -> list[str]:
    folder = MANAGED_FOLDERS.get(sys.platform, MANAGED_FOLDERS["linux"])
    drop_ins = os.path.join(folder, "managed-settings.d")
    found = [os.path.join(folder, "managed-settings.json")]
    if os.access(drop_ins, os.R_OK):
        found += [os.path.join(drop_ins, name) for name in paths.entries(drop_ins) if name.endswith(".json")]
    return found


def installed_plugins() -> dict[str, list[str]]:
    """The folders of each installed plugin, by `name@marketplace`."""
    try:
        listing = files.read_object(os.path.join(paths.claude_dir(), "plugins", "installed_plugins.json"))
    except (Error, OSError):
        return {}

    folders = {}
    for name, installs in fastjson.mapping(listing.get("plugins")).items():
        folders[name] = [str(install.get("installPath", "")) for install in fastjson.objects(installs)]
    return folders


def transcripts(start_dir: str) -> list[str]:
    """The transcripts of the sessions that began in `start_dir`."""
    folder_name = "".join(char if char.isascii() and char.isalnum() else "-" for char in start_dir)
    folder = os.path.join(paths.claude_dir(), "projects", folder_name)
    return [os.path.join(folder, name) for name in paths.entries(folder) if name.endswith(".jsonl")]
