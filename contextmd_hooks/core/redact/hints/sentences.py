"""A password as people tell it to each other: some words away from its name, or after the name of a user.

Such a password has a digit. Few words do, so the search begins with those and then reads what stands around them.
"""

from __future__ import annotations

import string
from collections.abc import Iterator

from .. import verdicts
from ..names import Kind
from ..spans import Span, Text, compiled, mask_of
from ..verdicts import Place

_CHARACTERS = string.ascii_letters + string.digits + "_!@#$%^&*+=?~-"
_MASK = mask_of(_CHARACTERS, digit="0")
_LENGTHS = range(7, 65)
_MOST_CONTEXT = 120
# What announces a password holds one of these, which are much quicker to look for.
_CUES = r"pass|log(?:ged|ging)?[ -]?in|sign|cred|account|auth|admin|root|[ ]/[ ]|woo?r[dt]|contrase|senha|identified|net[ ]|[^\0-~]"

# A ticket, an option, a setting, or a number with its unit.
_SOMETHING_ELSE = r"[A-Za-z]{1,12}[\#-]\d{1,6}$ | - | \w+=\w | [\d_+-]+[a-z]{0,3}$"
_END = r"""["'`]?[.,;)]?(?:$|[\s\0]|[^\0-~])"""
# After any other word, "password" only describes that word, as in "password field".
_GOES_ON = r"(?:for|of|on|to|in|i|we|you|that|is|was|has|should|will|\([\w ]{1,30}\))"
_LINK = r"(?:[ ](?:is|was|be|still|now|just|(?:set|changed|updated)[ ](?:it[ ])?to|--?>?|[–—→])|[ ]?:)"
_USER = r"""["'`]?(?!git@)[\w.@+-]{2,60}["'`]?"""
_LOGGING_IN = r"""(?: (?:log(?:ged|ging)?|sign(?:ed)?)[ -]?in | cred(?:ential)?s? | account | pass(?:word)? )
    (?:[ ](?:for|to|on|at)(?:[ ][^\s]{1,60}){1,3}?)? (?:[ ](?:as|with|using|is|are):?|:)"""
_BEFORE = rf"""(?:
      pass(?:word|phrase|code)(?:[ ]{_GOES_ON}(?:[ ][\w.@'-]{{1,30}}){{0,7}}?)?{_LINK}[ ]
    | {_LOGGING_IN}[ ]{_USER}(?:[ ]?/[ ]?|:)
    | in[ ]with[ ](?:admin|root|[\w.+-]{{1,40}}@[\w.-]{{4,60}})[ ]and[ ]
    | (?:,|\b(?:db|admin|root|my))[ ]pass(?:[ ](?:is|to))?[ ] | identified[ ]by[ ] | net[ ]user[ ]{_USER}[ ]
    | (?<![\w/.:-])(?:admin|administrator|root)(?:[ ][/|][ ]|:)
    | @[\w.-]{{4,60}}[ ]/[ ]
    | (?:auth|cred(?:ential)?s?)(?:=|:[ ])["']?[\w.-]{{2,40}}[:/]
    | (?:passwort|kennwort|wachtwoord|passe|contrase[ñn]a|senha|пароль|密[码碼]|パスワード|비밀번호)
      (?:[ ](?:ist|is|est|es|é)|[ ]?[:=：是は는])[ ]?
    )["'`]?\Z"""
_AFTER = (
    r"""["'`]?[ ](?:as|is|for)[ ](?:the|your|my)[ ](?:\w{1,20}[ ])?password(?:$|[^\w -]|[ ](?:for|and|to|on|when)\b)"""
)


def find(text: Text) -> Iterator[Span]:
    for start, end in _words_with_a_digit(text):
        word = text.raw[start:end]
        if not compiled(_END).match(text.raw, end) or compiled(_SOMETHING_ELSE).match(word):
            continue
        before = text.line_before(start, _MOST_CONTEXT).lower()
        is_announced = compiled(_CUES).search(before) and compiled(_BEFORE).search(before)
        if is_announced or compiled(_AFTER).match(text.raw, end):
            yield Span(start, end, verdicts.certainty(word, Kind.PASSWORD, Place.LOOSE))


def _words_with_a_digit(text: Text) -> Iterator[tuple[int, int]]:
    # A character outside ASCII ends a word, so it must not pass for a question mark.
    mask = text.raw.replace("?", "!").encode("ascii", "replace").replace(b"?", b" ").translate(_MASK) + b" "
    digit = mask.find(b"x0")
    while digit >= 0:
        start = mask.rfind(b" ", 0, digit) + 1
        end = mask.find(b" ", digit)
        if end - start in _LENGTHS:
            yield start, end
        digit = mask.find(b"x0", end)
