"""Noticing what someone has added to a handoff, so that a refresh does not overwrite it."""

from __future__ import annotations

from ...core import files, front_matter, paths
from ..state.store import Session
from . import handoff_file
from .handoff_file import Handoff

# In the session's folder: every line that we have put into its handoff.
_WRITTEN = "written.txt"


def note_writing(session: Session, path: str, content: str) -> None:
    """Call this first. Our lines in the file stay known too, in case the writer is killed before it replaces them."""
    ours = _known(session)
    still_there = [line for line in _lines(path) if _key(line) in ours]
    lines = dict.fromkeys(content.split("\n") + still_there)
    paths.private_dir(session.folder)
    files.write_atomic(session.file(_WRITTEN), "\n".join(lines).encode("utf-8", "replace"), mode=0o600, durable=False)


def added_to(session: Session, handoff: Handoff) -> str:
    """The lines that are new in a handoff of this session's, other than those that it lists as added by hand."""
    ours = _known(session)
    if not ours or session.state.handoff != handoff.path:
        return ""
    listed = {_key(line.lstrip("#> ")) for line in handoff.quoted(handoff_file.BY_HAND).split("\n")}
    new_lines = [line for line in _lines(handoff.path) if _key(line) not in ours]
    return "\n".join(line.removeprefix("> ") for line in new_lines if _key(line.lstrip("#> ")) not in listed)


def _known(session: Session) -> set[str]:
    written = files.read_text(session.file(_WRITTEN))
    return set(map(_key, written.split("\n"))) if written else set()


def _lines(path: str) -> list[str]:
    return front_matter.split(files.read_text(path) or "").body.split("\n")


def _key(line: str) -> str:
    """An editor may change spacing as it saves."""
    return "".join(line.split())
