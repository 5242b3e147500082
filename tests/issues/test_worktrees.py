import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from ..support.world import ROOT
from .helpers import configure, create, shown, spawn, with_remote, worked_on


def test_spawn_lists_claims_and_gives_a_session_its_context(repo):
    create(repo, body="Too short.")
    done = repo.cli("subagent", "spawn", 1)
    tree = repo.folder / "worktrees/my app/1"
    assert str(tree) in done.stdout and "task check" in done.stderr
    assert json.loads(repo.read(".agent-context/state.json"))["worktrees"][0]["path"] == str(tree)
    assert (shown(repo, 1)["status"], repo.json("issue", "list", "--ready")) == ("in_progress", [])
    assert spawn(repo, 1) == tree and repo.git("status", "--porcelain", cwd=tree) == ""
    assert repo.json("status")["worktrees"][0]["role"] == "engineer"
    assert repo.json("subagent", "status", 1)["commits"] == 0
    start = repo.session(CLAUDE_PROJECT_DIR=str(tree)).fire("SessionStart", source="startup", cwd=str(tree))
    assert "Too short." in start.model and "You are the engineer" in start.model and not start.wake


def test_eight_at_once_from_a_branch_ahead_of_main(repo):
    for _ in range(8):
        create(repo)
    repo.git("switch", "-qc", "ahead")
    repo.commit({"one": "1"}), repo.commit({"two": "2"})
    with ThreadPoolExecutor(8) as pool:
        outputs = list(pool.map(lambda number: repo.cli("subagent", "spawn", number).stdout, range(1, 9)))
    assert all("based on ahead" in output for output in outputs)
    listed = repo.json("subagent", "list")
    assert sorted(entry["slot"] for entry in listed) == list(range(1, 9))
    for entry in listed:
        assert os.path.exists(entry["path"] + "/two")
        with open(entry["path"] + "/.claude/settings.local.json") as file:
            denied = json.load(file)["permissions"]["deny"]
        assert all((f"Edit(/{other['path']}/**)" in denied) == (other != entry) for other in listed)


def test_a_failed_set_up_frees_the_issue_and_is_run_again(repo):
    configure(repo, worktree={"setup": f"test -e {repo.folder}/ok || (echo no network; exit 4)"})
    create(repo)
    assert "no network" in repo.cli("subagent", "spawn", 1, code=2).stderr and shown(repo, 1)["ready"]
    repo.cli("subagent", "spawn", 1, code=2)
    repo.write("ok", "", repo.folder)
    spawn(repo, 1)


def test_complete_gates_pushes_reviews_and_removes(repo):
    remote = with_remote(repo)
    configure(repo, checks={"test": "test -e ok"})
    issue, tree = worked_on(repo)
    repo.write(".agent-context/plan-1.md", "my plan", tree)
    repo.cli("subagent", "complete", 1, "--force", code=1)
    assert tree.exists() and repo.git("ls-remote", remote, issue["branch"]) == ""
    head = repo.commit({"ok": ""}, cwd=tree)
    repo.cli("subagent", "complete", 1, cwd=tree)
    assert not tree.exists() and shown(repo, 1)["status"] == "review"
    assert repo.git("ls-remote", remote, issue["branch"]).startswith(head)
    assert [path.read_text() for path in repo.project.glob(".agent-context/archive/1-*/plan-1.md")] == ["my plan"]


def spoil(repo, tree, how):
    if how == "untracked":
        repo.write("notes.txt", "x", tree)
    elif how == "not merged":
        repo.commit({"a": "1"}, cwd=tree)
    elif how == "status failed":
        (repo.project / ".git/worktrees" / tree.name / "index").write_text("broken")
    elif how == ".env":
        repo.write(".env", "EDITED=1", tree)
    elif how == "data.db":
        repo.write("data.db", "x", tree)
    elif how == "session is running":
        repo.session(pid=os.getpid(), CLAUDE_PROJECT_DIR=str(tree)).fire("SessionStart", cwd=str(tree))
    elif how == "detached":
        repo.git("switch", "-q", "--detach", cwd=tree), repo.commit({"a": "1"}, cwd=tree)


def test_cleanup_keeps_what_holds_work_and_says_why(repo):
    reasons = ["untracked", "not merged", "status failed", ".env", "data.db", "session is running", "detached", ""]
    repo.commit({".gitignore": ".env\n*.db\nnode_modules\n"})
    repo.write(".env", "A=1")
    configure(repo, worktree={"copy": [".env"]})
    for reason in reasons:
        tree = spawn(repo, create(repo)["number"])
        repo.write("node_modules/x/index.js", "", tree)
        spoil(repo, tree, reason)
    assert repo.json("cleanup") == []
    for reason, result in zip(reasons, repo.json("cleanup", "--all")):
        assert reason in result["reason"] and result["removed"] == (not reason) != os.path.exists(result["path"])
    assert shown(repo, 8)["ready"]
    assert "untracked" in repo.cli("archive", 1).stdout

    assert all(result["removed"] for result in repo.json("cleanup", "--all", "--force"))
    assert len(repo.git("worktree", "list").splitlines()) == 1
    assert len(list(repo.project.glob(".agent-context/archive/*/context-*.md"))) == 8
    assert "notes.txt" in repo.git("log", "--glob=refs/context/snapshots", "--name-only")


