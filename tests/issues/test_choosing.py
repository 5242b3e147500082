"""Priority, assignee and dependencies; listing; and which issues a run would take."""

import pytest

from .helpers import create, depending_on, shown


def listed(world, *options):
    return [issue["number"] for issue in world.json("issue", "list", *options)]


def reached(world, *options, **more):
    return world.json("run", "--issues", "--dry-run", "--claude", "true", *options, **more)["work"]


@pytest.fixture
def backlog(repo):
    create(repo, "Reports", "--type", "epic", "--label", "plan:group")
    create(repo, "Export", "--parent", 1, "--type", "feature", "--label", "API", "--assignee", "@octocat")
    create(repo, "Quote", "--parent", 2, "--priority", 4, body="In the Straße column.")
    create(repo, "Crash", "--type", "bug", "--priority", 0, "--label", "api,ui", "--parent", 1)
    create(repo, "Announce", "--depends-on", "1", "--priority", 0)
    return repo


def test_the_fields_are_set_changed_and_cleared(backlog):
    edited = backlog.json("issue", "edit", 3, "--priority", 1, "--assignee", "Test", "--depends-on", "#2, 4")
    assert (edited["priority"], edited["labels"], edited["assignee"]) == (1, ["priority:p1"], "Test")
    assert edited["waits_for"] == [2, 4] and shown(backlog, 3)["body"].endswith("In the Straße column.")
    edited = backlog.json("issue", "edit", 3, "--assignee", "none", "--remove-dependency", 2)
    assert (edited["assignee"], edited["depends_on"]) == (None, [4])
    assert "no longer depends" in backlog.cli("issue", "edit", 3, "--body", "New.").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--priority", 5), "0<=x<=4"),
        (("--depends-on", 99), "no issue 99"),
        (("--depends-on", "two"), "not an issue number"),
        (("--depends-on", 2), "cycle"),
        (("--remove-dependency", 2), "does not depend"),
    ],
)
def test_bad_values_change_nothing(repo, options, message):
    create(repo), create(repo, body=depending_on(1))
    before = shown(repo, 1)
    assert message in repo.cli("issue", "edit", 1, *options, code=2).stderr and shown(repo, 1) == before
    assert "in its own words" in repo.cli("issue", "edit", 2, "--remove-dependency", 1, code=2).stderr


def test_the_list_is_filtered_and_drawn_as_a_tree(backlog):
    assert listed(backlog, "--label", "api") == [2, 4] and listed(backlog, "--label", "api", "--label", "ui") == [4]
    assert listed(backlog, "--type", "bug") == [4] and listed(backlog, "--assignee", "OctoCat") == [2]
    assert listed(backlog, "--parent", 1) == [2, 4] and listed(backlog, "--parent", 0, "--assignee", "none") == [1, 5]
    assert listed(backlog, "--search", "column STRASSE") == [3]

    header, *rows = backlog.cli("issue", "list", "--tree").stdout.splitlines()
    titles = [row[header.index("TITLE") : header.index("LABELS")].rstrip() for row in rows]
    assert titles == ["Reports", "├─ Export", "│  └─ Quote", "└─ Crash", "Announce"]
    assert listed(backlog, "--tree", "--label", "api") == [2, 4]


def test_a_dry_run_lists_all_that_it_would_reach_by_priority(backlog):
    export = "#2 Export (architect, then engineer)"
    assert reached(backlog) == ["#4 Crash", export, "#3 Quote"]
    assert reached(backlog, "--merge") == ["#4 Crash", export, "#5 Announce (after #1)", "#3 Quote"]
    assert reached(backlog, "--merge", "--limit", 1) == ["#4 Crash"]
    assert reached(backlog, "--label", "API") == ["#4 Crash", export]
    assert reached(backlog, "--merge", "--only", "3,5") == ["#3 Quote", "(not #5: open (waits on #1))"]
    assert "no issue 9" in backlog.cli("run", "--issues", "--only", 9, "--claude", "true", code=2).stderr
    assert "go with --issues" in backlog.cli("run", "a task", "--limit", 1, code=2).stderr


def test_a_long_backlog_is_listed_whole(repo):
    repo.write("tasks.md", "".join(f"- [ ] Step {letter}\n" for letter in "abcdefghijklmnopqrstuvwxyz"))
    repo.cli("issue", "import", "tasks.md")
    assert "#26 Step z" in repo.cli("run", "--issues", "--merge", "--dry-run", "--claude", "true").stdout
