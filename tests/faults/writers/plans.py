"""Working through a plan: the user's file, the ledger, the fixed list and the kept copy."""

import json
from pathlib import Path

from contextmd_hooks.planning.plans import ledger
from contextmd_hooks.runner.plans.plan_file import PlanFile

from .base import Writer, command

_LABELS = [f"Item {number:02}" for number in range(20)]
_PLAN = "# Plan\r\n\r\n" + "".join(f"- [ ] {label}\r\n" for label in _LABELS) + "\r\n" + "By hand. " * 500 + "\r\n"


class Plan(Writer):
    """A write hands in the item in hand. After a fault, it begins again as the same command would."""

    commits = False

    def __init__(self, world):
        super().__init__(world)
        self._path = world.write("PLAN.md", _PLAN)
        self._file = PlanFile("PLAN.md", str(world.project))
        self._in_hand = ""
        self._handed_in = set()

    def prepare(self, mark):
        """The model does its item, and ticks the last one with no work behind it."""
        if self._in_hand:
            self.world.write(self._in_hand, mark)
            self._path.write_bytes(self._path.read_bytes().replace(b"[ ] Item 19", b"[x] Item 19"))
            ledger.note_life(self._file.path)
            self._handed_in.add(self._in_hand)

    def write(self, mark):
        if self._in_hand:
            answer = self._step("hand_in", label=self._in_hand, status="verified", detail="", commands="`true`")
        else:
            request = {"goal": "", "per": "item", "commits": self.commits, "commit_seconds": 100}
            answer = self._step("begin", request=request, checks=["true"], doubts_ticks=False)
        return {"next": answer.get("item", {}).get("label", ""), "landed": "landed" in answer}

    def _step(self, name, **arguments):
        return json.loads(command("plan", "step", name, "PLAN.md", stdin=json.dumps(arguments)))

    def acknowledge(self, mark, result):
        if result.value["landed"]:
            self.acknowledged.append(self._in_hand)

    def check(self, mark, result):
        super().check(mark, result)
        self._in_hand = result.value["next"] if result.succeeded else ""

    def marks(self):
        copies = [Path(self._file.own_file(name)) for name in (ledger.FIXED, ledger.KEPT, ledger.SEEN)]
        for path in [self._path, *filter(Path.exists, copies)]:
            assert path.read_bytes().decode().replace("[x]", "[ ]") == _PLAN, f"{path.name} is torn"
        done = [item.label for item in self._file.as_it_stands().items if item.done]
        assert set(done) <= self._handed_in, "the model's own tick has been accepted"
        return done

    def check_recovery(self, found):
        assert found == _LABELS[: len(found)], "an item was skipped"
        assert self._path.read_text().count("[x]") == len(found)


class CommittedPlan(Plan):
    weight = 1
    commits = True

    def __init__(self, world):
        super().__init__(world)
        self.make_repository()

    def check_recovery(self, found):
        super().check_recovery(found)
        subjects = self.world.git("log", "--reverse", "--format=%s").splitlines()[1:]
        # If git refuses twice, the user is told that the work goes with the next commit.
        told = " ".join(ledger.Ledger.load(self._file.own_file(ledger.LEDGER)).remarks)
        committed = [label for label in found if f'"{label}" got no commit of its own' not in told]
        assert subjects == committed, f"not one commit for each of {committed}: {subjects}"
        left_over = self.world.git("status", "--porcelain")
        assert not any(label in left_over for label in committed), left_over
