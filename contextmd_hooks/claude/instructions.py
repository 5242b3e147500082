"""The project's instructions for a subagent, cut into parts that each fit in a hook's answer."""

from __future__ import annotations

from ..core import paths, text
from . import instruction_files
from .answer import MAX_TEXT

# hooks.json registers the hook once for each part, as Claude Code's limit applies per hook.
PARTS = 3
MAX_CHARACTERS = 25_000
# Each part leaves room for its introduction, and the last one for the list of what was left out.
_PART_UNITS = MAX_TEXT - 250
_LEFT_OUT_UNITS = 700
_LONGEST_LEFT_OUT_LIST = 600
_SEPARATOR = "\n\n"


def parts(start_dir: str, project: str) -> list[str]:
    """The instructions in numbered parts that each reach a subagent whole."""
    packer = _Packer()
    left_out: list[str] = []
    budget = MAX_CHARACTERS
    for path, content in instruction_files.gather(start_dir, project):
        taken = 0
        if not left_out:
            taken = packer.add(paths.shown(path, start_dir), content[:budget])
        budget -= taken
        if taken < len(content):
            left_out.append(f"the rest of {path}" if taken else path)

    if left_out:
        listing = text.line(", ".join(left_out), _LONGEST_LEFT_OUT_LIST)
        packer.parts[-1] += text.prompt("instructions-cut", files=listing)
    return _numbered(packer.parts)


def _numbered(packed: list[str]) -> list[str]:
    bodies = [body.strip("\n") for body in packed if body.strip()]
    numbered = []
    for number, body in enumerate(bodies, 1):
        introduction = text.prompt("instructions", part=number, parts=len(bodies))
        numbered.append(introduction + _SEPARATOR + body)
    return numbered


class _Packer:
    """Fills one part after another."""

    def __init__(self) -> None:
        self.parts = [""]

    def add(self, name: str, content: str) -> int:
        """Add a file, and return how many of its characters fitted."""
        heading = f"Contents of {name}:\n\n"
        taken = 0
        while taken < len(content):
            piece = text.start_that_fits(content[taken:], self._room_after(heading))
            if piece:
                self.parts[-1] += heading + piece + _SEPARATOR
                taken += len(piece)
                heading = f"Contents of {name}, continued:\n\n"
            if taken == len(content) or self._is_on_last_part():
                break
            self.parts.append("")
        return taken

    def _is_on_last_part(self) -> bool:
        return len(self.parts) == PARTS

    def _room_after(self, heading: str) -> int:
        room = _PART_UNITS - text.units(self.parts[-1] + heading + _SEPARATOR)
        if self._is_on_last_part():
            room -= _LEFT_OUT_UNITS
        return room
