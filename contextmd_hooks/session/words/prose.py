"""Searching the user's own words in a prompt, which may be mostly pasted text."""

from __future__ import annotations

import re

_QUOTED_OR_CODE = r"`[^`]*`|\"[^\"]*\"|“[^“”]*”|‘[^‘’]*’|'(?<!\w')[^']*'(?!\w)|^(?: {0,3}>| {4}|\t).*"
_BROAD_SEARCH = (
    r"\b(?:investigate|audit|survey|explore|research|look (?:through|into)|dig into"
    r"|(?:find|list|locate|check|read|review) (?:all|every)|everywhere|search (?:for|through|the|all|across)"
    r"|(?:whole|entire|across the|throughout the) (?:code ?base|repo|project))|조사|탐색|모두 찾|전체 검색"
)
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


def asks_broad_search(prompt: str) -> bool:
    return bool(re.search(_BROAD_SEARCH, prompt[:_START_OF_A_PROMPT].lower()))
