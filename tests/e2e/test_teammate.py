"""What a teammate does in a second clone while a run is at work."""

import threading

from ..issues.helpers import clone, configure, create, design, hand_in, shown, with_remote
from ..support.model import bash
from ..support.world import wait_for
from .test_issues import number_of, results
from .test_review import workers
from .test_run import DONE, run
from .test_sent_back import FEW_ATTEMPTS, QUESTION, working


def second_clone(world):
    with_remote(world)
    world.cli("sync")
    other = clone(world)
    other.cli("init", "--no-hooks")
    return other


def test_design_rejected_during_a_live_run(host):
    world = host.world
    configure(world, checks={"test": "true"})
    create(world, "Export", "--type", "feature")
    hand_in(world, 1, design(1))
    other = second_clone(world)
    said = []

    def script(request):
        if "as its architect" in request.text:
            return DONE
        if not request.turn:
            return bash("echo $$ >> built.py; git add -A; git commit -qm work")
        if not said:
            said.append(other.cli("issue", "reject", 1, "--body", "Wrong design.", code=None))
        return DONE

    host.script = script
    run(host, "--issues", "--jobs", 2, "--merge", code=None, env=FEW_ATTEMPTS)
    assert not (world.project / "docs/adr/ADR-1.md").exists()
    assert "as its architect" in workers(host)[-1].text and "Wrong design." in workers(host)[-1].text


def test_objections_during_a_live_run(host):
    world = host.world
    create(world), create(world), create(world)
    other = second_clone(world)
    said = {}
    lock = threading.Lock()
    acts = {1: ("close", 1), 2: ("edit", 2, "--label", "blocked"), 3: ("reject", 3, "--body", "Stop, wrong approach.")}

    def script(request):
        number = number_of(request)
        if not request.turn:
            return bash(f"touch new{number}; git add -A; git commit -qm work")
        with lock:
            if number not in said:
                other.cli("sync", code=None)
                said[number] = other.cli("issue", *acts[number], code=None)
        return DONE

    host.script = script
    summary = run(host, "--issues", "--jobs", 2, "--merge", code=None, env=FEW_ATTEMPTS)
    assert [path.name for path in world.project.glob("new*")] == []
    assert 1 not in results(summary) and any("Stop, wrong approach." in each.text for each in workers(host))


def test_an_answer_during_a_live_run(host):
    world = host.world
    create(world), create(world)
    other = second_clone(world)

    def step(request):
        if number_of(request) == 1:
            return "touch one" if "KOI8" in request.text else QUESTION
        if not request.turn:
            wait_for(lambda: other.cli("sync", code=None) and shown(other, 1)["asks"])
            other.cli("issue", "comment", 1, "--body", "KOI8")
        return "touch two"

    host.script = working(step)
    assert [detail for _, detail in results(run(host, "--issues", "--jobs", 2, "--merge")).values()] == [
        "merged",
        "merged",
    ]
