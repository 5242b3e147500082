"""Noticing what someone has added to a handoff, so that a refresh does not overwrite it."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...claude import entries
from ...claude.entries import Entry
from ...core import files, front_matter, paths
from ...core.exact_text import ExactText
from ...core.redact import redact
from ..state.store import Session
from . import handoff_file
from .handoff_file import Handoff

# In the session's folder: every line that we have put into its handoff.
_WRITTEN = "written.txt"
_READER = re.compile(r"\s*(?:cat|head|tail|grep|rg|wc|ls|stat|cd|echo|sed -n)\b")
_HARMLESS_REDIRECTION = re.compile(r"\d?>\s*(?:/dev/null|&\d)")


class Line(NamedTuple):
    # The title of our section that it stands in.
    section: str
    # It is part of what we quoted there, so it is a correction of that.
    is_quoted: bool
    text: str


def note_writing(session: Session, path: str, content: bytes) -> None:
    """Call this first. Our lines in the file stay known too, in case the writer is killed before it replaces them."""
    ours = _known(session)
    still_there = [line for line in _lines(path) if _key(line) in ours]
    lines = dict.fromkeys(content.decode("utf-8", "surrogateescape").split("\n") + still_there)
    paths.private_dir(session.folder)
    written = "\n".join(lines).encode("utf-8", "surrogateescape")
    files.write_atomic(session.file(_WRITTEN), written, mode=0o600, durable=False)


def new_lines(session: Session, path: str) -> list[Line]:
    """The lines of the session's own handoff that we did not write."""
    ours = _known(session)
    if not ours or session.state.handoff != path:
        return []
    found = []
    section = ""
    for line in _lines(path):
        if _key(line) not in ours:
            found.append(Line(section, line.startswith(">"), line.removeprefix("> ")))
        elif line.startswith("## "):
            section = line.removeprefix("## ").strip()
    return found


def list_as_added(handoff: Handoff, lines: list[Line]) -> None:
    """Put the lines under "Added to this handoff by hand", unless they are there."""
    listed = {_key(line.lstrip("#> ")) for line in handoff.quoted(handoff_file.BY_HAND).split("\n")}
    added = []
    for line in lines:
        if _key(line.text.lstrip("#> ")) not in listed:
            added.append(f'(Under "{line.section}") {line.text}' if line.is_quoted else line.text)
    handoff.add_by_hand(redact("\n".join(added)))


def may_have_written(call: Entry, handoff_id: str) -> bool:
    """Whether a tool call names the handoff and may do more than read it."""
    if f"{handoff_id}.md" not in call.text:
        return False
    if call.name not in entries.SHELL_TOOLS:
        return call.name in entries.EDIT_TOOLS
    command = _HARMLESS_REDIRECTION.sub("", call.text)
    return ">" in command or not all(_READER.match(part) for part in re.split(r"[|;&\n]+", command.strip()))


def _known(session: Session) -> set[str]:
    written = (files.read_bytes(session.file(_WRITTEN)) or b"").decode("utf-8", "surrogateescape")
    return set(map(_key, files.normalized(written).split("\n"))) if written else set()


def _lines(path: str) -> list[str]:
    return front_matter.split(ExactText.read(path).normalized()).body.split("\n")


def _key(line: str) -> str:
    """An editor may change spacing as it saves."""
    return "".join(line.split())
