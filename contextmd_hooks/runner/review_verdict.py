"""What a reviewer answers, and what follows from it. It does no I/O."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..core import fastjson, text
from ..core.redact import redact
from ..session.loop import success
from ..session.state.records import Loop, Work
from .results import SET_ASIDE, UNVERIFIED, VERIFIED, Ending

# The form goes on a command line. Any further criteria are still in the request.
MOST_CRITERIA = 40

_FINDINGS = {
    "type": "array",
    "items": {"type": "string"},
    "description": "Each thing that must be fixed: where it is, what is wrong, and what would be right.",
}
_APPROVED = {"type": "boolean", "description": "True only if there are no findings."}
_EVIDENCE = {"type": "string", "description": "Where it is met, or what is missing."}


def schema(criteria: list[str]) -> dict[str, object]:
    """Claude Code refuses an answer that leaves out a criterion."""
    judgement = _object({"evidence": _EVIDENCE, "met": {"type": "boolean"}})
    judgements = _object({str(number): judgement for number, _ in enumerate(criteria, 1)})
    about_criteria = {"criteria": judgements} if criteria else {}
    return _object({**about_criteria, "findings": _FINDINGS, "approved": _APPROVED})


def _object(properties: dict[str, object]) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


class Judgement(NamedTuple):
    criterion: str
    met: bool
    evidence: str


class Verdict(NamedTuple):
    """With neither an approval nor findings, it is not usable."""

    approved: bool = False
    findings: list[str] = []
    # Why it is not usable.
    problem: str = ""
    criteria: list[Judgement] = []

    def for_the_record(self) -> dict[str, object]:
        return {**self._asdict(), "criteria": [judgement._asdict() for judgement in self.criteria]}


def parse(answer: object, criteria: Sequence[str] = ()) -> Verdict:
    """Findings and unmet criteria count even beside an approval, because the form asks only for what must be fixed."""
    fields = fastjson.mapping(answer)
    approved = fields.get("approved")
    listed = fields.get("findings")
    if not isinstance(approved, bool) or not isinstance(listed, list):
        return Verdict(problem="the reviewer gave no verdict")

    findings = [redact(str(finding)).strip() for finding in listed if str(finding).strip()]
    judgements = _judgements(fastjson.mapping(fields.get("criteria")), criteria)
    findings += [
        f'"{text.line(each.criterion, 300)}" is not met: {each.evidence}' for each in judgements if not each.met
    ]
    if findings:
        return Verdict(findings=findings, criteria=judgements)
    if len(judgements) < len(criteria):
        return Verdict(problem="the reviewer did not judge every acceptance criterion")
    if approved:
        return Verdict(approved=True, criteria=judgements)
    return Verdict(problem="the reviewer did not approve, and gave no reason")


def _judgements(answers: dict[str, object], criteria: Sequence[str]) -> list[Judgement]:
    judgements = []
    for number, criterion in enumerate(criteria, 1):
        fields = fastjson.mapping(answers.get(str(number)))
        if isinstance(fields.get("met"), bool):
            judgements.append(Judgement(criterion, fields["met"], redact(str(fields.get("evidence", ""))).strip()))
    return judgements


def ending(loop: Loop, verdict: Verdict | None) -> Ending:
    """How an item ends whose loop has accepted its work. `verdict` is None if no review was asked for."""
    work = Work(**loop.work)
    if verdict and verdict.findings:
        return Ending(SET_ASIDE, f"the review still finds: {text.line(' '.join(verdict.findings), 600)}")

    approved_tests = []
    remarks = []
    if verdict and verdict.approved:
        approved_tests = work.changed_tests if work.doubt else []
        remarks.append("the review approved it and its changed tests" if approved_tests else "the review approved it")
    if approved_tests:
        work.doubt = ""

    refusal = success.refused(loop, work)
    if refusal:
        return Ending(SET_ASIDE, refusal.message)

    no_verdict = verdict.problem if verdict else ""
    doubts = [doubt for doubt in (no_verdict, success.doubt(work)) if doubt]
    return Ending(
        status=VERIFIED if loop.checks and not doubts else UNVERIFIED,
        detail="; ".join(filter(None, [*doubts, *remarks, success.left_open(work)])),
        next_up=loop.nextUp,
        approved_tests=approved_tests,
    )
