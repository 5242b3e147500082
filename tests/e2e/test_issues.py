import re

from ..issues.helpers import configure, create, depending_on, shown, spawn
from ..support import plans
from ..support.model import Reply, bash, call
from ..support.world import wait_for
from .test_run import launch, run


def number_of(request):
    return int(re.search(r"Do issue (\d+)", request.text)[1])


def committing(command):
    def script(request):
        if request.turn:
            return Reply("Committed.")
        return bash(command.replace("N", str(number_of(request))) + " && git add -A && git commit -qm work")

    return script


def results(summary):
    return {item["issue"]: (item["status"], item["detail"]) for item in summary["items"]}


def test_three_issues_one_depending_on_another_are_finished_and_merged(host):
    world = host.world
    configure(world, checks={"test": "test -s done-$CONTEXTMD_ISSUE"}, run={"pass_env": ["OK_*"]})
    world.cli("init")
    create(world, "One", body=depending_on(3)), create(world, "Two"), create(world, "Three")
    host.script = committing('(ls; echo "[$DEPLOY_SECRET][$OK_KEY]") > done-N')
    summary = run(host, "--issues", "--jobs", "2", "--merge", env={"DEPLOY_SECRET": "s", "OK_KEY": "k"})

    assert results(summary) == dict.fromkeys((1, 2, 3), ("verified", "merged"))
    assert "done-3" in world.read("done-1") and "[][k]" in world.read("done-2")
    assert world.json("issue", "list") == [] and len(world.git("worktree", "list").splitlines()) == 1
    assert all("A value with a comma is quoted" in session[0].text for session in host.sessions())
    assert world.json("audit", "certificate", 1)["gate"]["passed"] and world.json("audit", "verify")["ok"]
    assert world.git("status", "--porcelain") == ""


def test_a_checkout_with_uncommitted_work_is_never_changed_and_a_later_run_merges(host):
    world = host.world
    create(world)
    head = world.git("rev-parse", "HEAD")
    world.write("app.py", "mine")
    host.script = committing("echo x > new")
    assert "uncommitted work" in results(run(host, "--issues", "--merge", code=1))[1][1]
    assert (world.git("rev-parse", "HEAD"), world.read("app.py"), shown(world, 1)["status"]) == (head, "mine", "review")
    assert world.json("status")["set_aside"] == [1] and ".log" in world.cli("issue", "show", 1).stdout
    assert "merge #1" in world.cli("run", "--issues", "--merge", "--dry-run").stdout
    world.commit()
    assert results(run(host, "--issues", "--merge"))[1][1] == "merged" and len(host.sessions()) == 1


def test_a_failed_set_up_costs_no_model_call(host):
    configure(host.world, worktree={"setup": "exit 4"})
    create(host.world)
    assert "worktree.setup exited 4" in results(run(host, "--issues", code=1))[1][1]
    assert not host.requests and shown(host.world, 1)["ready"]


def test_a_worker_that_died_is_noticed_and_its_work_taken_up(host):
    create(host.world)
    half = host.world.folder / "worktrees/my app/1/half"
    host.script = lambda request: bash("sleep 0.5; touch half; sleep 60")
    with launch(host, "--issues") as runner:
        wait_for(half.exists)
        runner.kill()
    assert shown(host.world, 1)["status"] == "in_progress"
    host.script = committing("test -e half")
    assert results(run(host, "--issues"))[1] == ("unverified", "in review")


def test_a_session_in_a_worktree_has_its_context_and_is_kept_out_of_the_others(host):
    world = host.world
    create(world), create(world)
    tree, other = spawn(world, 1), spawn(world, 2)
    outside = [world.project / "x.txt", other / "x.txt"]
    attempts = [("Write", {"file_path": str(path), "content": "x"}) for path in (*outside, tree / "x.txt")]
    replies = [
        Reply(tools=attempts),
        call("Read", file_path=str(world.project / ".git/config")),
        bash("git add -A && git commit -qm inside"),
        Reply("Done."),
    ]
    host.script = lambda request: replies[request.turn]
    host.ask("Work", "--add-dir", world.folder, cwd=tree)
    assert "A value with a comma is quoted" in host.requests[0].text
    assert not any(path.exists() for path in outside) and "repositoryformatversion" not in host.requests[2].tail
    assert world.git("show", "--format=%s", "--name-only", cwd=tree).split() == ["inside", "x.txt"]


def test_issues_left_waiting_are_reported_as_unfinished(host):
    create(host.world), create(host.world, body=depending_on(1))
    host.script = committing("touch new")
    assert results(run(host, "--issues", code=1))[2] == ("unfinished", "waits for #1 to be merged")


def test_launch_starts_claude_code_on_the_issue_in_its_worktree(host):
    world = host.world
    create(world)
    attempts = [("Write", {"file_path": str(folder / "x"), "content": "x"}) for folder in (world.project, world.folder)]
    attempts.append(("Bash", {"command": "echo $CONTEXTMD_ISSUE > seen"}))
    host.script = lambda request: Reply("Done.") if request.turn else Reply(tools=attempts)
    world.write(".claude/settings.json", {"permissions": {"allow": ["Bash", "Edit(//**)"]}}, world.home)
    world.cli("subagent", "spawn", 1, "--role", "ux", "--launch")
    assert "Do issue 1 as its ux" in host.requests[0].text
    assert (world.folder / "x").exists() and not (world.project / "x").exists()
    assert (world.folder / "worktrees/my app/1/seen").read_text() == "1\n"


def test_a_swarms_subagents_each_take_an_issue_until_none_is_left(host):
    world = host.world
    create(world), create(world)

    def script(request):
        if request.from_subagent:
            tree = world.folder / f"worktrees/my app/{number_of(request)}"
            return (
                Reply("Committed.")
                if request.turn
                else bash(f"cd '{tree}' && touch new && git add -A && git commit -qm work")
            )
        given = {"description": "Work", "subagent_type": "contextmd:engineer", "run_in_background": False}
        return [
            bash("for n in 1 2; do context-md subagent spawn $n; done"),
            Reply(tools=[("Agent", {**given, "prompt": f"Do issue {number}"}) for number in (1, 2)]),
            Reply("CONTEXTMD_DONE"),
            bash("for n in 1 2; do context-md subagent complete $n; done"),
            Reply("Handed in."),
        ][request.turn]

    host.script = script
    host.ask("/contextmd:loop swarm", "--add-dir", world.folder)
    (requests,) = host.sessions()
    assert "Ready: #1, #2." in requests[0].text and "In progress: #1, #2." in requests[3].tail and len(requests) == 5
    assert [issue["status"] for issue in world.json("issue", "list")] == ["review", "review"]


def test_an_imported_plan_is_done_in_parallel_and_in_the_order_of_its_dependencies(host):
    world = host.world
    configure(world, checks={"test": "test -s done-$CONTEXTMD_ISSUE"})
    world.commit({"tasks.md": plans.SPEC_KIT})
    world.cli("issue", "import", "tasks.md")
    host.script = committing("ls > done-N")
    summary = run(host, "--issues", "--jobs", "2", "--merge")
    assert {number: status for number, (status, _) in results(summary).items()} == dict.fromkeys(
        [2, 3, 4, 5], "verified"
    )
    assert {"done-2", "done-3", "done-5"} <= set(world.read("done-4").split())
