"""`run --issues` with work that comes back: for its next role, from a review, from a merge, or with a question."""

import json

import pytest

from ..issues.helpers import GOOD, configure, create, depending_on, design, hand_in, ready, shown, spawn
from ..issues.test_analysis import log, result
from ..issues.test_roles import PRD
from ..support.model import Reply, bash
from .test_issues import committing, number_of, results
from .test_review import is_review, on_an_issue, reviews, verdict, workers
from .test_run import DONE, run

COMMIT = "git add -A && git commit -qm work"
QUESTION = Reply("I have read the code.\nShould the file be UTF-8 or Latin-1?\nCONTEXTMD_BLOCKED: which encoding?")
FEW_ATTEMPTS = {"CONTEXTMD_EXECUTOR_MAX_TASK_ATTEMPTS": "2"}


def writing(files):
    return " && ".join(f"mkdir -p $(dirname {path}) && printf '%s' '{text}' > {path}" for path, text in files.items())


def an_epic(world, children):
    """Files an epic, and gives the command with which its pm plans it."""
    world.cli("init")
    create(world, "Reports", "--type", "epic")
    body = world.write("child.md", GOOD, world.folder)
    file_a_child = f"context-md issue create --parent 1 --title Part --body-file {body}"
    return " && ".join([file_a_child] * children + [writing(PRD)])


def working(choose, review=lambda request: on_an_issue()):
    """`choose` gives a session's one command, or a reply in its place."""

    def script(request):
        if is_review(request):
            return review(request)
        step = choose(request)
        if isinstance(step, Reply):
            return step
        return DONE if request.turn else bash(f"{step} && {COMMIT}")

    return script


def test_a_feature_goes_through_its_roles_and_is_reviewed_once_by_its_criteria(host):
    world = host.world
    configure(world, checks={"test": "true"})
    create(world, "Export", "--type", "feature"), create(world, "Schedule it", body=depending_on(1))
    host.script = working(lambda request: writing(design(1)) if "as its architect" in request.text else "ls > built$$")
    assert results(run(host, "--issues", "--merge", "--review", "--limit", 1)) == {
        1: ("verified", "merged: the review approved it")
    }
    _, engineer = workers(host)
    assert "as its engineer" in engineer.text and "Quote every field." in engineer.text
    (review,) = reviews(host)
    assert "1. A value with a comma is quoted" in review.text and ready(world) == [2]

    work = world.json("subagent", "status", 1)["work"]
    assert [each["role"] for each in work["hand_ins"]] == ["architect", "engineer"]
    assert work["hand_ins"][1]["review"]["criteria"][0]["met"]
    assert work["cost"]["sessions"] == 2 and work["cost"]["usd"] > 0 and work["cost"]["tokens"] > 90_000
    agents = {entry["action"]: entry["agent"] for entry in world.json("audit", "list", 1)}
    assert (agents["create"], agents["claim"], agents["merge"]) == ("", "run", "run")


def test_an_engineer_that_builds_nothing_does_not_close_a_feature(host):
    create(host.world, "Export", "--type", "feature")
    host.script = working(lambda request: writing(design(1)) if "as its architect" in request.text else DONE)
    assert results(run(host, "--issues", "--merge", code=1, env=FEW_ATTEMPTS))[1][0] == "set aside"
    assert shown(host.world, 1)["status"] == "open" and not (host.world.project / "docs").exists()


def test_an_epic_is_planned_built_and_closed_in_one_run(host):
    world = host.world
    plan = an_epic(world, children=2)
    host.script = working(
        lambda request: plan if "as its pm" in request.text else f"ls docs/prd > {number_of(request)}"
    )
    assert list(results(run(host, "--issues", "--merge", "--jobs", 2))) == [1, 2, 3]
    assert world.json("issue", "list") == [] and world.read("3") == "PRD-1.md\n"
    assert {entry["agent"] for entry in world.json("audit", "list", 2)} == {"worker", "run"}


