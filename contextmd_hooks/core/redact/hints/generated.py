"""A long random value that is not given to a name, but has a secret's word nearby or a prefix of some issuer's."""

from __future__ import annotations

import string
from collections.abc import Iterator

from .. import names, shapes
from ..names import Kind
from ..shapes import Shape
from ..spans import Certainty, Span, Text, compiled, mask_of, word_set

_MASK = mask_of(string.ascii_letters + string.digits + "_-+/=.~")
_SHORTEST = 24
_MOST_CONTEXT = 100
_MOST_WORDS = 8
_COMMIT_DIGITS = 40
_SHORTEST_UNNAMED = 32
# It has a digit near its start, which spares a look at every long name in a program.
_VALUE = r"(?:[\w.-]{1,60}=(?=[^=]))?(?=\D{0,60}\d)(?P<value>[\w+/.~-]{23,}[\w+/-]={0,2})\.?$"
# Issuers are too many to list, and most of them write a token in this way. An object's id is shorter.
_PREFIXED = (
    r"(?!(?:pk|pub|sha|cs|pi|seti|id|req|msg|test)[_-])(?:[a-z]{2,10}[_-]){1,2}(?P<body>[A-Za-z0-9][\w+/=-]{31,})$"
)
# The forms of those that do not. These marks are too short or too plain to be unmistakable.
_MARKED = r"""(?:
    (?:key|pul|xkeysib|xsmtpsib)-[0-9a-f]{32}[\w-]* | (?:sq[apu]|lsv2_(?:pt|sk)|bkua|rpa|shippo_live)_[0-9a-f]{32}\w*
  | [0-9a-f]{32}-us\d\d? | pat-(?:na|eu)\d-[0-9a-f-]{36} | pat\w{14}\.[0-9a-f]{64} | \w{14}\.atlasv1\.[\w-]{60,}
  | NR(?:AK|II)-[\w-]{27,} | EAA[A-Za-z0-9]{90,} | [\w.~-]{3}\dQ~[\w.~-]{31,34} | [MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,38}
  | (?<=\d:)AA[\w-]{33} | (?:re|rnd|figd)_(?=.*[A-Z])(?=.*\d)[\w-]{28,}
)$"""
_BOT_NUMBER = r"\b\d{8,10}:\Z"
_IS_NAMED_AFTER = r"""["'`]?[ ](?:is|as)[ ](?:my|the|our|your)[ ](?:\w{1,20}[ ])?(?:api[ ]key|token|secret)\b"""
_IS_NAMED_BEFORE = (
    r"""(?i)(?: \b(?:my|our|your|the|this)[ ](?:\w{1,20}[ ])?key(?:[ ]is|:)?[ ]["'`]? | [?&]key= | _pat=["']? )$"""
)
_PATH_OR_PUBLIC = r"""[.~] | [a-z]{3,}\.[a-z_]{3} | pk_ | sha\d | AAAA | MII
  | .{0,80}(?:\.[a-z]{2,4}(?:$|/) | /[a-z]{4,}/ | [_-][a-z]{4,}[_-][a-z]{4})"""
_OTHER_CUES = {
    **dict.fromkeys(("login", "unseal", "fernet", "jwt", "hmac", "bearer", "dockerconfigjson"), Kind.TOKEN),
    **dict.fromkeys(("appid", "pepper", "pat", "nuget"), Kind.SECRET),
}
# What is named by one of these is random too, and is no secret.
_NOT_SECRET = word_set("""
    id ids uuid sha md hash digest checksum integrity fingerprint thumbprint etag commit revision nonce public pub
    publishable site ssh cert certificate ca page cursor cache base png request trace session file host pin
    user customer order run job build blob object address mint h
""")


def find(text: Text) -> Iterator[Span]:
    for run_start, run_end in text.runs(_MASK, _SHORTEST):
        is_after_an_escape = text.raw.endswith("\\", 0, run_start)
        found = compiled(_VALUE).match(text.raw, run_start + is_after_an_escape, run_end)
        if not found or shapes.is_blanked(found["value"]):
            continue
        start, end = found.span("value")
        if compiled(_MARKED).match(text.raw, start, end) or _is_a_secret(text, start, end):
            # A Telegram token begins with its bot's number.
            number = compiled(_BOT_NUMBER).search(text.raw, max(start - _MOST_CONTEXT, 0), start)
            yield Span(number.start() if number else start, end, Certainty.SURE)


def _is_a_secret(text: Text, start: int, end: int) -> bool:
    value = text.raw[start:end]
    if compiled(_PATH_OR_PUBLIC).match(value) or shapes.of(value) not in (Shape.HEX, Shape.RANDOM):
        return False
    lead = _lead(text, start)
    kind = _nearest_kind(lead)
    if kind is Kind.ORDINARY:
        return False
    if compiled(_IS_NAMED_BEFORE).search(lead) or compiled(_IS_NAMED_AFTER).match(text.lower, end):
        return True
    if not shapes.is_scrambled(value):
        # In one case only, it may as well be a commit, a UUID or a file's name.
        return kind is Kind.SECRET and value.isalnum() and len(value) != _COMMIT_DIGITS
    prefixed = compiled(_PREFIXED).match(value)
    is_a_variables = value.isalnum() and len(value) >= _SHORTEST_UNNAMED and compiled(r"\b[A-Z_]{4,}=.?$").search(lead)
    return bool(kind or is_a_variables or (prefixed and shapes.is_scrambled(prefixed["body"])))


def _lead(text: Text, position: int) -> str:
    """What stands before it on its line. If nothing does, the line above that announces it."""
    before = text.raw[max(position - _MOST_CONTEXT, 0) : position]
    above, _, line = before.rpartition("\n")
    if line.strip(" \t>\"'`"):
        return line
    heading = compiled(r"([^\n]*:)\s*(?:```\w*\s*)?\Z").search(above)
    return heading[1] if heading else ""


def _nearest_kind(lead: str) -> Kind | None:
    """By the last word that says anything."""
    # The letters of another random value could spell anything.
    words = names.words_of(compiled(r"[A-Za-z0-9+/]{24,}").sub(" id ", lead))
    for before, word in reversed(list(zip(["", *words], words))[-_MOST_WORDS:]):
        if word in _NOT_SECRET or (before in _NOT_SECRET and word in ("key", "keys", "token")):
            return Kind.ORDINARY
        if word in _OTHER_CUES:
            return _OTHER_CUES[word]
        kind = names.kind_of(f"{before} {word.replace('keys', 'key').replace('tokens', 'token')}")
        if word in ("key", "token") or (kind is not Kind.ORDINARY and any(part in word for part in names.PARTS)):
            return kind
    return None
