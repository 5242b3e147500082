"""An issue as a file in the store's tree: its path, its bytes, and their digest."""

from __future__ import annotations

import hashlib

import orjson
from pydantic import ValidationError

from ...core.errors import Error, NewerFormat
from .model import VERSION, Issue

_MAX_MEGABYTES = 4
_MAX_BYTES = _MAX_MEGABYTES * 2**20
_ISSUES_PER_FOLDER = 100
_DIGEST_LENGTH = 16


def path_of(number: int) -> str:
    return f"issues/{number // _ISSUES_PER_FOLDER}/{number}.json"


def number_of(path: str) -> int | None:
    """None for a file that is not an issue's."""
    name = path.rpartition("/")[2].removesuffix(".json")
    if name.isdecimal() and path == path_of(int(name)):
        return int(name)
    return None


def encode(issue: Issue) -> bytes:
    try:
        data = orjson.dumps(issue.model_dump(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    except TypeError:
        raise Error(f"Issue {issue.number} holds text that is not valid Unicode.") from None
    if len(data) > _MAX_BYTES:
        raise Error(f"Issue {issue.number} would pass the limit of {_MAX_MEGABYTES} MB, comments included.")
    return data


def decode(data: bytes, number: int, ref: str) -> Issue:
    """`number` and `ref` say where the data came from, for an error."""
    try:
        fields = orjson.loads(data)
        if _is_from_newer_version(fields):
            raise NewerFormat(f"Issue {number}")
        return Issue.model_validate(fields)
    except (orjson.JSONDecodeError, ValidationError) as error:
        cause = str(error).split("\n    For further")[0]  # pydantic goes on with a link to its manual
        fix = f"git log -p {ref} -- {path_of(number)}"
        raise Error(f"Issue {number} in the store is corrupt: {cause}", fix) from None


def _is_from_newer_version(fields: object) -> bool:
    if not isinstance(fields, dict):
        return False
    version = fields.get("version")
    return isinstance(version, int) and version > VERSION


def digest(data: bytes) -> str:
    """What an entry of the audit log records of the file that it describes."""
    return hashlib.sha256(data).hexdigest()[:_DIGEST_LENGTH]
