"""Finding `--until COMMAND` in a task.

It counts only at the start of the task, or at the end of its first or last line, so
that one in pasted text, or in talk of `git log --until`, is not run.
"""

from __future__ import annotations

import re

# Editors and phones turn "--" into a dash, and straight quotes into curly ones.
_FLAG = r"(?<!\S)(?:--|—|–)until[ =]+"
_QUOTED = r"""(?:"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|[“„]([^“”\n]+)[”“]|‘([^’\n]+)’|`([^`\n]+)`)"""
# Without quotes, only a path, `true` or `false` is surely a command.
_UNQUOTED = r"""(\.{0,2}/[^\s"'`“‘]+|true|false)"""
_AT_THE_START = re.compile(rf"{_FLAG}{_QUOTED}(?=\s|$)")
_AT_THE_END = re.compile(rf"{_FLAG}(?:{_QUOTED}\.?|{_UNQUOTED})[ \t\r]*$")
_COMMAND_WITH_ITS_OWN_UNTIL = re.compile(r"\b(?:log|logs|shortlog|journalctl) (?:-\S+ )*$")
# How far back from the end of a line to look, which bounds the time spent on a large paste.
_REACH = 4000


def split(task: str) -> tuple[str, str]:
    """The task without the flag, and the command."""
    match = _AT_THE_START.match(task) or _ending_at(task, len(task.partition("\n")[0])) or _ending_at(task, len(task))
    if not match:
        return task, ""
    before = task[: match.start()]
    if _COMMAND_WITH_ITS_OWN_UNTIL.search(before[-100:]):
        return task, ""
    rest = before.rstrip() + task[match.end() :]
    return rest.strip(), _command(match).strip()


def _ending_at(task: str, end: int) -> re.Match[str] | None:
    return _AT_THE_END.search(task, max(end - _REACH, 0), end)


def _command(match: re.Match[str]) -> str:
    in_double_quotes = match[1]
    if in_double_quotes:
        return in_double_quotes.replace('\\"', '"')
    return next(filter(None, match.groups()))
