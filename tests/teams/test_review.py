"""Reviewing in one clone what another has handed in, also where that one is on the first release."""

import json

import pytest

from ..issues.helpers import create, depending_on, design, hand_in, ready, shown, spawn
from ..issues.test_roles import PRD
from ..support import releases


def test_a_teammate_reads_and_merges_work_from_another_clone(pair):
    one, other = pair
    hand_in(one, 1)
    other.cli("sync")
    assert "+work" in other.cli("issue", "diff", 1).stdout
    assert other.json("issue", "merge", 1)["pushed"]
    one.cli("sync"), one.git("pull", "-q", "origin", "main")
    assert shown(one, 1)["status"] == "closed" and one.read("file1.txt") == "work\n"


@pytest.mark.parametrize(
    "objection", [("reject", "--body", "No."), ("reopen",), ("close",), ("edit", "--label", "blocked")]
)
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


@pytest.mark.parametrize("is_online", [True, False])
def test_a_rejection_from_a_clone_that_is_behind_still_stops_the_merge(pair, is_online):
    one, other = pair
    one.commit({"bad.py": "1"}, cwd=spawn(one, 1))
    one.cli("sync"), other.cli("sync")
    hand_in(one, 1)
    other.cli("issue", "reject", 1, "--body", "Unsafe.", env={} if is_online else {"CONTEXTMD_ISSUES_REMOTE": "none"})
    other.cli("sync", code=None)
    refused = one.json("issue", "merge", 1, code=1)
    assert "has rejected" in refused["reason"] and shown(one, 1)["need"]["kind"] == "rejected"


def test_rejected_work_is_known_after_a_rebase_in_a_clone_that_never_had_it(pair):
    one, other = pair
    hand_in(one, 1), one.cli("issue", "reject", 1, "--body", "No.")
    one.commit({"later": ""}), one.git("push", "-q", "origin", "main")
    tree = spawn(one, 1)
    one.git("rebase", "-q", "main", cwd=tree), one.git("push", "-qf", "origin", "HEAD", cwd=tree)
    other.git("pull", "-q"), other.cli("sync")
    assert "has rejected this work" in other.cli("subagent", "complete", 1, code=1).stdout


def test_work_that_was_handed_in_again_is_read_before_it_is_merged(pair):
    one, other = pair
    hand_in(one, 1), other.cli("sync"), hand_in(one, 1, {"more": ""})
    assert "handed in again" in other.cli("issue", "merge", 1, code=1).stdout
    assert "more" in other.cli("issue", "diff", 1).stdout and other.json("issue", "merge", 1)["merged"]


def test_an_outdated_branch_is_not_certified_in_place_of_the_mended_work(pair):
    one, other = pair
    hand_in(one, 1), other.cli("sync"), other.cli("issue", "reject", 1, "--body", "No."), one.cli("sync")
    mended = hand_in(one, 1, {"more": ""})
    one.git("push", "-q", "origin", f"{mended}:main")
    other.git("pull", "-q")
    other.git("fetch", "-q", "origin", "+refs/context/store:refs/context/store")
    other.cli("status")
    assert other.json("audit", "certificate", 1)["commit"] == mended


def test_a_clone_whose_base_is_behind_is_told_to_pull_for_a_conflict(pair):
    one, other = pair
    hand_in(one, 1, {"app.py": "ours"}), one.commit({"app.py": "theirs"}), one.git("push", "-q", "origin", "main")
    one.cli("issue", "merge", 1, code=1), other.cli("sync")
    assert "Pull main" in other.cli("subagent", "spawn", 1).stderr


def test_a_merge_in_one_clone_outweighs_not_done_in_another(pair):
    one, other = pair
    hand_in(one, 1), other.cli("sync")
    one.git("merge", "-q", shown(one, 1)["branch"]), one.cli("status")
    other.cli("issue", "close", 1), one.cli("sync")
    assert not shown(one, 1)["not_done"]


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


def test_design_rejected_in_a_second_clone_while_a_person_builds(pair):
    one, other = pair
    one.cli("issue", "edit", 1, "--type", "feature")
    hand_in(one, 1, design(1))
    other.cli("sync")
    tree = spawn(one, 1)
    one.commit({"built.py": "1\n"}, cwd=tree)
    other.cli("issue", "reject", 1, "--body", "Wrong design.")
    one.cli("sync", code=None)
    one.cli("subagent", "complete", 1, code=None)
    one.cli("issue", "merge", 1, code=None)
    assert not (one.project / "docs/adr/ADR-1.md").exists()


def test_an_epic_closed_as_not_done_stays_so_when_its_plan_was_merged_elsewhere(pair):
    one, other = pair
    one.cli("issue", "edit", 1, "--type", "epic")
    create(one, "Child", "--parent", 1)
    create(one, "After", body=depending_on(1))
    hand_in(one, 1, PRD)
    other.cli("sync")
    one.cli("issue", "merge", 1)
    other.cli("issue", "close", 1)
    other.cli("sync", code=None)
    assert shown(other, 2)["status"] == "open"
    assert (shown(other, 1)["not_done"], shown(other, 3)["dependencies_not_done"]) == (True, [1])


def test_withdrawal_from_a_clone_that_is_behind(pair):
    one, other = pair
    hand_in(one, 1)
    one.cli("issue", "reject", 1, "--body", "No.")
    other.cli("issue", "reject", 1, "--withdraw")
    assert shown(other, 1)["work"]["rejections"] == []