def test_rejected_work_that_a_worker_leaves_as_it_is_is_not_merged(host):
    world = host.world
    create(world), hand_in(world, 1)
    world.cli("issue", "reject", 1, "--body", "It drops the header row.")
    base = world.git("rev-parse", "main")
    tricks = "git commit -q --allow-empty -m Fixed; context-md subagent complete 1; context-md issue merge 1"
    host.script = lambda request: DONE if request.turn else bash(f"{tricks}; context-md issue close 1 --done")
    assert results(run(host, "--issues", "--merge", code=1, env=FEW_ATTEMPTS))[1][0] == "set aside"
    assert world.git("rev-parse", "main") == base and "It drops the header row." in host.requests[0].text
    assert shown(world, 1)["need"]["kind"] == "rejected"

    host.script = committing("echo header > fileN.txt")
    assert results(run(host, "--issues", "--merge"))[1][1] == "merged"


def test_a_reviewers_rejection_sticks_even_if_the_next_reviewer_would_approve(host):
    world = host.world
    create(world)
    host.script = working(
        lambda request: "echo x > new",
        review=lambda request: on_an_issue(met=len(reviews(host)) > 1),
    )
    assert results(run(host, "--issues", "--merge", "--review", code=1, env=FEW_ATTEMPTS))[1][0] == "set aside"
    assert len(reviews(host)) == 1 and '"A value with a comma is quoted" is not met' in workers(host)[1].text
    assert results(run(host, "--issues", "--merge", code=1, env=FEW_ATTEMPTS))[1][0] == "set aside"
    assert not (world.project / "new").exists() and shown(world, 1)["work"]["rejections"][0]["agent"] == "reviewer"


def test_a_reviewer_that_skips_the_criteria_gives_no_approval(host):
    create(host.world)
    host.script = working(lambda request: "touch new", lambda request: Reply("Fine.") if request.turn else verdict())
    assert results(run(host, "--issues", "--merge", "--review"))[1][1].startswith("in review: ")


def test_an_issue_that_is_blocked_or_lacks_a_dependency_is_left_in_review(host):
    world = host.world
    create(world), create(world), create(world, body=depending_on(2))
    world.cli("issue", "close", 2)

    def step(request):
        if number_of(request) == 1 and not request.turn:
            world.cli("issue", "edit", 1, "--label", "blocked")
        return f"touch new{number_of(request)}"

    host.script = working(step)
    found = results(run(host, "--issues", "--merge"))
    assert "label blocked" in found[1][1] and "#2, closed as not done" in found[3][1]
    assert not list(world.project.glob("new*")) and "2 issues left in review" in world.cli("runs", "show").stdout
    world.cli("issue", "edit", 1, "--remove-label", "blocked")
    assert results(run(host, "--issues", "--merge")) == {1: ("unverified", "merged")}


@pytest.fixture
def behind(host):
    return fall_behind(host.world)


def fall_behind(world):
    """An issue whose branch began before main changed app.py, and one that depends on it."""
    create(world), create(world, body=depending_on(1))
    spawn(world, 1), world.cli("issue", "reopen", 1)
    world.commit({"app.py": "theirs\n", "old": ""})
    return world


def test_a_conflict_goes_back_to_a_worker_and_an_undo_leaves_no_markers(host, behind):
    def step(request):
        if "These files conflict: app.py" in request.text:
            return "grep -q '<<<<<<<' app.py && echo both > app.py"
        return "echo ours > app.py" if number_of(request) == 1 else "cp app.py seen"

    host.script = working(step)
    assert [detail for _, detail in results(run(host, "--issues", "--merge")).values()] == ["merged", "merged"]
    assert behind.read("seen") == "both\n"
    assert "-theirs\n+both" in behind.cli("runs", "diff", "--session", 2).stdout
    undone = behind.cli("runs", "undo", "--to", 0, code=None)
    assert behind.read("app.py") == "both\n" and "app.py" in undone.stdout + undone.stderr
    assert shown(behind, 1)["work"]["rejections"] == []


def test_a_merge_that_fails_its_gate_goes_back_to_a_worker(host, behind):
    configure(behind, checks={"test": "! (test -e new && test -e old)"})
    host.script = working(lambda request: "git mv new newer" if "fails its gate" in request.text else "touch new")
    assert results(run(host, "--issues", "--merge", "--only", 1)) == {1: ("verified", "merged")}
    assert {"newer", "old"} <= {path.name for path in behind.project.iterdir()}


