"""Recognising the prompts that are meant for contextmd: its slash commands and its keywords."""

from __future__ import annotations

from ...claude import messages
from . import keywords

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_PREFIX = "contextmd:"
# The slash commands that the hook answers. The model carries out the others.
_ANSWERED = ("cancel", "handoff", "loop", "queue", "resume", "setup", "spawn", "status")
# Commands that are typed as words. The spaces keep their names apart from the slash commands.
CANCEL_WORD = "cancel word"
MODE_KEYWORD = "mode keyword"
SWITCH_TOOL = "switch tool"


class Command:
    def __init__(self, name: str, arguments: str = "") -> None:
        self.name = name
        self.arguments = arguments.strip()


def recognise(prompt: str, aliases: Callable[[], dict[str, str]]) -> Command | None:
    """`aliases` reads the settings, so it is called only for a prompt that may hold one."""
    name, arguments = messages.slash_command(prompt)
    if name.startswith(_PREFIX):
        name = name.removeprefix(_PREFIX)
        return Command(name, arguments) if name in _ANSWERED else None
    if prompt[:200].lstrip().startswith(_PREFIX):
        return None  # one of our own messages, pasted back
    if keywords.is_cancel(prompt, aliases):
        return Command(CANCEL_WORD)
    request = keywords.mode_request(prompt, aliases)
    if request:
        return Command(MODE_KEYWORD, " ".join(request))
    tool = keywords.handoff_request(prompt)
    if tool is None:
        return None
    return Command(SWITCH_TOOL, tool) if tool else Command("handoff")


def needs_no_model(command: Command) -> bool:
    """Whether contextmd's own answer is all that a slash command brings about, whatever the state."""
    word, rest = first_word(command.arguments.lower())
    if command.name == "handoff":
        return word == "search" or (word == "discard" and not rest)
    if command.name == "loop":
        return stands_for(command.arguments) != ""
    if command.name == "queue":
        return [part for part in command.arguments.lower().split() if part != "--global"] != ["next"]
    return command.name in ("cancel", "setup", "spawn", "status")


def stands_for(loop_arguments: str) -> str:
    """The other command that `/contextmd:loop` means with these arguments. Empty if they are a task."""
    if keywords.is_cancel(loop_arguments[:80], aliases=dict):
        return "cancel"
    return "status" if loop_arguments.removesuffix(":").lower() == "status" else ""


def cancels(command: Command) -> bool:
    return command.name == "cancel" or (command.name == "loop" and stands_for(command.arguments) == "cancel")


def starts_a_loop(command: Command | None) -> bool:
    if command is None:
        return False
    return command.name == MODE_KEYWORD or (command.name == "loop" and not stands_for(command.arguments))


def is_about_the_work(prompt: str) -> bool:
    """False for a prompt that only steers contextmd, which a handoff has no use for."""
    if keywords.handoff_request(prompt) is not None or keywords.is_continue(prompt):
        return False
    name, arguments = messages.slash_command(prompt)
    if name == _PREFIX + "loop":  # the only one that can state a task
        return not stands_for(arguments)
    return name not in [_PREFIX + command for command in _ANSWERED]


def first_word(arguments: str) -> tuple[str, str]:
    """The first word, and all that follows it."""
    parts = arguments.split(None, 1)
    if len(parts) == 2:
        return parts[0], parts[1]
    return arguments.strip(), ""
