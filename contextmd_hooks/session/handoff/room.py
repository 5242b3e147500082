"""Sharing out a limited number of characters."""

from __future__ import annotations

from typing import NamedTuple


class Claim(NamedTuple):
    wants: int
    weight: float


def share_out(claims: list[Claim], room: int) -> list[int]:
    """Each gets room in proportion to its weight. What one does not need goes to the others."""
    given = [0] * len(claims)
    left = max(room, 0)
    weight_left = sum(claim.weight for claim in claims)
    soonest_content_first = sorted(range(len(claims)), key=lambda index: claims[index].wants / claims[index].weight)
    for index in soonest_content_first:
        claim = claims[index]
        share = round(left * claim.weight / max(weight_left, claim.weight))
        given[index] = min(claim.wants, share)
        left -= given[index]
        weight_left -= claim.weight
    return given


def how_many_fit(sizes: list[int], room: int) -> int:
    """Counted from the first, up to the first that does not."""
    for count, size in enumerate(sizes):
        room -= size
        if room < 0:
            return count
    return len(sizes)
