import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ..support.world import ROOT
from .helpers import GOOD, create, depending_on, shown

HOSTILE = "--force $(touch x) <script> =1+1 [bold]"


def test_create_show_edit_comment_close_reopen(repo):
    made = create(repo, "Café: export rows!", "--label", "api,db", "--type", "bug")
    assert (made["number"], made["status"], made["labels"]) == (1, "open", ["api", "db"])
    assert made["branch"] == "issue-1-cafe-export-rows"
    repo.cli("issue", "edit", "#1", "--title", "Export", "--remove-label", "db", "--label", "csv")
    repo.cli("issue", "comment", 1, "--body", "Mind the header.")
    issue = shown(repo, 1)
    assert (issue["title"], issue["labels"], issue["body"], issue["branch"]) == (
        "Export",
        ["api", "csv"],
        GOOD,
        made["branch"],
    )
    assert "Mind the header." in repo.cli("issue", "show", 1).stdout
    repo.cli("issue", "close", 1)
    assert repo.json("issue", "list") == [] and len(repo.json("issue", "list", "--status", "closed")) == 1
    assert repo.json("issue", "reopen", 1)["ready"]
    assert create(repo, "취소", "--type", "epic")["branch"].startswith("epic-2-")
    assert repo.git("status", "--porcelain") == "" and repo.git("branch", "--show-current") == "main"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "9"], "no issue 9"),
        (["show", "x"], "not an issue number"),
        (["create", "--title", " "], "1 to 256"),
        (["create", "--title", "x", "--parent", "9"], "no issue 9"),
        (["create", "--title", "x", "--body-file", "missing.md"], "missing.md"),
        (["comment", "1", "--body", ""], "empty"),
        (["edit", "1", "--parent", "1"], "own ancestor"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(repo, arguments, cause):
    create(repo)
    before = repo.git("for-each-ref")
    assert cause in repo.cli("issue", *arguments, code=2).stderr
    assert repo.git("for-each-ref") == before


def test_outside_git_and_before_the_first_commit(world):
    assert "git init" in world.cli("issue", "list", code=2).stderr
    assert world.json("status")["issues"] is None
    (world.home / ".gitconfig").unlink()
    world.git("init", "-q")
    assert create(world)["number"] == 1
    assert "no commit yet" in world.cli("subagent", "spawn", 1, code=2).stderr and shown(world, 1)["ready"]


def test_a_hostile_title_stays_text(repo):
    made = repo.json("issue", "create", f"--title={HOSTILE}")
    assert HOSTILE in repo.cli("issue", "list").stdout and HOSTILE in repo.git("log", "-1", made["branch"])
    repo.cli("subagent", "spawn", 1)
    assert not list(repo.folder.rglob("x"))


def test_ready_follows_dependencies_and_cycles_are_refused(repo):
    create(repo, body=depending_on(2))
    assert repo.json("issue", "list", "--ready") == []
    assert (
        "cycle: #2 -> #1 -> #2" in repo.cli("issue", "create", "--title", "b", "--body", "Depends on #1", code=2).stderr
    )
    create(repo)
    assert [issue["number"] for issue in repo.json("issue", "list", "--ready")] == [2]
    assert "cycle" in repo.cli("issue", "edit", 2, "--body", depending_on(1), code=2).stderr
    repo.cli("issue", "close", 2)
    assert [issue["number"] for issue in repo.json("issue", "list", "--ready")] == [1]
    stored = json.loads(repo.git("show", "refs/context/store:issues/0/1.json"))
    assert stored["dependencies"][0]["uid"] == shown(repo, 2)["uid"]


def test_200_writes_from_8_processes_lose_none(repo):
    create(repo)
    program = f"""
import sys; sys.path.insert(0, {str(ROOT)!r})
from contextmd_hooks.issues.store import store, tracker
from contextmd_hooks.issues.store.repo import Repo
repo = Repo(".")
for n in range(25):
    name = f"{{sys.argv[1]}}-{{n}}"
    tracker.comment(repo, store.read(repo).get(1), name) if n % 2 else tracker.create(repo, tracker.Changes(title=name))
"""
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda writer: repo.run(sys.executable, "-c", program, writer), range(8)))
    written = [i["title"] for i in repo.json("issue", "list")[1:]] + [c["body"] for c in shown(repo, 1)["comments"]]
    assert sorted(written) == sorted(f"{writer}-{n}" for writer in range(8) for n in range(25))
    assert repo.json("audit", "verify")["ok"]


def test_issues_and_their_notes_survive_amend_rebase_squash_and_gc(repo):
    first, second = create(repo, "One"), create(repo, "Two")

    def note(issue):
        repo.cli("issue", "list")
        return json.loads(repo.git("notes", "--ref=context", "show", issue["branch"]))["title"]

    assert (note(first), note(second)) == ("One", "Two")
    repo.commit({"main.txt": "x"})
    repo.git("switch", "-q", first["branch"])
    repo.commit({"a": "1"}), repo.commit({"b": "2"})
    for step in ("commit -q --amend -m amended", "rebase -q main", "reset -q --soft main", "commit -qm squashed"):
        repo.git(*step.split())
        assert note(first) == "One"
    repo.git("reflog", "expire", "--expire=now", "--all"), repo.git("gc", "-q", "--prune=now")
    assert (note(first), note(second)) == ("One", "Two")


def tamper(repo, path, content):
    env = {"GIT_INDEX_FILE": str(repo.folder / "index")}
    repo.git("read-tree", "refs/context/store", env=env)
    blob = repo.git("hash-object", "-w", "--stdin", stdin=content)
    repo.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}", env=env)
    commit = repo.git("commit-tree", "-p", "refs/context/store", "-m", "by hand", repo.git("write-tree", env=env))
    repo.git("update-ref", "refs/context/store", commit)


@pytest.mark.parametrize(("content", "cause"), [('{"version": 2}', "newer contextmd"), ("{torn", "corrupt")])
def test_a_newer_or_corrupt_issue_is_reported_and_not_overwritten(repo, content, cause):
    create(repo)
    tamper(repo, "issues/0/1.json", content)
    assert cause in repo.cli("issue", "close", 1, code=2).stderr
    assert repo.git("show", "refs/context/store:issues/0/1.json") == content


def test_the_audit_log_is_in_order_without_secrets_and_notices_tampering(repo):
    key = "ghp_" + "a1" * 18
    create(repo, f"Rotate {key}", body=f"It is {key}")
    repo.cli("issue", "comment", 1, "--body", key), repo.cli("issue", "close", 1)
    events = repo.json("audit", "list")
    assert [event["action"] for event in events] == ["create", "comment", "close"]
    assert all(event["at"].endswith("Z") for event in events) and "close" in repo.cli("audit", "list", 1).stdout
    assert key not in repo.git("log", "-p", "--all")
    assert "whole" in repo.cli("audit", "verify").stdout

    tip = repo.git("rev-parse", "refs/context/store")
    tamper(repo, "issues/0/1.json", repo.git("show", f"{tip}:issues/0/1.json").replace("closed", "open", 1))
    assert "does not describe" in repo.cli("audit", "verify", code=1).stdout
    repo.git("update-ref", "refs/context/store", f"{tip}~1")
    assert "rewritten" in repo.cli("audit", "verify", code=1).stdout
