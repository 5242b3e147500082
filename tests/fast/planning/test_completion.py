import pytest
import yaml

from contextmd_hooks.core import clock
from contextmd_hooks.planning import milestones

from ...support.planning import (
    GSD_REQUIREMENTS,
    GSD_ROADMAP,
    GSD_STATE,
    REQUIREMENTS,
    ROADMAP,
    STATE,
    contents,
    lay_gsd_project,
    lay_plans,
    new_lines,
)

HEADINGS = "# Roadmap\n\n## Phase 1: One\n\n## Phase 2: Two\n\n## Phase 3: Three\n"


@pytest.fixture(autouse=True)
def fixed_clock(monkeypatch):
    monkeypatch.setattr(clock, "today", lambda: "2026-03-04")
    monkeypatch.setattr(clock, "stamp", lambda *_: "2026-03-04T05:06:07Z")


def front_matter(world):
    return yaml.safe_load(world.read(STATE).split("---")[1])


def lay_headings(world, page=HEADINGS, at=3):
    world.write(ROADMAP, page)
    world.write(STATE, f"Phase: {at}\nStatus: Executing\n")
    for folder in ("01-one", "02-two", "03-three"):
        lay_plans(world, folder, 2, 2)


@pytest.mark.parametrize("at", [1, 3])
def test_without_ticks_the_summaries_show_that_the_roadmap_is_complete(world, at):
    lay_headings(world, at=at)
    assert world.json("plan", "complete", "3")["next_phase"] is None
    assert world.read(STATE) == "Phase: 3\nStatus: All phases complete\n"
    assert new_lines(HEADINGS, world.read(ROADMAP)) == ["## Phase 3: Three ✅ COMPLETE"]


@pytest.mark.parametrize(
    "page",
    [
        HEADINGS.replace("Two", "Two (IN PROGRESS)"),
        HEADINGS.replace("Two\n", "Two\n**Status:** Blocked\n"),
        HEADINGS + "- [ ] Phase 2: Two\n",
        HEADINGS + "\n| Phase | Status |\n|---|---|\n| 2 | Pending |\n",
        "<details>\n\n## Phase 2: Two\n</details>\n" + HEADINGS.replace("Two", "Another"),
    ],
)
def test_summaries_do_not_outweigh_the_roadmap_or_count_for_a_reused_number(world, page):
    lay_headings(world, page)
    assert world.json("plan", "complete", "3")["next_phase"] == "2"


def test_a_missing_summary_or_a_deferred_task_keeps_an_unmarked_phase_open(world):
    lay_headings(world)
    (world.project / ".planning/phases/02-two/02-02-SUMMARY.md").unlink()
    assert world.json("plan", "phase", "3")["next_phase"] == "2"
    world.settings(executor={"max_task_attempts": 1})
    world.cli("plan", "attempt", "Task 1", "--plan", "02-02", code=1)
    assert world.json("plan", "phase", "3")["next_phase"] == "2"


def test_a_status_under_a_heading_is_read_and_set(world):
    page = "## Phase 1: One\n**Status:** Done\n## Phase 2: Two\n**Status:** Not started\n### Plan\nStatus: Open\n"
    world.write(ROADMAP, page)
    world.write(STATE, "Phase: 2\n")
    assert world.json("plan", "complete", "2")["next_phase"] is None
    assert world.read(ROADMAP) == page.replace("Not started", "Complete")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_gsds_front_matter_keeps_its_forms_and_the_counts_agree(world, ending):
    lay_gsd_project(world)
    for path, data in contents(world).items():
        path.write_bytes(data.replace(b"\n", ending.encode()))

    assert world.json("plan", "complete", "2") == {
        "completed": "2",
        "next_phase": "3",
        "warnings": [],
        "already_complete": False,
        "ticked_requirement_ids": ["TAX-01", "TAX-02"],
    }
    assert new_lines(GSD_STATE, world.read(STATE)) == [
        "current_phase: 3",
        "current_phase_name: Export",
        "status: planning",
        'last_updated: "2026-03-04T05:06:07Z"',
        "last_activity: 2026-03-04",
        "last_activity_desc: Completed phase 2",
        "  completed_phases: 1",
        "  completed_plans: 2",
        "  percent: 50",
        "Phase: 3 of 3 (Export)",
        "Plan: Not started",
        "Status: Ready to plan",
        "Last activity: 2026-03-04 — Completed phase 2",
        "Progress: [█████░░░░░] 50%",
    ]
    assert new_lines(GSD_ROADMAP, world.read(ROADMAP)) == [
        "- [x] **Phase 2: Rates** - a rate for each region",
        "| 2. Rates | v1.1 | 2/2 | Complete | 2026-03-04 |",
    ]
    assert new_lines(GSD_REQUIREMENTS, world.read(REQUIREMENTS)) == [
        "- [x] **TAX-01**: A region has a rate",
        "- [x] **TAX-02**: A rate has a first day",
        "| TAX-01 | Phase 2 | Complete |",
        "| TAX-02 | Phase 2 | Complete |",
    ]
    assert all(data.count(ending.encode()) == data.count(b"\n") for data in contents(world).values())
    assert world.json("plan", "health")["problems"] == []

    completed = contents(world)
    assert "shows 50%" in world.cli("plan", "progress", "--write").stdout
    assert contents(world) == completed


