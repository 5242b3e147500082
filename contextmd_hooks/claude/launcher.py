"""A `context-md` at a fixed path, for the user's PATH and for anything that outlives a plugin update.

The plugin's own folder is named after its version. The launcher reads the current one from
a pointer file, which every session start keeps up to date.
"""

from __future__ import annotations

import os
import shutil
import sys

from ..core import files, paths, plugin_pointer, shell
from ..core.errors import Error
from . import plugin_folder, wheel_python

# Both scripts have this near their start, which tells them from a user's own file of the same name.
_MARK = b"# Written by contextmd"
# If the folder in the pointer file is gone, the script takes the newest version beside it or in Claude Code's cache.
# It chooses the wheel's Python itself, because that folder may hold the first release, whose launch.sh does not.
_SCRIPT = """#!/bin/sh
# Written by contextmd. Runs whichever version of the plugin is installed.
cmd_root=
[ -r {pointer} ] && IFS= read -r cmd_root <{pointer}
if [ ! -r "$cmd_root/bin/launch.sh" ]; then
    cmd_root=$(ls -td "${{cmd_root%/*}}"/*/contextmd_hooks \\
        "${{CLAUDE_CONFIG_DIR:-$HOME/.claude}}"/plugins/cache/*/contextmd/*/contextmd_hooks 2>/dev/null | head -n 1)
    cmd_root=${{cmd_root%/*}}
fi
if [ ! -r "$cmd_root/bin/launch.sh" ]; then
    echo "error: the contextmd plugin is no longer installed. Install it again, or delete $0." >&2
    exit 127
fi
set -- cli "$@"
[ -r {wheel_python} ] && . {wheel_python}
. "$cmd_root/bin/launch.sh"
"""
# For cmd and PowerShell, which do not have Git Bash on their PATH.
_WINDOWS_SCRIPT = '@rem # Written by contextmd\r\n@"{shell}" "%~dp0context-md" %*\r\n'


def command() -> str:
    """A shell command that runs this copy of `context-md`, whatever is on PATH."""
    script = os.path.join(plugin_folder.root(), "bin", "context-md")
    return f"sh {wheel_python.for_shell(script)}"


def ensure(plugin_root: str = "") -> str:
    """Write the launcher in contextmd's data folder and return its path. By default it runs this copy."""
    os.makedirs(paths.data_dir(), exist_ok=True)
    plugin_pointer.point_at(plugin_root or plugin_folder.root())
    path = _in_data_dir()
    _write(path)
    return path


def add_to_path(plugin_root: str = "") -> str:
    """Put the launcher in `~/.local/bin`, and say what the user has still to do."""
    path = _in_local_bin()
    folder = os.path.dirname(path)
    if os.path.lexists(path) and not _is_ours(path):
        raise Error(f"{path} exists and was not written by contextmd, so it is left alone.")

    ensure(plugin_root)
    os.makedirs(folder, exist_ok=True)
    _write(path)

    message = f"The context-md command is at {path}, and follows plugin updates."
    if folder not in os.environ.get("PATH", "").split(os.pathsep):
        message += "\nThat folder is not on your PATH. Add this to your shell profile:"
        message += '\nexport PATH="$HOME/.local/bin:$PATH"'
    return message


def remove() -> None:
    """Delete the launchers and the assembled plugin. The libraries stay: this process runs on them."""
    for launcher in (_in_local_bin(), _in_data_dir()):
        for path in (launcher, launcher + ".cmd"):
            if _is_ours(path):
                files.remove(path)
    files.remove(plugin_pointer.path())
    files.remove(wheel_python.script_path())
    shutil.rmtree(plugin_folder.assembled_path(), ignore_errors=True)


def _in_data_dir() -> str:
    return paths.data_dir("context-md")


def _in_local_bin() -> str:
    return os.path.join(paths.home(), ".local", "bin", "context-md")


def _write(path: str) -> None:
    pointer = wheel_python.for_shell(plugin_pointer.path())
    script = _SCRIPT.format(pointer=pointer, wheel_python=wheel_python.for_shell(wheel_python.script_path()))
    files.write_atomic(path, os.fsencode(script), mode=0o777)
    if sys.platform == "win32":
        files.write_atomic(path + ".cmd", _WINDOWS_SCRIPT.format(shell=shell.sh()).encode())


def _is_ours(path: str) -> bool:
    if os.path.islink(path):
        return False
    content = files.read_bytes(path) or b""
    return _MARK in content[:200]
