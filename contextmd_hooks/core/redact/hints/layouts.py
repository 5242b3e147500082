"""Secrets that are known by their place among others: in a record, a block of settings, or a list of arguments."""

from __future__ import annotations

import string
from collections.abc import Iterator

from .. import forms, shapes, verdicts
from ..forms import Form
from ..names import Kind
from ..spans import Certainty, Span, Text, compiled
from ..verdicts import Place

_END_OF_LINE = r"(?=[ ]?(?:$|[\r\n\0]|[\"'`]))"
_PGPASS = rf"""(?<![^\s"'`>])[\w.*-]{{1,100}}:(?:\d{{4,5}}|\*):[\w*-]{{1,60}}:(?!error|warn)[\w*.@-]{{1,60}}:
    (?P<secret>[^\s:"'`\0]{{4,100}}){_END_OF_LINE}"""
_PGPASS_PORTS = (":543", ":6432", ":6543", ":25060", ":*:")
_HOST_CHARACTERS = string.ascii_letters + string.digits + "_.*-"
_LONGEST_HOST = 100
_NETRC = r"machine[ ][\w.-]{1,100}\s{1,9}login[ ][^\s\0]{1,100}\s{1,9}password[ ]"
# As in .htpasswd and /etc/shadow. A weak password is soon found from its hash.
_HASH = r"(?<=\w):(\$(?:apr1|2[aby]|[156y])\$[\w$./=]{20,150})"
# From the end of a name to a value that is a field or an element of its own.
_TO_THE_VALUE = r"""(?:
    ["'],\s{0,20}["']?(?:Parameter)?[Vv]alue["']?[ ]?[:=][ ]?(?=["'])
  | "[ ]\{[^{}\0]{0,200}?default[ ]{1,12}=[ ](?=")
  | </key>\s{0,20}<string> | ><!\[CDATA\[ | >\r?\n\s{0,20}(?=[^\s<\0]{1,100}\s{1,20}</)
  | \]?["']\)\)?\.(?:type|fill|send_?[kK]eys)\( | [ ]<-[ ](?=["'])
)"""
_IN_BRACES = r"(?i)(?:password|pwd)=\{([^\s{}\0]{0,60}\d[^\s{}\0]{0,60})\};"
_ARGUMENT = r"""(?:"[^"\n\0]{0,150}"|'[^'\n\0]{0,150}'|[\w$.]{1,40}),[ ]?"""
# A user's name and then the password, after the address if there is one.
_CONNECTING = rf"""(?i)(?: (?:connect(?:ion)?|pdo)\({_ARGUMENT}
      | (?:wifi\.begin|login|signin\w{{0,24}}|credentials?|auth\w{{0,12}})\( )
    (?:{_ARGUMENT}){{1,2}}?(?=["'][^\s"':\0]{{7,80}}["'][,)])(?=.[^"']{{0,80}}\d)"""
_WORD = r"[^\s\0-][^\s\0]{0,100}[ ]"

_FORMS = {
    "pass": (
        Form(("machine ",), _NETRC, Place.LITERAL),
        Form(("password",), rf"(?i:password){_TO_THE_VALUE}", Place.LOOSE),
        Form(("password={",), _IN_BRACES),
        Form(
            ("htpasswd -",),
            rf"htpasswd[ ]-(?:[a-zA-Z]{{0,4}}[ ]-)?[a-zA-Z]{{0,3}}b[a-zA-Z]{{0,3}}[ ](?:{_WORD}){{1,2}}(?=[^\s\0]{{4,100}}{_END_OF_LINE})",
        ),
    ),
    "|": (
        Form(("echo ",), r"""echo[ ]["']?\w{1,40}:(?=[^\s\0]{4,100}[ ]?\|[ ]?(?:sudo[ ])?chpasswd)""", Place.LITERAL),
    ),
    "secret": (Form(("secret",), rf"(?i:secret){_TO_THE_VALUE}", Place.LOOSE, Kind.TOKEN),),
    "token": (Form(("token",), rf"(?i:token){_TO_THE_VALUE}", Place.LOOSE, Kind.TOKEN),),
    "key": (Form(("api",), rf"(?i:api[_-]?key){_TO_THE_VALUE}", Place.LOOSE, Kind.TOKEN),),
    "salt": (Form(("_salt",), r"""_SALT(?:["'],[ ]{0,9}|=)""", Place.LOOSE, Kind.SECRET),),
    "(": (Form(("connect", "pdo(", "wifi.", "auth", "login(", "signin", "credential"), _CONNECTING, Place.LOOSE),),
    "@": (
        Form(
            ("sqlplus ", ":thin:", "expdp ", "impdp "),
            r"""(?:\w{5,7}[ ](?:-\w[ ])?|:thin:)\w{1,40}/([^\s@\0]{4,60})@""",
        ),
    ),
    "mqctl": (Form(("rabbitmqctl ",), rf"rabbitmqctl[ ](?:add_user|change_password|authenticate_user)[ ]{_WORD}"),),
    "\\": (Form(("/user:",), rf"/user:{_WORD}", Place.LOOSE),),
    "-": (
        Form(("--proxy-user ",), r"""--proxy-user[ ]["']?[\w.@\\-]{1,100}:""", Place.LITERAL),
        Form((" -u ",), r"""[ ]-u[ ]["']?([\w-]{16,200}):(?:[xX]|api_token)?(?![^\s"'])""", kind=Kind.TOKEN),
    ),
    " ": (
        Form(("mc alias set ",), rf"mc[ ]alias[ ]set[ ](?:{_WORD}){{3}}"),
        Form(
            ("enable secret ", "server community "), r"(?:enable[ ]secret|server[ ]community)[ ](?:\d[ ])?", Place.LOOSE
        ),
    ),
}


def find(text: Text) -> Iterator[Span]:
    yield from forms.find(text, _FORMS)
    yield from _in_pgpass(text)
    for position in text.positions(":$"):
        found = compiled(_HASH).match(text.raw, position)
        if found and not shapes.is_blanked(found[1]):
            yield Span(*found.span(1), Certainty.SURE)


def _in_pgpass(text: Text) -> Iterator[Span]:
    for port in _PGPASS_PORTS:
        for position in text.positions(port):
            before = text.line_before(position, _LONGEST_HOST)
            host_length = len(before) - len(before.rstrip(_HOST_CHARACTERS))
            found = compiled(_PGPASS).match(text.raw, position - host_length)
            if found:
                yield Span(*found.span("secret"), verdicts.certainty(found["secret"], Kind.PASSWORD, Place.LITERAL))
