"""A handoff, shortened to what a context is given, in parts that each fit in a hook's answer. It does no I/O."""

from __future__ import annotations

from typing import NamedTuple

from ...claude.answer import MAX_TEXT
from ...core import text
from . import conversation, handoff_file, markdown, notes_file, notes_text
from .conversation import Message
from .handoff_file import BY_HAND, CONVERSATION, EARLIER_NOTES, NOTES, REPORTS, SHARED_NOTES, TASK, Handoff
from .notes_file import Note
from .room import Claim, share_out

# hooks.json registers a hook for each part, as Claude Code's limit applies per hook.
PARTS = 2
# For the gaps between the parts of an answer, and for the sentences that introduce a part or say what was cut.
_SPARE = 100
_PART_LINES = 450
_CUT_NOTICE = 400
# What a heading and the blank lines around a section take, besides the title.
_HEADING_UNITS = 7
_THE_TASK = "(the current task, above)"
# A shorter task is as quickly said again.
_LEAST_TO_REFER_TO = 30


class _Share(NamedTuple):
    weight: float
    most: int = PARTS * MAX_TEXT
    # How much of a shortened section comes from its start. Of output, and of lists in time order, the end matters most.
    keep_start: float = 0.7


_SHARES = {
    TASK: _Share(5),
    BY_HAND: _Share(5, keep_start=0.3),
    handoff_file.CANCELLED: _Share(1, 1_500),
    handoff_file.LOOP: _Share(1, 1_500),
    handoff_file.GOAL: _Share(1, 1_500),
    NOTES: _Share(5, keep_start=0.4),
    EARLIER_NOTES: _Share(3, 5_000, keep_start=0.4),
    SHARED_NOTES: _Share(7, notes_text.ROOM),
    handoff_file.POINTERS: _Share(100),
    handoff_file.SUMMARY: _Share(4, 8_000, keep_start=0.4),
    CONVERSATION: _Share(12),
    REPORTS: _Share(4, 8_000),
    handoff_file.TASKS: _Share(1, 2_000),
    handoff_file.TODOS: _Share(0.5, 600),
    handoff_file.BACKGROUND: _Share(0.5, 600),
    handoff_file.FAILURE: _Share(1.2, 2_500, keep_start=0.25),
    handoff_file.LAST_CALLS: _Share(0.4, 700, keep_start=0),
    handoff_file.COMMANDS: _Share(0.6, 1_000, keep_start=0),
    handoff_file.FILES: _Share(0.8, 1_500),
    handoff_file.GIT: _Share(0.8, 1_500),
}


def parts(handoff: Handoff, notes: list[Note], intro: str, beside: str, most: int) -> list[str]:
    """The prompt `intro` and the handoff, in at most `most` parts. The last leaves room for `beside`."""
    lead = text.prompt(intro, path=handoff.path)
    room = MAX_TEXT - _SPARE - text.units(lead) - text.units(beside)
    whole = _fitted(handoff, notes, room + (most - 1) * (MAX_TEXT - _PART_LINES - text.MOST_WASTED))
    if text.units(whole) <= room or most == 1:
        return [f"{lead}\n\n{whole}"]

    end = text.prompt("handoff-goes-on")
    for_the_first = MAX_TEXT - _SPARE - text.units(lead + end)
    first = text.start_that_fits(whole, min(for_the_first, text.units(whole) - 1), ("\n\n", "\n", " "))
    section = ("\n" + first).rpartition("\n## ")[2].partition("\n")[0]
    second_lead = text.prompt("handoff-second-part", section=section)
    return [f"{lead}\n\n{first.rstrip()}\n\n{end}", f"{second_lead}\n\n{whole[len(first) :]}"]


def _fitted(handoff: Handoff, notes: list[Note], room: int) -> str:
    messages = _without_the_task(handoff)
    notes = _not_shown_elsewhere(handoff, notes)
    sizes = {title: text.units(body) for title, body in handoff.sections.items() if title in _SHARES}
    sizes[CONVERSATION] = conversation.size(messages)
    sizes[SHARED_NOTES] = notes_text.size(notes)
    rooms = _rooms({title: size for title, size in sizes.items() if size}, room - _CUT_NOTICE)

    said = conversation.fit(messages, rooms.pop(CONVERSATION, 0))
    sections = {CONVERSATION: said.text}
    for title, section_room in rooms.items():
        body = notes_text.fit(notes, section_room) if title == SHARED_NOTES else handoff.sections[title]
        sections[title] = _shortened(title, body, section_room)

    clipped = [title for title in (TASK, BY_HAND) if rooms.get(title, 0) < sizes.get(title, 0)]
    return f"{_cut_notice(clipped, said)}\n\n{handoff_file.join(sections)}".lstrip()


def _rooms(sizes: dict[str, int], room: int) -> dict[str, int]:
    claims = [Claim(min(size, _SHARES[title].most), _SHARES[title].weight) for title, size in sizes.items()]
    for_headings = sum(len(title) + _HEADING_UNITS for title in sizes)
    return dict(zip(sizes, share_out(claims, room - for_headings)))


def _shortened(title: str, body: str, room: int) -> str:
    if title == REPORTS:
        reports = markdown.passages(body)
        rooms = share_out([Claim(text.units(report) + 2, 1) for report in reports], room + 2)
        return "\n\n".join(markdown.clip_quoted(report, share - 2) for report, share in zip(reports, rooms))
    clip = markdown.clip_quoted if body.startswith(">") else text.clip
    return clip(body, room, _SHARES[title].keep_start)


def _without_the_task(handoff: Handoff) -> list[Message]:
    task = handoff.quoted(TASK)
    if len(task) < _LEAST_TO_REFER_TO:
        return handoff.messages
    return [message._replace(text=message.text.replace(task, _THE_TASK)) for message in handoff.messages]


def _not_shown_elsewhere(handoff: Handoff, notes: list[Note]) -> list[Note]:
    shown = notes_file.key(handoff.quoted(NOTES) + handoff.quoted(EARLIER_NOTES))
    return [note for note in notes if note.title != notes_file.OTHER or notes_file.key(note.text) not in shown]


def _cut_notice(clipped_sections: list[str], said: conversation.Fitted) -> str:
    """Only the user's words are worth a read before all else."""
    cuts = [f'the middle of "{title}"' for title in clipped_sections]
    if said.shortened:
        cuts.append(f"the middle of {said.shortened} of the user's messages")
    if said.left_out:
        cuts.append(f"{said.left_out} of the user's messages altogether")
    return text.prompt("handoff-cut", cuts="; ".join(cuts)) if cuts else ""
