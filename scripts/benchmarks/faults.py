"""The long form of the fault tests: writers that are killed, or that meet a full disk, in the midst of their work."""

from __future__ import annotations

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.faults import campaign, injection

from .measure import Report, Scratch

# The usual 100 rounds make 10,000 faults.
_FAULTS_IN_A_ROUND = {campaign.KILL: 60, campaign.FULL: 40}
_SHORT_NAMES = {
    injection.BETWEEN_STEPS: "between steps",
    injection.IN_A_WRITE: "in a write",
    injection.AT_RANDOM: "at random",
}


def injected(scratch: Scratch, report: Report) -> None:
    if not campaign.can_fill_a_disk():
        raise SystemExit("The section `faults` needs Linux with user namespaces, for a disk that it can fill.")
    counts = [count * scratch.rounds for count in _FAULTS_IN_A_ROUND.values()]
    with ThreadPoolExecutor() as pool:
        kills, full_disks = pool.map(campaign.run, _FAULTS_IN_A_ROUND, counts)

    all_faults: Counter[str] = Counter()
    all_violations = []
    for writer in kills:
        faults = Counter(kills[writer].faults | full_disks[writer].faults)
        violations = kills[writer].violations + full_disks[writer].violations
        report.row(f"{writer}: violations", len(violations), "", 0, note=_describe(faults))
        all_faults += faults
        all_violations += [f"{writer}:\n{story}" for story in violations]
    report.row("all writers: violations", len(all_violations), "", 0, note=_describe(all_faults))
    report.row("faults that landed", sum(all_faults.values()), "", sum(counts), at_least=True)
    for story in all_violations:
        print(f"\n{story}")


def _describe(faults: Counter[str]) -> str:
    kills = ", ".join(f"{faults[kind]:,} {name}" for kind, name in _SHORT_NAMES.items())
    return f"killed {kills}; {faults[injection.FULL_DISK]:,} full disks"
