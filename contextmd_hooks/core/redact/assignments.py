"""A value that is given to a secret's name: in settings, code, headers, options, markup and sentences."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator

from . import names, shapes, values
from .names import Kind
from .shapes import Shape
from .spans import Span, Text, compiled
from .values import Value
from .verdicts import Place

_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-."
_LONGEST_NAME = 60
# What is shorter is an encoding or a field's name, as in `password.encode("latin1")`.
_SHORTEST_ARGUMENT = 8
# What is shorter is a name or a version, as in "secret db-v2".
_SHORTEST_IN_A_SENTENCE = 16

# From the middle of a name to the start of its value, in lower case.
_REST = r"""
    (?P<name>[\w-]{1,40})(?![\w-])
    (?P<closing>\\{0,7}["'`]\]? | \*\* | \] | )
    (?: (?P<typed> (?::[ ]?|[ ])[\w&\[][\w&\[\]<>?.|' ]{0,30}?[ ]=[ ]{0,3}(?=[br]?["'`]) | \[\d{0,4}\][ ]?=[ ]? )
      | (?P<attribute> [ ]value= | \r?\n[ ]{1,20}value:[ ] | >(?=[^\s<]{1,200}</) )
      | (?P<sign> [ \t]{0,30}(?:=>|[:?]?=(?![=~])|:(?!:))(?:\*\*(?=[ ]))?[ \t]{0,30} )
        (?: (?P<below> (?:[|>]-?)?\r?\n[ \t]{0,30} )
          | (?P<wrapped> [\w.:]{1,40}\((?=b?["']) | [\w.]{1,60}[ ](?:\|\||\?\?|or)[ ](?=["']) ) )?
      | (?P<argument> ,[ ]?(?=\\?["']) | \((?=["']) | [ ]{1,30}\|[ ] )
      | (?P<said> (?:[ ](?:for|of|on|to|in)(?:[ ][\w.@-]{1,30}){1,4}?)?(?:[ ](?:is|was|to)(?:[ ]now)?:?|:|'s)[ ] )
      | (?P<space> [ \t]{1,30} )
    )
    (?= [^\s\0]{4} | [br]?\\?["'] | (?:key|bot)[ ] )
"""
_SETTER = r"(?:^|\.)(?:set|with|[a-z]*[Pp]assword$|(?:api|secret|access)_?[Kk]ey$|token$)"
_TICKET = r"(?:[A-Z]{2,10}(?:-\d{1,6}){1,2}|(?:bug|issue|PR)\#\d+)$"
_END_OF_SETTING = r"[ \t]*(?:$|[\r\n\0#]|\\n) | [;&] | [ ][\w-]{1,30}= | [ ]--?[a-z]"


def find(text: Text) -> Iterator[Span]:
    for part in names.PARTS:
        read_to = 0
        for position in text.positions(part):
            rest = position >= read_to and compiled(_REST).match(text.lower, position)
            if not rest:
                continue
            read_to = rest.end("name")
            for span in _secret_after(text, rest):
                read_to = span.end
                yield span


def _secret_after(text: Text, rest: re.Match[str]) -> list[Span]:
    lead, name = _whole_name(text, rest)
    kind = names.kind_of(_with_word_before(lead, name))
    is_a_urls_user = lead.endswith("://")  # its password ends at the host, which `urls` knows
    is_in_an_arn = bool(compiled(r":\d{12}:$").search(lead))  # after the account comes the name of a secret
    if kind is Kind.ORDINARY or is_a_urls_user or is_in_an_arn or _is_a_test_result(name, rest):
        return []
    value = values.read(text.raw, rest.end())
    if not _is_given(text, name, kind, rest, value):
        return []
    is_variable = name.isupper() and "." not in name
    if is_variable and kind is Kind.KEY and name.endswith("_KEY") and shapes.of(value.content) is Shape.HEX:
        kind = Kind.SECRET  # MAILER_KEY is an API's key, as nobody keeps a cache's key in a variable
    place = _place(text, lead, name, rest, value)
    if place is Place.LOOSE and compiled(_TICKET).match(value.content):
        return []
    return values.secret(text.raw, value, kind, place)


def _whole_name(text: Text, rest: re.Match[str]) -> tuple[str, str]:
    """What stands before the name on its line, and the name."""
    before = text.line_before(rest.start(), _LONGEST_NAME)
    lead = before.rstrip(_NAME_CHARACTERS)
    name = before[len(lead) :] + text.raw[rest.start() : rest.end("name")]
    if lead.endswith("\\") and name.startswith(("n", "r", "t")):
        return "", name[1:]
    return lead, name


def _with_word_before(lead: str, name: str) -> str:
    if name.isalpha() and lead.endswith(" "):
        return f"{lead[:-1].rpartition(' ')[2]} {name}"
    return name


def _is_a_test_result(name: str, rest: re.Match[str]) -> bool:
    """As in "PASS: test_1", or the verb in "pass --flag"."""
    if name == "PASS" and "=" not in rest[0]:
        return True
    return name.lower() == "pass" and bool(rest["space"] or rest["said"])


def _is_given(text: Text, name: str, kind: Kind, rest: re.Match[str], value: Value) -> bool:
    """Whether the value is the name's, and does not merely come after it."""
    if rest["below"]:
        return _stands_alone(text, kind, value)
    if rest["wrapped"]:
        return len(value.content) >= _SHORTEST_ARGUMENT
    if rest["argument"] == "(":
        return bool(compiled(_SETTER).search(name))
    if not rest["space"]:
        return True
    is_the_next_option = value.content.startswith("--") or (rest["closing"] and not value.is_quoted)
    if is_the_next_option:
        return False
    return kind is Kind.PASSWORD or name.startswith("-") or len(value.content) >= _SHORTEST_IN_A_SENTENCE


def _stands_alone(text: Text, kind: Kind, value: Value) -> bool:
    """On the line below its name, anything else is a nested setting or the next statement."""
    shape = shapes.of(value.content)
    is_chosen = kind is Kind.PASSWORD and shape is Shape.MIXED and _ends_a_setting(text, value)
    is_a_setting = text.raw.startswith(":", value.end) or "=" in value.content.rstrip("=")
    return (is_chosen or shape in (Shape.RANDOM, Shape.HEX)) and not is_a_setting


def _place(text: Text, lead: str, name: str, rest: re.Match[str], value: Value) -> Place:
    is_option = name.startswith("-")
    if rest["wrapped"] or rest["argument"] or rest["below"]:
        return Place.LOOSE
    if rest["said"]:
        is_cited = value.is_quoted and text.raw[value.end] != "`"  # backticks may hold a variable
        if is_cited and "pass" in name.lower():
            return Place.LITERAL
        return Place.SETTING if value.is_quoted else Place.LOOSE
    if rest["space"]:
        if value.is_quoted and not rest["closing"]:
            return Place.LITERAL if is_option or name.isupper() else Place.SETTING
        return Place.SETTING if is_option and _ends_a_setting(text, value) else Place.LOOSE
    if value.is_quoted or rest["attribute"]:
        return Place.LITERAL

    is_tight = rest["sign"] == "="
    is_in_a_call = text.raw.startswith((",", ")"), value.end)
    if is_tight and not is_in_a_call and (name.isupper() or is_option or lead.endswith((";", "?", "&"))):
        return Place.LITERAL
    begins_its_line = not lead.strip(" \t-")
    is_yaml = begins_its_line and ":" in rest[0] and not text.raw.startswith(";", value.end)
    if not _ends_a_setting(text, value):
        return Place.LOOSE
    if _cannot_be_code(lead, name, rest, value, is_yaml=is_yaml):
        return Place.LITERAL
    return Place.SETTING if is_tight or is_yaml else Place.LOOSE


def _cannot_be_code(lead: str, name: str, rest: re.Match[str], value: Value, *, is_yaml: bool) -> bool:
    """Whether plain words are a password here, where elsewhere they might be a variable."""
    if names.kind_of(name) is not Kind.PASSWORD or not compiled(r"[a-z-]+$|\d+$").match(value.content):
        return False
    is_tight = rest["sign"] == "="
    if lead.strip(" \t-"):
        return value.content.isdecimal() or (is_tight and bool(compiled(r"\w=[\w.-]+[ ]$").search(lead)))
    is_a_property = "." in name and is_tight and not name.startswith(("self.", "this."))
    is_nested = is_yaml and bool(lead)
    return is_a_property or is_nested or name.isupper() or value.content.count("-") >= 2


def _ends_a_setting(text: Text, value: Value) -> bool:
    return bool(compiled(_END_OF_SETTING).match(text.raw, value.end, value.end + 40))
