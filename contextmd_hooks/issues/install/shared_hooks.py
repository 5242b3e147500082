"""The line that calls our shim from a shared hooks folder, such as husky's.

Such a folder belongs to the project or the user. The shim stays in `.git`, and the line does
nothing in a clone that has no shim.
"""

from __future__ import annotations

import os
import re

from ...core import files

MARK = "# contextmd"
_EMPTY_HOOK = b"#!/bin/sh\n"
_SHELL = re.compile(rb"\b(?:ba|da|z|k)?sh\b")


def add_line(folder: str, name: str) -> list[str]:
    """Put the line at the top of a hook, which is created if need be. Returns a warning if that cannot be done."""
    path = os.path.join(folder, name)
    content = files.read_bytes(path)
    if content is None:
        content = _EMPTY_HOOK
    lines = content.splitlines(keepends=True)
    if any(line.rstrip().endswith(MARK.encode()) for line in lines):
        return []

    has_shebang = content.startswith(b"#!")
    if has_shebang and not _SHELL.search(lines[0]):
        return [f"{path} is not a shell script, so have it run: .git/contextmd/hooks/{name}"]

    if has_shebang:
        lines[0] = lines[0].removesuffix(b"\n") + b"\n"  # it may be all that the file holds
        lines.insert(1, _line(name))
    else:
        lines.insert(0, _line(name))
    os.makedirs(folder, exist_ok=True)
    files.write_atomic(path, b"".join(lines), mode=0o777)
    return []


def remove_line(folder: str, name: str) -> None:
    """Take the line out of a hook, and delete the hook if nothing else is in it."""
    path = os.path.join(folder, name)
    content = files.read_bytes(path) or b""
    remaining = content.replace(_line(name), b"")
    if remaining == content:
        return

    if remaining == _EMPTY_HOOK:
        os.unlink(path)
    else:
        files.write_atomic(path, remaining)


def _line(name: str) -> bytes:
    """A line is removed by its exact text, so a change here would leave the installed ones behind."""
    find_shim = f'cmd_hook="$(git rev-parse --git-common-dir)/contextmd/hooks/{name}"'
    call_shim = 'sh "$cmd_hook" "$@" || exit'
    if name == "pre-push":  # standard input can be read once, and the rest of the file may want it too
        copy_input = 'cmd_in=$(mktemp); cat >"$cmd_in"; exec 8<"$cmd_in" <"$cmd_in"; rm "$cmd_in"'
        call_shim = f'{copy_input}; sh "$cmd_hook" "$@" <&8 || exit'
    return f'{find_shim}; if [ -f "$cmd_hook" ]; then {call_shim}; fi {MARK}\n'.encode()
