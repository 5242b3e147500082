"""What a reviewer answers, and what follows from it. It does no I/O."""

from __future__ import annotations

from typing import NamedTuple

from ..core import fastjson, text
from ..core.redact import redact
from ..session.loop import success
from ..session.state.records import Loop, Work
from .results import SET_ASIDE, UNVERIFIED, VERIFIED, Ending

SCHEMA: dict[str, object] = {
    "type": "object",
    "properties": {
        "findings": {
            "type": "array",
            "items": {"type": "string"},
            "description": "Each thing that must be fixed: where it is, what is wrong, and what would be right.",
        },
        "approved": {"type": "boolean", "description": "True only if there are no findings."},
    },
    "required": ["findings", "approved"],
    "additionalProperties": False,
}


class Verdict(NamedTuple):
    """With neither an approval nor findings, it is not usable."""

    approved: bool = False
    findings: list[str] = []
    # Why it is not usable.
    problem: str = ""


def parse(answer: object) -> Verdict:
    """Findings count even beside an approval, because the form asks only for what must be fixed."""
    fields = fastjson.mapping(answer)
    approved = fields.get("approved")
    listed = fields.get("findings")
    if not isinstance(approved, bool) or not isinstance(listed, list):
        return Verdict(problem="the reviewer gave no verdict")

    findings = [redact(str(finding)).strip() for finding in listed if str(finding).strip()]
    if findings:
        return Verdict(findings=findings)
    if approved:
        return Verdict(approved=True)
    return Verdict(problem="the reviewer did not approve, and gave no reason")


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
        needs_a_person=bool(no_verdict or work.doubt),
        approved_tests=approved_tests,
    )
