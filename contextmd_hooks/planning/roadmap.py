"""ROADMAP.md: looking up its phases, and marking one as done."""

from __future__ import annotations

import re

from ..core.errors import Error
from . import names, phase_details, planning_dir, roadmap_parser
from .document import Document
from .roadmap_parser import IN_PROGRESS_MARK, Key, Phase, Row


class Roadmap:
    def __init__(self, document: Document) -> None:
        self.document = document
        self._by_key = roadmap_parser.parse(document)
        self.phases = list(self._by_key.values())
        if all(phase.id[0].isdigit() for phase in self.phases):
            self.phases.sort(key=_numeric_order)

    @classmethod
    def read(cls, project: str) -> Roadmap:
        return cls(planning_dir.read(project, planning_dir.ROADMAP))

    def live(self) -> list[Phase]:
        return [phase for phase in self.phases if self._is_live(phase)]

    def _is_live(self, phase: Phase) -> bool:
        """A phase outside the backlog. An archived one counts only if it has a box that is not ticked."""
        if phase.backlog:
            return False
        if not phase.archived:
            return True
        id_is_reused = Key(phase.id, archived=False) in self._by_key
        return not phase.done and not id_is_reused

    def lookup(self, given: str) -> Phase | None:
        """The phase with this id, or else with this name. A current phase wins over an archived one."""
        wanted = names.phase_id(given)
        if not wanted:
            return None
        by_id = self._by_key.get(Key(wanted, archived=False)) or self._by_key.get(Key(wanted, archived=True))
        if by_id:
            return by_id
        by_name = [phase for phase in self.phases if names.slug(phase.name) == wanted]
        return min(by_name, key=lambda phase: phase.archived, default=None)

    def get(self, given: str) -> Phase:
        """As `lookup`, but a missing or repeated phase is an error."""
        phase = self.lookup(given)
        if phase is None:
            known = ", ".join(other.id for other in self.live()[:40]) or "none"
            raise Error(f"{self.document.path} has no phase {given}.", f"Its phases are: {known}")
        if len(phase.headings) > 1 and not phase.archived:
            places = self.document.quote(phase.headings)
            raise Error(f"Phase {phase.id} stands more than once:\n{places}", "Renumber one.")
        return phase

    def after(self, phase: Phase) -> Phase | None:
        """The next unfinished phase, or else an earlier one that was passed over."""
        position = self.phases.index(phase)
        for other in self.phases[position + 1 :] + self.phases[:position]:
            if self._is_live(other) and not other.done:
                return other
        return None

    def goal(self, phase: Phase) -> str:
        return phase_details.goal(self.document, phase)

    def requirement_ids(self, phase: Phase) -> list[str]:
        return phase_details.requirement_ids(self.document, phase)

    def tick(self, phase: Phase, today: str) -> None:
        """Mark the phase done in each way that the roadmap shows it."""
        self._tick_boxes(phase)
        for row in phase.rows:
            self._complete_row(row, today)
        self._mark_headings(phase)

    def _tick_boxes(self, phase: Phase) -> None:
        if phase.ticked:
            return
        for index in phase.boxes:
            line = self.document.lines[index]
            line.text = line.text.replace("[ ]", "[x]", 1)

    def _complete_row(self, row: Row, today: str) -> None:
        line = self.document.lines[row.line_index]
        cells = line.text.split("|")
        status_column = row.columns.index("status")
        if roadmap_parser.status_is_done(cells[status_column]):
            return

        cells[status_column] = " Complete "
        if "completed" in row.columns:
            date_column = row.columns.index("completed")
            if not cells[date_column].strip(" -—"):
                cells[date_column] = f" {today} "
        line.text = "|".join(cells)

    def _mark_headings(self, phase: Phase) -> None:
        """A heading is changed only if it says "IN PROGRESS", or if nothing else would show that the phase is done."""
        is_shown_elsewhere = phase.boxes or phase.rows or phase.marked_done
        for index in phase.headings:
            line = self.document.lines[index]
            if not is_shown_elsewhere or IN_PROGRESS_MARK.search(line.text):
                line.text = IN_PROGRESS_MARK.sub("", line.text).rstrip() + " ✅ COMPLETE"


def _numeric_order(phase: Phase) -> list[tuple[int, str]]:
    """Sorts 2, 2.1, 2a, 10."""
    return [(int(digits), letter) for digits, letter in re.findall(r"(\d+)([a-z]?)", phase.id)]
