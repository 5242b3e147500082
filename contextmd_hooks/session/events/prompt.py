"""A prompt has arrived: answer it if it is meant for contextmd, and otherwise note that the user works on."""

from __future__ import annotations

import time

from ...claude.answer import Answer
from ...claude.events import Prompt
from ...core import files, text
from ..handoff import carried
from ..loop import endings, loop_text, signs
from ..queue.queue_file import Queue
from ..state import item_in_hand, loop_state, wrap_up
from ..state.records import Loop, State
from ..state.store import Session
from ..words import keywords
from .hearing import Heard, deserves_hint

_STARTS_AFRESH = 'contextmd: /clear now starts afresh. To carry the work over, say "handoff" first.'
_HOW_TO_CANCEL = 'To end it, say "cancel" by itself, or run /contextmd:cancel.'


def handle(session: Session, event: Prompt, heard: Heard) -> Answer:
    if heard.was_typed and item_in_hand.is_announced(session.state, event.text):
        _take_announced_item(session)
    if heard.command:
        from . import user_commands  # slow to load, and most prompts in a loop are no command

        return user_commands.answer(session, heard.command)

    answer = Answer()
    with session.edit():
        loop = session.active_loop()
        was_going = bool(loop and loop.is_going)
        if loop:
            answer.add(_tell_the_loop(session, event, loop, heard.was_typed))
            session.save_loop(loop)
        if heard.was_typed:
            answer.add(_note_typing(session, event, loop, was_going))
    return answer


def _take_announced_item(session: Session) -> None:
    Queue.of(session.project).drop(session.state.announced)
    with session.edit() as state:
        item_in_hand.apply(state, item_in_hand.TYPED_THE_COMMAND)


def _tell_the_loop(session: Session, event: Prompt, loop: Loop, was_typed: bool) -> Answer:
    now = time.time()
    if loop_state.is_stale(loop, now):
        loop_state.end(loop, endings.STALE.reason, endings.STALE.message, now)
        return Answer(user=f"contextmd: {loop_text.summary(loop)}")

    is_held_by_a_question = (
        _awaits_an_answer(session.state) and loop_state.status(loop) == loop_state.PAUSED_FOR_CONTEXT
    )
    is_an_answer = is_held_by_a_question or loop.awaitsAnAnswer
    if was_typed and (is_an_answer or keywords.is_continue(event.text, session.aliases) or _plan_has_halted(loop)):
        return _take_up_again(session, event, loop, is_an_answer)

    if not loop.is_going:
        if was_typed:
            loop_state.apply(loop, loop_state.INTERRUPTED)
        return Answer()

    if signs.was_interrupted(session, loop) or (was_typed and _is_another_turn(loop, event)):
        loop_state.apply(loop, loop_state.INTERRUPTED)
        return Answer(user=loop_text.interrupted(loop), model=text.prompt("loop-paused", mode=loop.mode))

    loop_state.note_activity(loop, now, event.turn)
    if was_typed and keywords.talks_of_stopping(event.text):
        return Answer(user=f"contextmd: {loop.progress()} goes on. {_HOW_TO_CANCEL}")
    return Answer()


def _take_up_again(session: Session, event: Prompt, loop: Loop, is_an_answer: bool) -> Answer:
    about_the_plan = Answer()
    if loop.planItem and _had_stopped(session, event, loop):
        from .actions import plans  # few loops need it

        about_the_plan = plans.take_up_again(session, loop)
    if not loop.active:
        return Answer(user=f"contextmd: {loop_text.summary(loop)}").add(about_the_plan)

    loop_state.take_up_again(loop, files.size(session.transcript))
    loop_state.note_activity(loop, time.time(), event.turn)
    # An answer may be a refusal to go on, in any words.
    hint = f" {_HOW_TO_CANCEL}" if is_an_answer else ""
    goes_on = Answer(user=f"contextmd: {loop.progress()} goes on.{hint}", model=loop_text.brief(loop))
    return goes_on.add(about_the_plan)


def _had_stopped(session: Session, event: Prompt, loop: Loop) -> bool:
    if not loop.is_going or _plan_has_halted(loop):
        return True
    return signs.was_interrupted(session, loop) or _is_another_turn(loop, event)


def _plan_has_halted(loop: Loop) -> bool:
    """Any prompt carries it on, and what has changed meanwhile is the user's."""
    return bool(loop.planItem) and loop.is_going and loop.waiting in (loop_state.RATE_LIMIT, loop_state.API_ERROR)


def _awaits_an_answer(state: State) -> bool:
    return state.paused_by == wrap_up.BY_A_QUESTION


def _is_another_turn(loop: Loop, event: Prompt) -> bool:
    """A running loop's turn never ends by itself, so a new turn means that the user pressed Esc."""
    if loop_state.status(loop) != loop_state.RUNNING or not event.turn or not loop.promptId:
        return False
    return event.turn != loop.promptId


def _note_typing(session: Session, event: Prompt, loop: Loop | None, loop_was_going: bool) -> Answer:
    state = session.state
    answer = Answer(model=wrap_up.take_note(state))

    says_continue = keywords.is_continue(event.text, session.aliases)
    if says_continue and wrap_up.phase(state) == wrap_up.DECLINED:
        carried.forget_cancel(session)
    expected_to_resume = wrap_up.is_resumable(state)
    wrap_up.note_typing(
        state,
        event.turn,
        says_continue=says_continue,
        loop_goes_on=bool(loop_was_going and loop and loop.is_going),
    )
    item_in_hand.note_typing(state, time.time())
    if expected_to_resume and not wrap_up.is_resumable(state) and loop_state.status(loop) == loop_state.ENDED:
        answer.user = _STARTS_AFRESH

    if deserves_hint(state, event.text):
        wrap_up.note_hint(state)
        answer.add(Answer(model=text.prompt("delegate-hint")))
    mode = keywords.lacks_colon(event.text)
    if mode:
        answer.add(Answer(user=f'contextmd: no loop was started. For one, begin with "{mode}:".'))
    return answer
