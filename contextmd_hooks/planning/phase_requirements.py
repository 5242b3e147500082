"""Ticking the requirements of a completed phase. One that is in any doubt is left alone, with a warning."""

from __future__ import annotations

from typing import NamedTuple

from . import names, phase_details
from .document import Document
from .requirements import PhaseSpan, Requirements
from .roadmap import Roadmap
from .roadmap_parser import Phase


class Ticked(NamedTuple):
    ids: list[str]
    warnings: list[str]


def tick(documents: list[Document], roadmap: Roadmap, phase: Phase) -> Ticked:
    known_ids = {name for other in roadmap.phases for name in roadmap.requirement_ids(other)}
    files = [Requirements(document, known_ids) for document in documents]
    spans = [span for file in files for span in file.spans()]

    reasons = _not_plainly_listed(roadmap, phase)
    reasons.update(_awaiting_another_phase(roadmap, phase, spans))
    for file in files:
        reasons.update(file.held_back())

    own = _ids_of(roadmap, phase, spans)
    changed: set[str] = set()
    for file in files:
        changed |= file.tick({name for name in own if name not in reasons})
    return Ticked(
        ids=[name for name in own if name in changed],
        warnings=[f"{name} was not ticked, as {reasons[name]}." for name in own if name in reasons],
    )


def _ids_of(roadmap: Roadmap, phase: Phase, spans: list[tuple[str, PhaseSpan]]) -> list[str]:
    traced = [name for name, span in spans if span.covers(phase.id)]
    return list(dict.fromkeys(roadmap.requirement_ids(phase) + traced))


def _not_plainly_listed(roadmap: Roadmap, phase: Phase) -> dict[str, str]:
    plain = phase_details.plain_requirement_ids(roadmap.document, phase)
    reason = f"phase {phase.id} names it with a remark or in a sentence"
    return {name: reason for name in roadmap.requirement_ids(phase) if name not in plain}


def _awaiting_another_phase(roadmap: Roadmap, phase: Phase, spans: list[tuple[str, PhaseSpan]]) -> dict[str, str]:
    reasons = {}
    for name, span in spans:
        is_later = names.phase_order(span.last) > names.phase_order(phase.id)
        if is_later and roadmap.lookup(span.last) is None:
            reasons[name] = f"its row names phase {span.last}, which the roadmap does not have"
    for other in roadmap.live():
        if not other.done:
            reasons.update(dict.fromkeys(_ids_of(roadmap, other, spans), f"phase {other.id} has it too"))
    return reasons
