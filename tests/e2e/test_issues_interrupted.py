"""`run --issues` that is killed or undone between a hand-in and its merge."""

import threading

import pytest

from ..issues.helpers import create, design, ready, shown
from ..support.model import bash
from .test_issues import number_of, results
from .test_review import is_review
from .test_run import launch, run
from .test_sent_back import FEW_ATTEMPTS, QUESTION, an_epic, fall_behind, working, writing


def killed_when(host, is_now, script, *arguments):
    """The runner is killed while the model has yet to answer that request."""
    reached, killed = threading.Event(), threading.Event()

    def until_then(request):
        if is_now(request):
            reached.set()
            killed.wait(120)
            return bash("sleep 60")
        return script(request)

    host.script = until_then
    with launch(host, *arguments) as runner:
        reached.wait(120)
        runner.kill()
    killed.set()
    assert reached.is_set()
    host.script = script


def test_killed_mid_conflict(host):
    behind = fall_behind(host.world)
    script = working(lambda request: "echo both > app.py" if "conflict" in request.text else "echo ours > app.py")
    killed_when(
        host, lambda request: "These files conflict" in request.text, script, "--issues", "--merge", "--only", "1"
    )
    assert (
        results(run(host, "--issues", "--merge", "--only", 1))[1][1] == "merged" and behind.read("app.py") == "both\n"
    )


@pytest.mark.parametrize("when", ["engineer", "review"])
def test_killed_feature(host, when):
    world = host.world
    create(world, "Export", "--type", "feature")
    script = working(lambda request: writing(design(1)) if "as its architect" in request.text else "touch built")
    killed_when(
        host,
        is_review if when == "review" else lambda request: "as its engineer" in request.text,
        script,
        "--issues",
        "--merge",
        "--review",
    )
    assert results(run(host, "--issues", "--merge", "--review"))[1][1] == "merged: the review approved it"


def test_killed_after_a_question(host):
    world = host.world
    create(world), create(world)
    script = working(
        lambda request: "touch two" if number_of(request) == 2 else "touch one" if "KOI8" in request.text else QUESTION
    )
    killed_when(host, lambda request: number_of(request) == 2, script, "--issues", "--merge")
    world.cli("issue", "comment", 1, "--body", "KOI8")
    assert [detail for _, detail in results(run(host, "--issues", "--merge")).values()] == ["merged", "merged"]


@pytest.mark.parametrize("to", [0, 1])
def test_undo_a_feature(host, to):
    world = host.world
    create(world, "Export", "--type", "feature")
    host.script = working(
        lambda request: writing(design(1)) if "as its architect" in request.text else "echo 1 > built.py"
    )
    run(host, "--issues", "--merge")
    world.cli("runs", "undo", "--to", to)
    world.commit()
    assert not (world.project / "built.py").exists() and shown(world, 1)["status"] == "open"
    assert results(run(host, "--issues", "--merge", code=None, env=FEW_ATTEMPTS))[1][1] == "merged"
    assert (world.project / "built.py").exists() and (world.project / "docs/adr/ADR-1.md").exists()


def test_undo_an_epic(host):
    world = host.world
    plan = an_epic(world, children=1)
    host.script = working(lambda request: plan if "as its pm" in request.text else "touch part")
    run(host, "--issues", "--merge")
    world.cli("runs", "undo", "--to", 0)
    world.commit()
    assert not (world.project / "docs/prd/PRD-1.md").exists()
    assert ready(world) == [1]
