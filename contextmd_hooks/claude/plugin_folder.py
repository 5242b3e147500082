"""A folder that Claude Code can load as this plugin.

A clone of the repository is one. A wheel is not, as it keeps the plugin's files inside the package, so it is copied
into that layout.
"""

from __future__ import annotations

import os
import shutil
import sys

from ..core import files, paths
from ..core.locks import Lock
from . import wheel_python

_PLUGIN_FILES = (
    ".claude-plugin/marketplace.json",
    ".claude-plugin/plugin.json",
    "agents",
    "bin",
    "commands",
    "hooks.json",
    "LICENSE",
    "mod",
    "pyproject.toml",
    "README.md",
)
_SKIPPED_FOLDERS = ("__pycache__", "_plugin")


def root() -> str:
    """The folder for this copy of contextmd."""
    if _is_a_wheel():
        return assemble()
    return paths.plugin_files()


def assembled_path() -> str:
    return paths.data_dir("plugin")


def assemble() -> str:
    """Copy the plugin's files, and nothing else from a clone, to a folder of its own. Returns that folder."""
    target = assembled_path()
    if os.path.realpath(paths.plugin_files()) == os.path.realpath(target):
        return target
    os.makedirs(target, exist_ok=True)

    originals = _originals(target)
    # File by file and only where they differ, because sessions may be running from the folder.
    with Lock(target):
        for copy, original in originals.items():
            _copy_if_different(original, copy)
        _remove_others(target, keep=set(originals))
        if _is_a_wheel():
            _note_wheel_libraries(target)
            wheel_python.remember()
    return target


def _is_a_wheel() -> bool:
    return paths.plugin_files().startswith(paths.PACKAGE)


def _originals(target: str) -> dict[str, str]:
    """For each file that belongs in `target`, the file to copy it from."""
    sources = {name: os.path.join(paths.plugin_files(), name) for name in _PLUGIN_FILES}
    sources["contextmd_hooks"] = paths.PACKAGE

    originals = {}
    for name, source in sources.items():
        if os.path.isfile(source):
            originals[os.path.normpath(os.path.join(target, name))] = source
        for path in _files_below(source):
            originals[os.path.join(target, name, os.path.relpath(path, source))] = path
    return originals


def _files_below(top: str) -> list[str]:
    found = []
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if name not in _SKIPPED_FOLDERS]
        found += [os.path.join(folder, name) for name in names]
    return found


def _copy_if_different(original: str, copy: str) -> None:
    data = files.read_bytes(original) or b""
    if data == files.read_bytes(copy):
        return
    os.makedirs(os.path.dirname(copy), exist_ok=True)
    is_script = data.startswith(b"#!")
    files.write_atomic(copy, data, mode=0o777 if is_script else 0o666, durable=False)


def _remove_others(target: str, keep: set[str]) -> None:
    for folder, _, names in os.walk(target):
        for name in names:
            path = os.path.join(folder, name)
            if path not in keep and "__pycache__" not in path:
                files.remove(path)
        if folder != target and not os.listdir(folder):
            shutil.rmtree(folder)


def _note_wheel_libraries(target: str) -> None:
    """The libraries that were installed with the wheel can serve the copy too. bootstrap.py reads this file."""
    note = f"{sys.implementation.cache_tag}\n{os.path.dirname(paths.PACKAGE)}"
    files.write_atomic(os.path.join(target, ".libraries"), os.fsencode(note), durable=False)
