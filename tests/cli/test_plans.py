"""`plan items`, and what `run --plan` says before any model call."""

import pytest

from ..support import plans


@pytest.fixture
def claude(repo):
    """A Claude Code that only notes that it was started."""
    repo.env["PATH"] = f"{repo.folder / 'bin'}:{repo.env['PATH']}"
    repo.script("bin/claude", f'touch "{repo.folder}/started"', repo.folder)
    yield
    assert not (repo.folder / "started").exists()


def test_items_as_json_and_as_a_table(world):
    world.write("tasks.md", plans.SPEC_KIT + "- [ ] T007 Odd (depends on T099)\n".replace("T007", "T007 \x1b[2J"))
    found = world.json("plan", "items", "tasks.md")
    assert (found["done"], found["total"]) == (1, 7)
    assert found["items"][2] == {
        "id": "T003",
        "title": "Write rows in src/rows.py",
        "done": False,
        "optional": False,
        "depends_on": ["T005"],
        "priority": None,
        "section": "Phase 2: User Story 1 (Priority: P1)",
    }
    shown = world.cli("plan", "items", "tasks.md")
    assert "T006  optional" in shown.stdout and "1 of 7 items done" in shown.stdout and "\x1b" not in shown.stdout
    assert "depends on T099, which is not in the plan" in shown.stderr


def test_a_dry_run_shows_the_whole_order_and_changes_nothing(repo, claude):
    repo.commit({"tasks.md": plans.SPEC_KIT, "long.md": plans.checklist(*map(str, range(60)))})
    dry = repo.json("run", "--plan", "tasks.md", "--dry-run")
    assert [line[:4] for line in dry["work"]] == ["T002", "T005", "T003", "T004"]
    assert "1 optional item skipped: T006 Fuzz it" in dry["plan"]
    shown = repo.cli("run", "--plan", "long.md", "--dry-run").stdout
    assert "T060 Make 59" in shown and "60 sessions or more: raise --max-sessions\n" in shown
    assert not repo.git("status", "--porcelain") and not repo.git("for-each-ref", "refs/context")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--plan", "missing.md"], "missing.md does not exist"),
        (["--plan", "empty.md"], "empty.md has no items"),
        (["build it", "--plan", "empty.md"], "empty.md has no items"),
        (["--plan", "cycle.md"], "cycle: T001 -> T002 -> T001"),
        (["--plan", "package.json"], "unknown shape"),
        (["--plan", "issues.jsonl"], "context-md issue import issues.jsonl"),
        (["--plan", "."], "not a regular file"),
        (["--plan", ""], "needs the name of a file"),
        (["--plan", "plan.md", "--issues"], "issue import"),
        (["--plan", "plan.md", "--plan-only"], "needs a TASK"),
        (["build it", "--plan", "plan.md", "--plan-only"], "exists already"),
        (["build it", "--no-commit"], "go with --plan"),
    ],
)
def test_what_cannot_be_run_is_refused(repo, claude, arguments, words):
    cycle = plans.checklist("a (depends on T002)", "b (depends on T001)")
    files = {"empty.md": "# Plan\n", "cycle.md": cycle, "package.json": {"name": "a"}, "issues.jsonl": plans.BEADS}
    repo.commit({"plan.md": plans.PLAIN, **files})
    assert words in repo.cli("run", *arguments, code=2).stderr


def test_a_commit_that_could_not_be_made_is_said_first(repo, claude):
    repo.commit({"plan.md": plans.PLAIN})
    repo.git("checkout", "-q", "--detach")
    assert "HEAD is detached" in repo.cli("run", "--plan", "plan.md", code=2).stderr
    assert "nothing is committed" in repo.cli("run", "--plan", "plan.md", "--no-commit", "--dry-run").stdout


def test_a_finished_plan_needs_no_session(repo, claude):
    repo.commit({"plan.md": "- [x] Set up\n"})
    assert repo.json("run", "--plan", "plan.md")["status"] == "done"


def test_a_plans_path_as_the_task_suggests_the_option(repo, claude):
    repo.commit({"my plan.md": plans.PLAIN, "notes.md": "No boxes."})
    shown = repo.cli("run", "my plan.md", "--dry-run")
    assert "context-md run --plan 'my plan.md'" in shown.stderr and "Work:        my plan.md" in shown.stdout
    for task in ("notes.md", "a long task " * 500, "~nobody"):
        assert not repo.cli("run", task, "--dry-run").stderr
