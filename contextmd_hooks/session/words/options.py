"""Finding `--until COMMAND`, `--max-iterations N` and `--plan FILE` in a task.

Options count only at the start of the task, or at the end of its first or last line, so that one in pasted
text, or in talk of `git log --until`, is not run. Any other flag there may be the task's subject, and stays in it.
"""

from __future__ import annotations

import re
from typing import NamedTuple

UNTIL = "until"
MAX_ITERATIONS = "max-iterations"
_PLAN = "plan"
_PER = "per"
_NO_COMMIT = "no-commit"

# Editors and phones turn "--" into a dash, and straight quotes into curly ones.
_DASHES = r"(?:--|[—–]-?)"
_QUOTED = r"""(?P<quoted>"(?:[^"\\\n]|\\.)+"|'[^'\n]+'|[“„][^“”\n]+[”“]|‘[^’\n]+’|`[^`\n]+`)"""
_WORD = rf"""(?P<word>(?!{_DASHES}[A-Za-z])[^\s="'`“„‘][^\s"'`“‘]*)"""
_OPTION = rf"(?<!\S){_DASHES}(?P<name>[A-Za-z][\w-]*)(?:[ \t\xa0=]+(?:{_QUOTED}\.?|{_WORD})|=)?"
_AT_THE_START = re.compile(rf"\s*{_OPTION}(?=\s|$)")
_AT_THE_END = re.compile(rf"{_OPTION}[ \t\r]*\Z")
# Without quotes, only a path, `true` or `false` is surely a command.
_UNQUOTED_COMMAND = re.compile(r"\.{0,2}/.+|true|false")
_COMMAND_WITH_ITS_OWN_UNTIL = re.compile(r"\b(?:log|logs|shortlog|journalctl) (?:-\S+ )*$")
# As in "add a --verbose flag", which speaks of an option and gives none.
_NOUNS = ("flag", "option", "switch", "argument", "parameter")
# Anything else after --plan, as in "support --plan mode", is part of the task.
_PLAN_FILE = re.compile(r"(?i)@?(?P<path>.+\.(?:md|markdown|txt|jsonl?)|(?-i:(?:.*/)?(?:TODO|PLAN|TASKS)))[.,]?")
# These bound the time spent on a large paste.
_REACH = 4000
_MOST_IN_A_ROW = 8


class PlanOptions(NamedTuple):
    file: str
    per: str
    commits: bool


class Request(NamedTuple):
    task: str
    until: str
    # As it was typed, or None if the option was not given.
    max_iterations: str | None
    unknown_flags: list[str]
    plan: PlanOptions | None = None


def read(request: str) -> Request:
    found = _options_in(request)
    until = _until_among(found)
    limit = next((option for option in found if option["name"] == MAX_ITERATIONS), None)
    plan, plan_spans = _plan_among(found)
    known = (UNTIL, MAX_ITERATIONS, *plan_spans)
    unknown = [f"--{option['name']}" for option in found if option["name"] not in known]
    spans = [option.span() for option in (until, limit) if option]
    return Request(
        task=_without(request, *spans, *plan_spans.values()),
        until=_value(until) if until else "",
        max_iterations=_value(limit).rstrip(".,") if limit else None,
        unknown_flags=list(dict.fromkeys(unknown)),
        plan=plan,
    )


def split_until(task: str) -> tuple[str, str]:
    """The task without `--until`, and the command."""
    until = _until_among(_options_in(task))
    if not until:
        return task, ""
    return _without(task, until.span()), _value(until)


def _options_in(task: str) -> list[re.Match[str]]:
    """Where one is given twice, the one that counts comes first."""
    first_line = task.partition("\n")[0]
    found = _row_at_the_start(task) + _row_ending_at(task, len(first_line)) + _row_ending_at(task, len(task.rstrip()))
    return [option for option in found if (option["word"] or "").rstrip("s.,") not in _NOUNS]


def _row_at_the_start(task: str) -> list[re.Match[str]]:
    row: list[re.Match[str]] = []
    start = 0
    while len(row) < _MOST_IN_A_ROW and (option := _AT_THE_START.match(task, start)):
        if option["name"] == UNTIL and not option["quoted"]:
            break  # nothing shows where its command ends and the task begins
        row.append(option)
        start = option.end()
    return row


def _row_ending_at(task: str, end: int) -> list[re.Match[str]]:
    row: list[re.Match[str]] = []
    while len(row) < _MOST_IN_A_ROW and (option := _AT_THE_END.search(task, max(end - _REACH, 0), end)):
        row.append(option)
        end = len(task[: option.start()].rstrip())
        begins_its_line = "\n" in task[end : option.start()]
        line_above = task[:end].rpartition("\n")[2]
        if begins_its_line and not _AT_THE_START.match(line_above):
            break  # that line may be a pasted command
    return row


def _until_among(options: list[re.Match[str]]) -> re.Match[str] | None:
    for option in options:
        is_a_command = option["quoted"] or _UNQUOTED_COMMAND.fullmatch(option["word"] or "")
        before = option.string[: option.start()]
        if option["name"] == UNTIL and is_a_command and not _COMMAND_WITH_ITS_OWN_UNTIL.search(before[-100:]):
            return option
    return None


def _plan_among(options: list[re.Match[str]]) -> tuple[PlanOptions | None, dict[str, tuple[int, int]]]:
    """Also returns where each of its options is, by name."""
    first = {option["name"]: option for option in reversed(options)}
    file = _PLAN_FILE.fullmatch(_value(first[_PLAN])) if _PLAN in first else None
    if not file:
        return None, {}
    spans = {_PLAN: first[_PLAN].span()}
    per = _value(first[_PER]).lower().rstrip(".,") if _PER in first else ""
    if per in ("item", "section"):
        spans[_PER] = first[_PER].span()
    if _NO_COMMIT in first:  # it takes no value, so a word after it is the task's
        spans[_NO_COMMIT] = (first[_NO_COMMIT].start(), first[_NO_COMMIT].end("name"))
    return PlanOptions(file["path"], per if _PER in spans else "item", commits=_NO_COMMIT not in spans), spans


def _value(option: re.Match[str]) -> str:
    quoted = option["quoted"]
    if not quoted:
        return option["word"] or ""
    inside = quoted[1:-1].strip()
    return inside.replace('\\"', '"') if quoted.startswith('"') else inside


def _without(task: str, *spans: tuple[int, int]) -> str:
    for start, end in sorted(spans, reverse=True):
        task = task[:start].rstrip() + task[end:]
    return task.strip()
