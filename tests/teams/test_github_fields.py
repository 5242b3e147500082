"""Assignees, priorities, dependencies, reasons for closing, and labels that GitHub drops."""

import json
import time

from ..issues.helpers import clone, create, shown
from ..support import releases


def is_settled(world, github):
    writes = github.writes()
    world.cli("sync")
    return "Everything is in sync" in world.cli("sync").stdout and github.writes() == writes


def test_the_assignee_goes_both_ways_and_others_there_are_left_alone(team, github):
    github.permissions |= {"ada": "write", "bob": "write"}
    create(team, "Ours", "--assignee", "Ada"), team.cli("sync")
    assert github.assignees(1) == ["ada"] and is_settled(team, github)
    github.edit(1, assignees=["writer", "ada"]), team.cli("issue", "edit", 1, "--assignee", "bob"), team.cli("sync")
    assert github.assignees(1) == ["writer", "bob"]
    team.cli("issue", "edit", 1, "--assignee", "none"), team.cli("sync")
    assert github.assignees(1) == ["writer"] and is_settled(team, github) and not shown(team, 1)["assignee"]

    github.edit(1, assignees=["ada"]), github.open("Theirs", assignees=["bob", "ada"]), team.cli("sync")
    assert (shown(team, 1)["assignee"], shown(team, 2)["assignee"]) == ("ada", "bob")
    github.edit(1, assignees=[]), github.edit(2, assignees=["writer"])
    team.cli("issue", "edit", 2, "--assignee", "ada")
    assert team.json("sync", code=1)["conflicts"] == [
        {"issue": 2, "field": "assignee", "kept": "writer", "other": "ada"}
    ]
    assert not shown(team, 1)["assignee"] and is_settled(team, github)


def test_an_assignee_that_github_will_not_take_stays_here(team, github):
    names = ["Ada Lovelace", "writer", "stranger"]
    for name in names:
        create(team, "Ours", "--assignee", name)
    github.faults.append(("POST", "issues/2/assignees", False, 422, {}, "Validation Failed"))
    assert "did not assign issue 3 to stranger" in team.cli("sync").stderr and len(github.issues) == 3
    for number in github.issues:
        github.edit(number, title="Edited")
    assert is_settled(team, github) and [shown(team, number)["assignee"] for number in (1, 2, 3)] == names
    team.cli("sync", "--all")
    assert github.assignees(2) == ["writer"]


def test_an_assignee_that_two_clones_import_at_different_times_is_no_conflict(team, github):
    github.open("Theirs", assignees=["writer"])
    other = clone(team)
    other.cli("sync", "--pull")
    time.sleep(1)  # GitHub's times are whole seconds
    github.edit(1, assignees=["maintainer"]), team.cli("sync"), other.cli("sync")
    assert shown(other, 1)["assignee"] == "maintainer" and not github.writes()


def test_the_first_release_finds_nothing_to_send_and_keeps_the_new_fields(team, github):
    first = releases.check_out(releases.FIRST, team.folder / "first") / "bin/context-md"
    create(team, "Ours", "--assignee", "writer"), team.cli("sync")
    writes = github.writes()
    github.edit(1, title="Edited"), team.run(first, "sync")
    link = json.loads(team.git("show", "refs/context/store:issues/0/1.json"))["github"]
    assert link["assignees"] == ["writer"] and is_settled(team, github) and github.writes() == writes


