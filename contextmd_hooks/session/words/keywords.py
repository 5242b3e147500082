"""Judging a prompt. Every prompt passes through here, so `re` is loaded only once one looks promising."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

KEYWORD_MODES = ("ralph", "autopilot", "ultrawork", "ecomode", "hulw", "ultrapilot", "ultraqa")
# These are ordinary words, so only the slash command starts them.
MODES = (*KEYWORD_MODES, "pipeline", "swarm")
CANCEL_WORDS = ("cancelomc", "stopomc", "cancel", "stop", "abort", "취소", "중지")
_CONTINUE = ("continue", "resume", "go on", "keep going", "carry on", "계속")
_HANDOFF = ("handoff", "hand off", "전환")
# How each tool is started on a prompt. "switch to" is an everyday phrase, so it takes only the first three.
TOOLS = {
    "opencode": "opencode --prompt",
    "codex": "codex",
    "aider": "aider --message",
    "gemini": "gemini --prompt-interactive",
    "copilot": "copilot --interactive",
    "cursor": "cursor-agent",
}


def mode_request(prompt: str, aliases: Callable[[], dict[str, str]]) -> tuple[str, str] | None:
    """The mode and the task, if the prompt begins with `<mode>:`."""
    prompt = prompt.lstrip("\ufeff \t\r\n\xa0")
    word, colon, _ = prompt[:40].replace("：", ":").partition(":")
    rest = prompt[len(word) + 1 :]
    if not colon or len(word.split()) != 1 or rest.startswith((":", "：", "//")) or not rest.strip():
        return None
    first, _, following = rest.partition("\n")
    if not first.strip() and following.startswith((" ", "\t")):
        return None  # pasted YAML
    mode = word.lower() if word.lower() in KEYWORD_MODES else resolve_alias(word, aliases())
    return (mode, rest.strip()) if mode else None


def lacks_colon(prompt: str) -> str:
    """The mode, if the prompt has all of a loop but the colon."""
    word = prompt[:40].lstrip().partition(" ")[0].lower()
    return word if word in KEYWORD_MODES and split_until(prompt)[1] else ""


def resolve_alias(word: str, aliases: dict[str, str]) -> str:
    return next((mode.lower() for alias, mode in aliases.items() if alias.rstrip(":").lower() == word.lower()), "")


def split_until(task: str) -> tuple[str, str]:
    """The task, and the command given with `--until`.

    It counts only at the start of the task, or at the end of its first or last line, so
    that one in pasted text, or in talk of `git log --until`, is not run.
    """
    if "until" not in task:
        return task, ""
    import re

    flag = r"(?<!\S)(?:--|—|–)until[ =]+"
    quoted = r"""(?:"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|[“„]([^“”\n]+)[”“]|‘([^’\n]+)’|`([^`\n]+)`)"""
    ending = re.compile(rf"""{flag}(?:{quoted}\.?|(\.{{0,2}}/[^\s"'`“‘]+|true|false))[ \t\r]*$""")
    first_end = len(task.partition("\n")[0])
    match = (
        re.match(rf"{flag}{quoted}(?=\s|$)", task)
        or ending.search(task, max(first_end - 4000, 0), first_end)
        or ending.search(task, max(len(task) - 4000, 0))
    )
    if not match or re.search(r"\b(?:log|logs|shortlog|journalctl) (?:-\S+ )*$", task[: match.start()][-100:]):
        return task, ""
    command = match[1].replace('\\"', '"') if match[1] else next(filter(None, match.groups()))
    return (task[: match.start()].rstrip() + task[match.end() :]).strip(), command.strip()


def _words(prompt: str) -> list[str]:
    """A short prompt's words, less case, punctuation and "please". A long prompt has none."""
    if len(prompt) > 80 or "?" in prompt or any(mark in prompt for mark in '`"“/\\_=<'):
        return []
    return [w for w in "".join(c if c.isalnum() else " " for c in prompt.lower()).split() if w != "please"]


def _without_loop(
    prompt: str, aliases: Callable[[], dict[str, str]], wanted: tuple[str, ...], also: tuple[str, ...] = ()
) -> bool:
    """Whether the prompt is one of `wanted`, give or take "the loop" or a mode's name."""
    words = _words(prompt)
    if not any(phrase.split()[0] in words for phrase in wanted):
        return False
    filler = {"the", "loop", "mode", *also, *(alias.lower() for alias in aliases()), *MODES}
    rest = [word for word in words if word not in filler]
    return " ".join(rest) in wanted or (len(set(rest)) == 1 and rest[0] in wanted)


def is_cancel(prompt: str, aliases: Callable[[], dict[str, str]]) -> bool:
    lowered = prompt.lower()
    return any(_in_prose(word, lowered) for word in CANCEL_WORDS[:2]) or _without_loop(
        prompt, aliases, CANCEL_WORDS[2:]
    )


def _in_prose(word: str, prompt: str) -> bool:
    """Whether `word` stands alone outside quotes and code. Only the lines that hold it are examined."""
    if word not in prompt:
        return False
    import re

    quoted = r"`[^`]*`|\"[^\"]*\"|“[^“”]*”|‘[^‘’]*’|'(?<!\w')[^']*'(?!\w)|^(?: {0,3}>| {4}|\t).*"
    alone = rf"(?<![\w/.-]){word}(?![\w/(-]|\.\w)"
    for outside in prompt.replace("~~~", "```").split("```")[::2]:
        at = outside.find(word)
        while at >= 0:
            low, high = max(at - 500, 0), at + 500
            start, end = outside.rfind("\n", low, at) + 1 or low, outside.find("\n", at, high)
            end = high if end < 0 else end
            if re.search(alone, re.sub(quoted, " ", outside[start:end])):
                return True
            at = outside.find(word, end)
    return False


def is_continue(prompt: str, aliases: Callable[[], dict[str, str]] = dict) -> bool:
    return _without_loop(prompt, aliases, _CONTINUE, ("ok", "okay", "yes", "thanks", "now", "and"))


def handoff_request(prompt: str) -> str | None:
    """None if no handoff is asked for; else the tool to hand to, or "" for a fresh context."""
    words = _words(prompt)
    if " ".join(words) in _HANDOFF:
        return ""
    lead = " ".join(words[:-1])
    if lead == "switch to" and words[-1] in list(TOOLS)[:3]:
        return words[-1]
    if lead in ("handoff to", "hand off to"):
        return words[-1]
    return "cursor" if words[-2:] == ["cursor", "agent"] and " ".join(words[:-2]) == "handoff to" else None


def asks_broad_search(prompt: str) -> bool:
    import re

    pattern = (
        r"\b(?:investigate|audit|survey|explore|research|look (?:through|into)|dig into"
        r"|(?:find|list|locate|check|read|review) (?:all|every)|everywhere|search (?:for|through|the|all|across)"
        r"|(?:whole|entire|across the|throughout the) (?:code ?base|repo|project))|조사|탐색|모두 찾|전체 검색"
    )
    return bool(re.search(pattern, prompt[:4000].lower()))
