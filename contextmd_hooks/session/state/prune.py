"""Removing old session state."""

from __future__ import annotations

import os
import time

from ...core import files, paths

_DAY = 24 * 3600
_KEEP_SECONDS = 30 * _DAY
# These hold files of many sessions, so their files are removed one by one.
_SHARED_FOLDERS = (".terminals", ".queued")


def daily() -> None:
    marker = paths.state_dir(".pruned")
    if time.time() - files.modified(marker) < _DAY:
        return
    files.write_atomic(marker, b"", durable=False)
    for name in paths.entries(paths.state_dir()):
        folder = paths.state_dir(name)
        if os.path.isdir(folder) and not os.path.islink(folder):
            _prune(folder)


def _prune(folder: str) -> None:
    inside = [os.path.join(folder, name) for name in paths.entries(folder)]
    if os.path.basename(folder) in _SHARED_FOLDERS:
        for path in filter(_is_old, inside):
            files.remove(path)
    elif all(map(_is_old, [folder, *inside])) and _is_ours(folder):
        import shutil  # slow to load, and on most days nothing is removed

        shutil.rmtree(folder, ignore_errors=True)


def _is_old(path: str) -> bool:
    return time.time() - files.modified(path) > _KEEP_SECONDS


def _is_ours(folder: str) -> bool:
    """CONTEXTMD_STATE_DIR may name a folder that holds other things too."""
    if os.path.basename(folder).startswith(".no-python-"):
        return True
    return any(name == "session.json" or name.startswith("told-") for name in paths.entries(folder))
