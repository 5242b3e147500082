import os
import re
import time

import pytest

from ..support import long_run
from ..support.long_run import DECISION


def chain(world, task, contexts=1, **env):
    session = world.session(**env)
    for number in range(1, contexts + 1):
        if number > 1:
            session, _ = session.clear()
        session.wrap_up(task if number == 1 else "", long_run.notes(number, DECISION if number == 1 else ""))
    return session


def grow_old(world, days):
    then = time.time() - days * 86_400
    for path in [*(world.project / ".agent-context").rglob("*"), *world.folder.glob("*.jsonl")]:
        os.utime(path, (then, then))


def test_search_shows_a_passage_with_its_date_and_source(world):
    session = world.session()
    session.prompt("Build it.\n" + "Filler.\n" * 100 + "The Größe column is in KILOBYTES.")
    session.wrap_up("", long_run.notes(1, DECISION))

    (hit,) = world.json("handoff", "search", "kilobytes", "GRÖßE")
    assert (hit["source"], hit["passage"]) == ("user", "The Größe column is in KILOBYTES.")
    assert "KILOBYTES" in (world.folder / hit["path"]).read_text().split("\n")[hit["line"] - 1]
    shown = world.cli("handoff", "search", "whole cents").stdout
    assert re.match(r"\d{4}-\d\d-\d\d  notes, decisions and why  \.agent-context/handoffs/notes/\S+:\d+\n", shown)
    assert DECISION in shown and "  claude  " in shown
    assert "There are more" in world.cli("handoff", "search", "cents", "--limit", "1").stdout
    assert world.json("handoff", "search", "kilobytes", "cents") == world.json("handoff", "search", "claude") == []


def test_the_slash_command_searches_without_the_model_and_wraps_nothing_up(world):
    chain(world, "Migrate the tables")
    other = world.session()
    assert DECISION in other.prompt("/contextmd:handoff search whole 'cents'").reply
    assert "no passage" in other.prompt("/contextmd:handoff search $(pangolin)").reply
    assert "give the words" in other.prompt("/contextmd:handoff search").reply
    assert len(world.handoffs()) == 1


def test_list_shows_each_chain_once_with_where_it_stands(world):
    chain(world, "The older task").stop("CONTEXTMD_DONE", 147_000)
    latest = chain(world, "Migrate the tables", contexts=3)
    _, newer, older = world.cli("handoff", "list").stdout.splitlines()
    assert re.search(
        rf"{latest.id[:8]} +unfinished +\d+ s ago +3 +Migrate the tables \(next: Migrate table 4.\)$", newer
    )
    assert re.search(r"finished .* 1 +The older task$", older)
    listed = world.json("handoff", "list")
    assert len(listed) == 4 and len({each["chain"] for each in listed}) == sum(each["latest"] for each in listed) == 2


def test_list_has_a_limit(world):
    for number in range(25):
        world.write(f".agent-context/handoffs/h{number}.md", f"## Request\n\n> task {number}\n")
    shown = world.cli("handoff", "list").stdout
    assert shown.count("task ") == 20 and "5 older chains" in shown
    assert world.cli("handoff", "list", "--all").stdout.count("task ") == 25


def test_prune_shows_what_would_go_and_then_removes_only_old_chains(repo):
    repo.write("draft.txt", "uncommitted")
    chain(repo, "The old task", contexts=2)
    still_going, _ = chain(repo, "The long task").clear()
    others = [repo.write(f".agent-context/handoffs/{name}", "Mine.") for name in ("README.md", "notes/ideas.md")]
    grow_old(repo, 40)
    still_going.prompt("and so on")
    chain(repo, "The new task")

    def kept():
        snapshots = repo.git("for-each-ref", "refs/context/snapshots").splitlines()
        assert all(path.exists() for path in others)
        return [len(set(found) - set(others)) for found in (repo.handoffs(), repo.journals(), repo.notes(), snapshots)]

    shown = repo.cli("handoff", "prune").stdout
    assert "The old task" in shown and "1 chain, 5 files, 1 snapshot" in shown and "--yes" in shown
    assert "The newest snapshot of unfinished work stays" in shown
    assert not repo.json("handoff", "prune")["removed"] and kept() == [4, 4, 3, 4]
    assert not repo.json("handoff", "prune", "--older-than", "50", "--yes")["removed"]
    assert "Removed." in repo.cli("handoff", "prune", "--yes").stdout and kept() == [2, 2, 2, 3]
    assert "The old task" not in repo.cli("handoff", "list").stdout


@pytest.fixture
def tree(repo):
    repo.git("worktree", "add", "-qb", "side", repo.folder / "tree")
    return repo.folder / "tree"


def test_a_worktrees_handoff_is_listed_from_the_main_checkout_and_outlives_the_worktree(repo, tree):
    project, repo.project = repo.project, tree
    chain(repo, "Migrate the tables", contexts=2)
    repo.project = project
    assert "Migrate the tables" in repo.cli("handoff", "list").stdout and repo.session().start().silent

    repo.git("worktree", "remove", tree)
    (latest,) = (each for each in repo.json("handoff", "list") if each["latest"])
    assert len(repo.json("handoff", "search", "whole", "cents")) == 2
    session = repo.session()
    assert DECISION in session.prompt(f"/contextmd:resume {latest['id']}").model
    session.wrap_up("")
    assert DECISION in session.clear()[1].model and not tree.exists()

    repo.cli("handoff", "prune", "--older-than", "0", "--yes")
    assert not [path for path in (project / ".git/contextmd").rglob("*") if path.is_file()]


def test_work_that_goes_to_a_worktree_and_back_keeps_its_decisions(repo, tree):
    chain(repo, "Migrate the tables")
    project, repo.project = repo.project, tree
    there = repo.session()
    there.prompt("/contextmd:resume"), there.wrap_up("", long_run.notes(2))
    there, _ = there.clear()
    there.prompt("drop step 3"), there.fire("SessionEnd", reason="prompt_input_exit")
    repo.project = project
    repo.git("worktree", "remove", tree)
    text = repo.session().prompt("/contextmd:resume").model
    assert all(words in text for words in (DECISION, "Table 2 keeps", "Migrate table 3.", "drop step 3"))
