"""The handoff's Markdown format."""

from __future__ import annotations

import os
import re

from ...core import files, front_matter, text
from ...core.errors import Error, NewerFormat
from ...core.exact_text import ExactText
from ..state import wrap_up
from . import conversation, markdown

VERSION = 2
TASK = "Current task"
BY_HAND = "Added to this handoff by hand"
CANCELLED = "The task of a loop that the user cancelled"
LOOP = "Loop"
GOAL = "Active /goal"
NOTES = "The model's latest notes"
EARLIER_NOTES = "The model's notes at the previous wrap-up"
SHARED_NOTES = "From the notes file"
POINTERS = "Where the rest is"
SUMMARY = "Claude Code's summary at an earlier compaction"
CONVERSATION = "The conversation"
REPORTS = "Subagents' reports that are not yet acted on"
TASKS = "Open tasks"
TODOS = "Currently working on"
BACKGROUND = "Background tasks"
FAILURE = "Last failure"
LAST_CALLS = "Last tool calls"
COMMANDS = "Build and test commands"
FILES = "Files changed"
GIT = "Git"
ORDER = (
    *(TASK, BY_HAND, CANCELLED, LOOP, GOAL, NOTES, EARLIER_NOTES, SHARED_NOTES, POINTERS, SUMMARY, CONVERSATION),
    *(REPORTS, TASKS, TODOS, BACKGROUND, FAILURE, LAST_CALLS, COMMANDS, FILES, GIT),
)
# Format 1 has these in place of the task, the conversation and the last calls.
_REQUEST = "Request"
_LATER = "Later instructions from the user"
_RECENT_COMMANDS = "Recent commands"
_TITLES = {title.lower(): title for title in (*ORDER, _REQUEST, _LATER, _RECENT_COMMANDS)}
_FIRST_LINE = "# Handoff"
# The lone surrogates that do not stand for a byte.
_HALF_A_CHARACTER = re.compile("[\ud800-\udc7f\udd00-\udfff]")

# Statuses
UNFINISHED = "unfinished"
FINISHED = "finished"
DISCARDED = "discarded"
RESUMED = "resumed"
# The reason of a handoff that is not offered to a new session, since its work may well be over.
ONLY_FOR_THE_RECORD = "the session that resumed the work ended"


class Handoff:
    def __init__(self, path: str, meta: dict[str, str] | None = None) -> None:
        self.path = path
        self.meta = meta or {}
        # The body of each, by its title.
        self.sections: dict[str, str] = {}

    @property
    def id(self) -> str:
        return id_of(self.path)

    @property
    def chain(self) -> str:
        """The id of the first handoff of the same work."""
        return self.meta.get("chain") or self.id

    @property
    def notes_name(self) -> str:
        """Anyone can edit a handoff, so this is never a path."""
        return os.path.basename(self.meta.get("notes", "")) or self.chain.replace(os.sep, "")

    @property
    def messages(self) -> list[conversation.Message]:
        return conversation.parse(self.sections.get(CONVERSATION, ""))

    @property
    def requests(self) -> list[str]:
        return conversation.users_words(self.messages)

    @property
    def task(self) -> str:
        return self.quoted(TASK) or "(no request was recorded)"

    def quoted(self, title: str) -> str:
        return "\n\n".join(map(markdown.unquote, markdown.passages(self.sections.get(title, ""))))

    def add_by_hand(self, words: str) -> None:
        self.sections[BY_HAND] = markdown.quote(self.quoted(BY_HAND), words)

    def to_bytes(self) -> bytes:
        """UTF-8, but for any bytes of a person's that could not be decoded. Those are kept."""
        meta = "".join(f"{key}: {value}\n" for key, value in {"version": VERSION, **self.meta}.items())
        sections = {title: _without_stray_bytes(title, body) for title, body in self.sections.items()}
        content = f"---\n{text.without_surrogates(meta)}---\n\n{_FIRST_LINE}\n\n{join(sections)}\n"
        return content.encode("utf-8", "surrogateescape")


def _without_stray_bytes(title: str, body: str) -> str:
    """Only what a person has added keeps its bytes, since it has no other source."""
    if title == BY_HAND:
        return _HALF_A_CHARACTER.sub("\ufffd", body)
    return text.without_surrogates(body)


def id_of(path: str) -> str:
    return os.path.basename(path).removesuffix(".md")


def join(sections: dict[str, str]) -> str:
    return "\n\n".join(f"## {title}\n\n{sections[title]}" for title in ORDER if sections.get(title))


def read(path: str) -> Handoff:
    """A handoff of any format, with the sections of the current one."""
    front, body = front_matter.split(_source(path).normalized())
    handoff = Handoff(path, meta=front_matter.flat_values(front))
    if handoff.meta.pop("version", "1") not in ("1", str(VERSION)):
        raise NewerFormat(path)

    opening, *rest = re.split(r"(?m)^##[^\S\n]+(.*)\n?", body)
    by_hand = [opening.strip().removeprefix(_FIRST_LINE)]
    for heading, section in zip(rest[::2], rest[1::2]):
        title = _TITLES.get(" ".join(heading.split()).lower())  # in any case, since people edit the file
        if title and title not in handoff.sections:
            handoff.sections[title] = _without_stray_bytes(title, section.strip("\n"))
        else:
            by_hand.append(f"{heading.strip()}\n{section.strip()}")
    handoff.add_by_hand("\n\n".join(by_hand))
    _convert_format_1(handoff.sections)
    return handoff


def _convert_format_1(sections: dict[str, str]) -> None:
    request = sections.pop(_REQUEST, "")
    messages = [request, sections.get(CONVERSATION, ""), sections.pop(_LATER, "")]
    if messages[0] or messages[-1]:
        sections[CONVERSATION] = conversation.render(conversation.parse("\n\n".join(messages)))
    sections.setdefault(TASK, next(iter(markdown.passages(request)), ""))
    sections.setdefault(LAST_CALLS, sections.pop(_RECENT_COMMANDS, ""))


def with_meta(path: str, **values: str) -> bytes:
    """The file with these values in its front matter. All else stays as it is, its format and encoding too."""
    meta = read(path).meta
    source = _source(path)
    front, body = front_matter.split(source.normalized())
    version = front_matter.flat_values(front).get("version", "1")
    lines = "".join(f"{key}: {value}\n" for key, value in {"version": version, **meta, **values}.items())
    return source.encode_normalized(f"---\n{lines}---\n{body}")


def _source(path: str) -> ExactText:
    data = files.read_bytes(path)
    if data is None:
        raise Error(f"The handoff {path} is gone.", "context-md handoff list")
    return ExactText(data, path)


def status_for(phase: str) -> str:
    return {wrap_up.DECLINED: DISCARDED, wrap_up.FINISHED: FINISHED}.get(phase, UNFINISHED)
