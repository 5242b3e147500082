"""The issues that hold up the most others, directly or through a chain."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from ..store import untrusted
from ..store.model import CLOSED
from ..store.store import Snapshot


class Blocker(NamedTuple):
    """The fields are keys in the JSON of `status` and `dashboard`."""

    number: int
    title: str
    status: str
    # How many issues wait on it.
    blocks: int


def most(snapshot: Snapshot, limit: int = 5) -> list[Blocker]:
    unclosed = {issue.uid: issue for issue in snapshot.all() if issue.status != CLOSED}
    needs = {}
    for uid, issue in unclosed.items():
        if issue.dependencies:
            needs[uid] = {dependency.uid for dependency in issue.dependencies if dependency.uid in unclosed}

    counts = _count_waiting(needs)
    ranked = sorted(counts, key=lambda uid: (-counts[uid], unclosed[uid].number))

    blockers = []
    for uid in ranked[:limit]:
        issue = unclosed[uid]
        blockers.append(Blocker(issue.number, untrusted.title(issue), issue.status, counts[uid]))
    return blockers


def _count_waiting(needs: dict[str, set[str]]) -> dict[str, int]:
    """For each issue that others wait on, how many do. `needs` gives each issue's direct dependencies.

    Once an issue has heard from all that depend on it, it passes them, and itself, on to its own dependencies.
    A set of issues is an integer with one bit for each, which keeps a long chain fast.
    """
    own_bit = {uid: 1 << index for index, uid in enumerate(needs)}
    yet_to_hear_from = Counter(needed for dependencies in needs.values() for needed in dependencies)
    waiting_bits = dict.fromkeys(yet_to_hear_from, 0)

    ready = [uid for uid in needs if uid not in yet_to_hear_from]
    while ready:
        uid = ready.pop()
        for needed in needs.get(uid, ()):
            waiting_bits[needed] |= waiting_bits.get(uid, 0) | own_bit[uid]
            yet_to_hear_from[needed] -= 1
            if not yet_to_hear_from[needed]:
                ready.append(needed)
    return {uid: bin(bits).count("1") for uid, bits in waiting_bits.items() if bits}
