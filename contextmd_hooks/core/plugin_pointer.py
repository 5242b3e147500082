"""The file that tells the launcher which folder the plugin is in. That folder is named after its version."""

from __future__ import annotations

import os

from . import files, paths


def path() -> str:
    return paths.data_dir("plugin-root")


def point_at(root: str) -> None:
    files.write_atomic(path(), _content(root), durable=False)


def follow_update(running_root: str) -> None:
    """If there is a launcher, point it at the plugin that is running."""
    current = files.read_bytes(path())
    if current is not None and running_root and current != _content(running_root):
        point_at(running_root)


def _content(root: str) -> bytes:
    return os.fsencode(root.replace(os.sep, "/")) + b"\n"
