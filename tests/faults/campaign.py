"""Injects faults into every writer, and prints a tally as JSON. The tests and `scripts/bench faults` differ only in the count.

To look into one writer: python -m tests.faults.campaign kill 200 --only journal --seed 3
For `full`, put `unshare -rm` before that.
"""

import argparse
import gc
import importlib
import json
import os
import pkgutil
import random
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import contextmd_hooks

from ..support.world import ROOT, World
from .injection import FullDisk, Kill, NoFault
from .writers import WRITERS

KILL = "kill"
FULL = "full"

# A fresh world keeps the checks cheap, and brings back the first write, which differs from the rest.
_WRITES_IN_A_WORLD = 16
# More writes than this for each fault mean that the faults do not land.
_PATIENCE = 40


class Tally(NamedTuple):
    # How many of each kind have landed.
    faults: dict
    violations: list


def can_fill_a_disk():
    return bool(shutil.which("unshare")) and not subprocess.call(["unshare", "-rm", "true"])


def run(kind, count, seed=0):
    """A tally for each writer. `count` faults are shared among them."""
    namespace = ["unshare", "-rm"] if kind == FULL else []
    argv = [*namespace, sys.executable, "-m", __name__, kind, str(count), "--seed", str(seed)]
    printed = subprocess.check_output(argv, cwd=ROOT)
    return {name: Tally(*fields) for name, fields in json.loads(printed).items()}


class Campaign:
    """The faults of one kind against one writer."""

    def __init__(self, name, kind, folder, seed):
        self._writer_class = WRITERS[name]
        self._kind = kind
        self._folder = folder
        self._chance = random.Random(f"{name} {kind} {seed}")
        self._writes = 0
        # How many steps its recent writes took.
        self._lengths = [1]
        self.tally = Tally(Counter(), [])

    def inject(self, count):
        while self._landed() < count and not self.tally.violations:
            assert self._writes < _PATIENCE * (self._landed() + 1), "the faults do not land"
            with tempfile.TemporaryDirectory(dir=self._folder) as folder:
                self._in_a_world(World(Path(folder)), count)
        return self.tally

    def _landed(self):
        return sum(self.tally.faults.values())

    def _in_a_world(self, world, count):
        _enter(world)
        writer = self._writer_class(world)
        story = []
        try:
            for _ in range(_WRITES_IN_A_WORLD):
                if self._landed() < count:
                    self._write(writer, self._next_fault(), story)
            self._write(writer, NoFault(), story)
        except Exception:
            self.tally.violations.append("\n".join([*story, traceback.format_exc()]))

    def _next_fault(self):
        """One fault may follow another, with no write between them that could put things right."""
        if self._chance.random() < 0.25:
            return NoFault()
        at = self._chance.randrange(self._chance.choice(self._lengths))
        chance = random.Random(self._chance.random())
        return Kill(at, chance) if self._kind == KILL else FullDisk(at, chance, self._folder / "filler")

    def _write(self, writer, fault, story):
        self._writes += 1
        mark = f"mark-{self._writes:06}"
        writer.prepare(mark)
        result = fault.run(lambda: writer.write(mark))
        story.append(f"{mark}: {result.fault or 'no fault'}, step {result.steps}: {result.refusal or result.value}")
        if result.fault:
            self.tally.faults[result.fault] += 1
        else:
            self._lengths = [*self._lengths[-7:], result.steps]
        writer.check(mark, result)


def _enter(world):
    os.environ.clear()
    os.environ.update(world.env)
    os.chdir(world.project)
    tempfile.tempdir = str(world.folder)


def _import_everything():
    """Once, so that no child has to."""
    for module in pkgutil.walk_packages(contextmd_hooks.__path__, "contextmd_hooks."):
        importlib.import_module(module.name)
    gc.freeze()


def _shares(count, names):
    """By weight, and adding up to `count`."""
    turns = [name for name in names for _ in range(WRITERS[name].weight)]
    rounds, rest = divmod(count, len(turns))
    return {name: rounds * WRITERS[name].weight + turns[:rest].count(name) for name in names}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("kind", choices=(KILL, FULL))
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=WRITERS, default=list(WRITERS))
    options = parser.parse_args()
    _import_everything()

    tallies = {}
    with tempfile.TemporaryDirectory(prefix="contextmd-faults-") as temporary:
        folder = Path(temporary).resolve()
        if options.kind == FULL:
            subprocess.check_call(["mount", "-t", "tmpfs", "-o", "size=4m", "none", folder])
        try:
            for name, share in _shares(options.count, options.only).items():
                tallies[name] = Campaign(name, options.kind, folder, options.seed).inject(share)
        finally:
            os.chdir(ROOT)
            if options.kind == FULL:
                subprocess.check_call(["umount", folder])
    print(json.dumps(tallies, indent=2))


if __name__ == "__main__":
    main()
