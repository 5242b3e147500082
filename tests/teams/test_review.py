"""Reviewing in one clone what another has handed in, also where that one is on the first release."""

import json

import pytest

from ..issues.helpers import create, design, hand_in, ready, shown, spawn
from ..support import releases


def test_a_teammate_reads_and_merges_work_from_another_clone(pair):
    one, other = pair
    hand_in(one, 1)
    other.cli("sync")
    assert "+work" in other.cli("issue", "diff", 1).stdout
    assert other.json("issue", "merge", 1)["pushed"]
    one.cli("sync"), one.git("pull", "-q", "origin", "main")
    assert shown(one, 1)["status"] == "closed" and one.read("file1.txt") == "work\n"


@pytest.mark.parametrize("objection", [("reject", "--body", "No."), ("reopen",), ("edit", "--label", "blocked")])
def test_an_objection_reaches_the_clone_that_merges_without_anyone_syncing(pair, objection):
    one, other = pair
    hand_in(one, 1)
    other.cli("sync")
    other.cli("issue", objection[0], 1, *objection[1:])
    assert not one.json("issue", "merge", 1, code=1)["merged"] and not (one.project / "file1.txt").exists()


def test_issues_that_were_never_shared_are_not_pushed_by_a_label(team):
    create(team), team.cli("issue", "edit", 1, "--label", "blocked")
    assert "refs/context" not in team.git("ls-remote", "origin")


def test_an_epic_closes_when_two_clones_each_close_a_last_child(pair):
    one, other = pair
    one.cli("issue", "edit", 1, "--type", "epic")
    create(one, "A", "--parent", 1), create(one, "B", "--parent", 1)
    one.cli("sync"), other.cli("sync")
    one.cli("issue", "close", 2, "--done"), other.cli("issue", "close", 3, "--done")
    one.cli("sync"), other.cli("sync")
    assert shown(other, 1)["status"] == "closed"


@pytest.fixture
def old(pair):
    """The first release's `context-md`, in the second clone."""
    other = pair[1]
    program = releases.check_out(releases.FIRST, other.folder / "first") / "bin/context-md"
    return lambda *arguments, **options: other.run(program, *arguments, **options).stdout


def test_a_teammate_on_the_first_release_keeps_syncing_and_loses_nothing(pair, old):
    one, _ = pair
    old("sync"), old("issue", "edit", 1, "--title", "Renamed"), old("issue", "comment", 1, "--body", "From 0.1.0")
    one.cli("issue", "edit", 1, "--assignee", "octocat", "--priority", 0)
    hand_in(one, 1)
    one.cli("issue", "reject", 1, "--body", "No header.")
    before = shown(one, 1)

    old("sync")  # it merges the two copies itself
    assert "No header." in old("issue", "show", 1)
    old("issue", "edit", 1, "--label", "later"), old("sync"), one.cli("sync")
    after = shown(one, 1)
    assert (after["title"], len(after["comments"]), after["need"]["kind"]) == ("Renamed", 2, "rejected")
    assert all(after[name] == before[name] for name in ("assignee", "priority", "work"))
    assert one.json("audit", "verify")["ok"]


def test_rejected_work_that_the_first_release_hands_in_again_is_not_merged(pair, old):
    one, _ = pair
    hand_in(one, 1)
    one.cli("issue", "reject", 1, "--body", "No header.")
    old("sync"), old("subagent", "complete", 1), one.cli("sync")
    refused = one.json("issue", "merge", 1, code=1)
    assert refused["status"] == "open" and "has rejected this work" in refused["reason"]


def test_a_design_that_the_first_release_put_in_review_goes_on_to_its_engineer(pair, old):
    one, other = pair
    old("issue", "edit", 1, "--type", "feature")
    other.commit(design(1), cwd=other.project / json.loads(old("subagent", "spawn", 1, "--json"))["path"])
    old("subagent", "complete", 1), one.cli("sync")
    assert "stays open for its engineer" in one.cli("issue", "merge", 1).stdout
    assert ready(one) == [1] and (spawn(one, 1) / "docs/adr/ADR-1.md").exists()
    hand_in(one, 1)
    assert one.json("issue", "merge", 1)["status"] == "closed"
