"""Long chains of contexts: what reaches the hundredth, what each costs, and searching many journals."""

from __future__ import annotations

import statistics
from itertools import pairwise

from contextmd_hooks.claude import entries
from contextmd_hooks.session.handoff import journal
from tests.support import long_run
from tests.support.model import CURRENT, Host
from tests.support.world import World

from .measure import CLI, Case, Report, Scratch, sentences

_CONTEXTS = 100
_JOURNALS = 1_000
_ENTRIES_IN_A_JOURNAL = 500


def hundred_contexts(scratch: Scratch, report: Report) -> None:
    world = World(scratch.folder)
    world.git("init", "-q")
    host = Host(world, CURRENT)
    try:
        contexts = long_run.play(host, _CONTEXTS)
    finally:
        host.close()

    reached = sum(words in contexts[-1].injected for words in long_run.FROM_THE_FIRST)
    report.row(f"of 3 facts from context 1, in context {len(contexts)}", reached, "", 3, at_least=True)
    seconds = [later.started - context.started for context, later in pairwise(contexts)]
    early = statistics.median(seconds[2:22])
    late = statistics.median(seconds[-20:])
    report.row(
        "a context's time, last 20 against 3 to 22", late / early, "x", 1.2, note=f"{early:.2f} and {late:.2f} s"
    )
    sizes = [len(context.injected) for context in contexts]
    shown = ", ".join(f"{sizes[number - 1]:,} in {number}" for number in (2, 10, 50, _CONTEXTS))
    report.row("injected characters, context 100 against 50", sizes[-1] / sizes[49], "x", 1.05, note=shown)


def search(scratch: Scratch, report: Report) -> None:
    scratch.build_environment()
    folder = scratch.project / ".agent-context/handoffs"
    folder.mkdir(parents=True)
    words = sentences()
    for number in range(_JOURNALS):
        said = [next(words) for _ in range(_ENTRIES_IN_A_JOURNAL)] + ["quokka", "axolotl"]
        if number == 0:
            said.append("The pangolin ate the cache.")
        found = [entries.Entry(entries.TEXT, 0, "2026-01-01T00:00:00Z", text) for text in said]
        journal.append(str(folder / f"{number}{journal.SUFFIX}"), found)

    cases = {
        "a word in the oldest": Case([CLI, "handoff", "search", "pangolin"], expect="ate the cache"),
        "two words in each, never together": Case([CLI, "handoff", "search", "quokka", "axolotl"], expect="No passage"),
        "a word that is not ASCII": Case([CLI, "handoff", "search", "Ärger"], expect="No passage"),
    }
    megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 2**20
    for name, seconds in scratch.times(cases, 5).items():
        report.row(name, seconds, "s", 2, note=f"{_JOURNALS:,} journals, {megabytes:.0f} MB")
