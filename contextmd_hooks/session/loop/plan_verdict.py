"""Judging a Stop of a loop that goes through a plan."""

from __future__ import annotations

from ...core import text
from ...core.errors import Error
from ...planning.plans import ledger
from ..state import loop_state
from . import plan_loop, success
from .acceptance import Objection
from .endings import Ending
from .plan_loop import Step
from .verdict import Judge, Verdict, starting_point


class PlanJudge(Judge):
    def verdict(self) -> Verdict:
        if self._loop.movedTo:
            message = f"the session has left the plan's work tree, for {self._loop.movedTo}."
            return Verdict(Ending(loop_state.BLOCKED, message))
        try:
            return self._by_the_plan()
        except Error as error:
            return Verdict(Ending(loop_state.BLOCKED, error.fact))
        finally:
            ledger.note_life(self._loop.plan)  # what the checks have written is not the user's

    def _by_the_plan(self) -> Verdict:
        if self._is_blocked:
            self.news += plan_loop.pause(self._session, self._loop).news
            return Verdict()
        # First, so that no check is passed by the model's own tick.
        guarded = plan_loop.guard(self._session, self._loop)
        self.news += guarded.news
        verdict = self._hand_in_if_done()
        if guarded.was_repaired and not verdict.ending:
            status = f"{text.prompt('plan-repaired')}\n\n{verdict.objection.status}"
            return verdict._replace(objection=verdict.objection._replace(status=status))
        return verdict

    def _hand_in_if_done(self) -> Verdict:
        objection = None
        if not (self._loop.writes_the_plan and self._claimed):
            objection = self.acceptance.objection(claimed=self._claimed, checks_every_stop=False)
        if objection:
            return self._send_back(objection)
        refusal = success.refused(self._loop, self.acceptance.work)
        if refusal:
            return Verdict(refusal)

        doubt = success.doubt(self.acceptance.work)
        status = loop_state.VERIFIED if self._loop.checks and not doubt else loop_state.UNVERIFIED
        step = plan_loop.hand_in(self._session, self._loop, status, doubt)
        self.news += step.news
        if step.refusal:
            words = f"{step.refusal['reason']}\n\n{step.refusal['evidence']}".strip()
            return self._send_back(Objection(words, step.refusal["reason"].rstrip("."), words))
        if step.landed["status"] == loop_state.UNVERIFIED:
            self._keep_doubt(step.landed["detail"])
        if self.acceptance.work.open_boxes:
            self.remarks.append(f'For "{text.line(self._loop.item, 60)}", {success.left_open(self.acceptance.work)}')
        return self._go_on(step)

    def _send_back(self, objection: Objection) -> Verdict:
        reminder = plan_loop.reminder(self._session, self._loop)
        return Verdict(objection=objection._replace(status=f"{reminder}\n\n{objection.status}"))

    def _go_on(self, step: Step) -> Verdict:
        if step.held_back:
            return Verdict(Ending(loop_state.BLOCKED, f"the rest of the plan cannot begin. {step.held_back}."))
        if not step.item:
            return self._done("the plan is done")
        self.acceptance.begin(starting_point(self._session, self._loop))
        status = f"{text.prompt('plan-next')}\n\n{plan_loop.description(step.item)}"
        return Verdict(objection=Objection(status), news=f"next: {text.line(step.item['label'])}", plan_item=step.item)
