"""What Claude Code's environment and settings say about the session."""

from __future__ import annotations

import os
import sys

from ..core import files, paths, switches
from ..core.errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Set by `spawn`: this session was opened in order to take the next queued item.
SPAWNED = "CONTEXTMD_SPAWNED"


def number(variable: str) -> int:
    text = os.environ.get(variable, "").strip()
    return int(text) if text.isascii() and text.isdigit() and len(text) < 12 else 0


def pid() -> int:
    """The Claude Code process. It stands for the terminal, because it outlives `/clear`."""
    return number("CLAUDE_PID")


def attended() -> bool:
    """Whether a person could run `/clear`: true in a terminal, an editor and the desktop app."""
    entry = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli")
    return not entry.startswith("sdk") and entry not in ("mcp", "claude-code-github-action")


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


def may_have_instructions(folder: str) -> bool:
    """Whether Claude Code could find instruction files at or above `folder`. It is quick, and may say yes wrongly."""
    if switches.is_on("CLAUDE_CODE_DISABLE_CLAUDE_MDS"):
        return False
    names = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules")
    folder = os.path.abspath(folder)
    while not any(os.path.exists(os.path.join(folder, name)) for name in names):
        folder, child = os.path.split(folder)
        if not child:
            return False
    return True


def settings(start_dir: str, mention: str) -> list[dict[str, Any]]:
    """Claude Code's settings files that hold the word `mention`, weakest first."""
    managed = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}.get(
        sys.platform, "/etc/claude-code"
    )
    layers = []
    for path in (
        os.path.join(paths.claude_dir(), "settings.json"),
        os.path.join(start_dir, ".claude", "settings.json"),
        os.path.join(start_dir, ".claude", "settings.local.json"),
        os.path.join(managed, "managed-settings.json"),
    ):
        try:
            if mention in (files.read_text(path) or ""):
                layers.append(files.read_object(path))
        except (Error, OSError):
            continue  # Claude Code reports its own broken files
    return layers


def installed_plugins() -> dict[str, list[str]]:
    """The folders of each installed plugin, by `name@marketplace`."""
    from ..core.fastjson import mapping, objects

    try:
        listing = files.read_object(os.path.join(paths.claude_dir(), "plugins", "installed_plugins.json"))
    except (Error, OSError):
        return {}
    return {
        name: [str(install.get("installPath", "")) for install in objects(installs)]
        for name, installs in mapping(listing.get("plugins")).items()
    }


def transcript_folder(start_dir: str) -> str:
    slug = "".join(c if c.isascii() and c.isalnum() else "-" for c in start_dir)
    return os.path.join(paths.claude_dir(), "projects", slug)
