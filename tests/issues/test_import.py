"""`issue import`."""

import json

import pytest

from ..support import plans
from .helpers import create, shown


def imported(world, name, content):
    world.write(name, content)
    return world.json("issue", "import", name)


def every_issue(world):
    return {issue["title"]: issue for issue in world.json("issue", "list", "--status", "all")}


@pytest.mark.parametrize("name", plans.EVERY)
def test_each_format_once_only(repo, name):
    first = imported(repo, name, plans.EVERY[name])
    items = repo.json("plan", "items", name)["items"]
    assert [issue["title"] for issue in first["imported"]] == [item["title"] for item in items]
    for issue, item in zip(first["imported"], items):
        assert issue["status"] == "closed" or not item["done"]
        assert not (issue["ready"] and item["optional"])

    store = repo.git("rev-parse", "refs/context/store")
    again = imported(repo, name, plans.SAVED_AS["crlf"](plans.EVERY[name]))
    assert again == {"imported": [], "already_there": list(range(1, len(items) + 1))}
    assert repo.git("rev-parse", "refs/context/store") == store


def test_beads_keeps_state_dependencies_parents_and_priorities(repo):
    create(repo, "Already here")
    imported(repo, ".beads/issues.jsonl", plans.BEADS)
    issues = every_issue(repo)
    command = issues["Add the command"]
    assert (command["status"], command["parent"], command["waits_for"]) == ("open", issues["Export"]["number"], [4])
    assert command["labels"] == ["cli", "priority:p3"] and "Call it export." in shown(repo, command["number"])["body"]
    assert [issues[title]["type"] for title in ("Export", "Commas split rows", "Set up")] == ["epic", "bug", "story"]
    assert issues["Set up"]["status"] == "closed" and "Gone" not in issues
    work = repo.json("run", "--issues", "--dry-run", "--claude", "true")["work"]
    assert work == ["#4 Commas split rows", "#1 Already here"]


def test_an_epic_that_has_its_children_is_no_work_and_is_done_with_them(repo):
    def bead(name, kind, **links):
        dependencies = [{"depends_on_id": target, "type": link.replace("_", "-")} for link, target in links.items()]
        return json.dumps({"id": name, "title": name, "issue_type": kind, "dependencies": dependencies}) + "\n"

    first = bead("one", "epic") + bead("a", "feature", parent_child="one")
    imported(repo, "issues.jsonl", first + bead("two", "epic", blocks="one") + bead("b", "task", parent_child="two"))
    assert [issue["title"] for issue in repo.json("issue", "list", "--ready")] == ["a"]
    assert every_issue(repo)["a"]["role"] == "architect"
    repo.cli("issue", "close", "2", "--done")
    assert every_issue(repo)["one"]["status"] == "closed"
    assert [issue["title"] for issue in repo.json("issue", "list", "--ready")] == ["b"]


def test_a_deferred_task_waits_for_a_person_and_a_cancelled_one_for_nobody(repo):
    repo.write("tasks.json", plans.TASK_MASTER)
    assert "Imported 5 issues: 3 open, 2 closed" in repo.cli("issue", "import", "tasks.json").stdout
    issues = every_issue(repo)
    assert issues["Add the command"]["waits_for"] == [3] and not issues["Colours"]["ready"]
    assert repo.json("issue", "edit", "4", "--remove-label", "plan:optional")["ready"]


def test_importing_again_adds_only_what_is_new(repo):
    imported(repo, "tasks.md", plans.KIRO)
    repo.cli("issue", "edit", "2", "--body", "Mine now.")
    renumbered = plans.KIRO.replace("4. Add", "4. Check rows\n  - Depends on: 2\n- [ ] 5. Add")
    (new,) = imported(repo, "tasks.md", renumbered)["imported"]
    assert (new["title"], new["waits_for"]) == ("Check rows", [2]) and shown(repo, 2)["body"] == "Mine now."


def test_ralphs_next_feature_is_new_and_a_reworded_story_is_not(repo):
    imported(repo, "prd.json", plans.PRD)
    repo.write("prd.json", plans.PRD.replace("Write rows", "Write all rows"))
    again = repo.cli("issue", "import", "prd.json")
    assert "Nothing is new" in again.stdout and 'US-002 is now "Write all rows"' in again.stderr
    assert len(imported(repo, "prd.json", plans.PRD.replace("ralph/export", "ralph/import"))["imported"]) == 3


def test_a_plans_own_numbers_and_headings_are_not_the_issues(repo):
    create(repo, "Unrelated")
    plan = "## Dependencies\nSee #1\n## Blockers\n- none yet known\n## Work\n- [ ] a\n- [ ] b (depends on #1)\n"
    first, second = imported(repo, "plan.md", plan)["imported"]
    assert first["ready"] and second["waits_for"] == [first["number"]]


def test_a_cycle_imports_nothing(repo):
    tasks = [
        {"id": 1, "title": "a", "dependencies": [2], "status": "done"},
        {"id": 2, "title": "b", "dependencies": [1]},
    ]
    repo.write("tasks.json", json.dumps({"tasks": tasks}))
    assert "cycle" in repo.cli("issue", "import", "tasks.json", code=2).stderr and not every_issue(repo)
