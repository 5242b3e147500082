import pytest

from contextmd_hooks.issues.lifecycle import base_branch
from contextmd_hooks.issues.store import store
from contextmd_hooks.issues.store.repo import Repo

from ..issues.helpers import clone, configure, create, depending_on, shown, spawn, worked_on

BRANCH = "issue-1-shared"


def test_work_moves_between_clones_and_a_branch_that_diverged_is_left_alone(pair):
    one, two = pair
    two.commit({"a": "1"}, cwd=(theirs := spawn(two, 1)))
    two.cli("issue", "reopen", 1), two.cli("sync")
    assert one.json("sync")["branches_pulled"] == ["issue-1-shared"]
    ours = spawn(one, 1)
    one.commit({"b": "1"}, cwd=ours), one.cli("sync"), two.cli("sync")
    assert (theirs / "b").exists()
    one.commit({"c": "1"}, cwd=ours), one.cli("sync")
    mine = two.commit({"d": "1"}, cwd=theirs)
    assert "diverged" in two.json("sync", code=1)["problems"][0] and two.git("rev-parse", "issue-1-shared") == mine
    assert one.git("rev-parse", "issue-1-shared", cwd=one.remote) == one.git("rev-parse", "issue-1-shared")


def test_an_empty_branch_is_pushed_only_with_all_and_is_no_obstacle_later(pair):
    one, two = pair
    assert "issue-1" not in one.git("ls-remote") and one.json("sync", "--all")["branches_pushed"] == ["issue-1-shared"]
    two.commit({"moved": "on"})
    two.commit({"a": "1"}, cwd=spawn(two, 1))
    assert two.json("subagent", "complete", 1)["pushed"]


def test_a_sync_does_not_get_a_branch_past_its_gate(team):
    configure(team, checks={"test": "false"})
    team.cli("init"), worked_on(team)
    result = team.json("sync", code=1)
    assert "fails its gate" in result["problems"][0] and result["pushed"] == [1]


def test_a_branch_is_not_pushed_under_the_feet_of_its_holder(pair):
    one, two = pair
    tree = spawn(two, 1)
    two.cli("issue", "reopen", 1), two.cli("sync"), one.cli("sync"), spawn(one, 1), one.cli("sync")
    two.commit({"late": "1"}, cwd=tree)
    assert "in another clone" in two.json("sync", code=1)["problems"][0] and BRANCH not in two.git("ls-remote")


@pytest.mark.parametrize("rewrite", [("reset", "--hard", "HEAD~"), ("commit", "--amend", "-m", "Better")])
def test_a_copy_follows_a_forced_push(pair, rewrite):
    one, two = pair
    tree = spawn(one, 1)
    one.commit({"a": "1"}, cwd=tree), one.commit({"oops": "1"}, cwd=tree)
    one.cli("issue", "reopen", 1), one.cli("sync"), two.cli("sync")
    one.git(*rewrite, cwd=tree), one.git("push", "-qf", "origin", BRANCH)
    assert two.json("sync")["branches_pulled"] == [BRANCH]
    assert two.git("rev-parse", BRANCH) == one.git("rev-parse", BRANCH) == one.git("rev-parse", BRANCH, cwd=one.remote)
    one.git("push", "-q", "origin", f":{BRANCH}")
    assert two.json("sync")["branches_pushed"] == []


def with_a_commit_removed(one):
    """Our worktree, and the commit that someone has wound the remote's branch back to."""
    tree = spawn(one, 1)
    kept = one.commit({"a": "1"}, cwd=tree)
    one.commit({"oops": "1"}, cwd=tree), one.cli("sync")
    one.git("update-ref", f"refs/heads/{BRANCH}", kept, cwd=one.remote)
    return tree, kept


def test_our_commit_that_someone_removed_is_neither_put_back_nor_dropped(pair):
    one, _ = pair
    tree, kept = with_a_commit_removed(one)
    one.commit({"b": "1"}, cwd=tree)
    (problem,) = one.json("sync", code=1)["problems"]
    assert one.git("rev-parse", BRANCH, cwd=one.remote) == kept and (tree / "oops").exists()
    one.git(*problem.split("git ")[1].split(";")[0].split(), cwd=tree)
    assert one.json("sync")["branches_pushed"] == [BRANCH] and not (tree / "oops").exists() and (tree / "b").exists()


def test_a_branch_begun_again_after_a_squash_does_not_go_back_to_the_merged_work(pair):
    one, _ = pair
    one.commit({"a": "1"}, cwd=spawn(one, 1)), one.cli("subagent", "complete", 1)
    one.git("merge", "-q", "--squash", BRANCH), one.commit({"b": "1"})
    one.cli("status"), one.cli("issue", "reopen", 1)
    tree = spawn(one, 1)
    assert one.json("sync")["branches_pulled"] == [] and (tree / "b").exists()
    one.commit({"c": "1"}, cwd=tree)
    assert one.json("sync")["branches_pushed"] == [BRANCH]


