import time

import pytest

from contextmd_hooks.core import command_lock
from contextmd_hooks.issues.lifecycle import base_branch, completion, merging
from contextmd_hooks.issues.store import store
from contextmd_hooks.issues.store.repo import Repo

from ..issues.helpers import GOOD, clone, configure, create, depending_on, shown, spawn, titles, worked_on
from ..support.backdating import claimed
from ..support.github import now

STORE = "refs/context/store"


def test_a_stale_clone_and_135_issues(team, github):
    for number in range(1, 5):
        github.open(f"Remote {number}")
    team.cli("sync")
    create(team, "Our own five")
    github.edit(4, state="closed")
    for number in range(5, 141):
        github.open(f"Remote {number}", **({"pull_request": {"url": "x"}} if number % 25 == 0 else {}))
    team.cli("sync")
    found = titles(team)
    assert len(found) == 136 and (found[5], found[141]) == ("Remote 5", "Our own five") and 25 not in found
    assert shown(team, 4)["status"] == github.issues[4]["state"] == "closed"
    assert github.writes() == [("POST", "issues")] and shown(team, 141)["github"] == 141
    before = team.git("rev-parse", STORE)
    assert "Everything is in sync" in team.cli("sync").stdout
    assert len(github.writes()) == 1 and team.git("rev-parse", STORE) == before and team.json("audit", "verify")["ok"]


def test_text_labels_comments_and_state_go_both_ways(team, github):
    create(team, "Ours", "--type", "bug", "--label", "old")
    team.cli("issue", "comment", 1, "--body", "from here"), team.cli("sync")
    assert github.labels(1) == ["old", "type:bug"] and github.comments[0]["body"].startswith("from here")
    github.edit(1, title="Theirs", labels=["type:feature", "web"], state="closed"), github.comment(1, "from\r\nthere")
    team.cli("issue", "edit", 1, "--body", "New body", "--label", "here"), team.cli("sync")
    found = shown(team, 1)
    assert (found["title"], found["type"], found["status"]) == ("Theirs", "feature", "closed")
    assert found["labels"] == github.labels(1) == ["here", "type:feature", "web"]
    assert [c["body"] for c in found["comments"]] == ["from here", "from\nthere"] and len(github.comments) == 2
    assert github.issues[1]["body"].startswith("New body")
    team.cli("issue", "reopen", 1), team.cli("sync")
    assert github.issues[1]["state"] == "open"
    github.edit(1, title="One"), team.cli("issue", "edit", 1, "--title", "Two")
    assert team.json("sync", code=1)["conflicts"] == [{"issue": 1, "field": "title", "kept": "One", "other": "Two"}]


def test_dependencies_are_named_by_each_sides_numbers(team, github):
    github.open("A pull request", pull_request={"url": "x"})
    create(team, "Needs the next", body=depending_on(2)), create(team, "Needed")
    team.cli("sync")
    assert "- #3\n" in github.issues[2]["body"] and shown(team, 1)["depends_on"] == [2]
    github.open("From there", depending_on(2))
    writes = github.writes()
    team.cli("sync")
    assert shown(team, 4)["depends_on"] == [1] and github.writes() == writes


@pytest.mark.parametrize("path", ["issues", r"issues/\d+/comments"])
@pytest.mark.parametrize("retry", [(), ("--push",)])
def test_a_write_whose_answer_was_lost_is_not_made_twice(team, github, path, retry):
    create(team, "One"), create(team, "Two"), team.cli("issue", "comment", 1, "--body", "once")
    github.faults.append(("POST", path, True, 502, {}, "Bad Gateway"))
    assert "502" in team.cli("sync", code=2).stderr
    other = clone(team)  # the retry may come from anywhere
    other.cli("sync", *retry), team.cli("sync")
    assert [issue["title"] for issue in github.issues.values()] == ["One", "Two"] and len(github.comments) == 1
    assert titles(team) == {1: "One", 2: "Two"} and len(shown(team, 1)["comments"]) == 1


