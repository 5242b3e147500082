import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from contextmd_hooks.issues.lifecycle import sync
from contextmd_hooks.issues.sharing.outcome import Outcome
from contextmd_hooks.issues.store import audit, store, tracker, verdicts
from contextmd_hooks.issues.store.repo import Repo

from ..issues.helpers import clone, create, depending_on, shown, spawn, titles, worked_on


def test_edits_to_different_fields_both_survive(pair):
    one, two = pair
    one.cli("issue", "edit", 1, "--title", "Renamed", "--label", "a", "--remove-label", "old")
    two.cli("issue", "edit", 1, "--body", "Rewritten", "--label", "b")
    one.cli("issue", "comment", 1, "--body", "first"), two.cli("issue", "comment", 1, "--body", "second")
    for side in (one, two, one):
        side.cli("sync")
    found = shown(one, 1)
    assert (found["title"], found["body"], found["labels"]) == ("Renamed", "Rewritten", ["a", "b", "kept"])
    assert [comment["body"] for comment in found["comments"]] == ["first", "second"] and found == shown(two, 1)
    assert two.json("audit", "verify")["ok"] and "Everything is in sync" in two.cli("sync").stdout


def test_a_conflict_is_reported_with_both_values_until_it_is_edited(pair):
    one, two = pair
    one.cli("issue", "edit", 1, "--title", "Theirs"), two.cli("issue", "edit", 1, "--title", "Ours")
    one.cli("sync")
    expected = [{"issue": 1, "field": "title", "kept": "Theirs", "other": "Ours"}]
    assert two.json("sync", "--dry-run", code=1)["conflicts"] == expected and shown(two, 1)["title"] == "Ours"
    assert two.json("sync", code=1)["conflicts"] == expected
    one.cli("sync")
    assert shown(one, 1)["conflicts"] == [{"field": "title", "kept": "Theirs", "other": "Ours"}]
    one.cli("issue", "edit", 1, "--title", "Agreed"), one.cli("sync"), two.cli("sync")
    assert shown(two, 1)["conflicts"] == []


def test_two_issues_with_one_number_both_survive_and_the_moved_one_keeps_everything(pair):
    one, two = pair
    create(one, "Theirs"), one.cli("sync")
    _, tree = worked_on(two, title="Ours")
    create(two, "Needs ours", body=depending_on(2))
    (tree / "draft").write_text("uncommitted")
    result = two.json("sync")
    assert result["renumbered"] == [{"was": 2, "now": 4, "title": "Ours"}] and result["branches_pushed"] == [
        "issue-4-ours"
    ]
    one.cli("sync")
    assert titles(one) == titles(two) == {1: "Shared", 2: "Theirs", 3: "Needs ours", 4: "Ours"}
    assert shown(one, 3)["depends_on"] == [4] and "- #4\n" in shown(one, 3)["body"]
    assert two.git("branch", "--show-current", cwd=tree) == "issue-4-ours" and (tree / "draft").exists()
    assert (tree / ".agent-context/context-4.md").read_text().startswith("# Context for issue 4")
    assert one.git("show", "issue-4-ours:file2.txt") == "work" and '"Ours"' in one.git(
        "notes", "--ref=context", "show", "issue-4-ours"
    )
    assert two.json("audit", "verify")["ok"]


def test_stores_that_began_apart_are_joined(team):
    other = clone(team)
    create(team, "One"), create(other, "Two")
    team.cli("sync"), other.cli("sync"), team.cli("sync")
    assert titles(team) == titles(other) == {1: "One", 2: "Two"}


def test_push_and_pull_each_go_one_way(pair):
    one, two = pair
    create(one, "Theirs"), one.cli("sync"), create(two, "Ours")
    two.cli("sync", "--push")
    assert titles(two) == {1: "Shared", 2: "Ours"}
    two.cli("issue", "comment", 2, "--body", "later")
    create(one, "Unsent"), one.cli("sync", "--pull"), two.cli("sync", "--pull")
    assert titles(two) == {1: "Shared", 2: "Theirs", 3: "Ours"} and titles(one) == {**titles(two), 4: "Unsent"}
    assert shown(two, 3)["comments"] and not shown(one, 3)["comments"]


def test_a_dry_run_changes_nothing(pair):
    one, two = pair
    create(one, "Theirs"), one.cli("sync"), worked_on(two, title="Ours")
    before = two.git("rev-parse", store.REF), one.git("ls-remote")
    result = two.json("sync", "--dry-run")
    assert (result["pulled"], result["pushed"], result["branches_pushed"]) == ([2], [2], ["issue-2-ours"])
    assert result["renumbered"][0]["now"] == 3 and before == (two.git("rev-parse", store.REF), one.git("ls-remote"))


def test_offline_it_says_so_and_loses_nothing(pair):
    one, two = pair
    create(two, "Written offline")
    away = one.remote.rename(one.folder / "away")
    assert "offline" in two.cli("sync", code=2).stderr
    assert "later" in two.cli("init", "--no-hooks").stderr
    away.rename(one.remote)
    two.cli("sync"), one.cli("sync")
    assert titles(one)[2] == "Written offline"


