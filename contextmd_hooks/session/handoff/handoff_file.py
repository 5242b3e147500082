"""The handoff's Markdown format, and the folder of them in a project.

Whatever a person or the model wrote is block-quoted, so that no heading in it can pass
for one of the file's own.
"""

from __future__ import annotations

import os
import re

from ...core import files, front_matter, paths, text
from ...core.errors import Error, NewerFormat
from ..state import wrap_up

VERSION = 1
REQUEST = "Request"
LATER = "Later instructions from the user"
CANCELLED = "The task of a loop that the user cancelled"
LOOP = "Loop"
GOAL = "Active /goal"
NOTES = "The model's latest notes"
EARLIER_NOTES = "The model's notes at the previous wrap-up"
TASKS = "Open tasks"
TODOS = "Currently working on"
BACKGROUND = "Background tasks"
FAILURE = "Last failure"
FILES = "Files changed"
COMMANDS = "Recent commands"
GIT = "Git"

# Most important first, each with the room it is sure of when the handoff must be shortened.
_SHARES = {
    REQUEST: 2400,
    LATER: 1600,
    CANCELLED: 300,
    LOOP: 300,
    GOAL: 300,
    NOTES: 1600,
    EARLIER_NOTES: 700,
    TASKS: 400,
    TODOS: 300,
    BACKGROUND: 200,
    FAILURE: 500,
    FILES: 400,
    GIT: 400,
    COMMANDS: 300,
}
# For a section that someone has added by hand.
_OTHER_SHARE = 300
# How much of a shortened section comes from its start. Of output, and of lists in time order, the end matters most.
_FROM_THE_START = {LATER: 0.25, FAILURE: 0.25, COMMANDS: 0.0, NOTES: 0.3, EARLIER_NOTES: 0.3}
_USUALLY_FROM_THE_START = 0.7
# What a heading and the blank lines around a section take, besides the title.
_HEADING_UNITS = 7

# Statuses
UNFINISHED = "unfinished"
FINISHED = "finished"
DISCARDED = "discarded"
RESUMED = "resumed"


class Handoff:
    def __init__(self, path: str, meta: dict[str, str] | None = None) -> None:
        self.path = path
        self.meta = meta or {}
        # The body of each, by its title.
        self.sections: dict[str, str] = {}

    @property
    def id(self) -> str:
        return os.path.basename(self.path).removesuffix(".md")

    @property
    def requests(self) -> list[str]:
        return unquote(self.sections.get(REQUEST, "")) + unquote(self.sections.get(LATER, ""))

    @property
    def task(self) -> str:
        return next(iter(self.requests), "(no request was recorded)")

    def quoted(self, title: str) -> str:
        return "\n\n".join(unquote(self.sections.get(title, "")))

    def _ordered(self) -> dict[str, str]:
        titles = [*_SHARES, *self.sections]
        return {title: self.sections[title] for title in titles if self.sections.get(title)}

    def write(self) -> None:
        meta = "".join(f"{key}: {value}\n" for key, value in {"version": VERSION, **self.meta}.items())
        content = f"---\n{meta}---\n\n# Handoff\n\n{_join(self._ordered())}\n"
        files.write_atomic(self.path, content.encode("utf-8", "replace"), mode=0o600)

    def fitted(self, limit: int) -> str:
        """The sections, shortened to `limit` units in all."""
        sections = self._ordered()
        shortened = {}
        for title, room in _share_out(sections, limit).items():
            if room:
                from_the_start = _FROM_THE_START.get(title, _USUALLY_FROM_THE_START)
                shortened[title] = text.clip(sections[title], room, from_the_start)
        return _join(shortened)


def _share_out(sections: dict[str, str], limit: int) -> dict[str, int]:
    """The room for each section. Each gets its share first, and then the most important get what is left."""
    left = max(limit - sum(len(title) + _HEADING_UNITS for title in sections), 0)
    room = {}
    for title, body in sections.items():
        room[title] = min(text.units(body), _SHARES.get(title, _OTHER_SHARE), left)
        left -= room[title]
    for title, body in sections.items():
        more = min(text.units(body) - room[title], left)
        room[title] += more
        left -= more
    return room


def _join(sections: dict[str, str]) -> str:
    return "\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items())


def quote(*passages: str) -> str:
    return "\n\n".join(_quote_one(passage.strip()) for passage in passages if passage.strip())


def _quote_one(passage: str) -> str:
    lines = re.split(r"\r\n?|\n", passage)
    return "\n".join(f"> {line}" if line else ">" for line in lines)


def unquote(body: str) -> list[str]:
    passages = re.split(r"\n[ \t]*\n\s*", body.strip())
    return [re.sub(r"(?m)^> ?", "", passage) for passage in passages if passage]


def read(path: str) -> Handoff:
    content = files.read_text(path)
    if content is None:
        raise Error(f"The handoff {path} is gone.", "context-md handoff list")
    front, content = front_matter.split(content)
    handoff = Handoff(path, meta=front_matter.flat_values(front))
    if handoff.meta.pop("version", str(VERSION)) != str(VERSION):
        raise NewerFormat(path)
    handoff.sections = _split_sections(content)
    return handoff


def _split_sections(content: str) -> dict[str, str]:
    """A known title is recognised in any case, since people edit the file."""
    known = {title.lower(): title for title in _SHARES}
    parts = re.split(r"(?m)^## +(.*)\n?", content)
    titles = [title.strip() for title in parts[1::2]]
    bodies = [body.strip("\n") for body in parts[2::2]]
    return {known.get(title.lower(), title): body for title, body in zip(titles, bodies)}


def status_for(phase: str) -> str:
    return {wrap_up.DECLINED: DISCARDED, wrap_up.FINISHED: FINISHED}.get(phase, UNFINISHED)


def set_status(path: str, status: str) -> None:
    if os.path.exists(path):
        handoff = read(path)
        handoff.meta["status"] = status
        handoff.write()


def paths_in(project: str) -> list[str]:
    """The project's handoffs, the most recently saved first."""
    folder = paths.handoffs_dir(project)
    found = [os.path.join(folder, name) for name in paths.entries(folder) if name.endswith(".md")]
    return sorted(found, key=lambda path: (files.modified(path), path), reverse=True)


def find(project: str, name: str = "") -> Handoff:
    """The handoff whose id holds `name`, or the newest."""
    name = os.path.basename(name).removesuffix(".md")
    found = [path for path in paths_in(project) if name in os.path.basename(path)]
    if not found:
        what = f"No handoff matches {name!r}" if name else "There is no handoff"
        raise Error(f"{what} in {project}.", "context-md handoff list")
    if name and len(found) > 1:
        raise Error(f"{len(found)} handoffs match {name!r}.", "context-md handoff list")
    return read(found[0])
