"""A password after a flag of one letter, which means something else to most programs."""

from __future__ import annotations

from collections.abc import Iterator

from .. import values
from ..names import Kind
from ..spans import Span, Text, compiled
from ..verdicts import Place

_LONGEST_COMMAND = 200
_FLAG = r"(?:-[pPwkaANXcUu][ ]|/p[ :]|-p)(?![\d.]{1,15}:|-)"
_AFTER_A_USER = r"[ ](?:-[uU]|--user(?:name)?)[ =]"
# For each flag: what stands before it in the command, and what stands between it and the password.
_MEANINGS = {
    "-p": (r"\b(?:7z[az]?|rar|unrar)[ ]", ""),
    "-p ": (rf"{_AFTER_A_USER}|-keychain|-generic-password|useradd", ""),
    "-P ": (rf"{_AFTER_A_USER}|zip[ ]|mosquitto_|ipmitool|ssh-keygen|security[ ]import", ""),
    "-w ": (r"\bldap[a-z]|-(?:generic|internet)-password", ""),
    "-k ": (r"openssl[ ]|nuget[ ]|keychain|partition-list", ""),
    "-N ": (r"ssh-keygen", ""),
    "-A ": (r"\bsnmp", ""),
    "-X ": (r"\bsnmp", ""),
    "-c ": (r"\bsnmp", ""),
    "-a ": (r"\b(?:https?|xh|valkey-cli)[ ]", r"(?:[\w.@-]{1,60}:)?"),
    "-U ": (r"smb[a-z]|rpcclient|curl[ ]", r"""["']?[\w.@/\\-]{1,60}[%:]"""),
    "-u ": (r"lftp[ ]", r"""["']?[\w.@-]{1,60},"""),
    "/p ": (r"signtool", ""),
    "/p:": (r"[ ]/u:", ""),
}


def find(text: Text) -> Iterator[Span]:
    for opening in (" -", " /p"):
        for position in text.positions(opening):
            # The dash of a list or a sentence is too common to be worth compiling a pattern for.
            if text.lower[position + 2 : position + 3].isalpha():
                yield from _after_flag(text, position + 1)


def _after_flag(text: Text, position: int) -> list[Span]:
    flag = compiled(_FLAG).match(text.raw, position)
    if not flag:
        return []
    program, between = _MEANINGS[flag[0]]
    before = text.raw[max(position - _LONGEST_COMMAND, 0) : position].replace("\\\n", " ")
    command = compiled(r"[\n|;&`]").split(before)[-1]
    lead = compiled(program).search(command) and compiled(between).match(text.raw, flag.end())
    if not lead:
        return []
    value = values.read(text.raw, lead.end())
    return values.secret(text.raw, value, Kind.PASSWORD, Place.SETTING if value.is_quoted else Place.LOOSE)
