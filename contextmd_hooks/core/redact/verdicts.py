"""How certain a secret is, from its shape, the kind of its name, and the place where it stands."""

from __future__ import annotations

from enum import Enum, auto

from . import shapes
from .names import Kind
from .shapes import Shape
from .spans import Certainty, compiled

NONE = Certainty.NONE
DOUBTFUL = Certainty.DOUBTFUL
SURE = Certainty.SURE


class Place(Enum):
    # What stands here is data: a quoted string that is assigned, `NAME=value`, the password in a URL.
    LITERAL = auto()
    # It probably is, but could be a variable or a word of a sentence: `password: value`, `--password value`.
    SETTING = auto()
    # It only follows the name: "the password is value", `password = value`.
    LOOSE = auto()


# The certainty as a literal, as a setting, and loose. What is not listed is no secret.
_TABLE = {
    (Kind.PASSWORD, Shape.RANDOM): (SURE, SURE, SURE),
    (Kind.PASSWORD, Shape.HEX): (SURE, SURE, SURE),
    (Kind.PASSWORD, Shape.MIXED): (SURE, SURE, SURE),
    (Kind.PASSWORD, Shape.NUMBER): (SURE, SURE, DOUBTFUL),
    (Kind.PASSWORD, Shape.WORDS): (SURE, DOUBTFUL, NONE),
    (Kind.SECRET, Shape.RANDOM): (SURE, SURE, SURE),
    (Kind.SECRET, Shape.HEX): (SURE, SURE, SURE),
    (Kind.SECRET, Shape.MIXED): (SURE, SURE, DOUBTFUL),
    (Kind.SECRET, Shape.NUMBER): (SURE, DOUBTFUL, NONE),
    (Kind.SECRET, Shape.WORDS): (SURE, NONE, NONE),
    (Kind.TOKEN, Shape.RANDOM): (SURE, SURE, SURE),
    (Kind.TOKEN, Shape.HEX): (SURE, SURE, SURE),
    (Kind.TOKEN, Shape.MIXED): (DOUBTFUL, DOUBTFUL, NONE),
    (Kind.KEY, Shape.RANDOM): (SURE, SURE, SURE),
    (Kind.KEY, Shape.HEX): (DOUBTFUL, DOUBTFUL, NONE),
}
_SHORTEST = {Kind.PASSWORD: 4, Kind.SECRET: 8, Kind.TOKEN: 8, Kind.KEY: 20}
# Outside a literal, a shorter number is a count, and a shorter word is a variable or a word of the sentence.
_SHORTEST_BARE = 6
# A token or a key is text in some encoding, which has few signs.
_ENCODED = r"[\w+/=.:~%|!$*-]+$"
# Nobody types such a value for a test.
_LONG_AND_DENSE = r"(?=.*[a-z])(?=.*[A-Z])[\w+/=~.-]{32,}$"


def certainty(value: str, kind: Kind, place: Place) -> Certainty:
    if kind is Kind.ORDINARY or len(value) < _SHORTEST[kind]:
        return NONE
    if place is not Place.LITERAL and len(value) < _SHORTEST_BARE:
        return NONE
    if kind in (Kind.KEY, Kind.TOKEN) and not compiled(_ENCODED).match(value):
        return NONE
    shape = shapes.of(value)
    if shape is Shape.RANDOM and kind in (Kind.SECRET, Kind.PASSWORD) and compiled(_LONG_AND_DENSE).match(value):
        return Certainty.UNMISTAKABLE
    row = _TABLE.get((kind, shape), (NONE, NONE, NONE))
    return dict(zip(Place, row))[place]
