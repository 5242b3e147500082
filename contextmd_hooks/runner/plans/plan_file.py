"""The user's plan on disk, and the copies by which a model's edits to it are taken back."""

from __future__ import annotations

import dataclasses
import functools
import os

from ...core import clock, files, paths
from ...core.git import Git
from ...planning.plans import ledger, reading, repair
from ...planning.plans.ledger import Ledger
from ...planning.plans.plan import Plan
from ...planning.plans.repair import Repair

# A sign of life is noted a few times a second.
_MARGIN_SECONDS = 0.5


# Every step looks at the same two or three versions several times.
_parse = functools.lru_cache(maxsize=4)(reading.parse)


class PlanFile:
    def __init__(self, path: str, start_dir: str) -> None:
        self.path = ledger.full_path(path, start_dir)
        # As it is shown to someone in `start_dir`.
        self.name = paths.shown(self.path, os.path.realpath(start_dir))

    def parse(self, data: bytes) -> Plan:
        return _parse(data, self.name)

    def on_disk(self) -> Plan:
        return self.parse(reading.bytes_of(self.path, self.name))

    def as_it_stands(self) -> Plan:
        """Without the edits of a model that is at work, or was when it was killed. Nothing is written."""
        known = Ledger.load(self.own_file(ledger.LEDGER))
        if not known.in_hand:
            return self.on_disk()
        repaired = self.repaired(known.in_hand, self.quiet_since())
        if repaired.data == self.content():
            return self.on_disk()
        plan = self.parse(repaired.data)
        warning = f"A session has ticked or changed items of {self.name}. With no check behind it, that does not count."
        return dataclasses.replace(plan, warnings=[*plan.warnings, warning])

    def is_missing(self, in_hand: list[str]) -> bool:
        """It is not, if a model has deleted it and it will be put back."""
        if os.path.exists(self.path):
            return False
        return not in_hand or not self.repaired(in_hand, self.quiet_since()).data

    def content(self) -> bytes:
        return files.read_bytes(self.path) or b""

    def own_file(self, name: str) -> str:
        return ledger.file_of(self.path, name)

    def copy(self, name: str) -> Plan:
        return self.parse(reading.bytes_of(self.own_file(name), f"The {name} copy of {self.name}"))

    def save_copy(self, name: str, data: bytes) -> None:
        paths.private_dir(os.path.dirname(self.own_file(name)))
        files.write_atomic(self.own_file(name), data, mode=0o600)

    def write(self, data: bytes) -> None:
        """It becomes the plan as it should be."""
        if data != self.content():
            files.export(self.path, data)
        self.save_copy(ledger.KEPT, data)

    def mark(self, labels: list[str], done: bool) -> None:
        self.write(self.on_disk().with_done(labels, done))

    def back_up(self, project: str) -> str:
        """Returns the path of a copy of the file as it is."""
        name = f"{clock.file_stamp()}-{os.urandom(2).hex()}-{os.path.basename(self.path)}"
        return files.export(os.path.join(paths.agent_context(project, "plans"), name), self.content())

    def quiet_since(self) -> float:
        """No model has been at work after this."""
        return files.modified(self.own_file(ledger.LEDGER)) + _MARGIN_SECONDS

    def has_changed_since(self, moment: float) -> bool:
        return not os.path.exists(self.path) or os.stat(self.path).st_ctime > moment

    def repaired(self, in_hand: list[str], quiet_since: float = 0) -> Repair:
        """What has changed after `quiet_since` is a person's doing, and stays."""
        data = self.content()
        if data == files.read_bytes(self.own_file(ledger.KEPT)):
            return Repair(data)
        kept = self.copy(ledger.KEPT)
        seen = files.read_bytes(self.own_file(ledger.SEEN)) or b""
        if not quiet_since or not self.has_changed_since(quiet_since) or data == seen:
            return repair.repair(kept, data, self.name, in_hand)

        of_the_model = repair.repair(kept, seen, self.name, in_hand)
        if of_the_model.data == seen or not data:
            return Repair(data)
        merged = Git(os.path.dirname(self.path)).merge_file(data, seen, of_the_model.data)
        if merged is not None:
            return of_the_model._replace(data=merged)
        without_its_ticks = self.parse(data).with_done(of_the_model.ticked, False)
        return Repair(without_its_ticks, of_the_model.ticked, lost=of_the_model.changed)