def test_two_clones_that_each_import_an_issue_hold_it_once(team, github):
    github.open("First"), github.comment(1, "hello")
    other = clone(team)
    other.cli("sync", "--pull")
    time.sleep(1)  # GitHub's times are whole seconds
    github.edit(1, title="Second", state="closed")
    team.cli("sync"), other.cli("sync")
    found = shown(other, 1)
    assert titles(other) == {1: "Second"} and len(found["comments"]) == 1 and found["status"] == "closed"
    assert not github.writes()


def test_work_on_an_issue_survives_its_being_imported_twice(team, github):
    github.open("First", GOOD, labels=["old"]), github.open("Outside", GOOD, user="stranger")
    other = clone(team)
    other.cli("sync", "--pull")
    other.cli("issue", "edit", 1, "--body", "Mine", "--remove-label", "old"), other.cli("issue", "approve", 2)
    other.commit({"a": "1"}, cwd=(tree := spawn(other, 1)))
    time.sleep(1)
    github.edit(1, title="Second")
    team.cli("sync"), other.cli("sync")
    found = shown(other, 1)
    assert (found["title"], found["body"], found["labels"], found["status"]) == ("Second", "Mine", [], "in_progress")
    assert other.git("branch", "--show-current", cwd=tree) == found["branch"] and not shown(other, 2)["needs_approval"]


def test_a_dependency_on_a_pull_request_lasts_until_that_is_closed(team, github):
    create(team, "One"), create(team, "Two")
    for state in ("closed", "open"):
        github.open("A pull request", pull_request={"url": "x"}, state=state)["updated_at"] = "2020-01-01T00:00:00Z"
    team.cli("sync")
    github.open("Theirs", depending_on(1, 2, 6))
    writes = github.writes()
    team.cli("sync")
    assert github.writes() == writes
    team.cli("issue", "close", 1), team.cli("issue", "close", 2), create(team, "Not the six meant")
    assert shown(team, 5)["depends_on"] == [2, 6]
    github.edit(2, state="closed"), github.open("Six", state="closed"), team.cli("sync")
    assert shown(team, 5)["ready"] and github.issues[5]["body"] == depending_on(1, 2, 6)
    team.cli("issue", "reopen", 1), team.cli("issue", "edit", 5, "--body", depending_on(1, 2, 6) + "More")
    assert shown(team, 5)["ready"]


def test_what_github_will_never_take_is_reported_once(team, github):
    create(team, "Talkative"), create(team, "Deleted"), team.cli("sync")
    github.deleted.add(2)
    for number, words in ((1, "x" * 70_000), (1, "short"), (2, "hello")):
        team.cli("issue", "comment", number, "--body", words)
    long, gone = team.json("sync", code=1)["problems"]
    assert "too long" in long and "gone from GitHub" in gone and len(github.comments) == 1
    assert "Everything is in sync" in team.cli("sync").stdout and len(shown(team, 1)["comments"]) == 2


def test_a_lease_can_be_renewed_while_github_is_slow(team, github):
    create(team)
    path, held = team.project / ".git/contextmd/sync.lock", []

    def look():
        held.append(True)
        with command_lock.held(str(path), timeout=0):
            held[-1] = False

    github.meanwhile = look
    team.cli("sync")
    assert set(held) == {False}


def test_an_issue_that_is_renumbered_as_it_is_completed_gets_its_pull_request(team, github):
    worked_on(team, title="Ours"), github.open("Theirs")
    assert team.json("subagent", "complete", 1)["pull_request"]
    assert github.issues[3]["head"] == "issue-2-ours" and "refs/heads/issue-2-ours" in team.git("ls-remote")
    github.edit(3, state="closed", pull_request={"merged_at": now()}), github.edit(2, state="closed"), team.cli("sync")
    assert team.json("metrics", "show")["overall"]["merged"] == 1


def test_work_that_the_remote_will_not_let_a_run_merge_gets_a_pull_request(team, github, in_process):
    worked_on(team, {"app.py": "ours"}), team.cli("sync")
    team.script("hooks/update", '[ "$1" != refs/heads/main ]', team.remote)
    repo = Repo(str(team.project))
    done = completion.complete(repo, store.read(repo).get(1), completion.Account(to_merge=True))
    assert team.json("sync")["pull_requests"] == []
    with pytest.raises(base_branch.NotMerged, match="refused the merge"):
        merging.Merger(repo, done.issue, team.env, print, is_attended=False).merge()
    assert team.json("sync")["pull_requests"]


