"""Removing old session state."""

from __future__ import annotations

import os
import time

from ...core import files, paths

_KEEP_SECONDS = 30 * 86400


def daily() -> None:
    marker = paths.state_dir(".pruned")
    now = time.time()
    if now - files.modified(marker) < 86400:
        return
    files.write_atomic(marker, b"", durable=False)
    for name in paths.entries(paths.state_dir()):
        path = paths.state_dir(name)
        if os.path.islink(path) or not os.path.isdir(path):
            continue
        inner = [os.path.join(path, entry) for entry in paths.entries(path)]
        old = [entry for entry in inner if now - files.modified(entry) > _KEEP_SECONDS]
        if name in (".terminals", ".queued"):
            for entry in old:
                files.remove(entry)
        elif old == inner and now - files.modified(path) > _KEEP_SECONDS and _is_ours(name, inner):
            import shutil

            shutil.rmtree(path, ignore_errors=True)


def _is_ours(name: str, inner: list[str]) -> bool:
    """CONTEXTMD_STATE_DIR may name a folder that holds other things too."""
    names = [os.path.basename(entry) for entry in inner]
    return name.startswith(".no-python-") or any(n == "session.json" or n.startswith("told-") for n in names)
