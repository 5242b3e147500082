"""`/contextmd:resume`.

Two hooks hear it, so that a long handoff can be given in two parts. Whichever comes first resumes for both.
"""

from __future__ import annotations

from ...claude import protocol
from ...claude.answer import Answer
from ...claude.events import Expansion
from ...core.errors import Error
from ..handoff import carried, handoff_text, resuming
from ..state.records import Opening
from ..state.store import Session
from ..words import commands
from .actions import loops, taking_up


def answer(session: Session, name: str) -> Answer:
    part = protocol.part_number()
    opening = _resume_once(session, name, part or 1)
    return Answer(model=opening.for_hook(part)[0], user=opening.user)


def second_part(session: Session, event: Expansion) -> Answer:
    command = commands.recognise(event.text, session.aliases)
    was_typed = event.was_typed(session.state.scheduled)
    if command is None or command.name != "resume" or not was_typed or session.state.run or event.in_subagent:
        return Answer()
    try:
        opening = _resume_once(session, command.arguments, part=2)
    except Error:
        return Answer()  # the other hook meets the same error, and reports it
    return Answer(model="".join(opening.parts[1:]))


def _resume_once(session: Session, name: str, part: int) -> Opening:
    with session.edit():
        opening = Opening.load(session.file("resume.json"))
        other_came_first = opening.turn == session.turn and len(opening.given) == 1 and part not in opening.given
        if not other_came_first:
            opening = _resume(session, name)
        opening.turn = session.turn
        opening.given.append(part)
        opening.save(session.file("resume.json"))
    return opening


def _resume(session: Session, name: str) -> Opening:
    saved = taking_up.find(session, name)
    loops.set_aside_for_other_work(session)
    carried.start_new_handoff(session)
    resuming.adopt(session, saved)
    return taking_up.opening(session, saved, Answer(user=handoff_text.resuming(saved, session.start_dir)))
