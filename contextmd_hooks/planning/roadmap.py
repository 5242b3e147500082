"""ROADMAP.md: looking up its phases, and marking one as done."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from ..core.errors import Error
from . import milestones, names, phase_details, phase_folders, planning_dir, roadmap_parser, statuses
from .document import Document
from .milestones import Milestone
from .phase_folders import Folder, Progress
from .roadmap_parser import Key, Phase
from .statuses import IN_PROGRESS_MARK
from .tables import Row

_PLAN_COLUMNS = ("plans complete", "plans")
_PLAN_COUNT = re.compile(r"(?P<finished>\d{1,6})\s*/\s*(?:(?P<total>\d{1,6})|TBD|\?)")


class Roadmap:
    def __init__(self, document: Document, folders: Sequence[Folder] = ()) -> None:
        self.document = document
        self._folders = list(folders)
        self._by_key = roadmap_parser.parse(document)
        self.phases = list(self._by_key.values())
        if all(phase.id[0].isdigit() for phase in self.phases):
            self.phases.sort(key=lambda phase: names.phase_order(phase.id))
        for phase in self.phases:
            if not phase.boxes and not phase.rows:
                self._find_status(phase)

    def _find_status(self, phase: Phase) -> None:
        """A phase that is only a heading may have a Status field. If it has none, its summaries tell."""
        status = phase_details.status(self.document, phase)
        if status:
            phase.note_status(status.field.value)
        elif not phase.done and not phase.marked_open:
            folder = self.folder(phase)
            phase.summarised = folder is not None and folder.is_summarised()

    @classmethod
    def read(cls, project: str) -> Roadmap:
        return cls(planning_dir.read(project, planning_dir.ROADMAP), phase_folders.read_all(project))

    @classmethod
    def read_if_present(cls, project: str) -> Roadmap | None:
        document = planning_dir.read_if_present(project, planning_dir.ROADMAP)
        return cls(document, phase_folders.read_all(project)) if document else None

    def folder(self, phase: Phase) -> Folder | None:
        """The phase's folder, if it has one. One that a shipped phase of the same number left behind is not its own."""
        folder = phase_folders.among(self._folders, phase)
        earlier = self._by_key.get(Key(phase.id, archived=True))
        if folder is None or earlier is None or earlier is phase:
            return folder
        return folder if names.slug(phase.name) in names.slug(folder.name) else None

    @cached_property
    def milestones(self) -> list[Milestone]:
        return list(milestones.in_roadmap(self.document))

    def version_of(self, phase: Phase) -> str:
        """The version of the phase's milestone. Nothing if the roadmap does not say."""
        number = re.match(r"\d+", phase.id)
        if phase.milestone or not number:
            return phase.milestone
        # Numbers may begin again after a milestone has shipped, so its claim does not count.
        for milestone in self.milestones:
            if int(number.group()) in milestone.phase_numbers and not milestone.shipped:
                return milestone.version
        return ""

    def phases_of(self, version: str) -> list[Phase]:
        """The live phases, without those of other milestones."""
        live = self.live()
        if any(self.version_of(phase) == version for phase in live if version):
            return [phase for phase in live if self._may_belong_to(version, phase)]
        return [phase for phase in live if not phase.shipped] or live

    def _may_belong_to(self, version: str, phase: Phase) -> bool:
        own_version = self.version_of(phase)
        if own_version:
            return own_version == version
        return not phase.shipped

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

    def comes_before(self, one: Phase, other: Phase) -> bool:
        return self.phases.index(one) < self.phases.index(other)

    def plan_counts(self, phase: Phase) -> Progress | None:
        """Its plans, and how many are finished. If the plans were not kept, its summaries or its row may tell."""
        folder = self.folder(phase)
        if folder and folder.plans():
            total = len(folder.plans())
            return Progress(total, total - len(folder.unfinished_plans()))

        finished = len(folder.summaries()) if folder else 0
        for row in phase.rows:
            for column in _PLAN_COLUMNS:
                written = _PLAN_COUNT.fullmatch(row.get(column))
                if written:
                    finished = max(finished, int(written["finished"]))
                    return Progress(max(finished, int(written["total"] or 0)), finished)
        return Progress(finished, finished) if finished else None

    def goal(self, phase: Phase) -> str:
        return phase_details.goal(self.document, phase)

    def requirement_ids(self, phase: Phase) -> list[str]:
        return phase_details.requirement_ids(self.document, phase)

    def tick(self, phase: Phase, today: str) -> None:
        """Mark the phase done in each way that the roadmap shows it."""
        self._tick_boxes(phase)
        for row in phase.rows:
            self._complete_row(row, phase, today)
        self._complete_status_field(phase)
        self._mark_headings(phase)
        phase.ticked = True
        phase.marked_done = True

    def _tick_boxes(self, phase: Phase) -> None:
        if phase.ticked:
            return
        for index in phase.boxes:
            line = self.document.lines[index]
            line.text = line.text.replace("[ ]", "[x]", 1)

    def _complete_row(self, row: Row, phase: Phase, today: str) -> None:
        if statuses.is_done(row.get("status")):
            return
        row.put("status", statuses.completed(row.get("status")))
        if "completed" in row.columns and not row.get("completed").strip("-—"):
            row.put("completed", today)

        folder = self.folder(phase)
        counted = self.plan_counts(phase)
        if counted is None or folder is None or not folder.plans():
            return
        for column in _PLAN_COLUMNS:
            if _PLAN_COUNT.fullmatch(row.get(column)):
                row.put(column, f"{counted.summaries}/{counted.plans}")

    def _complete_status_field(self, phase: Phase) -> None:
        status = phase_details.status(self.document, phase)
        if status and statuses.is_open(status.field.value):
            status.line.text = status.field.with_value(statuses.completed(status.field.value))
            phase.marked_done = True

    def _mark_headings(self, phase: Phase) -> None:
        """A heading is changed only if it says "IN PROGRESS", or if nothing else would show that the phase is done."""
        is_shown_elsewhere = phase.boxes or phase.rows or phase.marked_done
        can_hold_a_tick = self.document.storable("✅") == "✅"
        mark = " ✅ COMPLETE" if can_hold_a_tick else " - COMPLETE"
        for index in phase.headings:
            line = self.document.lines[index]
            if not is_shown_elsewhere or IN_PROGRESS_MARK.search(line.text):
                line.text = IN_PROGRESS_MARK.sub("", line.text).rstrip() + mark
