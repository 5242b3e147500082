"""Reading Claude Code's command line, which the SessionStart event does not describe."""

from __future__ import annotations

import os

from ..core import fastjson, files, process_info
from ..core.errors import Error
from . import compaction, host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_MANY_VALUES = """--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file
    --mcp-config --tools --channels"""
_ONE_VALUE = """--agent --agents --append-system-prompt --append-system-prompt-file --autocompact --debug -d
    --debug-file --effort --fallback-model --from-pr --input-format --json-schema --max-budget-usd --max-turns
    --model --name -n --output-format --permission-mode --permission-prompt-tool --permission-prompts
    --plugin-dir --plugin-url --remote-control --resume -r --session-id --setting-sources --settings
    --system-prompt --system-prompt-file --teammate-mode --thinking --max-thinking-tokens --worktree -w"""
# The options of one value that may hold a space.
_FREE_TEXT = "--append-system-prompt --name -n --remote-control --resume -r --system-prompt"
_JSON_OR_PATH = """--agents --append-system-prompt-file --debug-file --json-schema --plugin-dir --settings
    --system-prompt-file"""

# An interpreter and its options may come before the program's own name.
_PROGRAM_WITHIN = 4
_MULTIPLIERS = {"k": 1_000, "m": 1_000_000}


def current() -> list[str]:
    """The arguments that this session's Claude Code was started with."""
    pid = host.pid()
    if not pid:
        return []
    argv = process_info.command_line(pid)
    if argv is None:
        return rejoined(_after_program(process_info.words_shown_by_ps(pid)))
    return _after_program(argv)


def _after_program(argv: list[str]) -> list[str]:
    for position, word in enumerate(argv[:_PROGRAM_WITHIN]):
        if "claude" in word.lower():
            return argv[position + 1 :]
    return []


def rejoined(words: list[str]) -> list[str]:
    """Arguments that were split at every space, with each option's value put together again.

    A prompt that comes straight after a value of free text cannot be told from it, and is taken for part of it.
    """
    arguments = []
    position = 0
    while position < len(words) and words[position] != "--":
        option, equals, start = words[position].partition("=")
        position += 1
        if equals:
            length = _words_in_value(option, [start, *words[position:]]) - 1
            arguments.append(" ".join([f"{option}={start}", *words[position : position + length]]))
        elif _is_option(option) and position < len(words) and not _is_option(words[position]):
            length = _words_in_value(option, words[position:])
            arguments += [option, " ".join(words[position : position + length])]
        else:
            length = 0
            arguments.append(option)
        position += length
    return arguments + words[position:]


def _words_in_value(option: str, words: list[str]) -> int:
    """How many of the words, from the first, make up the option's value."""
    before_next_option = words[:1]
    for word in words[1:]:
        if _is_option(word) and word != "-":
            break
        before_next_option.append(word)
    if option in _FREE_TEXT.split():
        return len(before_next_option)
    if option not in _JSON_OR_PATH.split():
        return 1
    if words[0].startswith("{"):
        return _longest_that(_is_json_object, words)
    return _longest_that(os.path.exists, before_next_option)


def _longest_that(is_whole: Callable[[str], bool], words: list[str]) -> int:
    lengths = range(len(words), 1, -1)
    return next((length for length in lengths if is_whole(" ".join(words[:length]))), 1)


def _is_json_object(text: str) -> bool:
    if not text.endswith("}"):
        return False
    try:
        fastjson.loads(text)
    except ValueError:
        return False
    return True


def has_prompt(arguments: list[str]) -> bool:
    """An unknown option's value counts as a prompt: then the queue is announced rather than started."""
    values_expected = 0
    for position, word in enumerate(arguments):
        if word == "--":
            return position + 1 < len(arguments)
        if _is_option(word):
            values_expected = _values_taken(word, at_most=len(arguments))
        elif values_expected:
            values_expected -= 1
        elif word:
            return True
    return False


def option_name(word: str) -> str:
    """`--model` for both `--model` and `--model=opus`."""
    return word.partition("=")[0]


def _is_option(word: str) -> bool:
    """A prompt may start with a dash too, but an option's name has no space."""
    return word.startswith("-") and " " not in option_name(word)


def _values_taken(option: str, at_most: int) -> int:
    if option in _MANY_VALUES.split():
        return at_most
    if option in _ONE_VALUE.split():
        return 1
    return 0


def values_of(option: str, arguments: list[str]) -> list[str]:
    """The values given as `--option=value` or `--option value`, in order."""
    values = []
    for position, word in enumerate(arguments):
        if word.startswith(option + "="):
            values.append(word.partition("=")[2])
        elif word == option:
            values += arguments[position + 1 : position + 2]
    return values


def without(option: str, arguments: list[str]) -> list[str]:
    """The arguments less an option that takes one value."""
    kept = []
    words = iter(arguments)
    for word in words:
        if word == option:
            next(words, None)
        elif option_name(word) != option:
            kept.append(word)
    return kept


def settings(arguments: list[str], start_dir: str) -> dict[str, Any]:
    """What `--settings` gives, as JSON or in a file. Claude Code takes only the last."""
    values = values_of("--settings", arguments)
    if not values:
        return {}
    if values[-1].lstrip().startswith("{"):
        try:
            return fastjson.mapping(fastjson.loads(values[-1]))
        except ValueError as error:
            raise Error(f"--settings is not valid JSON: {error}.") from None
    path = os.path.join(start_dir, os.path.expanduser(values[-1]))
    if not os.path.exists(path):
        raise Error(f"--settings names {path}, which does not exist.")
    return files.read_object(path)


def autocompact(arguments: list[str]) -> int:
    """The window that `--autocompact` sets, which may be written 500000, 500k, 500 or 0.5M; 0 without it."""
    values = values_of("--autocompact", arguments)
    if not values:
        return 0
    given = values[-1].lower()
    if given == "auto":
        return compaction.AUTO

    multiplier = _MULTIPLIERS.get(given[-1:], 1)
    try:
        tokens = int(float(given.rstrip("km")) * multiplier)
    except (ValueError, OverflowError):
        return 0

    is_in_thousands = tokens <= 1_000
    return tokens * 1_000 if is_in_thousands else tokens
