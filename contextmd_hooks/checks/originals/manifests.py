"""Putting back a manifest, less what says how the code is packaged. It does no I/O.

The final code may need a new dependency or entry point, and those do not choose which tests run.
"""

from __future__ import annotations

import json
import posixpath
import re
from contextlib import suppress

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


def restored(path: str, original: bytes, current: bytes) -> bytes:
    """What the second run finds at `path`."""
    name = posixpath.basename(path)
    if name in ("pyproject.toml", "Cargo.toml") and current:
        return _toml(original, current)
    if name == "package.json":
        with suppress(ValueError, AttributeError):  # one that is no JSON object is put back whole
            return _package_json(original, current)
    return original


def _package_json(original: bytes, current: bytes) -> bytes:
    about_tests = {key: value for key, value in json.loads(original).items() if key not in _PACKAGE_KEYS}
    about_package = {key: value for key, value in json.loads(current).items() if key in _PACKAGE_KEYS}
    return json.dumps(about_package | about_tests, indent=2).encode() + b"\n"


def _toml(original: bytes, current: bytes) -> bytes:
    """Python 3.9 has no TOML parser, so whole tables are moved as text."""
    about_tests = [table for table in _TABLE_START.split(original) if not _PACKAGE_TABLE.match(table)]
    about_package = [table for table in _TABLE_START.split(current) if _PACKAGE_TABLE.match(table)]
    return b"\n".join(about_tests + about_package)
