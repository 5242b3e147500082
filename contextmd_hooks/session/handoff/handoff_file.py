"""The handoff's Markdown format, and the folder of them in a project.

Whatever a person or the model wrote is block-quoted, so that no heading in it can pass
for one of the file's own.
"""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from ...core import files, front_matter, paths, text
from ...core.errors import Error

VERSION = 1
REQUEST = "Request"
LATER = "Later instructions from the user"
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
UNFINISHED, FINISHED, DISCARDED, RESUMED = "unfinished", "finished", "discarded", "resumed"


@dataclass
class Handoff:
    path: str
    meta: dict[str, str] = field(default_factory=dict)
    sections: dict[str, str] = field(default_factory=dict)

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
        """The sections within `limit` units. Each gets its share, then the most important get the rest."""
        sections = self._ordered()
        room = limit - sum(len(title) + 7 for title in sections)
        allowed = dict.fromkeys(sections, 0)
        for most in (_SHARES, {}):
            for title, body in sections.items():
                more = max(min(text.units(body), most.get(title, limit if not most else 300)) - allowed[title], 0)
                allowed[title] += min(more, max(room, 0))
                room -= more
        # Of lists in time order and of output, the end matters most.
        start = {LATER: 0.25, FAILURE: 0.25, COMMANDS: 0.0, NOTES: 0.3, EARLIER_NOTES: 0.3}
        return _join({t: text.clip(b, allowed[t], start.get(t, 0.7)) for t, b in sections.items() if allowed[t]})


def _join(sections: dict[str, str]) -> str:
    return "\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items())


def quote(*passages: str) -> str:
    return "\n\n".join(
        "\n".join(f"> {line}" if line else ">" for line in re.split(r"\r\n?|\n", passage.strip()))
        for passage in passages
        if passage.strip()
    )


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
        raise Error(f"{path} was written by a newer contextmd.", "Update the plugin.")
    known = {title.lower(): title for title in _SHARES}
    _, *parts = re.split(r"(?m)^## +(.*)\n?", content)
    for title, body in zip(parts[::2], parts[1::2]):
        handoff.sections[known.get(title.strip().lower(), title.strip())] = body.strip("\n")
    return handoff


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
