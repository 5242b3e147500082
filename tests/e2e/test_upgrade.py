from ..support import releases
from ..support.model import ALLOWED, Reply, bash
from .test_context import TASK, every_host
from .test_run import DONE, QUEUE, current_item, run, statuses


@every_host
def test_a_loop_that_is_open_across_an_upgrade_crosses_a_clear_and_is_verified(host, terminal):
    world = host.world
    world.settings(context={"auto_clear": True})
    first_release = releases.check_out(releases.FIRST, world.folder / "first release")
    world.run(first_release / "bin/context-md", "install", "--statusline")

    def script(request):
        if len(host.sessions()) > 1:
            return Reply("Written.\nCONTEXTMD_DONE") if request.turn else bash("touch done")
        if "handoff has been saved" in request.tail:
            return Reply("Remaining: the file.", 151_000)
        if request.turn == 0:
            return Reply("I will look at it.")
        return bash("while [ ! -e upgraded ]; do sleep 0.1; done", 150_000)

    host.script = script
    terminal.open()
    terminal.type(f'ralph: {TASK} --until "test -e done"')
    terminal.until(lambda: len(host.requests) == 2)
    world.run("sh", host.plugin / "bin/context-md", "install", "--statusline")
    world.write("upgraded", "")

    terminal.see("ralph ended: done, and verified")
    terminal.see("context 88% left")
    resumed = host.sessions()[1][0].text
    assert TASK in resumed and "Remaining: the file." in resumed and "2 of 50" in resumed
    assert "error" not in world.log()
    # The first release stores no phase, so the new code has run.
    assert any('"phase"' in path.read_text() for path in world.state.glob("*/session.json"))


def test_a_run_that_the_first_release_began_is_answered_carried_on_and_undone(host):
    world = host.world
    world.write(QUEUE, ["one", "two"])
    first_release = releases.check_out(releases.FIRST, world.folder / "first release")

    def script(request):
        if not request.turn:
            return bash(f"touch made-{len(host.sessions())}")
        return DONE if current_item(request) == "one" or "yes, go" in request.text else Reply("CONTEXTMD_BLOCKED: Go?")

    host.script = script
    world.run(first_release / "bin/context-md", "run", "--", *ALLOWED, code=1)
    assert statuses(run(host, code=1)) == [("one", "unverified"), ("two", "set aside")]
    assert "touch made-2" in host.sessions()[2][0].text
    world.cli("runs", "say", "yes, go")
    world.cli("runs", "undo", "--to", 0)
    assert statuses(run(host)) == [("one", "unverified"), ("two", "unverified")]
    assert sorted(path.name for path in world.project.glob("made-*")) == ["made-1", "made-2", "made-4"]


def test_a_run_of_the_first_release_in_a_folder_that_git_ignores_is_carried_on(host):
    world = host.world
    world.commit({".gitignore": "scratch/\n"})
    folder = world.write("scratch/.planning/queue.json", ["one", "two"]).parents[1]
    first_release = releases.check_out(releases.FIRST, world.folder / "first release")
    host.script = lambda request: DONE if current_item(request) == "one" else Reply("CONTEXTMD_BLOCKED: Go?")
    world.run(first_release / "bin/context-md", "run", "--", *ALLOWED, cwd=folder, code=1)

    host.script = lambda request: DONE
    assert statuses(run(host, cwd=folder)) == [("one", "unverified"), ("two", "unverified")]
    assert world.git("for-each-ref", "refs/context/runs") == ""
