"""A `context-md` at a fixed path, for the user's PATH and for anything that outlives a plugin update.

The plugin's own folder is named after its version. The launcher reads the current one from
a pointer file, which every session start keeps up to date.
"""

from __future__ import annotations

import os
import sys

from ..core import files, paths
from ..core.errors import Error

_MARK = b"# Written by contextmd"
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
. "$cmd_root/bin/launch.sh"
"""
# Claude Code on Windows has Git Bash, which provides sh.
_WINDOWS_SCRIPT = '@rem # Written by contextmd\r\n@sh "%~dp0context-md" %*\r\n'
_PLUGIN_FILES = (".claude-plugin", "agents", "bin", "commands", "hooks.json", "LICENSE", "pyproject.toml", "README.md")


def _pointer() -> str:
    return paths.data_dir("plugin-root")


def _point_at(root: str) -> None:
    files.write_atomic(_pointer(), os.fsencode(root.replace(os.sep, "/")) + b"\n", durable=False)


def follow_update() -> None:
    """If there is a launcher, point it at the plugin that is running."""
    current = files.read_bytes(_pointer())
    root = os.environ.get("CLAUDE_PLUGIN_ROOT", "")
    if current is not None and root and os.fsdecode(current).rstrip("\n") != root.replace(os.sep, "/"):
        _point_at(root)


def plugin_root() -> str:
    """A folder that Claude Code can load as this plugin. A wheel is not one, so it is laid out as one."""
    return assemble() if paths.plugin_files().startswith(paths.PACKAGE) else paths.plugin_files()


def command() -> str:
    """A shell command that runs this copy of `context-md`, whatever is on PATH."""
    import shlex

    return f"sh {shlex.quote(os.path.join(plugin_root(), 'bin', 'context-md'))}"


def assemble() -> str:
    """Copy the plugin's files, and nothing else from a clone, to a folder of its own."""
    import shutil

    from ..core.locks import Lock

    target = paths.data_dir("plugin")
    source = paths.plugin_files()
    if os.path.realpath(source) == os.path.realpath(target):
        return target
    os.makedirs(target, exist_ok=True)
    wanted = {}
    for name in (*_PLUGIN_FILES, "contextmd_hooks"):
        start = paths.PACKAGE if name == "contextmd_hooks" else os.path.join(source, name)
        if os.path.isfile(start):
            wanted[os.path.join(target, name)] = start
        for folder, folders, names in os.walk(start):
            folders[:] = [f for f in folders if f not in ("__pycache__", "_plugin")]
            for path in (os.path.join(folder, entry) for entry in names):
                wanted[os.path.join(target, name, os.path.relpath(path, start))] = path
    # File by file and only where they differ, because sessions may be running from the folder.
    with Lock(target):
        for copy, original in wanted.items():
            if (data := files.read_bytes(original) or b"") != files.read_bytes(copy):
                os.makedirs(os.path.dirname(copy), exist_ok=True)
                files.write_atomic(copy, data, mode=0o777 if data.startswith(b"#!") else 0o666, durable=False)
        for folder, _, names in os.walk(target):
            for path in (os.path.join(folder, entry) for entry in names):
                if path not in wanted and "__pycache__" not in path:
                    files.remove(path)
            if folder != target and not os.listdir(folder):
                shutil.rmtree(folder)
        if source.startswith(paths.PACKAGE):  # the wheel's libraries can serve the copy too
            hint = f"{sys.implementation.cache_tag}\n{os.path.dirname(paths.PACKAGE)}"
            files.write_atomic(os.path.join(target, ".libraries"), os.fsencode(hint), durable=False)
    return target


def ensure(root: str = "") -> str:
    """Write the launcher in contextmd's data folder and return its path."""
    os.makedirs(paths.data_dir(), exist_ok=True)
    _point_at(root or plugin_root())
    return _write(paths.data_dir("context-md"))


def _write(path: str) -> str:
    import shlex

    script = _SCRIPT.format(pointer=shlex.quote(_pointer().replace(os.sep, "/")))
    files.write_atomic(path, os.fsencode(script), mode=0o777)
    if sys.platform == "win32":
        files.write_atomic(path + ".cmd", _WINDOWS_SCRIPT.encode())
    return path


def _on_path() -> str:
    return os.path.join(paths.home(), ".local", "bin", "context-md")


def _is_ours(path: str) -> bool:
    return not os.path.islink(path) and _MARK in (files.read_bytes(path) or b"")[:200]


def add_to_path(root: str = "") -> str:
    """Put the launcher in `~/.local/bin`, and say what the user has still to do."""
    path = _on_path()
    if os.path.lexists(path) and not _is_ours(path):
        raise Error(f"{path} exists and was not written by contextmd, so it is left alone.")
    ensure(root)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    _write(path)
    done = f"The context-md command is at {path}, and follows plugin updates."
    if os.path.dirname(path) in os.environ.get("PATH", "").split(os.pathsep):
        return done
    export = 'export PATH="$HOME/.local/bin:$PATH"'
    return f"{done}\nThat folder is not on your PATH. Add this to your shell profile:\n{export}"


def remove() -> None:
    """Delete the launchers and the assembled plugin. The libraries stay: this process runs on them."""
    import shutil

    for path in (_on_path(), paths.data_dir("context-md")):
        for written in (path, path + ".cmd"):
            if _is_ours(written):
                files.remove(written)
    files.remove(_pointer())
    shutil.rmtree(paths.data_dir("plugin"), ignore_errors=True)