def test_front_matter_alone_gets_a_token_and_a_date_even_where_sentences_were_stored(world):
    world.write(ROADMAP, "- [ ] Phase 1: One\n")
    world.write(STATE, "---\ngsd_state_version: 1.0\nstatus: Ready to plan\nlast_activity: 2026-01-01 — Began\n---\n")
    world.cli("plan", "complete", "1")
    assert world.read(STATE) == "---\ngsd_state_version: 1.0\nstatus: completed\nlast_activity: 2026-03-04\n---\n"


@pytest.mark.parametrize(
    ("status", "token"),
    [
        ("Ready to execute", "executing"),
        ("Planning Phase 3", "planning"),
        ("Phase complete — ready for verification", "verifying"),
        ("v1.1 milestone complete", "completed"),
        ("Executing Phase 2 (Rates)", "executing"),
        ("Done with plan 1 of 4, starting plan 2",) * 2,
        ("Phase 1 complete, ready to plan phase 2",) * 2,
        ("Stopped the old server",) * 2,
        ("Waiting for legal", "Waiting for legal"),
    ],
)
def test_setting_the_status_gives_gsd_its_token(world, status, token):
    world.write(STATE, GSD_STATE)
    world.cli("plan", "set", "Status", status)
    assert front_matter(world)["status"] == token
    assert world.json("plan", "get", "Status")["value"] == status


def test_other_front_matter_gets_the_value_as_it_is(world):
    world.write(STATE, "---\nstatus: draft\n---\nStatus: draft\n")
    world.cli("plan", "set", "Status", "done")
    assert front_matter(world)["status"] == "done"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "[....................] 0% (1/2 plans, 0 of 2 phases)",
            "[##########..........] 50% (2/2 plans, 1 of 2 phases)",
        ),
        ("░░░░░░ 0% of v1.1", "███░░░ 50% of v1.1"),
        ("Going well", "Going well"),
    ],
)
def test_the_bar_keeps_its_style(world, before, after):
    lay_gsd_project(world)
    world.write(STATE, GSD_STATE.replace("[░░░░░░░░░░] 0%", before))
    world.cli("plan", "complete", "2")
    assert world.json("plan", "get", "Progress")["value"] == after


def test_a_phase_out_of_turn_is_counted_and_its_row_tells_of_plans_that_were_not_kept(world):
    lay_gsd_project(world)
    world.write(ROADMAP, GSD_ROADMAP.replace("v1.1 | 0/TBD", "v1.1 | 3/3"))
    assert "stays at phase 2" in world.cli("plan", "complete", "3").stderr
    front = front_matter(world)
    assert (front["current_phase"], front["status"]) == (2, "executing")
    assert list(front["progress"].values()) == [2, 1, 5, 5, 50]


