import json

from ..support.planning import ROADMAP, lay_gsd_project


def test_steps_out_of_order_warn_and_discussion_makes_the_branch(repo):
    repo.write(ROADMAP, "### Phase 3: Export\nRequirements: A-01, A-010\n### Phase 3.1: Urgent fix\n")
    config = repo.write(".planning/config.json", {"git": {"branching_strategy": "phase"}, "theirs": 1})
    assert "no CONTEXT.md" in repo.json("plan", "phase", "3", "--step", "plan")["warnings"][0]
    assert repo.git("branch", "--show-current") == "main"
    repo.write(".planning/phases/03-export/03-01-PLAN.md", "Requirements: A-010")
    repo.write(".planning/phases/03.1-urgent/03.1-CONTEXT.md", "")
    for _ in range(2):
        facts = repo.json("plan", "phase", "3", "--step", "discuss")
    assert "already has plans" in facts["warnings"][0] and (facts["has_plans"], facts["has_context"]) == (True, False)
    assert facts["uncovered_requirement_ids"] == ["A-01"]
    assert repo.git("branch", "--show-current") == "gsd/phase-03-export" and json.loads(config.read_text())["theirs"]


def test_the_phases_of_a_milestone_share_its_branch(repo):
    lay_gsd_project(repo)
    repo.write(".planning/config.json", {"branching_strategy": "milestone"})
    assert repo.json("plan", "phase", "2")["branch"] is None
    assert repo.json("plan", "phase", "1", "--step", "execute")["branch"] is None
    assert repo.json("plan", "phase", "2", "--step", "plan")["branch"] == "gsd/v1.1-tax-export"
    repo.git("switch", "-q", "main")
    repo.cli("plan", "phase", "3", "--step", "discuss")
    assert repo.git("branch", "--show-current") == "gsd/v1.1-tax-export"


def test_a_milestone_keeps_the_branch_that_it_got_before_it_had_a_name(repo):
    config = {"git": {"branching_strategy": "milestone", "milestone_branch_template": "work/{milestone}/{slug}"}}
    repo.write(".planning/config.json", config)
    for heading in ("", "## v1.0 Books\n"):
        repo.write(ROADMAP, f"{heading}- [ ] Phase 1: One\n")
        repo.cli("plan", "phase", "1", "--step", "execute")
        assert repo.git("branch", "--show-current") == "work/v1.0/milestone"
