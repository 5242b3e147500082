"""Secrets that have no name beside them, and are known by their place in a command, a statement or a call."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from . import values
from .names import Kind
from .spans import Span, Text, compiled
from .verdicts import Place


class _Form(NamedTuple):
    # In lower case. The pattern is tried wherever one of these stands, and ends where the value begins.
    words: tuple[str, ...]
    pattern: str
    # The place of a value that has no quotes. One that has is a literal, unless this is loose.
    place: Place = Place.SETTING
    kind: Kind = Kind.PASSWORD


# The rest of one command, which may go on after a backslash.
_ARGUMENTS = r"(?:[^\n|;&`\0\\]|\\\r?\n?){0,200}?"
# Elsewhere "login" may name a test or a page, and `-p` a plugin or a project.
_OF_A_CLIENT = r"(?:(?<=docker[ ])|(?<=podman[ ])|(?<=registry[ ])|(?<=\b(?:az|oc|cf)[ ]))"
_USER = r"""[\w.@$\\{}-]{1,100}"""
_AFTER_A_USER = r"""(?i)(?:auth[ ]?=[ ]?|auth|login|credentials?)\([ ]?["'][\w.@-]{1,100}["'],[ ]?(?=["'])"""
_PIPED_IN = r"echo[ ](?:-n[ ])?(?=\S{4,200}[ ]?\|[^\n\0]{0,200}?(?:--password-stdin|--with-token|sudo[ ]-S))"
# The statement ends or goes on with a keyword, where a sentence would go on with a word.
_IN_SQL = r"""(?i) (?:(?<=with[ ])|(?<=encrypted[ ])|(?<=login[ ])) password[ ]
    (?= '[^\s']{1,200}' (?:[ ]?(?:;|$|\n|")|[ ](?-i:[A-Z]{4})) )"""

# By something that every match holds. Most texts lack it, which spares a search for each word.
_FORMS = {
    " -p": (
        _Form(("mysql", "mariadb"), rf"[\w-]{{5,14}}(?=[ ]){_ARGUMENTS}[ ]-p(?=\S)", Place.LITERAL),
        _Form(("mongo",), rf"\w{{5,14}}(?=[ ]){_ARGUMENTS}[ ]-p[ ]"),
        _Form(("login",), rf"{_OF_A_CLIENT}login(?=[ ]){_ARGUMENTS}[ ]-p[ =]"),
        _Form(("login",), rf"login(?=[ ]){_ARGUMENTS}[ ]-p[ =]", Place.LOOSE),
        _Form(("sshpass",), r"sshpass[ ]-p[ ]?", Place.LITERAL),
        _Form(("sqlcmd",), rf"sqlcmd{_ARGUMENTS}[ ]-P[ ]?"),
    ),
    "-": (
        _Form(("redis-cli",), rf"redis-cli{_ARGUMENTS}[ ]-a[ ]"),
        _Form(("curl ",), rf"""curl{_ARGUMENTS}[ ](?:-[a-zA-Z]{{0,4}}u[ ]?|--user[ =])["']?{_USER}:""", Place.LITERAL),
        _Form(("secret set ",), rf"secret[ ]set{_ARGUMENTS}[ ](?:--body|-b)[ =]", kind=Kind.SECRET),
        _Form(("securestring",), r"""(?i)securestring[ ](?:-string[ ])?(?=["'])"""),
    ),
    "|": (_Form(("echo ",), _PIPED_IN),),
    "'": (_Form(("password",), _IN_SQL),),
    "(": (_Form(("auth", "login", "credential"), _AFTER_A_USER, Place.LOOSE),),
    " ": (
        _Form(("identified ",), r"""(?i)identified[ ](?:with[ ]\w{1,40}[ ])?by[ ](?=["'])"""),
        _Form(("bearer ",), r"(?i)bearer[ ]", Place.LOOSE, Kind.TOKEN),
    ),
}


def find(text: Text) -> Iterator[Span]:
    for needed, forms in _FORMS.items():
        if needed not in text.lower:
            continue
        for form in forms:
            for word in form.words:
                yield from _find_at(text, word, form)


def _find_at(text: Text, word: str, form: _Form) -> Iterator[Span]:
    read_to = 0
    for position in text.positions(word):
        lead = position >= read_to and compiled(form.pattern).match(text.raw, position)
        if not lead:
            continue
        value = values.read(text.raw, lead.end())
        place = form.place
        if value.is_quoted and place is Place.SETTING:
            place = Place.LITERAL
        for span in values.secret(text.raw, value, form.kind, place):
            read_to = span.end
            yield span
