"""Telling what a person typed from what Claude Code put in their place."""

from __future__ import annotations

INTERRUPTED = "[Request interrupted by user"
_MACHINE_STARTS = (
    "<task-notification",
    "<system-reminder",
    "<local-command",
    "<bash-",
    "<ide_",
    "<user-prompt-submit",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "<channel ",
    "<scheduled-task",
    "Caveat: The messages below",
    "Stop hook feedback:",
    "This session is being continued from",
    INTERRUPTED,
)
# Claude Code's own commands. They are not requests, and the model cannot invoke them.
BUILT_IN_COMMANDS = frozenset(
    """add-dir agents autocompact branch btw bug cd clear color compact config context copy cost diff doctor
    effort exit export fast feedback fork goal help hooks ide login logout mcp memory model new permissions
    plan plugin plugins quit release-notes reload-plugins rename reset resume rewind sandbox skills stats
    status statusline tasks terminal-setup theme todos upgrade usage vim""".split()  # noqa: SIM905
)


def is_machine_text(text: str) -> bool:
    return _start_of(text).startswith(_MACHINE_STARTS)


def slash_command(text: str) -> tuple[str, str]:
    """The name and arguments of a slash command; no name if the text is something else, such as a path."""
    if not _start_of(text).startswith("/"):
        return "", ""
    first_word, *arguments = text.strip().split(maxsplit=1)
    name = first_word.removeprefix("/")
    if not _is_command_name(name):
        return "", ""
    return name, "".join(arguments)


def _start_of(text: str) -> str:
    """Only the start is stripped, to avoid copying a long prompt."""
    return text[:200].lstrip()


def _is_command_name(name: str) -> bool:
    return bool(name) and all(char.isalnum() or char in ":_-." for char in name)
