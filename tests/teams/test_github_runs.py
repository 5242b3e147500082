"""A run in hybrid mode, with what people write on GitHub."""

from ..e2e.test_issues import results
from ..e2e.test_run import DONE, run
from ..e2e.test_sent_back import QUESTION, working
from ..issues.helpers import create, hand_in, ready


def test_a_question_is_answered_there(host, github):
    world = host.world
    create(world)
    world.cli("sync")
    host.script = working(lambda request: "touch new" if "KOI8" in request.text else QUESTION)
    run(host, "--issues", "--merge", code=1)
    assert "Latin-1" in str(github.comments)
    github.comment(1, "Zebra", user="stranger")
    world.cli("sync")
    assert ready(world) == []
    github.comment(1, "KOI8")
    assert results(run(host, "--issues", "--merge"))[1][1] == "merged"


def test_requested_changes_reach_the_worker(host, github):
    world = host.world
    create(world)
    world.cli("sync")
    host.script = working(lambda request: "echo good > new" if "Quote it" in request.text else "echo bad > new")
    run(host, "--issues")
    github.review(2, "Quote it")
    assert results(run(host, "--issues", "--merge"))[1][1] == "merged" and world.read("new") == "good\n"


def test_a_review_arrives_while_the_worker_changes_nothing(host, github):
    world = host.world
    create(world)
    hand_in(world, 1, {"new": "bad\n"})
    world.cli("issue", "reject", 1, "--body", "Oops")
    world.cli("issue", "reject", 1, "--withdraw")

    def step(request):
        if "Quote it" in request.text:
            return "echo good > new"
        if not request.turn:
            github.review(2, "Quote it")
        return DONE

    host.script = working(step)
    assert results(run(host, "--issues", "--merge"))[1][1] == "merged" and world.read("new") == "good\n"
