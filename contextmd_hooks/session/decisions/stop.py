"""The decision at every Stop, with a loop or without."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from ..loop import endings
from ..loop.endings import Ending, Evidence, Round
from ..state import item_in_hand, loop_state, wrap_up
from ..words import markers, next_up
from .context import Action, Context, Notice, Step, first_notice, leave_undisturbed


class Facts(NamedTuple):
    context: Context
    reply: str = ""
    loop_status: str = loop_state.ENDED
    # Set if a loop is running or waiting.
    evidence: Evidence | None = None
    # Set once the work has been checked, which is done only when the decision asks for it.
    round: Round | None = None
    # Claude Code says that the context is exhausted.
    is_exhausted: bool = False
    # A background agent will report back, which starts another turn.
    agent_is_running: bool = False
    # A background command that should end is running. When it does, that starts another turn too.
    command_is_running: bool = False
    # An agent, a teammate or a monitor is in the background.
    has_background_work: bool = False
    can_clear_itself: bool = False
    # It is the mod that clears. Nobody has had to ask for that, so it keeps to work that contextmd stopped.
    counts_down: bool = False
    # Who stopped the work for the wrap-up, if anyone did.
    paused_by: str = ""
    # A loop has sent the model back in this wrap-up already.
    was_sent_back: bool = False
    follows_next_up: bool = False
    item_stage: str = item_in_hand.NONE


class LoopStep(Enum):
    NOTHING = auto()
    # Check the work, and then decide again.
    CHECK = auto()
    SEND_BACK = auto()
    WAIT = auto()
    WAIT_FOR_COMMAND = auto()
    PAUSE_FOR_USER = auto()
    PAUSE_FOR_AN_ANSWER = auto()
    PAUSE_FOR_CONTEXT = auto()
    END = auto()


class Clear(Enum):
    """Whether `/clear` is sent for the user."""

    NO = auto()
    TO_RESUME = auto()
    # Only if a queued item would then start.
    FOR_NEXT_ITEM = auto()


class Decision(NamedTuple):
    loop: LoopStep = LoopStep.NOTHING
    ending: Ending | None = None
    step: Step = Step()
    # Whether the context's level now counts as acted on.
    acts_on_level: bool = False
    # The command of a "Next Up" block, to be queued.
    follow: str = ""
    clear: Clear = Clear.NO
    # Work that would have gone on by itself now waits for the user.
    needs_the_user: bool = False

    @property
    def is_a_plain_round(self) -> bool:
        """The model is sent back, and nothing else is to be done."""
        return self.loop is LoopStep.SEND_BACK and self.step == Step()


def decide(facts: Facts) -> Decision:
    if facts.evidence is None:
        return _turn_ends(facts, LoopStep.NOTHING)
    if facts.is_exhausted:  # holding this Stop up would deadlock the session
        return Decision()
    if facts.round is None:
        return _before_checks(facts, facts.evidence)

    ending = endings.after_checks(facts.evidence, facts.round)
    if _is_waiting_for_a_command(facts, facts.round, ending):
        return Decision(LoopStep.WAIT_FOR_COMMAND)
    if ending and _plan_awaits_an_answer(facts, facts.evidence, ending):
        paused = _turn_ends(facts, LoopStep.PAUSE_FOR_USER)
        return paused._replace(loop=LoopStep.PAUSE_FOR_AN_ANSWER, needs_the_user=True)
    if ending:
        return _loop_ends(facts, ending)
    if _loop_must_pause(facts.context):
        return _pause_or_answer_first(facts)
    return Decision(LoopStep.SEND_BACK, step=_while_the_loop_goes_on(facts.context), acts_on_level=True)


def _before_checks(facts: Facts, evidence: Evidence) -> Decision:
    ending = endings.before_checks(evidence)
    if ending:
        return _loop_ends(facts, ending)
    if evidence.interrupted:
        return _turn_ends(facts, LoopStep.PAUSE_FOR_USER)
    if facts.agent_is_running:
        return _wait_for_agent(facts)
    return Decision(LoopStep.CHECK)


def _plan_awaits_an_answer(facts: Facts, evidence: Evidence, ending: Ending) -> bool:
    """If the loop ended, what the model did with the answer would be neither checked nor committed."""
    is_the_models_own = ending.reason == loop_state.BLOCKED and bool(markers.blocked_because(facts.reply))
    return bool(evidence.loop.planItem) and is_the_models_own


def _wait_for_agent(facts: Facts) -> Decision:
    """The agent is still changing files, so there is nothing to check yet."""
    if facts.context.phase != wrap_up.ASKED:
        return Decision(LoopStep.WAIT)
    decision = _pause_for_context(facts)
    if facts.context.loop_is_out_of_room:
        # The Stop after the report checks the work and pauses then, unless a compaction has made room.
        return decision._replace(loop=LoopStep.WAIT)
    return decision


def _is_waiting_for_a_command(facts: Facts, round_: Round, ending: Ending | None) -> bool:
    """The model was sent back, and has done nothing but wait or look at its background command."""
    if not facts.command_is_running or _loop_must_pause(facts.context) or round_.begins_an_item:
        return False
    if ending:
        return ending.reason in (loop_state.IDLE, loop_state.NO_PROGRESS)
    return not round_.used_a_tool and not markers.claims_done(facts.reply)


def _loop_ends(facts: Facts, ending: Ending) -> Decision:
    phase = facts.context.phase
    action = Action.SAVE if phase in wrap_up.RESUMABLE else Action.NOTHING
    if ending.reason == loop_state.CANCELLED:
        return Decision(LoopStep.END, ending, Step(action, Notice.WILL_NOT_RESUME, wrap_up.CANCELLED))
    if ending.reason in loop_state.SUCCESSES:
        return _with_next_item(facts, Decision(LoopStep.END, ending, Step(action, trigger=wrap_up.DONE)))
    # The loop has given up. A `/clear` would resume its task with no checks, so it resumes nothing.
    if phase in wrap_up.RESUMABLE or facts.context.has_just_filled:
        step = Step(Action.SAVE, Notice.WILL_NOT_RESUME, wrap_up.GAVE_UP)
        return Decision(LoopStep.END, ending, step, acts_on_level=True)
    return Decision(LoopStep.END, ending)


def _loop_must_pause(context: Context) -> bool:
    if context.phase == wrap_up.ASKED:
        return True
    return context.loop_is_out_of_room and context.phase not in wrap_up.OVER


def _pause_or_answer_first(facts: Facts) -> Decision:
    """No countdown follows a question or a claim of done. So the loop answers that, once, and asks for notes."""
    if facts.round and facts.round.begins_an_item:
        # The claim has been answered. Sent back, the model might repeat it, and it would be taken for the next item's.
        return _pause_for_context(facts._replace(reply=""))
    is_left_alone = facts.counts_down and wrap_up.is_left_to_contextmd(facts.paused_by, loop_is_paused=True)
    if is_left_alone and _expects_an_answer(facts.reply) and not facts.was_sent_back:
        return Decision(LoopStep.SEND_BACK, step=Step(Action.ASK_AGAIN, trigger=wrap_up.SENT_BACK), acts_on_level=True)
    return _pause_for_context(facts)


def _expects_an_answer(reply: str) -> bool:
    return markers.needs_the_user(reply) or markers.claims_done(reply)


def _pause_for_context(facts: Facts) -> Decision:
    """A claim of done does not finish the work here, because the loop has not accepted it."""
    step = Step(Action.CLOSE, trigger=wrap_up.CLOSED, waits_for_agent=facts.agent_is_running)
    decision = Decision(LoopStep.PAUSE_FOR_CONTEXT, step=step, acts_on_level=True)
    return _with_clear_to_resume(facts, decision, loop_is_paused=True)


def _while_the_loop_goes_on(context: Context) -> Step:
    if context.phase in wrap_up.OVER:
        return leave_undisturbed(context, Notice.WILL_NOT_RESUME)
    if not context.is_full and context.phase == wrap_up.NONE:
        return leave_undisturbed(context)
    notice = first_notice(context, Notice.LOOP_GOES_ON)
    may_commit = context.level == wrap_up.FULL and context.can_turn_over and not context.is_assumed
    if may_commit and context.phase != wrap_up.READY:
        return Step(Action.CHECKPOINT, notice, wrap_up.CLOSED)
    return Step(Action.SAVE, notice)


def _turn_ends(facts: Facts, loop_step: LoopStep) -> Decision:
    """A Stop that no loop holds up."""
    step = _wrap_up_step(facts)
    decision = Decision(loop_step, step=step, acts_on_level=True)
    phase = wrap_up.after(facts.context.phase, step.trigger)
    if phase in wrap_up.RESUMABLE:
        return _with_clear_to_resume(facts, decision, facts.loop_status == loop_state.PAUSED_FOR_CONTEXT)
    if phase == wrap_up.DECLINED or loop_step is LoopStep.PAUSE_FOR_USER:
        return decision
    return _with_next_item(facts, decision)


def _wrap_up_step(facts: Facts) -> Step:
    context = facts.context
    if context.phase in wrap_up.OVER:
        return leave_undisturbed(context, Notice.WILL_NOT_RESUME)

    # A loop that is paused for a context has yet to check the claim.
    is_done = _says_done(facts) and facts.loop_status != loop_state.PAUSED_FOR_CONTEXT
    if not context.is_full and context.phase == wrap_up.NONE:
        return leave_undisturbed(context)._replace(trigger=wrap_up.DONE if is_done else "")
    is_done = is_done or _item_ended_by_itself(facts)
    if _wrap_up_is_due(context):
        action = Action.CLOSE if context.can_turn_over else Action.SAVE
        trigger = wrap_up.DONE if is_done else wrap_up.CLOSED
        return Step(action, trigger=trigger, waits_for_agent=facts.agent_is_running)
    return Step(Action.SAVE, first_notice(context, Notice.SAVED), wrap_up.DONE if is_done else "")


def _says_done(facts: Facts) -> bool:
    """Notes with no next step count as a claim where they would otherwise start a countdown."""
    if markers.claims_done(facts.reply):
        return True
    would_count_down = facts.counts_down and facts.paused_by == wrap_up.BY_CONTEXTMD
    if not would_count_down or markers.needs_the_user(facts.reply):
        return False
    return markers.lists_no_next_step(facts.reply)


def _wrap_up_is_due(context: Context) -> bool:
    if context.phase == wrap_up.ASKED:
        return True
    if not context.is_full or context.is_assumed or not context.can_turn_over:
        return False
    # Once the user has chosen to work on in a full context, the wrap-up is not closed again.
    return context.has_just_filled or context.phase in (wrap_up.NONE, wrap_up.SAVED)


def _with_clear_to_resume(facts: Facts, decision: Decision, loop_is_paused: bool) -> Decision:
    is_through_tmux = facts.can_clear_itself and not facts.counts_down
    if not is_through_tmux:
        is_left_alone = wrap_up.is_left_to_contextmd(facts.paused_by, loop_is_paused)
        holds_up_the_queue = facts.item_stage == item_in_hand.WORKING and not facts.paused_by
        if markers.needs_the_user(facts.reply):
            return decision._replace(needs_the_user=is_left_alone or holds_up_the_queue)
        if not is_left_alone:
            return decision
    if facts.agent_is_running:  # its work would be lost, so the clear waits for the Stop that follows its report
        return decision
    if is_through_tmux or (facts.counts_down and not markers.claims_done(facts.reply)):
        return decision._replace(clear=Clear.TO_RESUME)
    return decision._replace(needs_the_user=True)


def _item_ended_by_itself(facts: Facts) -> bool:
    """Such an item is over, as it would be with room to spare. Resuming it would only hold up the next."""
    was_not_asked = facts.context.phase in (wrap_up.NONE, wrap_up.READY) and not facts.paused_by
    was_not_stopped = was_not_asked and facts.loop_status == loop_state.ENDED
    is_waiting = _awaits_background_work(facts, markers.claims_done(facts.reply))
    return facts.counts_down and was_not_stopped and _item_is_over(facts) and not is_waiting


def _awaits_background_work(facts: Facts, is_done: bool) -> bool:
    """A command survives a `/clear`, but the context that would act on its result does not."""
    if not facts.counts_down:
        return facts.has_background_work
    # A monitor or an idle teammate is listed for ever. The countdown itself waits for a teammate that is working.
    may_report = facts.has_background_work or facts.command_is_running
    return facts.agent_is_running or (may_report and not is_done)


def _item_is_over(facts: Facts) -> bool:
    return facts.item_stage == item_in_hand.WORKING and not markers.needs_the_user(facts.reply)


def _with_next_item(facts: Facts, decision: Decision) -> Decision:
    """Go on to the queue's next item, if the turn has ended this one."""
    follow = next_up.command(facts.reply) if facts.follows_next_up else ""
    decision = decision._replace(follow=follow)
    if facts.counts_down and markers.needs_the_user(facts.reply):
        return decision._replace(needs_the_user=bool(follow) or facts.item_stage == item_in_hand.WORKING)
    is_done = wrap_up.after(facts.context.phase, decision.step.trigger) == wrap_up.FINISHED
    if _awaits_background_work(facts, is_done):
        return decision
    if (follow or _item_is_over(facts)) and facts.can_clear_itself:
        return decision._replace(clear=Clear.FOR_NEXT_ITEM)
    return decision
