import pytest

from contextmd_hooks.planning import branches
from contextmd_hooks.planning.roadmap import Roadmap

from ...support.planning import GSD_ROADMAP, GSD_STATE, ROADMAP, STATE

PHASE = "\n- [ ] Phase 4: Roles\n"


@pytest.mark.parametrize(
    ("roadmap", "state", "milestone"),
    [
        (GSD_ROADMAP, GSD_STATE, ("v2.0", "Teams")),
        ("- ✅ **v1 Books** - Phases 1-5\n- **v2 Teams** — Phases 1-6 (in progress)" + PHASE, "", ("v2", "Teams")),
        ("## Current: v2.0 Teams\n## Phases" + PHASE, "", ("v2.0", "Teams")),
        ("## Milestone v2.0: Teams" + PHASE, "", ("v2.0", "Teams")),
        ("**Milestone:** v2.0 Teams" + PHASE, "", ("v2.0", "Teams")),
        (PHASE, GSD_STATE, ("v1.1", "Tax & Export")),
        (PHASE, "Milestone: v3.1 — Speed\n", ("v3.1", "Speed")),
        ("## Move to Vue v3" + PHASE, "", ("v1.0", "")),
    ],
)
def test_a_phases_milestone(world, roadmap, state, milestone):
    world.write(ROADMAP, roadmap)
    world.write(STATE, state)
    parsed = Roadmap.read(str(world.project))
    assert branches.milestone_of(str(world.project), parsed, parsed.get("4"))[:2] == milestone
