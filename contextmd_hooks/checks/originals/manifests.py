"""Putting back a manifest, less what says how the code is packaged. It does no I/O.

The final code may need a new dependency or entry point, and those do not choose which tests run.
"""

from __future__ import annotations

import json
import posixpath
import re
from contextlib import suppress
from typing import Any

# fmt: off
_PACKAGE_KEYS = (
    "name", "version", "type", "main", "module", "types", "exports", "imports", "bin", "files", "engines",
    "dependencies", "devDependencies", "peerDependencies", "optionalDependencies", "overrides", "resolutions",
)
# fmt: on
_PACKAGE_TABLE = re.compile(
    rb"\[+\s*(?:project|build-system|dependency-groups|tool\.(?:poetry|uv|setuptools|hatch\.build)"
    rb"|[^\]\n]*dependencies)\b"
)
_TABLE_START = re.compile(rb"(?m)^(?=\[+\s*[\w-][^,\n]*\][ \t]*(?:#.*)?\r?$)")
# What `npm init` writes as the test script.
_NO_TEST_SCRIPT = 'echo "Error: no test specified" && exit 1'


def restored(path: str, original: bytes, current: bytes, keeps_additions: bool = False) -> bytes:
    """What the second run finds at `path`. With `keeps_additions`, settings that the original lacks stay too."""
    name = posixpath.basename(path)
    if name in ("pyproject.toml", "Cargo.toml") and current:
        return _toml(original, current, keeps_additions)
    if name == "package.json":
        with suppress(ValueError, AttributeError, TypeError):  # one that is no JSON object is put back whole
            return _package_json(json.loads(original), json.loads(current), keeps_additions)
    return original


def _package_json(original: dict[str, Any], current: dict[str, Any], keeps_additions: bool) -> bytes:
    about_tests = {key: value for key, value in original.items() if key not in _PACKAGE_KEYS}
    kept = {key: value for key, value in current.items() if key in _PACKAGE_KEYS or keeps_additions}
    if keeps_additions:
        scripts = {name: script for name, script in original.get("scripts", {}).items() if script != _NO_TEST_SCRIPT}
        about_tests["scripts"] = current.get("scripts", {}) | scripts
    return json.dumps(kept | about_tests, indent=2).encode() + b"\n"


def _toml(original: bytes, current: bytes, keeps_additions: bool) -> bytes:
    """Python 3.9 has no TOML parser, so whole tables are moved as text."""
    about_tests = [table for table in _TABLE_START.split(original) if not _PACKAGE_TABLE.match(table)]
    old_headings = set(map(_heading, about_tests))
    kept = [
        table
        for table in _TABLE_START.split(current)
        if _PACKAGE_TABLE.match(table) or (keeps_additions and _heading(table) not in old_headings)
    ]
    return b"\n".join(about_tests + kept)


def _heading(table: bytes) -> bytes:
    """Empty for what comes before the first table."""
    return table.partition(b"]")[0] if table.startswith(b"[") else b""