def test_a_branch_deleted_after_its_merge_stays_deleted_and_the_team_has_its_gate(pair):
    one, two = pair
    one.commit({"a": "1"}, cwd=spawn(one, 1)), one.cli("subagent", "complete", 1), two.cli("sync")
    two.git("merge", "-q", "--squash", BRANCH), two.commit(), two.git("push", "-q", "origin", "main", f":{BRANCH}")
    one.git("fetch", "-qp")
    assert one.json("sync")["branches_pushed"] == []
    assert two.json("status")["merged"] == [1] and two.json("audit", "certificate", 1)["gate"]["passed"]


def test_a_certificate_gets_a_gate_that_arrives_after_the_merge(pair):
    one, two = pair
    one.commit({"a": "1"}, cwd=spawn(one, 1)), one.cli("sync"), two.cli("sync"), one.cli("validate", 1, "--dod")
    two.git("merge", "-q", BRANCH), two.cli("status"), two.cli("sync"), one.cli("sync")
    assert one.json("audit", "certificate", 1)["gate"]["passed"]


def test_after_a_rebase_the_advice_is_to_force_and_not_to_merge(pair):
    one, _ = pair
    one.commit({"a": "1"}, cwd=(tree := spawn(one, 1))), one.cli("sync")
    one.commit({"b": "1"}), one.git("rebase", "-q", "main", cwd=tree)
    assert "--force-with-lease" in one.json("sync", code=1)["problems"][0]
    assert "--force-with-lease" in one.cli("subagent", "complete", 1, code=2).stderr


def test_work_that_is_renumbered_as_it_is_handed_in_is_pushed_under_its_new_name(pair):
    one, two = pair
    create(one, "Theirs"), one.cli("sync"), worked_on(two, title="Ours")
    assert two.json("subagent", "complete", 2)["issue"] == 3 and "issue-3-ours" in two.git("ls-remote")
    assert "context-md init" in clone(one, "fresh").cli("issue", "list").stderr


def test_a_branch_that_we_worked_on_does_not_follow_a_forced_push(pair):
    one, two = pair
    mine = one.commit({"a": "1"}, cwd=spawn(one, 1))
    one.cli("subagent", "complete", 1), two.cli("sync")
    two.git("switch", "-q", BRANCH), two.commit({"typo": "fixed"}), two.cli("sync")
    one.cli("sync")  # a fast-forward over our own commit
    two.git("reset", "-q", "--hard", "HEAD~2"), two.commit({"other": "1"}), two.git("push", "-qf", "origin", BRANCH)
    one.cli("sync", code=1)
    assert one.git("for-each-ref", "--contains", mine, "refs/heads")


def test_complete_does_not_put_back_a_commit_that_someone_removed(pair):
    one, _ = pair
    _, kept = with_a_commit_removed(one)
    assert "were removed" in one.json("sync", code=1)["problems"][0]
    one.cli("subagent", "complete", 1, code=2)
    assert one.git("rev-parse", BRANCH, cwd=one.remote) == kept


def test_a_checked_out_copy_follows_a_forced_push(pair):
    one, two = pair
    tree = spawn(one, 1)
    one.commit({"a": "1"}, cwd=tree), one.cli("sync"), two.cli("sync")
    two.git("switch", "-q", BRANCH)  # only to read it
    one.commit({"b": "1"}, cwd=tree), one.cli("sync"), two.cli("sync")
    one.git("commit", "-q", "--amend", "-m", "Better", cwd=tree), one.git("push", "-qf", "origin", BRANCH)
    assert two.json("sync")["branches_pulled"] == [BRANCH]


def test_a_clone_whose_main_is_behind_is_told_to_pull_it(pair):
    one, two = pair
    one.commit({"a": "1"}, cwd=spawn(one, 1)), one.cli("subagent", "complete", 1), two.cli("sync")
    two.git("merge", "-q", "--squash", BRANCH), two.commit(), two.git("push", "-q", "origin", "main")
    two.cli("status"), two.cli("issue", "reopen", 1)
    two.commit({"second": "round"}, cwd=spawn(two, 1)), two.cli("sync")
    assert "Pull it" in one.json("sync", code=1)["problems"][0]
    one.git("pull", "-q", "origin", "main")
    assert one.json("sync")["branches_pulled"] == [BRANCH]


def test_a_squashed_dependency_is_found_after_the_base_is_rebased(pair, in_process):
    one, two = pair
    create(one, "Next", body=depending_on(1))
    one.commit({"a": "1"}, cwd=spawn(one, 1)), one.cli("subagent", "complete", 1)
    one.git("merge", "-q", "--squash", BRANCH), one.commit(message="Add a")
    assert one.json("status")["merged"] == [1]
    two.commit({"z": "1"}), two.git("push", "-q", "origin", "main")
    one.git("pull", "-q", "--rebase", "origin", "main"), one.git("push", "-q", "origin", "main")
    assert (one.project / "a").exists() and shown(one, 2)["ready"]
    repo = Repo(str(one.project))
    assert base_branch.fetch_dependencies(repo, store.read(repo).get(2)) == []
