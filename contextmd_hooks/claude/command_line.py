"""Reading Claude Code's command line, which the SessionStart event does not describe."""

from __future__ import annotations

from ..core import process_info
from . import compaction, host

_MANY_VALUES = """--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file
    --mcp-config --tools --channels"""
_ONE_VALUE = """--agent --agents --append-system-prompt --append-system-prompt-file --autocompact --debug -d
    --debug-file --effort --fallback-model --from-pr --input-format --json-schema --max-budget-usd --max-turns
    --model --name -n --output-format --permission-mode --permission-prompt-tool --permission-prompts
    --plugin-dir --plugin-url --remote-control --resume -r --session-id --setting-sources --settings
    --system-prompt --system-prompt-file --teammate-mode --thinking --max-thinking-tokens --worktree -w"""


def current() -> list[str]:
    """The arguments that this session's Claude Code was started with."""
    argv = process_info.command_line(host.pid()) if host.pid() else []
    script = next((i for i, word in enumerate(argv[:4]) if "claude" in word.lower()), None)
    return [] if script is None else argv[script + 1 :]


def has_prompt(arguments: list[str]) -> bool:
    """An unknown option's value counts as a prompt: then the queue is announced rather than started."""
    many, one = _MANY_VALUES.split(), _ONE_VALUE.split()
    values = 0
    for position, word in enumerate(arguments):
        if word == "--":
            return position + 1 < len(arguments)
        if word.startswith("-") and " " not in word.partition("=")[0]:
            values = len(arguments) if word in many else 1 if word in one else 0
        elif values:
            values -= 1
        elif word:
            return True
    return False


def values_of(option: str, arguments: list[str]) -> list[str]:
    joined = [word.partition("=")[2] for word in arguments if word.startswith(option + "=")]
    return joined + [value for name, value in zip(arguments, arguments[1:]) if name == option]


def autocompact(arguments: list[str]) -> int:
    """The window that `--autocompact` sets, which may be written 500000, 500k, 500 or 0.5M; 0 without it."""
    given = "".join(values_of("--autocompact", arguments)[-1:]).lower()
    try:
        tokens = int(float(given.rstrip("km")) * {"k": 1_000, "m": 1_000_000}.get(given[-1:], 1))
    except (ValueError, OverflowError):
        return compaction.AUTO if given == "auto" else 0
    return tokens * 1_000 if tokens <= 1_000 else tokens
