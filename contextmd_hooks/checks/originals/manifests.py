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
# What a project's first tests may add to a manifest.
_RUNNER_KEYS = ("jest", "mocha", "ava")
_RUNNER_TABLE = b"[tool.pytest"
# What `npm init` writes as the test script.
_NO_TEST_SCRIPT = 'echo "Error: no test specified" && exit 1'


def restored(path: str, original: bytes, current: bytes, for_first_tests: bool = False) -> bytes:
    """What the second run finds at `path`. First tests keep the runner's settings, if the original has none."""
    name = posixpath.basename(path)
    if name in ("pyproject.toml", "Cargo.toml") and current:
        return _toml(original, current, for_first_tests)
    if name == "package.json":
        with suppress(ValueError, AttributeError, TypeError):  # one that is no JSON object is put back whole
            return _package_json(json.loads(original), json.loads(current), for_first_tests)
    return original


def _package_json(original: dict[str, Any], current: dict[str, Any], for_first_tests: bool) -> bytes:
    about_tests = {key: value for key, value in original.items() if key not in _PACKAGE_KEYS}
    kept = {key: value for key, value in current.items() if key in _PACKAGE_KEYS}
    if for_first_tests:
        kept |= {key: value for key, value in current.items() if key in _RUNNER_KEYS}
        scripts = {name: script for name, script in original.get("scripts", {}).items() if script != _NO_TEST_SCRIPT}
        about_tests["scripts"] = current.get("scripts", {}) | scripts
    return json.dumps(kept | about_tests, indent=2).encode() + b"\n"


def _toml(original: bytes, current: bytes, for_first_tests: bool) -> bytes:
    """Python 3.9 has no TOML parser, so whole tables are moved as text."""
    about_tests = [table for table in _TABLE_START.split(original) if not _PACKAGE_TABLE.match(table)]
    tables = _TABLE_START.split(current)
    kept = [table for table in tables if _PACKAGE_TABLE.match(table)]
    if for_first_tests and _RUNNER_TABLE not in original:
        kept += [table for table in tables if table.startswith(_RUNNER_TABLE)]
    return b"\n".join(about_tests + kept)