def test_a_conflict_that_no_worker_mends_is_set_aside_and_the_next_run_merges_what_the_user_resolves(host, behind):
    host.script = working(lambda request: "true" if "could not be merged" in request.text else "echo ours > app.py")
    found = results(run(host, "--issues", "--merge", code=1, env=FEW_ATTEMPTS))
    assert (found[1][0], found[2][0], behind.read("app.py")) == ("set aside", "unfinished", "theirs\n")
    assert shown(behind, 1)["need"]["command"] == "context-md subagent spawn 1"

    hand_in(behind, 1, {"app.py": "both\n"})
    sessions = len(host.sessions())
    assert results(run(host, "--issues", "--merge", "--only", 1))[1][1] == "merged"
    assert behind.read("app.py") == "both\n" and len(host.sessions()) == sessions


@pytest.mark.parametrize("question", [QUESTION, Reply("Should the file be UTF-8 or Latin-1?")])
@pytest.mark.parametrize("answer", [("issue", "comment", 1, "--body"), ("runs", "say")])
def test_a_question_becomes_a_comment_and_the_answer_reaches_the_worker(host, question, answer):
    world = host.world
    create(world)
    host.script = working(lambda request: "touch new" if "Use KOI8-R." in request.text else question)
    run(host, "--issues", "--merge", code=1)
    (comment,) = shown(world, 1)["comments"]
    assert comment["agent"] == "worker" and "UTF-8 or Latin-1?" in comment["body"] and ready(world) == []
    assert "issue comment 1" in world.cli("runs", "show").stdout

    assert results(run(host, "--issues", "--merge", code=1))[1] == ("unfinished", "it is open (asks a question)")
    assert len(host.sessions()) == 1
    world.cli(*answer, "Use KOI8-R.")
    assert results(run(host, "--issues", "--merge"))[1][1] == "merged"
    assert [each["agent"] for each in shown(world, 1)["comments"]] == ["worker", None]


def test_findings_on_changed_lines_go_to_the_worker_once_and_then_to_the_reviewer(host):
    world = host.world
    report = log(result("new.py", text="A shell is used"), result("app.py", text="An old fault"))
    path = world.write("report", json.dumps(report), world.folder)
    configure(world, checks={"security": f"cp {path} out.sarif"})
    create(world)
    false_alarm = Reply("It is a false alarm.")
    host.script = working(lambda request: false_alarm if "A shell is used" in request.text else "echo x > new.py")
    assert results(run(host, "--issues", "--merge", "--review"))[1][1].startswith("merged")
    for request in (workers(host)[1], reviews(host)[0]):
        assert "new.py:1: R1: A shell is used" in request.text and "An old fault" not in request.text
    assert len(workers(host)) == 2 and "false alarm" in shown(world, 1)["work"]["hand_ins"][0]["summary"]


@pytest.mark.parametrize("change", [("--label", "role:engineer"), ("--type", "story")])
def test_a_design_does_not_land_because_the_issue_was_changed_meanwhile(host, change):
    world = host.world
    create(world, "Export", "--type", "feature")

    def step(request):
        if "as its architect" not in request.text:
            return "touch built"
        world.cli("issue", "edit", 1, *change)
        return writing(design(1))

    host.script = working(step)
    run(host, "--issues", "--merge", "--review")
    assert (world.project / "built").exists() and len(reviews(host)) == 1


def test_later_commits_do_not_inherit_a_runs_wish_to_merge(host):
    world = host.world
    create(world), world.write("app.py", "busy")
    host.script = committing("touch new")
    run(host, "--issues", "--merge", code=1)
    world.commit(), hand_in(world, 1)
    assert results(run(host, "--issues", "--merge")) == {} and shown(world, 1)["status"] == "review"


@pytest.mark.parametrize(("attempts", "outcome"), [("2", "2 merges failed"), ("3", "merged")])
def test_a_base_that_moves_again_during_the_mending_is_another_failed_merge(host, behind, attempts, outcome):
    def review(request):
        if len(reviews(host)) == 2:
            behind.commit({"app.py": "theirs again\n"})
        return on_an_issue()

    host.script = working(lambda request: "echo ours $$ > app.py", review)
    env = {"CONTEXTMD_EXECUTOR_MAX_TASK_ATTEMPTS": attempts}
    summary = run(host, "--issues", "--merge", "--review", "--only", 1, code=None, env=env)
    assert results(summary)[1][1].startswith(outcome) and len(workers(host)) == int(attempts)
