"""The short form of `scripts/bench faults`: every writer is killed, and meets a full disk, in the midst of its work."""

import pytest

from ..conftest import need
from . import campaign

FAULTS = 250


@pytest.mark.parametrize("kind", [campaign.KILL, campaign.FULL])
def test_nothing_is_torn_lost_or_doubled_and_the_next_write_succeeds(kind):
    need(kind == campaign.KILL or campaign.can_fill_a_disk(), "user namespaces")
    tallies = campaign.run(kind, FAULTS)
    violations = [f"{name}:\n{story}" for name, tally in tallies.items() for story in tally.violations]
    assert not violations, "\n".join(violations)
    landed = [sum(tally.faults.values()) for tally in tallies.values()]
    assert all(landed) and sum(landed) == FAULTS
