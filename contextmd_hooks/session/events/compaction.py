"""Claude Code is about to compact the conversation, or has just done so."""

from __future__ import annotations

import os

from ...claude import machine_text, messages
from ...claude.answer import Answer
from ...claude.events import ModCall, PostCompact, PreCompact
from ...core import files, text
from ..context import usage
from ..state import wrap_up
from ..state.store import Session
from .actions import handoffs, loops, taking_up

# A compaction is a surprise if more than this percentage was left. Less may be the work of one large step.
_SURPRISING_ROOM = 40
# Below this many tokens, it is not a limit that is worth setting.
_LEAST_LIMIT = 60_000


def before(session: Session, event: PreCompact) -> Answer:
    if session.state.run:
        return _refuse(session)
    surprised_at = _tokens_if_surprising(session, event)
    with session.edit() as state:
        wrap_up.apply(state, wrap_up.MOVED_ON)
        state.surprised_at = surprised_at
        state.stands_for_summary = False
    if event.is_automatic:
        loops.go_on_after_compaction(session)
    handoffs.save(session, "before a compaction")
    answer = Answer()
    answer.summariser = text.prompt("compaction")
    return answer


def keep_summary(session: Session, event: PostCompact) -> Answer:
    handoffs.save(session, "after a compaction", summary=machine_text.summary(event.summary))
    return Answer()


def stand_in_for_summary(session: Session, event: ModCall) -> str:
    """What replaces the conversation when the summariser has failed. Empty if the failure is better left standing."""
    # A `/compact` that failed for another reason can be tried again, and nothing is lost.
    is_a_dead_end = event.is_automatic or event.was_too_long
    if not is_a_dead_end or session.state.run or not os.path.exists(session.transcript):
        return ""
    handoffs.save(session, "a compaction failed")
    handoff = taking_up.in_place_of_a_summary(session)
    with session.edit() as state:
        state.stands_for_summary = True
    return f"{messages.IN_PLACE_OF_A_SUMMARY}\n{handoff}"


def _refuse(session: Session) -> Answer:
    """Under `run`, one large step has leapt over the wrap-up level."""
    with session.edit() as state:
        wrap_up.reach_level(state, wrap_up.FULL, files.size(session.transcript))
        wrap_up.apply(state, wrap_up.REQUESTED, session.turn)
    handoffs.save(session, "before a compaction")
    return Answer(block="contextmd: the work goes on in a fresh context instead.")


def _tokens_if_surprising(session: Session, event: PreCompact) -> int:
    """The tokens in use if this compaction comes much sooner than expected, and otherwise 0."""
    if not event.is_automatic or session.state.level != wrap_up.ROOMY:
        return 0
    session.state.model = event.model or session.state.model
    session.state.window = event.window or session.state.window
    measured = usage.of_session(session)
    if measured.estimated or measured.assumed:
        return 0
    if measured.left <= _SURPRISING_ROOM or measured.tokens <= _LEAST_LIMIT:
        return 0
    return measured.tokens


def after(session: Session) -> Answer:
    """Give the model its loop and the handoff again."""
    with session.edit() as state:
        wrap_up.apply(state, wrap_up.COMPACTED)
        state.counts_from = files.size(session.transcript)
        surprised_at = state.surprised_at
        state.surprised_at = 0
        has_the_handoff = state.stands_for_summary
        state.stands_for_summary = False

    loop = session.active_loop()
    answer = loops.reintroduce(session, loop) if loop else Answer()
    if surprised_at:
        fix = f"context-md config --global context.max_tokens {surprised_at // 10_000 * 10_000}"
        news = f"Claude Code compacted sooner than expected, after {surprised_at:,} tokens"
        answer.add(Answer(user=f"contextmd: {news}. If it does so again: {fix}"))
    if has_the_handoff or not os.path.exists(session.state.handoff):
        return answer
    return taking_up.after_compaction(session, answer)