def test_rate_limits(team, github):
    create(team)
    github.faults.append(("POST", "issues", False, 403, {"retry-after": 1}, "You have exceeded a secondary rate limit"))
    assert "waiting" in team.cli("sync").stderr and len(github.issues) == 1
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3000}
    github.faults.append(("GET", "issues", False, 403, spent, "API rate limit exceeded"))
    assert "rate limit is reached" in team.cli("sync", code=2).stderr


def test_one_refusal_does_not_stop_the_rest(team, github):
    create(team, "Long", body="x" * 70_000), create(team, "Short")
    assert "too long" in team.json("sync", code=1)["problems"][0] and github.issues[1]["title"] == "Short"


def test_offline_logged_out_and_dry_run(team, github):
    create(team), github.open("Theirs")
    result = team.json("sync", "--dry-run")
    assert (result["github_pulled"], result["github_pushed"]) == ([1], [2]) and not github.writes()
    assert titles(team) == {1: "Export rows"}
    github.faults.append(("GET", "issues", False, 401, {}, "Bad credentials"))
    assert "gh auth login" in team.cli("sync", code=2).stderr
    github.close()
    assert "offline" in team.cli("sync", code=2).stderr
    done = team.cli("issue", "create", "--title", "Kept", env={"CONTEXTMD_MODE": "github"})
    assert "saved here, but not synced" in done.stderr and titles(team)[2] == "Kept"


def test_github_mode_syncs_each_change_and_hybrid_on_a_push(team, github):
    del team.env["CONTEXTMD_MODE"]
    team.cli("init")
    create(team, "One"), team.git("push", "-q", "origin", "main")
    assert not github.calls
    team.cli("config", "mode", "hybrid"), create(team, "Two")
    assert not github.calls
    team.commit(), team.git("push", "-q", "origin", "main")
    assert len(github.issues) == 2
    team.cli("config", "mode", "github"), team.cli("issue", "close", 1)
    assert github.issues[1]["state"] == "closed"
    github.open("Theirs")
    assert "Created issue 4 on branch issue-4-ours" in team.cli("issue", "create", "--title", "Ours").stdout


def test_completing_opens_one_pull_request_and_the_board_follows(team, github):
    configure(team, github={"project": "3"})
    issue, _ = worked_on(team)
    team.cli("sync")
    assert github.board == {"N_1": "In Progress"}
    github.faults.append(("POST", "pulls", True, 502, {}, "Bad Gateway"))
    assert team.json("subagent", "complete", 1)["status"] == "review"
    assert team.json("sync")["pull_requests"] == ["http://github.localhost/team/app/pull/2"] and len(github.issues) == 2
    assert (github.issues[2]["head"], github.issues[2]["base"]) == (issue["branch"], "main")
    assert github.issues[2]["body"].startswith("Closes #1") and "| tests | unchecked |" in github.issues[2]["body"]
    github.edit(1, state="closed"), team.cli("sync")
    team.git("merge", "-q", issue["branch"])
    assert github.board == {"N_1": "Done"} and team.json("status")["merged"] == [1]
    worked_on(team)
    done = team.cli("subagent", "complete", 2, env={"CONTEXTMD_GITHUB_PROJECT": "9"})
    assert "pull/4" in done.stdout and "project 9 was not updated" in done.stderr


def test_a_second_clones_escalation_does_not_overwrite_or_reopen_the_first(team, github, in_process):
    claimed(Repo(str(team.project)), "Quiet", 30), team.cli("sync")
    other = clone(team)
    other.cli("sync"), other.cli("issue", "stuck", "--escalate"), team.cli("issue", "stuck", "--escalate")
    team.cli("issue", "edit", 2, "--body", "Diagnosis: the lock file."), team.cli("issue", "close", 2), team.cli("sync")
    assert github.issues[2]["state"] == "closed"
    other.cli("sync")
    found = github.issues[2]
    assert (found["state"], found["body"][:9]) == ("closed", "Diagnosis")
