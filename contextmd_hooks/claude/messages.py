"""Telling what a person typed from what Claude Code put in their place."""

from __future__ import annotations

from . import scheduled_prompts

INTERRUPTED = "[Request interrupted by user"
# The first line of the message that stands for a summary which Claude Code could not write.
IN_PLACE_OF_A_SUMMARY = "contextmd: the compaction failed, so the handoff takes the summary's place."
# An editor puts blocks such as <ide_opened_file> and <ide_selection> before the typed words.
_EDITOR_OPENS = "<ide_"
_EDITOR_CLOSES = "</ide_"
_MACHINE_STARTS = (
    "<task-notification",
    "<system-reminder",
    "<local-command",
    "<bash-",
    "<user-prompt-submit",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "<channel ",
    "<scheduled-task",
    "Caveat: The messages below",
    "Stop hook feedback:",
    '{"task_id":',
    "This session is being continued from",
    IN_PLACE_OF_A_SUMMARY,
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


def without_editor_blocks(text: str) -> str:
    """A selection may hold closing tags of its own, so all up to the last one is taken to be the editor's."""
    before, opening, blocks = text.partition(_EDITOR_OPENS)
    begins_a_line = not before.rpartition("\n")[2].strip()
    if not opening or not begins_a_line:
        return text
    name = blocks.partition(">")[0].partition(" ")[0]
    if f"{_EDITOR_CLOSES}{name}>" not in blocks:
        # At the start it is a block that was cut short. Further on, the user has typed the tag.
        return text if before.strip() else ""
    last_tag_and_words = blocks.rpartition(_EDITOR_CLOSES)[2]
    words = last_tag_and_words.partition(">")[2]
    return (before + words).strip()


def was_typed(sent: str, scheduled_keys: list[str], start_dir: str) -> bool:
    """Whether a person is behind a prompt, which is given as it was sent."""
    words = without_editor_blocks(sent)
    is_only_blocks = bool(sent) and not words
    if is_only_blocks or is_machine_text(words):
        return False
    # The model can write an editor's block into a prompt that it schedules, so both forms are looked up.
    return not any(scheduled_prompts.is_scheduled(form, scheduled_keys, start_dir) for form in {sent, words})


def as_typed(stored: str) -> str:
    """A prompt from the transcript, where Claude Code stores a slash command as tags."""
    text = without_editor_blocks(stored).strip()
    if not text.startswith("<command-"):
        return text
    name = _inside_tag("command-name", text)
    arguments = _inside_tag("command-args", text)
    return f"{name} {arguments}".strip()


def _inside_tag(tag: str, text: str) -> str:
    after_opening = text.partition(f"<{tag}>")[2]
    return after_opening.rpartition(f"</{tag}>")[0]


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
