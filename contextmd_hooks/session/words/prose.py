"""Searching the user's own words in a prompt, which may be mostly pasted text."""

from __future__ import annotations

import re

_QUOTED_OR_CODE = r"`[^`]*`|\"[^\"]*\"|“[^“”]*”|‘[^‘’]*’|'(?<!\w')[^']*'(?!\w)|^(?: {0,3}>| {4}|\t).*"
_BROAD_SEARCH = (
    r"\b(?:investigate|audit|survey|explore|research|look (?:through|into)|dig into"
    r"|(?:find|list|locate|check|read|review) (?:all|every)|everywhere|search (?:for|through|the|all|across)"
    r"|(?:whole|entire|across the|throughout the) (?:code ?base|repo|project))|조사|탐색|모두 찾|전체 검색"
)
_STOP = r"(?:stop(?:ping)?|cancel(?:l?ing)?|abort(?:ing)?|end|kill|quit|halt|terminate)"
_NEGATED = r"(?:\bnot|n['’]t|\bdont|\bnever|\bno need to)\b[^.,;!?\n]*"
# With one of these after it, "stop the loop" is about a loop in the code.
_A_CONDITION = r" (?:when|once|if|after|early|as soon as|(?:at|on) the|in \w+[._(])"
_A_WISH = r"(?:(?:we|you) (?:should|can|could)|(?:should|can|could) (?:we|you)|let['’]?s|please|(?:time|want|you) to)"
# These bound the time spent on a large paste.
_AROUND_A_WORD = 500
_START_OF_A_PROMPT = 4000


def says(word: str, prompt: str) -> bool:
    """Whether `word` stands alone outside quotes and code, and is no part of a path or a name."""
    alone = rf"(?<![\w/.-]){word}(?![\w/(-]|\.\w)"
    outside_fences = prompt.replace("~~~", "```").split("```")[::2]
    for passage in outside_fences:
        position = passage.find(word)
        while position >= 0:
            start, end = _line_around(passage, position)
            unquoted = re.sub(_QUOTED_OR_CODE, " ", passage[start:end])
            if re.search(alone, unquoted):
                return True
            position = passage.find(word, end)
    return False


def _line_around(passage: str, position: int) -> tuple[int, int]:
    earliest = max(position - _AROUND_A_WORD, 0)
    latest = position + _AROUND_A_WORD
    start = max(passage.rfind("\n", earliest, position) + 1, earliest)
    end = passage.find("\n", position, latest)
    if end < 0:
        return start, latest
    return start, end


def talks_of_stopping(prompt: str, modes: tuple[str, ...]) -> bool:
    outside_fences = " ".join(prompt[:_START_OF_A_PROMPT].lower().split("```")[::2])
    unquoted = re.sub(_QUOTED_OR_CODE, " ", outside_fences, flags=re.MULTILINE)
    affirmed = re.sub(_NEGATED, " ", unquoted)
    loop = rf"(?:(?:the|this|that|your|whole|current) )*(?:{'|'.join(modes)}|loop(?:ing)?)(?: loop)?\b"
    ways_to_say_it = (
        rf"\b{_STOP} {loop}(?!(?: loop)?{_A_CONDITION})",
        rf"\b(?:the|this) {loop} (?:should|must|can|has to|needs to|to) (?:stop|end|be \w+ed)\b(?!{_A_CONDITION})",
        rf"\b{_A_WISH} (?:just )?{_STOP}(?: (?:it|this|here|for|right|now))*(?:[.,;!?](?!\w)|\s*$)",
    )
    return any(re.search(way, affirmed) for way in ways_to_say_it)


def asks_broad_search(prompt: str) -> bool:
    return bool(re.search(_BROAD_SEARCH, prompt[:_START_OF_A_PROMPT].lower()))
