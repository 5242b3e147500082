"""How commands read a file that is not Unicode. Hooks have no library, so they never import this."""

from __future__ import annotations

import functools
import re

from .output import warn

_WESTERN = "cp1252"
# Left to choose among all that it knows, the library takes most short Western files for something else.
_NAMES = {_WESTERN: "Windows-1252", "cp1251": "Windows-1251", "cp949": "CP949", "cp932": "Shift-JIS"}
# The library is shown only the lines that have such a word. A lone accent or quotation mark fits any code page,
# and English lines would outweigh the few that tell them apart. In Shift-JIS, half of a kana may be an ASCII byte.
_WORD_OUTSIDE_ASCII = re.compile(rb"[\x80-\xff]{5}|(?:[\x81-\x83].){2}")
_OUTSIDE_ASCII = re.compile(rb"[\x80-\xff]|(?<=[\x81-\x83]).")
# Fewer are as likely to be a list of accents, such as `äöüßÄÖÜ`, as a word.
_FEWEST_BYTES = 8
_LONE_LETTER_IN_A_WORD = re.compile(r"(?<=[a-z])[\u0400-\u04ff](?![\u0400-\u04ff])")
# A long text may have a slip of the keyboard or a damaged byte.
_LETTERS_FOR_A_MISFIT = 50
# By how much another reading must be less of a mess. It is the library's own limit for plausible text.
_WESTERN_LEAD = 0.2
# Korean with English words in it counts as a mess, so no reading is ruled out for that.
_ANY_MESS = 100.0


def choose(data: bytes, unicode_encoding: str, name: str) -> str:
    """The encoding of data that is not valid in `unicode_encoding`. It is a guess, so the user is told."""
    if _is_only_damaged(data, unicode_encoding):
        _tell(name, f"has bytes that are not {unicode_encoding.upper()}, which could not be read.")
        return unicode_encoding
    encoding = _detect(data)
    _tell(name, f"is not UTF-8, and was read as {_NAMES[encoding]}. If that is wrong, save it as UTF-8.")
    return encoding


def _is_only_damaged(data: bytes, encoding: str) -> bool:
    """The library rules an encoding out at its first bad byte, and would garble every good character for it."""
    readable = data.decode(encoding, "ignore")
    if readable.startswith("\ufeff"):
        return True  # its byte-order mark says what it is
    lost = len(data.decode(encoding, "replace")) - len(readable)
    whole = len(readable) - len(readable.encode("ascii", "ignore"))
    return whole >= lost


def _detect(data: bytes) -> str:
    import charset_normalizer  # slow to load, and needed for few files

    sample = b"\n".join(filter(_WORD_OUTSIDE_ASCII.search, data.splitlines()))
    if len(_OUTSIDE_ASCII.findall(sample)) < _FEWEST_BYTES:
        return _WESTERN
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=list(_NAMES), threshold=_ANY_MESS, preemptive_behaviour=False
    )
    mess = {encoding: match.chaos for match in matches for encoding in match.could_be_from_charset}
    mess[_WESTERN] = mess.get(_WESTERN, _ANY_MESS) - _WESTERN_LEAD
    possible = [encoding for encoding in mess if encoding == _WESTERN or _fits_throughout(data, encoding)]
    return min(possible, key=mess.__getitem__)


def _fits_throughout(data: bytes, encoding: str) -> bool:
    """The library has seen only some of the lines. In the others, `café` is no word of Russian or Korean."""
    if encoding not in _NAMES:
        return False
    text = data.decode(encoding, "replace")
    misfits = text.count("\ufffd") + len(_LONE_LETTER_IN_A_WORD.findall(text))
    return misfits * _LETTERS_FOR_A_MISFIT <= len(text) - len(text.encode("ascii", "ignore"))


@functools.cache  # a command may read a file many times
def _tell(name: str, fact: str) -> None:
    if name:
        warn(f"{name} {fact}")