def test_a_shared_requirement_waits_for_its_last_phase_and_a_deferred_one_stays(world):
    page = (
        "- [ ] A-01: Shared\n- [ ] A-02: Put off\n- [ ] A-03: Only traced\n<details>\n- [ ] A-03: Old\n</details>\n\n"
        "| ID   | Phase | Status      |\n|---|---|---|\n| A-01 | 1, 2  | Pending     |\n"
        "| A-02 | 1     | Deferred    |\n| A-03 | 1     | Pending     |\n"
    )
    world.write(REQUIREMENTS, page)
    world.write(ROADMAP, "## Phase 1: One\nRequirements: A-01, A-02\n## Phase 2: Two\n")
    world.write(STATE, "Phase: 1\n")
    assert world.json("plan", "complete", "1")["warnings"] == [
        "A-01 was not ticked, as phase 2 has it too.",
        'A-02 was not ticked, as its status is "Deferred".',
    ]
    first = world.read(REQUIREMENTS)
    assert new_lines(page, first) == ["- [x] A-03: Only traced", "| A-03 | 1     | Complete    |"]
    world.cli("plan", "complete", "2")
    assert new_lines(first, world.read(REQUIREMENTS)) == ["- [x] A-01: Shared", "| A-01 | 1, 2  | Complete    |"]


def test_the_roadmaps_table_of_requirements_is_ticked_but_does_not_finish_a_phase(world):
    page = "## Phase 1: One\n\n## Coverage\n| Requirement | Phase | Status |\n|---|---|---|\n"
    page += "| A-01 | Phase 1 | Complete |\n| A-02 | Phase 1 | Pending |\n"
    world.write(ROADMAP, page)
    world.write(STATE, "Phase: 1\n")
    assert not world.json("plan", "phase", "1")["complete"]
    world.cli("plan", "complete", "1")
    assert new_lines(page, world.read(ROADMAP)) == ["## Phase 1: One ✅ COMPLETE", "| A-02 | Phase 1 | Complete |"]


def test_requirements_that_are_not_ours_to_edit_do_not_hold_up_the_phase(world):
    lay_gsd_project(world)
    outside = (world.project / REQUIREMENTS).rename(world.folder / "theirs.md")
    (world.project / REQUIREMENTS).symlink_to(outside)
    assert "No requirement was ticked" in world.cli("plan", "complete", "2").stderr
    assert outside.read_text() == GSD_REQUIREMENTS
    assert front_matter(world)["current_phase"] == 3


@pytest.mark.parametrize(
    ("shipped", "position"),
    [
        ("<details>\n\n- [x] Phase 1: One\n</details>\n", "Phase: 1\nStatus: Between milestones"),
        ("<details>\n\n### Phase 1: One\n</details>\n", "Status: Executing"),
        ("## v1.0 Books (Shipped: 2026-01-10)\n### Phase 1: One\n## v1.1 Tax\n", "Phase: 1\nStatus: Resting"),
        ("## Completed milestones\n### Phase 1: One\n## Now\n", "Phase: 2\nStatus: Executing"),
        ("- [x] Phase 1: One\n", "Phase: 2\nStatus: Verifying"),
        ("- [x] Phase 1: One\n", "Phase: between two\nStatus: Resting"),
    ],
)
def test_completing_a_phase_that_has_shipped_changes_nothing(world, shipped, position):
    world.write(ROADMAP, shipped + "- [x] Phase 2: Two\n- [ ] Phase 3: Three\n")
    world.write(STATE, f"{position}\nLast activity: long ago\n")
    world.write(REQUIREMENTS, "| ID | Phase | Status |\n|---|---|---|\n| A-01 | 1 | Pending |\n")
    before = contents(world)
    assert world.cli("plan", "complete", "1").stdout == "Phase 1 was complete already. Next is 3.\n"
    assert contents(world) == before


def test_an_unmarked_phase_that_the_work_has_passed_is_left_alone(world):
    lay_headings(world)
    before = contents(world)
    assert world.json("plan", "complete", "1")["already_complete"]
    assert contents(world) == before


def test_a_ticked_phase_moves_the_state_on_once(world, monkeypatch):
    world.write(ROADMAP, "- [x] Phase 1: One\n")
    world.write(STATE, "Phase: 1\nStatus: Executing\nLast activity: long ago\n")
    world.cli("plan", "complete", "1")
    monkeypatch.setattr(clock, "today", lambda: "2026-12-31")
    world.cli("plan", "complete", "1")
    assert world.read(STATE) == "Phase: 1\nStatus: All phases complete\nLast activity: 2026-03-04 — Completed phase 1\n"


