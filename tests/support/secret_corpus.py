"""The texts in tests/corpus/, and how well a redactor does on them. They are model-written and model-labelled.

A case is one line, in which ⏎ is a line break and «» surround a secret. A placeholder in angle quotes is filled in
from a seed, so the repository holds nothing that looks like a credential. `held-out` is for the benchmark alone. Its
score means less with each rule that is changed to suit one of its cases, so a new case belongs in `tuning`.
"""

import random
import re
import string
import uuid
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parents[1] / "corpus"
PARTS = ("tuning", "held-out")
MARK = "[redacted]"

_ALPHANUMERIC = string.ascii_letters + string.digits
_ALPHABETS = {
    "alnum": _ALPHANUMERIC,
    "letters": string.ascii_letters,
    "lower": string.ascii_lowercase + string.digits,
    "small": string.ascii_lowercase,
    "UPPER": string.ascii_uppercase + "234567",
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "b64": _ALPHANUMERIC + "+/",
    "url": _ALPHANUMERIC + "-_",
    "strong": _ALPHANUMERIC + "!#$%&*+-=?@^_",
    "x": "x",
}
_WORDS = ("marigold", "thunder", "pelican", "saffron", "glacier", "lantern", "walnut", "harbour", "juniper", "biscuit")
_PLACEHOLDER = re.compile(r"‹(\w+):?(.*?)›")


class Case(NamedTuple):
    template: str
    # The text in pieces, of which every second one is a secret.
    pieces: list[str]

    @property
    def text(self):
        return "".join(self.pieces)

    def keeps_the_rest(self, result):
        """Whether all that is not secret is still there."""
        return bool(self._in_place_of_secrets(result))

    def is_caught(self, result):
        """Whether no character of a secret is left."""
        found = self._in_place_of_secrets(result)
        if found:
            return all(left == MARK for left in found.groups())
        return not any(
            piece[start : start + 3] in result for piece in self.pieces[1::2] for start in range(len(piece) - 2)
        )

    def _in_place_of_secrets(self, result):
        return re.fullmatch("(.*?)".join(map(re.escape, self.pieces[::2])), result, re.DOTALL)


class Score(NamedTuple):
    ordinary: int
    secrets: int
    # The templates of the cases that went wrong.
    changed: list[str]
    missed: list[str]
    overreached: list[str]


def filled(template, seed=0):
    """Each case has a generator of its own, so adding one changes no other."""
    chance = random.Random(f"{seed} {template}")
    text = _PLACEHOLDER.sub(lambda found: _value(chance, *found.groups()), template)
    return Case(template, re.split("[«»]", text.replace("⏎", "\n")))


def _value(chance, kind, argument):
    if kind in _ALPHABETS:
        return "".join(chance.choices(_ALPHABETS[kind], k=int(argument)))
    if kind in ("begin", "end"):
        return "-----" + " ".join(filter(None, (kind.upper(), argument, "PRIVATE KEY"))) + "-----"
    if kind == "pem":
        lines = [_value(chance, "b64", 64) for _ in range(chance.randint(2, 25))]
        return argument.join([*lines, _value(chance, "b64", chance.randrange(2, 62, 4)) + "=="])
    if kind == "uuid":
        return str(uuid.UUID(int=chance.getrandbits(128), version=4))
    if kind == "human":
        return _human_password(chance)
    count, separator = {"word": (1, ""), "phrase": (4, " "), "slug": (3, "-")}[kind]
    return separator.join(chance.sample(_WORDS, count))


def _human_password(chance):
    first, second = chance.sample(_WORDS, 2)
    number = chance.choice((chance.randint(1, 99), chance.randint(1970, 2030)))
    disguised = first.title().translate(str.maketrans("aeio", "4310"))
    return chance.choice(
        (
            f"{first}{number}",
            f"{first.title()}{number}!",
            f"{first.title()}{second.title()}{number}",
            f"{first.title()}_{number}",
            f"{disguised}#{number}",
        )
    )


def cases(part, kind, seeds=1):
    """`kind` is "ordinary" or "secrets". Each template is filled in once for each seed."""
    lines = (FOLDER / part / f"{kind}.txt").read_text(encoding="utf-8").splitlines()
    return [filled(line, seed) for line in lines if not line.startswith("## ") for seed in range(seeds)]


def score(redactor, part, seeds=1):
    ordinary = cases(part, "ordinary", seeds)
    results = [(case, redactor(case.text)) for case in cases(part, "secrets", seeds)]
    return Score(
        ordinary=len(ordinary),
        secrets=len(results),
        changed=[case.template for case in ordinary if redactor(case.text) != case.text],
        missed=[case.template for case, result in results if not case.is_caught(result)],
        overreached=[case.template for case, result in results if not case.keeps_the_rest(result)],
    )
