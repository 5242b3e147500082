"""Tokens that their issuer marks, which are credentials whatever surrounds them."""

from __future__ import annotations

import string
from collections.abc import Iterator

from . import shapes
from .spans import Certainty, Span, Text, compiled, mask_of

_TOKEN = r"""
    # It begins a word, or follows an escape: \n in a string, %3D in a URL, or a terminal's colour.
    # The first test only spares the others in the middle of a word.
    (?<!\w{4})
    (?: (?<![\w-]) | (?<=\\[nrt]) | (?<=%[0-9A-F]{2}) | (?<=\[\dm) | (?<=[\[;]\d\dm) )
    (?: sk-(?:ant|proj|svcacct|or)-[\w-]{12,} | sk-[\w-]{20,}
      | [sr]k_(?:live|test)_\w{12,} | whsec_\w{20,} | sq0(?:atp|csp)-[\w-]{22,} | shp(?:at|ca|pa|ss)_[a-f0-9]{32}
      | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | gl(?:pat|rt|dt|ptt)-[\w-]{16,}(?:\.\w\w\.\w{9})?
      | xox[abeprs]-[\w-]{10,} | xapp-\d-[\w-]{10,} | ATATT3[\w-]{40,}(?:=\w{8})? | lin_api_\w{32,} | ntn_\w{40,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,} | ya29\.(?:c\.)?[\w-]{20,} | GOCSPX-[\w-]{24,}
      | gsk_[A-Za-z0-9]{20,} | xai-[A-Za-z0-9]{20,} | pplx-[A-Za-z0-9]{20,} | hf_[A-Za-z0-9]{30,} | r8_[A-Za-z0-9]{36,}
      | do[opr]_v1_[a-f0-9]{30,} | dapi[a-f0-9]{32} | sbp_[a-f0-9]{40} | sb_secret_[\w-]{20,} | glsa_\w{32,}
      | npm_[A-Za-z0-9]{30,} | pypi-[\w-]{40,} | rubygems_[a-f0-9]{48} | dckr_pat_[\w-]{24,}
      | hv[sb]\.[\w-]{24,} | dp\.(?:pt|ct|sa)\.\w{40,} | tskey-[a-z]{3,8}-[\w-]{20,} | AGE-SECRET-KEY-1[A-Z0-9]{58}
      | SG\.[\w-]{16,}\.[\w-]{16,} | PMAK-[a-f0-9-]{50,}
      | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}
    )"""

# The name of a branch or a file, such as `sk-1234-add-login-page-v2`.
_SLUG = r"[a-z]+(?:[-_](?:[a-z]{1,14}\d{0,2}|[A-Z]{1,5}|\d{1,8})){4,}$"

# Every token lies in a long run of these characters.
_MASK = mask_of(string.ascii_letters + string.digits + "_.-=")
_SHORTEST = 20


def find(text: Text) -> Iterator[Span]:
    for start, end in text.runs(_MASK, _SHORTEST):
        for match in compiled(_TOKEN).finditer(text.raw, start, end):
            if not _is_an_example(match[0]):
                yield Span(match.start(), match.end(), _certainty(match[0]))


def _is_an_example(token: str) -> bool:
    """As in `sk_test_your_key_goes_here`, or a package whose name begins like a token."""
    has_separate_words = compiled(r"[-_][A-Za-z]{2,12}[-_][A-Za-z]{2,12}(?:[-_]|$)").search(token)
    if shapes.is_blanked(token) or compiled(_SLUG).match(token):
        return True
    return bool(has_separate_words and shapes.is_made_of_words(token))


def _certainty(token: str) -> Certainty:
    """A token that is typed for a test counts or spells the alphabet, and must not stop a commit."""
    is_typed = compiled(r"1234567|(?i:abcdefg)|abc123|abcdef123").search(token)
    return Certainty.SURE if is_typed else Certainty.UNMISTAKABLE
