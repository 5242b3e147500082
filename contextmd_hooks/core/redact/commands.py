"""Secrets that have no name beside them, and are known by their place in a command, a statement or a call."""

from __future__ import annotations

from collections.abc import Iterator

from . import forms
from .forms import Form
from .names import Kind
from .spans import Span, Text
from .verdicts import Place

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

_FORMS = {
    " -p": (
        Form(("mysql", "mariadb"), rf"[\w-]{{5,14}}(?=[ ]){_ARGUMENTS}[ ]-p(?=\S)", Place.LITERAL),
        Form(("mongo",), rf"\w{{5,14}}(?=[ ]){_ARGUMENTS}[ ]-p[ ]"),
        Form(("login",), rf"{_OF_A_CLIENT}login(?=[ ]){_ARGUMENTS}[ ]-p[ =]"),
        Form(("login",), rf"login(?=[ ]){_ARGUMENTS}[ ]-p[ =]", Place.LOOSE),
        Form(("sshpass",), r"sshpass[ ]-p[ ]?", Place.LITERAL),
        Form(("sqlcmd",), rf"sqlcmd{_ARGUMENTS}[ ]-P[ ]?"),
    ),
    "-": (
        Form(("redis-cli",), rf"redis-cli{_ARGUMENTS}[ ]-a[ ]"),
        Form(("curl ",), rf"""curl{_ARGUMENTS}[ ](?:-[a-zA-Z]{{0,4}}u[ ]?|--user[ =])["']?{_USER}:""", Place.LITERAL),
        Form(("secret set ",), rf"secret[ ]set{_ARGUMENTS}[ ](?:--body|-b)[ =]", kind=Kind.SECRET),
        Form(("securestring",), r"""(?i)securestring[ ](?:-string[ ])?(?=["'])"""),
    ),
    "|": (Form(("echo ",), _PIPED_IN),),
    "'": (Form(("password",), _IN_SQL),),
    "(": (Form(("auth", "login", "credential"), _AFTER_A_USER, Place.LOOSE),),
    " ": (
        Form(("identified ",), r"""(?i)identified[ ](?:with[ ]\w{1,40}[ ])?by[ ](?=["'])"""),
        Form(("bearer ",), r"(?i)bearer[ ]", Place.LOOSE, Kind.TOKEN),
    ),
}


def find(text: Text) -> Iterator[Span]:
    return forms.find(text, _FORMS)
