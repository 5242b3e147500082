import pytest

from ...support.planning import ROADMAP, STATE

CROWDED = """# Roadmap
<details><summary>v1, shipped</summary>

- [ ] **Phase 3: Old**
### Phase 3: Old
**Goal:** The old goal
</details>

- [ ] **Phase 30: Far** - much later
- [ ] **Phase 3: Export** - rows out
- [ ] **Phase 3.1: Urgent fix** (INSERTED)

### Phase 3: Export
**Goal**: Rows can be
exported.
{}
**Plans**: 2

### Phase 3.1: Urgent fix
**Requirements:** B-01

## Backlog
- [ ] Phase 999.1: Some day

| Phase | Status | Completed |
|---|---|---|
| 3. Export | In progress | - |
| 30. Far | Not started | - |
"""


def test_complete_ticks_only_the_live_phase_and_moves_on(world):
    page = CROWDED.format("").replace("\n", "\r\n")
    path = world.write(ROADMAP, page)
    world.write(STATE, "---\ncurrent_phase: 3\n---\nPhase: 3 of 30 (Export)\n**Status:** Executing\nMine: kept\n")
    assert world.json("plan", "complete", "03")["next_phase"] == "3.1"
    changed = [new for old, new in zip(page.split("\r\n"), path.read_bytes().decode().split("\r\n")) if old != new]
    assert changed[0] == "- [x] **Phase 3: Export** - rows out" and changed[1].startswith("| 3. Export | Complete | 20")
    assert len(changed) == 2
    assert world.read(STATE) == (
        "---\ncurrent_phase: 3.1\n---\nPhase: 3.1 of 30 (Urgent fix)\n**Status:** Ready to plan\nMine: kept\n"
    )
    assert [world.json("plan", "complete", n)["next_phase"] for n in ("3.1", "30")] == ["30", None]


@pytest.mark.parametrize(
    ("written", "ids"),
    [
        ("**Requirements:** [A-01, A-02]", ["A-01", "A-02"]),
        ("**Requirements**: A-01", ["A-01"]),
        ("Requirements:\n\n- [ ] **A-01**: like Z-09\n- [x] A-02: two", ["A-01", "A-02"]),
        ("#### Requirements\n- A-01 - one", ["A-01"]),
        ("**Requirements:** A-01 through A-03", ["A-01", "A-02", "A-03"]),
        ("#### Requirements\n\n| ID | Text |\n|---|---|\n| A-01 | Like Z-09 |\n| **A-02** | Two |", ["A-01", "A-02"]),
        ("#### Requirements (1)\nThese:\n\n| # | Requirement |\n|---|---|\n| 1 | `A-01`: like Z-09 |", ["A-01"]),
        ("#### Requirements\n##### Must\n- A-01\n##### May\n- A-02\n#### Risks\n- Z-09", ["A-01", "A-02"]),
        ("#### Requirements\n- A-01\n\n**Depends on:**\n- Z-09", ["A-01"]),
        ("**Requirements:**\n\n| ID | Text |\n|---|---|\n| A-01 | One |", ["A-01"]),
        ("\n| Requirements | A-01 |\n| Needs | Z-09 |", ["A-01"]),
        ("Requirements:\n1. A-01: like Z-09\n2. Sign in (A-02)", ["A-01", "A-02"]),
        ("**Requirements:** None", []),
        ("", []),
    ],
)
def test_a_phases_own_requirements(world, written, ids):
    world.write(ROADMAP, CROWDED.format(written))
    facts = world.json("plan", "phase", "3")
    assert (facts["phase_requirement_ids"], facts["goal"]) == (ids, "Rows can be exported.")


def test_a_folded_backlog_ends_with_its_details(world):
    world.write(ROADMAP, "- [ ] Phase 1\n<details>\n\n## Backlog\n- [ ] Phase 2\n</details>\n\n- [ ] Phase 3\n")
    assert world.json("plan", "phase", "1")["next_phase"] == "3"


