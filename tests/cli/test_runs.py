"""`context-md runs` on records with real checkpoints: above all, that an undo loses nothing of the user's."""

import json
import os

import pytest

from contextmd_hooks.claude import host, plugins
from contextmd_hooks.cli.setup import doctor

from ..support.recorded import Recorded

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def run(repo, in_process):
    repo.commit({"long.txt": LINES})
    return Recorded(repo.project)


def undo(world, run, number, code=0):
    if not run.record.history.latest.status:
        run.end()
    return world.json("runs", "undo", "--to", number, code=code)


def edit(world, name, old, new):
    world.write(name, world.read(name).replace(old, new))


def everything(world):
    listing = "find . -path ./.git -prune -o -printf '%p %y %m %l\\n' | sort; find . -path ./.git -prune -o -type f -exec cksum {} + | sort"
    return world.run("sh", "-c", listing).stdout


def test_what_the_user_had_before_the_run_is_as_it_was_and_no_commit_is_rewritten(repo, run):
    repo.write("app.py", "staged\n"), repo.git("add", "app.py"), repo.write("app.py", "unstaged\n")
    repo.write("untracked.txt", "mine")
    before = everything(repo)
    with run.session():
        repo.run("sh", "-c", "git clean -fdq; echo model > app.py; mkdir -p a/b; touch a/b/new")
    assert not undo(repo, run, 0)["leaves_commits"]
    assert everything(repo) == before and repo.git("show", ":app.py") == "staged"

    with run.session():
        head = repo.commit({"new.py": "x"})
    assert "commits stay on the branch" in repo.cli("runs", "undo", "--to", 0).stdout
    assert everything(repo) == before and repo.git("rev-parse", "HEAD") == head


def test_the_users_edits_between_and_after_sessions_are_kept_and_are_not_in_the_diff(repo, run):
    with run.session():
        edit(repo, "long.txt", "line 1\n", "first session\n")
    edit(repo, "long.txt", "line 7\n", "mine, between\n"), repo.write("between", "")
    with run.session():
        edit(repo, "long.txt", "line 13\n", "second session\n")
    edit(repo, "long.txt", "line 19\n", "mine, after\n")
    run.end()
    patch = repo.cli("runs", "diff").stdout
    assert "+first session" in patch and "+second session" in patch and "between" not in patch and "mine" not in patch

    at_the_end = everything(repo)
    undone = undo(repo, run, 0)
    assert repo.read("long.txt") == LINES.replace("line 7\n", "mine, between\n").replace("line 19\n", "mine, after\n")
    assert "second session" in repo.git("show", f"{undone['folders'][0]['snapshot']}:long.txt")
    repo.cli(*undone["way_back"].split()[1:])
    assert everything(repo) == at_the_end


def test_a_file_whose_lines_the_user_has_changed_too_is_left_alone_and_named(repo, run):
    with run.session():
        edit(repo, "long.txt", "line 1\n", "model\n"), repo.write("new.py", "model"), repo.write("plain", "")
    with run.session():
        edit(repo, "long.txt", "line 15\n", "later\n")
    edit(repo, "long.txt", "model", "mine"), repo.write("new.py", "mine")
    run.end()
    long_file = repo.read("long.txt")
    assert "Left alone, as the same lines have been changed since:\n  long.txt\n  new.py" in (
        repo.cli("runs", "undo", "--to", 0, code=1).stdout
    )
    assert (repo.read("long.txt"), repo.read("new.py")) == (long_file, "mine") and not (repo.project / "plain").exists()


@pytest.mark.parametrize("name", ["data/rows.csv", ".env", "large.bin", "node_modules/a/index.js"])
def test_a_file_that_no_checkpoint_held_is_not_deleted_because_the_model_committed_it(repo, run, name):
    repo.commit({".gitignore": "data/\n"})
    repo.write(name, "x" * 6_000_000 if name == "large.bin" else "mine")
    with run.session():
        repo.commit({".gitignore": ""})
    undo(repo, run, 0)
    assert (repo.project / name).exists() and repo.read(".gitignore") == "data/\n"


def test_an_ignored_file_in_the_way_is_not_overwritten(repo, run):
    with run.session():
        repo.git("rm", "-q", "app.py")
    repo.commit({".gitignore": "app.py\n"}), repo.write("app.py", "mine")
    assert undo(repo, run, 0, code=1)["folders"][0]["kept"] == ["app.py"] and repo.read("app.py") == "mine"


def test_a_folder_that_held_only_ignored_files_is_still_the_runs_to_change(repo, run):
    repo.commit({".gitignore": "*.log\n"}), repo.write("logs/a.log", "mine")
    with run.session():
        repo.write("logs/rotate.py", "x")
    undo(repo, run, 0)
    assert os.listdir(repo.project / "logs") == ["a.log"]


