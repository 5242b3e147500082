"""Finding words in an issue that a stranger could not act on."""

from __future__ import annotations

import re

_VAGUE = re.compile(
    r"\b(?:works?(?: (?:correctly|properly|well|fine|as (?:expected|intended)))?|looks? (?:good|nice|better|right)"
    r"|no (?:bugs|issues|problems)|user[- ]friendly|high quality|fast(?:er)?|better|good|nice|clean|robust|done"
    r"|improved?|properly|correctly|appropriately|tbd|todo)\b"
)
_FILLER = {"it", "is", "are", "be", "the", "a", "should", "must", "everything", "all", "and", "feature", "code", "this"}
# A number or a quotation makes a criterion specific.
_SPECIFIC = re.compile(r"[\d`\"“]")

_QUOTED = re.compile(r"`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]{0,500}”")
_IMPLICIT = re.compile(
    r"\b(?:(?:as|like(?= we)) (?:we |previously )?(?:discussed|agreed|talked about)|like (?:before|last time)|(?:same )?as last time"
    r"|(?<!let )(?<!lets )(?<!if )(?<!so )(?<!do )you know\b(?= what| the drill| how|\s*[,.]|\s*$)"
    r"|the usual (?:way|thing|place)|per our (?:chat|call|conversation|discussion)|that thing)",
    re.IGNORECASE | re.MULTILINE,
)
# What follows such a phrase when it says where to look, as in "as discussed in notes.md".
_CITATION = re.compile(r" (?:in|at|on) (?:#\d|\[|https?:|\S+\.md)")

_ACRONYM = re.compile(r"(?<![\w/.-])[A-Z]{2,6}(?![\w/-]|\.\w)")
# "Time to live (TTL)" and "TTL (time to live)".
_ACRONYM_AFTER_MEANING = re.compile(r"\(([A-Z]{2,6})\)")
_ACRONYM_BEFORE_MEANING = re.compile(r"([A-Z]{2,6}) \(")
_KNOWN_ACRONYMS = set(
    """ADR AI API ASCII AWS BOM CD CI CLI CORS CPU CRLF CRUD CSRF CSS CSV DB DELETE DNS DOM EOF FAQ GB GET GPU GUI HEAD
    HTML HTTP HTTPS ID IDE IO IP ISO JPEG JS JSON JWT KB LF LLM MB MUST NOT NOTE OK ORM OS PATCH PATH PDF PNG POST PR
    PRD PUT QA RAM README REST RFC SDK SHA SPEC SQL SSH SSL SSO SVG TCP TLS TODO TOML TS TSV UI URI URL UTC UTF UUID UX
    XML XSS YAML""".split()  # noqa: SIM905
)


def is_vague(criterion: str) -> bool:
    """Whether fewer than two words are left once words such as "works" and "properly" are taken out."""
    if _SPECIFIC.search(criterion):
        return False
    words = re.sub(r"[^\w\s-]", " ", criterion.lower())
    if not _VAGUE.search(words):
        return False
    remaining = [word for word in _VAGUE.sub(" ", words).split() if word not in _FILLER]
    return len(remaining) < 2


def without_quotations(prose: str) -> str:
    """The text outside code spans and quotation marks."""
    return _QUOTED.sub(" ", prose)


def implicit_phrases(prose: str) -> set[str]:
    """Phrases such as "as discussed", which rely on something that is not written down."""
    phrases = set()
    for match in _IMPLICIT.finditer(prose):
        if not _CITATION.match(prose, match.end()):
            phrases.add(match.group().lower())
    return phrases


def undefined_acronyms(prose: str) -> set[str]:
    used = set(_ACRONYM.findall(prose))
    defined = set(_ACRONYM_AFTER_MEANING.findall(prose) + _ACRONYM_BEFORE_MEANING.findall(prose))
    return used - defined - _KNOWN_ACRONYMS
