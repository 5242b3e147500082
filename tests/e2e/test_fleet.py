import copy
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from ..issues.helpers import clone, configure, create, depending_on, shown, spawn, with_remote
from ..support.model import Reply, bash
from ..support.world import wait_for
from .test_issues import committing, number_of, results
from .test_run import launch, run


def elsewhere(host):
    other = copy.copy(host)
    other.world = clone(host.world)
    return other


def test_two_clones_share_a_backlog_and_merge_it(host):
    world = host.world
    configure(world, checks={"test": "test -s done-$CONTEXTMD_ISSUE"})
    remote = with_remote(world)
    create(world), create(world), create(world, body=depending_on(1, 2))
    world.cli("sync")
    at = world.folder / "at"
    host.script = committing(f"touch {at}N; until [ -e {at}1 -a -e {at}2 ]; do sleep 0.1; done; ls > done-N")
    with ThreadPoolExecutor() as pool:
        summaries = list(pool.map(lambda side: run(side, "--issues", "--merge", code=None), [host, elsewhere(host)]))
    merged = [[number for number, result in results(s).items() if result == ("verified", "merged")] for s in summaries]
    assert all(merged) and sorted(number_of(session[0]) for session in host.sessions()) == [1, 2, 3], summaries
    assert re.findall(r"done-\d", world.git("show", "main:done-3", cwd=remote)) == ["done-1", "done-2", "done-3"]
    world.cli("sync")
    assert world.json("issue", "list") == []


def test_an_issue_waits_while_its_dependency_is_merged_only_in_another_clone(host):
    world = host.world
    with_remote(world)
    first, other = create(world), elsewhere(host)
    create(world, body=depending_on(1))
    world.commit({"needed": "1"}, cwd=spawn(world, 1)), world.cli("subagent", "complete", 1)
    world.git("merge", "-q", first["branch"]), world.cli("status"), world.cli("sync")
    host.script = committing("cp needed done-N")
    summary = run(other, "--issues", code=1)
    assert summary["status"] == "waiting" and "merge of #1" in results(summary)[2][1] and not host.sessions()
    world.git("push", "-q", "origin", "main")
    assert results(run(other, "--issues"))[2] == ("unverified", "in review")


def test_a_lease_is_renewed_and_a_worker_that_lost_it_cannot_complete(host):
    world = host.world
    configure(world, run={"lease_seconds": 6})
    remote = with_remote(world)
    issue, other = create(world), elsewhere(host)
    tree, go = world.folder / "worktrees/my app/1", world.folder / "go"
    slow = f"touch first && git add -A && git commit -qm first; until [ -e {go} ]; do sleep 0.1; done"
    host.script = lambda request: Reply("Done.") if request.turn else bash(slow)
    with launch(host, "--issues") as runner:
        wait_for((tree / "first").exists)
        time.sleep(7)
        assert run(other, "--issues")["items"] == []
        runner.send_signal(signal.SIGSTOP)  # as when a laptop sleeps
        try:
            time.sleep(7)
            host.script = lambda request: (
                Reply("Done.") if request.turn else bash("touch second; git add -A; git commit -qm second")
            )
            assert results(run(other, "--issues"))[1] == ("unverified", "in review")
            go.touch()
        finally:
            runner.send_signal(signal.SIGCONT)
        assert runner.wait(60) == 1
    assert world.git("log", "-1", "--format=%s", issue["branch"], cwd=remote) == "second"
    assert world.git("log", "-1", "--format=%s", cwd=tree) == "first" and shown(world, 1)["status"] == "review"
    assert "was lost" in next((world.project / ".agent-context/runs").glob("*.log")).read_text()
