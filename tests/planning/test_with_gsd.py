"""The real GSD reads what we write. Only its tool for planning files is run, and never its installer."""

import json
import shutil

import pytest
import yaml

from ..conftest import need
from ..support.planning import STATE, lay_gsd_project, lay_plans
from ..support.world import ROOT

GSD = ROOT / ".cache/gsd/node_modules/@opengsd/gsd-core"


@pytest.fixture
def gsd(repo):
    need(GSD.exists() and shutil.which("node"), "GSD, which ./scripts/test installs if npm is on PATH")

    def run(*args):
        # Its health check also looks for its agents, which the installer would have copied.
        env = {"GSD_AGENTS_DIR": str(GSD / "agents")}
        return json.loads(repo.run(shutil.which("node"), GSD / "gsd-core/bin/gsd-tools.cjs", *args, env=env).stdout)

    return run


@pytest.mark.parametrize("has_plans", [False, True])
def test_it_finds_our_scaffold_healthy(repo, gsd, has_plans):
    if has_plans:
        lay_plans(repo, "01-accounts", 1, 1)
    repo.cli("plan", "init")
    health = gsd("validate", "health")
    assert (health["status"], health["errors"], health["warnings"]) == ("healthy", [], [])
    assert gsd("roadmap", "analyze")["phase_count"] == 1


def test_it_completes_a_todo_that_we_added(repo, gsd):
    name = repo.json("todo", "add", "Quote commas")["file"]
    assert gsd("todo", "complete", name)["completed"]
    assert [(todo["title"], todo["status"]) for todo in repo.json("todo", "list")] == [("Quote commas", "completed")]


def test_it_derives_the_front_matter_that_we_wrote_for_a_completed_phase(repo, gsd):
    lay_gsd_project(repo)
    repo.cli("plan", "complete", "2")
    _, front, body = repo.read(STATE).split("---")
    ours = yaml.safe_load(front)

    as_written = gsd("state", "json")

    # Without our front matter it must work the values out, and then it looks for its own proof that a phase is done.
    repo.write(STATE, f"---\nmilestone: v1.1\n---{body}")
    repo.write(".planning/phases/02-rates/02-VERIFICATION.md", "---\nstatus: passed\n---\n")
    for theirs in (as_written, gsd("state", "json")):
        assert theirs["progress"] == ours["progress"]
        for key in ("status", "current_phase", "current_phase_name", "last_activity", "last_activity_desc"):
            assert theirs[key] == str(ours[key])
    phases = gsd("roadmap", "analyze")["phases"]
    assert [(phase["number"], phase["roadmap_complete"]) for phase in phases] == [("2", True), ("3", False)]


def test_it_names_the_same_branch_for_a_milestone(repo, gsd):
    lay_gsd_project(repo)
    repo.write(".planning/config.json", {"git": {"branching_strategy": "milestone"}})
    ours = repo.json("plan", "phase", "2", "--step", "execute")["branch"]
    assert gsd("init", "execute-phase", "2")["branch_name"] == ours