def test_no_remote_and_a_remote_that_refuses(repo):
    assert "git remote add" in repo.cli("sync", code=2).stderr
    repo.git("init", "-q", "--bare", "../remote.git"), repo.git("remote", "add", "backup", "../remote.git")
    repo.script("remote.git/hooks/pre-receive", "echo read only; exit 1", repo.folder)
    create(repo)
    assert "read only" in repo.cli("sync", code=2).stderr


def test_noticing_a_merge_late_does_not_undo_a_reopening(pair):
    one, two = pair
    one.commit({"a": "1"}, cwd=spawn(one, 1)), one.cli("subagent", "complete", 1), one.cli("sync"), two.cli("sync")
    one.git("merge", "-q", "issue-1-shared"), one.git("push", "-q", "origin", "main"), one.cli("status")
    one.cli("issue", "reopen", 1), one.cli("sync")
    two.git("pull", "-q", "origin", "main")
    assert two.json("status")["merged"] == [1]
    assert two.json("sync")["conflicts"] == [] and shown(two, 1)["status"] == "open"


def test_closing_beats_a_claim_and_a_cycle_made_between_two_clones_is_reported(pair):
    one, two = pair
    create(one), create(one), one.cli("sync"), two.cli("sync")
    spawn(one, 1), one.cli("issue", "edit", 2, "--body", depending_on(3)), one.cli("sync")
    away = one.remote.rename(one.folder / "away")  # or the closing would be synced at once
    two.cli("issue", "close", 1), two.cli("issue", "edit", 3, "--body", depending_on(2))
    away.rename(one.remote)
    result = two.json("sync", code=1)
    assert result["conflicts"] == [{"issue": 1, "field": "status", "kept": "closed", "other": "claimed by Test"}]
    assert "cycle" in result["problems"][0]


def test_whoever_closes_an_issue_hears_of_a_teammates_claim(pair):
    one, two = pair
    spawn(one, 1), one.cli("sync")
    assert "claimed by Test" in two.cli("issue", "close", 1).stderr


@pytest.mark.parametrize("seed", [1, 2])
def test_three_clones_converge_after_random_edits(team, in_process, seed):
    chance = random.Random(seed)
    repos = [Repo(str(clone(team, name).project)) for name in "abc"]
    made, said, labelled = set(), set(), set()
    for step in range(90):
        repo = chance.choice(repos)
        issue, action = chance.choice(store.read(repo).all() or [None]), chance.randrange(10)
        if issue is None or action < 2:
            made.add(tracker.create(repo, tracker.Changes(title=f"Issue {step}")).uid)
        elif action == 2:
            said.add((tracker.comment(repo, issue, str(step)).uid, str(step)))
        elif action == 3:
            labelled.add((tracker.edit(repo, issue.number, tracker.Changes(labels=[str(step)])).uid, str(step)))
        elif action == 4:
            tracker.edit(repo, issue.number, tracker.Changes(**{chance.choice(["title", "body"]): f"Edit {step}"}))
        elif action == 5:
            chance.choice([verdicts.close, verdicts.reopen])(repo, issue)
        else:
            pull, push = chance.choice([(True, True), (True, False), (False, True)])
            sync.run(repo, Outcome(), print, pull=pull, push=push)
    for repo in repos * 2:
        sync.run(repo, Outcome(), print)
    assert len({repo.git.resolve(store.REF) for repo in repos}) == 1 and audit.verify(repos[0]) == []
    issues = store.read(repos[0]).all()
    assert sorted(issue.uid for issue in issues) == sorted(made)
    assert sorted((i.uid, c.body) for i in issues for c in i.comments) == sorted(said)
    assert {(i.uid, label) for i in issues for label in i.labels} == labelled
    for repo in repos:  # each branch has followed its issue's number
        assert set(repo.branches()) - {"main"} <= {issue.branch for issue in issues}


# A worker that never pauses can win every race, so each takes at most fifteen and at least three must share.
WORKER = """
from contextmd_hooks.issues.store.repo import Repo
from contextmd_hooks.issues.sharing.outcome import Outcome
from contextmd_hooks.runner.issues.selection import claim_next
for _ in range(15):
    if issue := claim_next(Repo("."), lambda _: True, Outcome()):
        print(issue.number)
"""


def test_four_clones_racing_over_forty_issues_claim_each_once(team, in_process):
    for number in range(40):
        tracker.create(Repo(str(team.project)), tracker.Changes(title=f"Issue {number}"))
    team.cli("sync")
    clones = [clone(team, name) for name in "abcd"]
    with ThreadPoolExecutor(4) as pool:
        claimed = list(pool.map(lambda side: side.run(sys.executable, "-c", WORKER).stdout.split(), clones))
    assert sorted(int(number) for numbers in claimed for number in numbers) == list(range(1, 41))
    team.cli("sync")
    assert sum(event["action"] == "claim" for event in team.json("audit", "list")) == 40


def test_a_closed_issue_is_not_set_aside(pair, in_process):
    one, two = pair
    repo = Repo(str(one.project))
    store.update(repo, store.read(repo).get(1), "set aside", {"set_aside": "run.log"})
    two.cli("issue", "close", 1), two.cli("sync"), one.cli("sync")
    assert shown(one, 1)["status"] == "closed" and one.json("status")["set_aside"] == []
