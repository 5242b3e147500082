"""Telling what a message says from what only fills it."""

from __future__ import annotations

import re

# A frame of JavaScript, Java or C#; of Python, with its line of code; of Ruby; and of Go, Rust or gdb.
_FRAME = re.compile(
    r"""[ \t]+at[ ]\S.*\n
      | [ \t]*File[ ]".*",[ ]line[ ]\d+.*\n(?:[ ]{4}.*\n){0,2}
      | [ \t]+from[ ]\S+:\d+:in[ ].*\n
      | \S+\(.*\)\n\t\S+:\d+.*\n
      | [ \t]*(?:\#\d+[ ]+0x|\d+:[ ]+(?:0x|\w+::)).*\n
      | \S{0,100}[ ]?@[ ]?\S+:\d+(?::\d+)?\n
    """,
    re.VERBOSE,
)
_FRAMES_AT_EACH_END = 2
# On a longer line, matching could take time that grows with the square of its length.
_LONGEST_FRAME = 400
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+|\n+|\s[—–]\s")
_ANNOUNCEMENT = re.compile(
    r"(?:(?:now|next|first|then|also|so|ok|okay|good|great|perfect)\b\W*)*"
    r"(?:$|let me\b|let['’]s\b|i['’]ll\b|i will\b|i need to\b|i['’]m going to\b|i (?:now )?have (?:a |the |all |enough|everything))"
    r"|(?:now|next|also)\b",
    re.IGNORECASE,
)
_OPTION = re.compile(r"^\W{0,4}(?:\d|[A-Za-z])[.):]|\by/n\b", re.MULTILINE | re.IGNORECASE)
_GIVES_A_REASON = re.compile(r"\b(?:because|since|instead|rather than|so that)\b", re.IGNORECASE)


def squeeze_traces(message: str) -> str:
    """Of each stack trace, only the first and last frames are kept."""
    if message.count("\n") <= 2 * _FRAMES_AT_EACH_END:
        return message
    source = message + "\n"
    kept: list[str] = []
    frames: list[str] = []
    seen: set[str] = set()
    position = 0
    while position < len(source):
        end = source.index("\n", position) + 1
        frame = _FRAME.match(source, position) if end - position < _LONGEST_FRAME else None
        if frame:
            frames.append(frame.group())
            end = frame.end()
        else:
            kept += [_squeezed(frames, seen), source[position:end]]
            frames = []
        position = end
    return "".join([*kept, _squeezed(frames, seen)]).removesuffix("\n")


def _squeezed(frames: list[str], seen: set[str]) -> str:
    left_out = len(frames) - 2 * _FRAMES_AT_EACH_END
    if left_out < 2:
        return "".join(frames)
    first = "".join(frames[:_FRAMES_AT_EACH_END])
    trace = f"{first}[… {left_out} more frames …]\n{''.join(frames[-_FRAMES_AT_EACH_END:])}"
    if trace in seen:
        return "[… a stack trace like one above …]\n"
    seen.add(trace)
    return trace


def substance(words: str) -> int:
    """How many characters of the model's words do more than announce a step, as "Let me look at it." does."""
    sentences = _SENTENCE_END.split(words[:5_000])
    return sum(len(part) for part in sentences if not _ANNOUNCEMENT.match(part) or _GIVES_A_REASON.search(part))


def offers_a_choice(words: str) -> bool:
    return "?" in words or "？" in words or bool(_OPTION.search(words))