def test_priority_and_dependencies_go_both_ways_with_githubs_numbers(team, github):
    create(team, "One"), create(team, "Two"), team.cli("sync", env={"CONTEXTMD_MODE": "local"})
    github.open("Imported", "Text"), team.cli("sync")
    assert [shown(team, number)["github"] for number in (1, 2, 3)] == [2, 3, 1]

    create(team, "Four", "--priority", "1", "--depends-on", "3", body="Text")
    team.cli("issue", "edit", 3, "--priority", "0", "--depends-on", "1", "--depends-on", "2"), team.cli("sync")
    assert github.labels(4) == ["priority:p1"] and github.issues[4]["body"].startswith("Depends on #1.\n")
    assert github.labels(1) == ["priority:p0"] and github.issues[1]["body"] == "Depends on #2, #3.\n\nText"
    assert shown(team, 3)["depends_on"] == [1, 2] and is_settled(team, github)

    github.edit(1, labels=["priority:p3"], body="Depends on #3.\n\nText")
    team.cli("issue", "edit", 3, "--priority", "1"), team.cli("sync")
    found = shown(team, 3)
    assert (found["priority"], found["depends_on"]) == (3, [2]) and github.labels(1) == ["priority:p3"]
    team.cli("issue", "edit", 3, "--depends-on", "1"), team.cli("sync")
    assert github.issues[1]["body"].startswith("Depends on #3, #2.") and shown(team, 3)["depends_on"] == [2, 1]


def test_not_done_is_not_planned(team, github):
    def not_done():
        return sorted(issue["number"] for issue in team.json("issue", "list", "--status", "all") if issue["not_done"])

    for title in "abcde":
        github.open(title)
    team.cli("sync")
    for number, reason in enumerate(("completed", "not_planned", "duplicate"), 1):
        github.edit(number, state="closed", state_reason=reason)
    github.open("Closed before it was seen", state="closed", state_reason="not_planned")
    team.cli("issue", "close", 4), team.cli("issue", "close", 5, "--done"), team.cli("sync")
    assert [github.issues[number]["state_reason"] for number in (4, 5)] == ["not_planned", "completed"]
    assert not_done() == [2, 3, 4, 6] and is_settled(team, github)
    github.edit(1, state_reason="not_planned"), github.edit(2, state_reason="completed"), team.cli("sync")
    assert not_done() == [1, 3, 4, 6] and is_settled(team, github)


def test_labels_that_github_drops_stay_here_and_in_another_clone(team, github):
    def kind(world):
        found = shown(world, 1)
        return found["type"], [label for label in found["labels"] if not label.startswith("type:")]

    github.viewer = "reader"
    create(team, "Ours", "--type", "bug", "--label", "here")
    assert "dropped the labels of issue 1" in team.cli("sync").stderr
    assert github.labels(1) == [] and is_settled(team, github) and kind(team) == ("bug", ["here"])
    team.cli("issue", "edit", 1, "--title", "Edited"), team.cli("sync")
    github.edit(1, labels=["there"])
    other = clone(team)
    assert is_settled(other, github) and is_settled(team, github)
    assert kind(team) == kind(other) == ("bug", ["here", "there"])

    team.cli("issue", "edit", 1, "--remove-label", "there"), team.cli("sync")
    assert is_settled(team, github) and kind(team) == ("bug", ["here"])
    github.edit(1, labels=["there", "type:feature"])
    assert is_settled(team, github) and kind(team) == ("feature", ["here"])
    github.viewer = "maintainer"
    other.cli("sync", "--all")
    assert github.labels(1) == ["here", "type:feature"]


def test_githubs_spelling_of_a_label_is_no_drop(team, github):
    github.defined_labels.append("docs")
    create(team, "Ours", "--label", "Docs")
    assert "dropped" not in team.cli("sync").stderr
    assert github.labels(1) == shown(team, 1)["labels"] == ["docs"] and is_settled(team, github)


def test_two_clones_that_read_different_assignees_have_no_conflict(team, github):
    github.open("Theirs"), team.cli("sync")
    other = clone(team)
    other.cli("sync")
    github.edit(1, assignees=["writer"])["updated_at"] = "2099-01-01T00:00:00Z"
    other.cli("sync", "--pull")
    github.edit(1, assignees=["maintainer"])["updated_at"] = "2099-01-02T00:00:00Z"
    team.cli("sync"), other.cli("sync")
    assert shown(other, 1)["assignee"] == "maintainer" and not github.writes()