@pytest.mark.parametrize(
    ("title", "shipped"),
    [
        ("v1.0 MVP (0/2 COMPLETE)", False),
        ("v1.0 MVP 50% DONE", False),
        ("v1.0 MVP NOT SHIPPED", False),
        ("v1.0 MVP (done: 1 of 3)", False),
        ("v1.0 MVP - design ✅", False),
        ("Milestone v1.0: MVP (design ✅, build in progress)", False),
        ("✅ v1.0 MVP", True),
        ("v1.0 MVP ✅ COMPLETE", True),
        ("v1.0 MVP (2/2 COMPLETE)", True),
        ("v1.0 MVP (Phases 1-4) — SHIPPED 2026-01-10", True),
        ("v1.0 MVP (shipped Jan 10, 2026)", True),
    ],
)
def test_a_milestones_mark_must_be_about_all_of_it(title, shipped):
    assert milestones.heads_shipped_work(title) is shipped


def test_an_open_phase_beats_its_milestones_mark_and_keeps_its_remark(world):
    page = (
        "## v1.0 (Shipped)\n### Phase 1: One\nStatus: In progress (UI first)\n### Phase 2: Two\nStatus: Not started\n"
    )
    world.write(ROADMAP, page)
    world.write(STATE, "Phase: 1\n")
    world.cli("plan", "complete", "1")
    assert world.read(STATE) == "Phase: 2\n"
    assert world.read(ROADMAP) == page.replace("In progress", "Complete")


@pytest.mark.parametrize(("at", "given"), [("Not started", "1"), ("Not started", "2"), ("Setting up", "2"), ("1", "2")])
def test_a_phase_ticked_by_hand_moves_on_a_state_that_has_not_reached_it(world, at, given):
    world.write(ROADMAP, "- [x] Phase 1: One\n- [x] Phase 2: Two\n- [ ] Phase 3: Three\n")
    world.write(STATE, f"Phase: {at}\n")
    assert not world.json("plan", "complete", given)["already_complete"]
    assert world.read(STATE).startswith("Phase: 3")


def test_an_activity_with_no_date_gets_todays(world):
    world.write(STATE, GSD_STATE)
    world.cli("plan", "set", "Last activity", "fixed login")
    assert new_lines(GSD_STATE, world.read(STATE)) == [
        "last_activity: 2026-03-04",
        "last_activity_desc: fixed login",
        "Last activity: fixed login",
    ]


def test_an_activity_is_refused_where_only_a_date_can_be_kept(world):
    page = "---\ngsd_state_version: 1.0\nlast_activity: 2026-01-01\n---\n"
    world.write(STATE, page)
    assert "only a date" in world.cli("plan", "set", "Last activity", "fixed login", code=2).stderr
    assert world.read(STATE) == page
    world.cli("plan", "set", "Last activity", "2026-02-02")
    assert world.read(STATE) == page.replace("01-01", "02-02")


@pytest.mark.parametrize("phase_counts", ["", "  total_phases: 2\n"])
@pytest.mark.parametrize(("rows", "total"), [("| 1 | 3/4 | Open |\n| 2 | 0/5 | Open |\n", 9), ("", 8)])
def test_plan_counts_outlive_the_phase_folders(world, phase_counts, rows, total):
    world.write(ROADMAP, f"- [ ] Phase 1\n- [ ] Phase 2\n\n| Phase | Plans | Status |\n|---|---|---|\n{rows}")
    front = f"---\nprogress:\n{phase_counts}  total_plans: 8\n  completed_plans: 3\n---\n"
    world.write(STATE, front + "Phase: 1\nProgress: [███░░░░░░░] 30% (3/8 plans)\n")
    world.cli("plan", "complete", "1")
    assert front_matter(world)["progress"]["total_plans"] == total
    assert f"(3/{total} plans)" in world.read(STATE)


def test_a_heading_in_a_code_page_is_marked_without_the_tick(world):
    roadmap = world.write(".planning/ROADMAP.md", "# R\n## Phase 1: Café\n## Phase 2: Résumé\n".encode("cp1252"))
    world.cli("plan", "init")
    assert world.json("plan", "complete", 1)["next_phase"] == "2"
    assert roadmap.read_bytes().decode("cp1252") == "# R\n## Phase 1: Café - COMPLETE\n## Phase 2: Résumé\n"
    assert world.json("plan", "phase", 1)["name"] == "Café"