def test_a_change_that_no_checkpoint_can_hold_is_named(repo, run):
    with run.session():
        repo.write(".env", "KEY=1")
    assert undo(repo, run, 0, code=1)["left_out"] == [".env (may hold secrets)"] and repo.read(".env") == "KEY=1"


def test_odd_files_go_back_and_forth(repo, run):
    repo.commit({"was a file": "a", "was a folder/inner": "b", "crlf.txt": b"a\r\nb\r\n", "script": "c"})
    before = everything(repo)
    with run.session():
        script = """rm -r 'was a file' 'was a folder'; mkdir 'was a file'; touch 'was a file/x' 'was a folder'
            chmod +x script; ln -s nowhere link; printf '\\0\\377' > "$(printf 'caf\\351\\n*')"; echo c >> crlf.txt"""
        repo.run("sh", "-ec", script)
    after = everything(repo)
    undo(repo, run, 0)
    assert everything(repo) == before
    undo(repo, run, 1)
    assert everything(repo) == after
    repo.cli("runs", "show"), repo.cli("runs", "show", "--html", "../report.html"), repo.json("runs", "show")


def test_what_the_model_staged_does_not_stay_in_the_index(repo, run):
    with run.session():
        repo.write("new.py", "x"), repo.write("app.py", "y"), repo.git("add", "-A")
    undo(repo, run, 0)
    assert repo.git("status", "--porcelain") == ""


def test_an_undo_can_cross_to_sessions_that_were_undone_before(repo, run):
    for name in ("one", "two"):
        with run.session():
            repo.write(name, "")
    undo(repo, run, 1)
    run.record.refresh()
    with run.session():
        repo.write("three", "")
    undone = undo(repo, run, 2)
    assert (undone["taken_back"], undone["made_again"]) == ([3], [2]) and undone["way_back"].endswith("--to 3")
    assert repo.git("status", "--porcelain").split() == ["??", "one", "??", "two"]
    assert "nothing to undo" in repo.cli("runs", "undo", "--to", 2).stdout


def test_a_repository_with_no_commit(world, in_process):
    world.git("init", "-q"), world.write("mine", "")
    run = Recorded(world.project)
    with run.session():
        world.write("new", "")
    undo(world, run, 0)
    assert sorted(os.listdir(world.project)) == [".git", "mine"]


def test_outside_git_there_is_a_report_but_nothing_to_undo(world, in_process):
    run = Recorded(world.project)
    with run.session(note="Half done."):
        world.write("new", "")
    run.end()
    assert "Half done." in world.cli("runs", "show").stdout
    world.cli("runs", "show", "--html", "report.html")
    assert all("git repository" in world.cli("runs", *args, code=2).stderr for args in (["diff"], ["undo", "--to", 0]))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "nope"], 'no run "nope"'),
        (["show", "../.."], "no run"),
        (["undo", "--to", "2"], "has no session 2"),
        (["undo"], "--to"),
        (["diff", "--session", "9"], "has no session 9"),
        (["say", "use", "postgres"], "in quotes"),
        (["say", " "], "nothing to say"),
        (["say", "x" * 3000], "Put it in a file"),
    ],
)
def test_slips_are_named(repo, run, arguments, cause):
    with run.session():
        pass
    run.end()
    assert cause in repo.cli("runs", *arguments, code=2).stderr


def test_nothing_is_undone_in_the_middle_of_a_merge(repo, run):
    with run.session():
        repo.write("new", "")
    run.end()
    repo.write(".git/MERGE_HEAD", repo.git("rev-parse", "HEAD"))
    assert "a merge is in progress" in repo.cli("runs", "undo", "--to", 0, code=2).stderr


def test_runs_are_found_by_id_from_any_work_tree_and_the_default_is_the_latest(repo, run):
    run.end()
    later = Recorded(repo.project, "Later")
    later.end()
    repo.git("worktree", "add", "-q", "../other")
    assert [each["work"] for each in repo.json("runs", "list", cwd=repo.folder / "other")] == [
        "Later",
        "Port the ledger",
    ]
    assert repo.json("runs", "show")["id"] == later.record.id
    assert all(repo.json("runs", "show", name)["id"] == run.record.id for name in (run.record.id, run.record.id[-4:]))


def test_with_no_run_nothing_is_created(world):
    assert world.json("runs", "list") == [] and "no run" in world.cli("runs", "show", code=2).stderr
    assert not world.state.exists() and not os.listdir(world.project)


def test_a_torn_line_costs_only_itself_and_a_newer_record_is_refused(repo, run):
    run.end()
    with open(run.record.path, "a") as file:
        file.write('{"kind": "said", "at": 1, "te')
    repo.cli("runs", "say", "after the tear")
    assert [message["text"] for message in repo.json("runs", "show")["messages"]] == ["after the tear"]
    with open(run.record.path, "a") as file:
        file.write(json.dumps({"kind": "started", "at": 1, "version": 2}) + "\n")
    assert "newer contextmd" in repo.cli("runs", "show", code=2).stderr
    assert "newer contextmd" in repo.cli("status").stderr and repo.cli("dashboard").stdout


