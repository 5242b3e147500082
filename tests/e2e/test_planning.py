import json
import re

from ..support.model import Reply, bash
from ..support.world import ROOT
from .test_run import run, statuses


def test_one_run_takes_two_phases_through_plan_and_execute(host):
    world = host.world
    world.write(
        ".planning/ROADMAP.md",
        "- [ ] Phase 1: Read\n  Requirements: A-01\n- [ ] Phase 2: Write\n  Requirements: A-02\n",
    )
    world.cli("plan", "init")

    def script(request):
        phase = re.search(r"The phase is: (\d)", request.text)[1]
        stem = f".planning/phases/0{phase}-x/0{phase}-01"
        if "--step plan" in request.text:
            steps = [
                f"context-md plan phase {phase} --step plan --json",
                f"mkdir {stem[:-6]} && echo A-0{phase} > {stem}-PLAN.md",
            ]
            ending = f"## Next Up\n`/contextmd:execute-phase {phase}`"
        else:
            steps = [f"context-md plan attempt one --plan 0{phase}-01 && touch {stem}-SUMMARY.md"]
            steps.append(f"context-md plan progress --write && context-md plan complete {phase} --json")
            following = re.search(r'"next_phase": "(\d)"', request.tail)
            ending = f"## Next Up\n`/contextmd:plan-phase {following[1]}`" if following else "CONTEXTMD_DONE"
        return bash(steps[request.turn]) if request.turn < len(steps) else Reply(ending)

    host.script = script
    summary = run(host, "/contextmd:plan-phase 1")
    assert [task for task, _ in statuses(summary)] == [
        f"/contextmd:{s}-phase {n}" for n in (1, 2) for s in ("plan", "execute")
    ]
    assert '"A-02"' in host.sessions()[2][1].tail and world.read(".planning/ROADMAP.md").count("[x]") == 2
    assert "Status: All phases complete" in world.read(".planning/STATE.md") and "100%" in world.read(
        ".planning/STATE.md"
    )


def test_unattended_it_stops_where_it_needs_answers(host):
    host.world.write(".planning/queue.json", ["/contextmd:discuss-phase 1", "later"])

    def script(request):
        told = re.search(r"`(CONTEXTMD_BLOCKED: [^`]+)`", request.text)
        return Reply(told[1] if "Nobody is watching" in request.text else "What do you want?")

    host.script = script
    summary = run(host, code=1)
    assert "needs your answers" in summary["items"][0]["detail"] and len(host.requests) == 1


def test_the_plugin_adds_little_to_each_request(host):
    host.run("-p", "hello", "--permission-mode", "acceptEdits")
    host.run("-p", "hello", "--permission-mode", "acceptEdits", "--plugin-dir", ROOT)
    without, loaded = (len(json.dumps(request.body, ensure_ascii=False)) for request in host.requests)
    assert 0 < loaded - without <= 2000
    assert all(
        f"contextmd:{step}-phase" in json.dumps(host.requests[1].body) for step in ("discuss", "plan", "execute")
    )
