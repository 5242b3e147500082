import shutil

import pytest

from ...support.planning import ROADMAP, STATE, lay_gsd_project

TABLE = "\n| Phase | Status |\n|---|---|\n| 1. One | {} |\n"


def problems(world, *flags):
    return [f"{one['file']} {one['message']}" for one in world.json("plan", "health", *flags, code=None)["problems"]]


@pytest.mark.parametrize(
    ("page", "said"),
    [
        ("- [ ] Phase 1: One\n" + TABLE.format("Complete"), "its box is not ticked"),
        ("- [ ] Phase 1: One\n\n| # | Phase | Status |\n|---|---|---|\n| 1 | One | ✅ |\n", "its box is not ticked"),
        ("- [ ] Phase 1: One\n### Phase 1: One ✅\n", "its box is not ticked"),
        ("- [x] Phase 1: One\n" + TABLE.format("In progress"), "both as complete and as unfinished"),
        ("### Phase 1: One ✅\n" + TABLE.format("Not started"), "both as complete and as unfinished"),
    ],
)
def test_marks_that_disagree_are_reported_with_a_command_that_mends_them(world, page, said):
    world.write(ROADMAP, "- [ ] Phase 2: Two\n" + page)
    world.write(STATE, "Phase: 2\nStatus: Executing\n")
    world.cli("plan", "init")
    (problem,) = problems(world)
    assert said in problem and problem.endswith("context-md plan complete 1")
    world.cli("plan", "complete", "1")
    assert problems(world) == []
    assert world.read(STATE) == "Phase: 2\nStatus: Executing\n"


def test_a_ticked_phase_that_was_skipped_is_no_problem(world):
    world.write(ROADMAP, "- [x] Phase 1: One\n- [ ] Phase 2: Two\n" + TABLE.format("Skipped"))
    world.cli("plan", "init")
    assert problems(world) == []


def test_a_state_at_a_shipped_phase_is_not_told_to_complete_it(world):
    lay_gsd_project(world)
    world.write(STATE, "Phase: 1\nStatus: Resting\n")
    assert problems(world) == ["STATE.md is still at phase 1, which has shipped. The next is phase 2"]


@pytest.mark.parametrize("target", ["gone", "itself"])
@pytest.mark.parametrize(
    "name",
    [
        *("STATE.md", "ROADMAP.md", "REQUIREMENTS.md", "config.json", "PROJECT.md"),
        *("phases", "phases/01-first", "todos", "todos/pending", "todos/pending/a.md"),
    ],
)
def test_a_link_that_leads_nowhere_is_reported_and_left_alone(world, name, target):
    world.cli("plan", "init")
    link = world.project / ".planning" / name
    shutil.rmtree(link) if link.is_dir() else link.unlink(missing_ok=True)
    target = link.name if target == "itself" else target
    link.symlink_to(target)

    reported = [f"{name} is a link to {target}, which leads nowhere"]
    assert problems(world) == reported
    assert problems(world, "--repair") == reported
    world.cli("plan", "init")
    assert link.is_symlink() and not link.exists()


def test_other_commands_name_a_broken_link_and_an_editors_lock_is_no_problem(world):
    (world.project / ".planning").symlink_to("gone")
    assert problems(world) == [".planning is a link to gone, which leads nowhere"]
    for command in (("plan", "init"), ("plan", "set", "Plan", "1"), ("todo", "add", "One")):
        assert "is a link to gone" in world.cli(*command, code=2).stderr

    (world.project / "gone").mkdir()
    world.cli("plan", "init")
    (world.project / ".planning/.#STATE.md").symlink_to("me@here.123")
    assert problems(world) == []


def test_what_the_first_release_made_is_healthy_and_a_repair_adds_nothing(world):
    world.cli("plan", "init")
    (world.project / ".planning/PROJECT.md").unlink()
    world.write(".planning/todos/in-progress/a.md", "# Begun\n")
    assert problems(world) == []
    assert world.json("plan", "health", "--repair")["diff"] == ""
    assert not (world.project / ".planning/PROJECT.md").exists()
