"""The words that steer contextmd.

Every prompt passes through here and `re` is slow to load, so what needs it is imported only for a likely prompt.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    # It reads the settings, so it is called only for a prompt that may hold an alias.
    Aliases = Callable[[], dict[str, str]]

KEYWORD_MODES = ("ralph", "autopilot", "ultrawork", "ecomode", "hulw", "ultrapilot", "ultraqa")
# These are ordinary words, so only the slash command starts them.
MODES = (*KEYWORD_MODES, "pipeline", "swarm")

_CANCEL_ANYWHERE = ("cancelomc", "stopomc")
# These count only as the whole prompt.
_CANCEL = ("cancel", "stop", "abort", "취소", "중지")
_CONTINUE = ("continue", "resume", "go on", "keep going", "carry on", "계속")
_HANDOFF = ("handoff", "hand off", "전환")
_AROUND_CONTINUE = ("ok", "okay", "yes", "thanks", "now", "and")
# What people say around a cancel. An apostrophe of any kind has become a space, and longer phrases come first.
_AROUND_CANCEL = (
    *("that s enough", "that is enough", "thats enough", "never mind", "thank you", "i said", "you can"),
    *("let s", "lets", "for now", "all right", "alright", "right", "ok", "okay", "yes", "no", "hey", "wait"),
    *("actually", "just", "enough", "now", "here", "there", "immediately", "it", "this", "pls", "thanks"),
)

# How each tool is started on a prompt.
TOOLS = {
    "opencode": "opencode --prompt",
    "codex": "codex",
    "aider": "aider --message",
    "gemini": "gemini --prompt-interactive",
    "copilot": "copilot --interactive",
    "cursor": "cursor-agent",
}
# "switch to" is an everyday phrase, so it takes only the names that mean nothing else.
_SWITCH_TO = ("opencode", "codex", "aider")

_LONGEST_MODE = 40
_LONGEST_PHRASE = 80
# A prompt with one of these is a question, a quotation or code.
_NOT_IN_A_PHRASE = '?`"“/\\_=<'


def mode_request(prompt: str, aliases: Aliases) -> tuple[str, str] | None:
    """The mode and the task, if the prompt begins with `<mode>:`."""
    prompt = prompt.lstrip("\ufeff \t\r\n\xa0")
    word, colon, _ = prompt[:_LONGEST_MODE].replace("：", ":").partition(":")
    if not colon or len(word.split()) != 1:
        return None
    task = prompt[len(word) + 1 :]
    if not task.strip() or _is_code(task):
        return None

    mode = word.lower()
    if mode not in KEYWORD_MODES:
        mode = resolve_alias(word, aliases())
    return (mode, task.strip()) if mode else None


def _is_code(after_colon: str) -> bool:
    """As in `ralph::new()`, `ralph://host`, or pasted YAML."""
    if after_colon.startswith((":", "：", "//")):
        return True
    rest_of_line, _, next_lines = after_colon.partition("\n")
    return not rest_of_line.strip() and next_lines.startswith((" ", "\t"))


def lacks_colon(prompt: str) -> str:
    """The mode, if the prompt has all of a loop but the colon."""
    word = prompt[:_LONGEST_MODE].lstrip().partition(" ")[0].lower()
    if word not in KEYWORD_MODES:
        return ""
    _, command = split_until(prompt)
    return word if command else ""


def resolve_alias(word: str, aliases: dict[str, str]) -> str:
    for alias, mode in aliases.items():
        if alias.rstrip(":").lower() == word.lower():
            return mode.lower()
    return ""


def split_until(task: str) -> tuple[str, str]:
    """The task, and the command given with `--until`."""
    if "until" not in task:
        return task, ""
    from . import options

    return options.split_until(task)


def is_cancel(prompt: str, aliases: Aliases) -> bool:
    lowered = prompt.lower()
    for word in _CANCEL_ANYWHERE:
        if word in lowered:
            from . import prose

            if prose.says(word, lowered):
                return True
    return _is_one_of(_CANCEL, prompt, aliases, _AROUND_CANCEL)


def talks_of_stopping(prompt: str) -> bool:
    """Whether a prompt that is no cancel reads like a wish to end the loop."""
    from . import prose

    return prose.talks_of_stopping(prompt, KEYWORD_MODES)


def is_continue(prompt: str, aliases: Aliases = dict) -> bool:
    return _is_one_of(_CONTINUE, prompt, aliases, _AROUND_CONTINUE)


def handoff_request(prompt: str) -> str | None:
    """None if no handoff is asked for; else the tool to hand to, or "" for a fresh context."""
    phrase = " ".join(_words(prompt))
    if phrase in _HANDOFF:
        return ""
    if phrase == "handoff to cursor agent":
        return "cursor"
    lead, _, tool = phrase.rpartition(" ")
    if lead in ("handoff to", "hand off to"):
        return tool
    if lead == "switch to" and tool in _SWITCH_TO:
        return tool
    return None


def asks_broad_search(prompt: str) -> bool:
    from . import prose

    return prose.asks_broad_search(prompt)


def _is_one_of(phrases: tuple[str, ...], prompt: str, aliases: Aliases, also_ignored: tuple[str, ...]) -> bool:
    """Whether the prompt is one of `phrases`, give or take "the loop" or a mode's name."""
    words = _words(prompt)
    if not any(phrase.split()[0] in words for phrase in phrases):
        return False
    # Each word has spaces of its own, so that taking one out leaves its neighbours whole.
    spaced = f" {'  '.join(words)} "
    for ignored in (*also_ignored, "the", "loop", "mode", *MODES, *map(str.lower, aliases())):
        spaced = spaced.replace(f" {ignored.replace(' ', '  ')} ", "")
    words = spaced.split()
    if len(set(words)) == 1:  # as in "stop stop stop"
        words = words[:1]
    return " ".join(words) in phrases


def _words(prompt: str) -> list[str]:
    """A short phrase's words, less case, punctuation and "please". Any other prompt has none."""
    if len(prompt) > _LONGEST_PHRASE or any(mark in prompt for mark in _NOT_IN_A_PHRASE):
        return []
    letters = [character if character.isalnum() else " " for character in prompt.lower()]
    return [word for word in "".join(letters).split() if word != "please"]
