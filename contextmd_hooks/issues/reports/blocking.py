"""The issues that hold up the most others, directly or through a chain."""

from __future__ import annotations

from typing import Any

from ..store import untrusted
from ..store.model import CLOSED
from ..store.store import Snapshot


def most(snapshot: Snapshot, limit: int = 5) -> list[dict[str, Any]]:
    live = {issue.uid: issue for issue in snapshot.all() if issue.status != CLOSED}
    needs = {
        uid: {d.uid for d in issue.dependencies if d.uid in live} for uid, issue in live.items() if issue.dependencies
    }
    dependants: dict[str, int] = {}
    for needed in needs.values():
        for uid in needed:
            dependants[uid] = dependants.get(uid, 0) + 1
    # Each issue passes the set of those waiting on it, as bits, to its dependencies once its own set is whole.
    bit = {uid: 1 << index for index, uid in enumerate(needs)}
    waiting = dict.fromkeys(dependants, 0)
    whole = [uid for uid in needs if uid not in dependants]
    while whole:
        uid = whole.pop()
        for needed_uid in needs.get(uid, ()):
            waiting[needed_uid] |= waiting.get(uid, 0) | bit[uid]
            dependants[needed_uid] -= 1
            if not dependants[needed_uid]:
                whole.append(needed_uid)
    counts = {uid: bin(bits).count("1") for uid, bits in waiting.items() if bits}
    return [
        {
            "number": live[uid].number,
            "title": untrusted.title(live[uid]),
            "status": live[uid].status,
            "blocks": counts[uid],
        }
        for uid in sorted(counts, key=lambda uid: (-counts[uid], live[uid].number))[:limit]
    ]