@pytest.mark.parametrize(
    ("page", "given", "after"),
    [
        ("- [ ] 1. Set up - a start\n- [ ] 2. Ship\n", "01", "- [x] 1. Set up - a start\n- [ ] 2. Ship\n"),
        (
            "## Phase set-up: Begin\n## Phase ship: End\n",
            "set-up",
            "## Phase set-up: Begin ✅ COMPLETE\n## Phase ship: End\n",
        ),
        (
            "### Phase 1: Set up ⏳ IN PROGRESS\n### Phase 2\n",
            "set-up",
            "### Phase 1: Set up ✅ COMPLETE\n### Phase 2\n",
        ),
    ],
)
def test_other_kinds_of_roadmap(world, page, given, after):
    world.write(ROADMAP, page), world.write(STATE, "Status: x\n")
    for _ in range(2):
        assert world.json("plan", "complete", given)["next_phase"] in ("2", "ship")
    assert world.read(ROADMAP) == after
    assert "has no phase 7" in world.cli("plan", "complete", "7", code=2).stderr


@pytest.mark.parametrize("limit", [None, 4])
def test_attempts_warn_at_three_and_defer_at_the_limit(world, limit):
    world.cli("plan", "init")
    world.write(".planning/config.json", {"executor": {"max_task_attempts": limit}})
    for plan in ("01-01", "01-02"):
        world.write(f".planning/phases/01-first/{plan}-PLAN.md", "")
    tries = [world.cli("plan", "attempt", "Task 2", code=None) for _ in range(6)]
    assert [done.returncode for done in tries] == [0] * ((limit or 5) - 1) + [1] * (7 - (limit or 5))
    assert ["warning" in done.stdout for done in tries[:3]] == [False, False, True]
    summary = world.read(".planning/phases/01-first/01-01-SUMMARY.md")
    assert "## Deferred Issues" in summary and summary.count("Task 2") == 1
    assert world.json("plan", "attempt", "Task 2", "--plan", "01-02")["attempt"] == 1


def test_init_is_healthy_and_keeps_what_exists(world):
    world.write(ROADMAP, "- [x] Phase 1: One\n- [ ] Phase 2: Two\n")
    world.cli("plan", "init"), world.cli("plan", "init")
    assert world.json("plan", "health")["problems"] == []
    assert world.cli("plan", "get", "Phase").stdout == "2 (Two)\n"


def test_health_finds_contradictions(world):
    world.write(ROADMAP, "- [x] Phase 1: One\n### Phase 2: Two\nRequirements: A-01\n### Phase 2: Again\n")
    world.write(STATE, "Phase: 7\nStatus: x\n"), world.write(".planning/REQUIREMENTS.md", "A-010")
    world.write(".planning/config.json", "{oops")
    for name in ("01-one/01-01-PLAN.md", "02-two/02-01-SUMMARY.md", "09-lost/notes.md"):
        world.write(f".planning/phases/{name}", "")
    shown = world.cli("plan", "health", "--repair", code=1).stdout
    for words in (
        "not valid JSON",
        "phase 7",
        "more than once",
        "lacks A-01",
        "no summary",
        "no plan",
        "09-lost is not",
    ):
        assert words in shown
    assert world.read(".planning/config.json") == "{oops"


def test_a_repair_backs_up_adds_keeps_and_shows(world):
    mine = "# My notes\r\n\r\nHand-written, with $1.\r\n"
    world.write(STATE, mine), world.write(ROADMAP, "- [ ] Phase 1: One\n")
    assert all(problem["repairable"] for problem in world.json("plan", "health", code=1)["problems"])
    assert not (world.project / ".planning/backups").exists()
    result = world.json("plan", "health", "--repair")
    assert "+Phase: 1 (One)" in result["diff"] and not result["suggestion"]
    assert (world.project / STATE).read_bytes().decode().startswith(mine)

    with_more = [world.json("plan", "health", "--repair") for _ in range(4)]
    assert "/contextmd:cleanup" in with_more[-1]["suggestion"] and len(world.json("plan", "backups", "list")) == 5
    world.cli("plan", "backups", "restore", result["backup"])
    assert (world.project / STATE).read_bytes().decode() == mine
    keep = world.write(".planning/backups/mine/x", "")
    world.cli("plan", "backups", "prune", "--keep", "1")
    (last,) = world.json("plan", "backups", "list")
    assert "Phase: 1" in world.read(f".planning/backups/{last['name']}/STATE.md") and keep.exists()