def test_archive_puts_a_closed_issue_away(repo):
    create(repo)
    tree = spawn(repo, 1)
    repo.cli("issue", "close", 1), repo.cli("archive")
    assert not tree.exists() and not (repo.project / ".agent-context/context-1.md").exists()


@pytest.mark.parametrize("damage", ["folder", "state", "index", "link"])
def test_recover(repo, damage):
    _, tree = worked_on(repo)
    repo.write("unsaved.txt", "mine", tree)
    if damage == "folder":
        shutil.rmtree(tree)
    elif damage == "state":
        repo.write(".agent-context/state.json", "{torn")
        assert "subagent recover" in repo.cli("subagent", "list", code=2).stderr
    elif damage == "index":
        spoil(repo, tree, "status failed")
    else:
        (tree / ".git").unlink()
    assert repo.json("subagent", "recover")
    assert repo.git("log", "-1", "--format=%s", cwd=tree) == "Do the work" and len(repo.json("subagent", "list")) == 1
    assert damage == "folder" or [path.read_text() for path in tree.parent.glob("1*/unsaved.txt")] == ["mine"]
    assert repo.json("subagent", "recover") == []


def test_the_swarm_ends_when_no_issue_is_ready_or_in_progress(repo):
    session = repo.session()
    assert "no issue is ready" in session.prompt("/contextmd:loop swarm").reply
    worked_on(repo), create(repo)
    assert "Ready: #2. In progress: #1." in session.prompt("/contextmd:loop swarm").model
    repo.cli("issue", "close", 2)
    assert "0 ready, 1 in progress" in session.stop("CONTEXTMD_DONE").user
    repo.cli("subagent", "complete", 1)
    assert "swarm ended" in session.stop().user
    summary = json.loads((session.folder / "swarm-summary.json").read_text())
    assert [summary[name] for name in ("ready", "in_progress", "review", "closed")] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "steps", ["echo secret > build/.env", "git update-index --skip-worktree app.py && echo mine > app.py"]
)
def test_work_that_git_status_hides_keeps_a_worktree(repo, steps):
    repo.commit({".gitignore": ".env\n", "build/make.sh": ""})
    create(repo)
    repo.run("sh", "-ec", steps, cwd=spawn(repo, 1))
    assert [done["removed"] for done in repo.json("cleanup", "--all")] == [False]


def test_a_forced_removal_says_how_to_get_the_work_back(repo):
    create(repo)
    repo.write("notes.txt", "mine", tree := spawn(repo, 1)), repo.write("id_rsa", "key", tree)
    done = repo.cli("cleanup", "--all", "--force")
    repo.git(*done.stdout.rpartition(": git ")[2].split(), cwd=(tree := spawn(repo, 1)))
    assert (tree / "notes.txt").read_text() == "mine" and "not saved: id_rsa" in done.stderr


@pytest.mark.parametrize("how", [("--no-ff", "--no-edit"), ("--squash",)])
def test_work_whose_merge_was_undone_is_kept_and_can_land_again(repo, how):
    issue, _ = worked_on(repo)
    before = repo.git("rev-parse", "HEAD")
    for _ in range(2):
        repo.cli("subagent", "complete", 1)
        repo.git("merge", "-q", *how, issue["branch"]), repo.git("commit", "-q", "--allow-empty", "-m", "Land")
        assert repo.json("status")["merged"] == [1]
        repo.git("reset", "-q", "--hard", before), repo.cli("issue", "reopen", 1)
        assert (spawn(repo, 1) / "file1.txt").exists()


def test_completing_from_inside_the_worktree(repo):
    _, tree = worked_on(repo)
    assert "Give N" in repo.cli("subagent", "complete", code=2).stderr
    done = repo.run("sh", "-c", '"$0" subagent complete; "$0" status', ROOT / "bin/context-md", cwd=tree, code=2)
    assert f"cd '{repo.project}'" in done.stdout and "has been removed" in done.stderr


def test_a_merge_that_fails_its_gate_is_warned_of(repo):
    configure(repo, checks={"test": "false"})
    issue, _ = worked_on(repo)
    assert "worktree.copy" in repo.cli("validate", 1, "--dod", code=1).stdout
    repo.git("merge", "-q", issue["branch"])
    assert "fails its gate" in repo.cli("status").stderr


def test_gits_doubt_about_the_owner_is_passed_on(repo):
    assert "safe.directory" in repo.cli("init", env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}, code=2).stderr


@pytest.mark.parametrize(
    ("setting", "place"), [("../trees/{repository}-x", "trees/my app-x/1"), (".trees", "my app/.trees/1")]
)
def test_the_worktrees_place_is_a_setting(repo, setting, place):
    configure(repo, worktree={"dir": setting})
    create(repo)
    assert spawn(repo, 1) == repo.folder / place and repo.git("status", "--porcelain") == ""