def test_a_models_text_cannot_steer_the_terminal(repo, run):
    with run.session(note="red \x1b[31m\x1b]0;title\x07", asks=True):
        pass
    run.end()
    assert not any("\x1b" in repo.cli(*command).stdout for command in (["runs", "show"], ["status"], ["dashboard"]))


@pytest.mark.parametrize(("given", "seconds"), [("8h", 28800), ("1h 30m", 5400), ("1.5 hours", 5400), ("90MIN", 5400)])
def test_a_time_limit_is_read_as_people_type_it(world, given, seconds):
    assert world.json("run", "x", "--dry-run", "--claude", "true", "--max-time", given)["max_seconds"] == seconds


@pytest.mark.parametrize("given", ["8", "0h", "soon", "-1h", "1,5h"])
def test_a_time_limit_that_is_unclear_is_refused(world, given):
    assert "as 8h" in world.cli("run", "x", "--dry-run", "--claude", "true", "--max-time", given, code=2).stderr


@pytest.mark.parametrize("name", ["managed-settings.json", "managed-settings.d/10-hooks.json"])
def test_doctor_names_the_managed_setting_that_blocks_the_hooks(world, in_process, monkeypatch, name):
    managed = world.folder / "managed"
    monkeypatch.setattr(host, "MANAGED_FOLDERS", {"linux": str(managed)})
    world.write(name, {"allowManagedHooksOnly": True}, managed)
    (finding,) = doctor._check_hooks_are_on(str(world.project))
    assert "allowManagedHooksOnly" in finding.detail and not finding.ok
    world.write(name, {"allowManagedHooksOnly": True, "enabledPlugins": {plugins.OUR_ID: True}}, managed)
    assert not list(doctor._check_hooks_are_on(str(world.project))) and plugins.only_managed_hooks_run()


LONG_AGO = {"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"}


@pytest.mark.parametrize("how", ["git merge -q --no-edit theirs", "git rebase -q theirs"])
def test_commits_of_others_that_a_session_brought_in_are_kept(repo, run, how):
    repo.git("switch", "-qc", "theirs")
    repo.write("theirs.txt", ""), edit(repo, "long.txt", "line 1\n", "theirs\n"), repo.git("add", "-A")
    repo.git("commit", "-qm", "theirs", env=LONG_AGO), repo.git("switch", "-q", "main")
    with run.session():
        edit(repo, "long.txt", "line 15\n", "model\n"), repo.commit({"own.txt": ""})
        repo.run("sh", "-c", how)
    run.end()
    assert "theirs" not in repo.cli("runs", "diff").stdout and "pulled 1 commit" in repo.cli("runs", "show").stdout
    assert undo(repo, run, 0)["commits_brought_in"] == 1
    assert repo.read("long.txt") == LINES.replace("line 1\n", "theirs\n")
    assert (repo.project / "theirs.txt").exists() and not (repo.project / "own.txt").exists()


def test_what_lands_on_the_base_during_a_session_in_a_worktree_is_not_that_sessions(repo, in_process):
    tree = repo.folder / "tree"
    repo.git("worktree", "add", "-q", tree)
    run = Recorded(tree)
    with run.session():
        repo.commit({"theirs.txt": ""})
        repo.git("merge", "-q", "main", cwd=tree)
        repo.git("worktree", "add", "-q", "../subagent", cwd=tree)
        repo.commit({"subagents.txt": ""}, cwd=repo.folder / "subagent")
        repo.git("merge", "-q", "subagent", cwd=tree)
    assert undo(repo, run, 0)["folders"][0]["changed"] == ["subagents.txt"]


def test_the_users_empty_folders_and_permissions_stay(repo, run):
    (repo.project / "uploads/deep").mkdir(parents=True), (repo.project / "app.py").chmod(0o600)
    before = everything(repo)
    with run.session():
        repo.write("uploads/deep/new", ""), repo.write("app.py", "model")
    undo(repo, run, 0)
    assert everything(repo) == before


def test_deleted_files_that_no_checkpoint_held_are_named(repo, run):
    repo.commit({".gitignore": "data/\n"}), repo.write("data/rows", ""), repo.write(".env", "")
    with run.session():
        repo.git("clean", "-fdxq")
    assert undo(repo, run, 0, code=1)["left_out"] == [".env (deleted)", "data/ (deleted)"]


def test_an_undo_on_a_branch_that_lacks_the_work_is_refused(repo, run):
    with run.session():
        repo.git("switch", "-qc", "night"), repo.commit({"new": ""})
    run.end()
    repo.git("switch", "-q", "main")
    assert "git switch night" in repo.cli("runs", "undo", "--to", 0, code=2).stderr
    repo.git("merge", "-q", "night")
    assert undo(repo, run, 0)["folders"][0]["changed"] == ["new"]
