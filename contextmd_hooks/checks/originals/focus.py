"""Whether a test file tells its runner to leave out every other test, as `it.only` does. It does no I/O."""

from __future__ import annotations

import posixpath
import re

# A bare `fit(data)` is more likely a helper, so `fit` counts with a title or a callback.
_F_PREFIX = (
    rb"""(?<![\w.$])(?:f(?:describe|context)\s*[.(]"""
    rb"""|fit\s*(?:\.each\b|\(\s*(?:@?["'`]|[\w.]+,\s*(?:async\b|function\b|\(\w*\)\s*=>))))"""
)
_JS_RUNNER = rb"\b(?:it|test|describe|context|suite|specify|Scenario|Feature|QUnit|tape?|t)(?:\.\w+){0,3}\s*"
_JS_OPTION = rb"""\(\s*(?:.{0,200},)?\s*\{[^{}]{0,200}\bonly["']?\s*:\s*true"""
_JS_ONLY = rb"""(?:\.\s*only\s*[.(<"'`]|\[["'`]only["'`]\]|""" + _JS_OPTION + b")"
# By language, because `model.fit(`, Django's `.only(` and the selector `a:focus` are common in honest tests.
_BY_EXTENSION = {
    "js jsx cjs mjs ts tsx cts mts coffee": _JS_RUNNER + _JS_ONLY + b"|" + _F_PREFIX,
    "rb": (
        rb"(?m)^[ \t]*(?:RSpec\.)?(?:f(?:it|describe|context|specify|example)|focus)\b(?!\s*[=.])"
        rb"|\bfocus:\s*true|,\s*:focus\b"
    ),
    "go": rb"\bF(?:It|Describe|Context|When|Specify|Entry|DescribeTable\w*)\(|,\s*(?:ginkgo\.)?Focus\s*,",
    "swift m": _F_PREFIX,
    "php": rb"->only\(\)",
    "py": rb"\bmark\.only\b",
}


def can_be_in(path: str) -> bool:
    return bool(_pattern(path))


def is_in(path: str, content: bytes) -> bool:
    return can_be_in(path) and bool(re.search(_pattern(path), content))


def _pattern(path: str) -> bytes:
    extension = posixpath.splitext(path)[1].removeprefix(".")
    return next((pattern for extensions, pattern in _BY_EXTENSION.items() if extension in extensions.split()), b"")
