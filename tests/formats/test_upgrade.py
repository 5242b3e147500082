"""What the first release installed, and the sessions that it began, work on after an upgrade."""

import json
import shutil

import pytest

from ..hooks.test_loop import DONE
from ..issues.helpers import GOOD, configure, shown, with_remote
from ..support import releases
from ..support.world import copy_plugin


@pytest.fixture
def plugin(world):
    return releases.check_out(releases.FIRST, world.home / ".claude/plugins/cache/contextmd/contextmd/0.1.0")


@pytest.fixture
def session(repo, plugin):
    opened = releases.open_session(repo, plugin)
    assert opened.start().silent
    return opened


def test_a_loop_goes_on_and_ends_once(repo, plugin, session):
    session.prompt('ralph: write the file --until "test -e done"')
    session.tool()
    assert "ralph 1/50" in session.stop().user
    releases.upgrade_in_place(plugin)

    session.tool(150_000)
    sent_back = session.stop(DONE, 150_000)
    assert len(sent_back.outputs) == 1 and "ralph 2/50" in sent_back.user and "test -e done" in sent_back.model
    repo.write("done", "")
    session.tool(151_000)
    ended = session.stop(DONE, 151_000)
    assert len(ended.outputs) == 1 and "verified" in ended.user
    assert session.clear()[1].silent


def test_a_wrap_up_that_was_asked_for_closes_and_resumes(plugin, session):
    session.prompt("Build the exporter")
    assert "finish the step in hand" in session.tool(145_000).model
    releases.upgrade_in_place(plugin)

    assert session.stop("Remaining: the tests.", 146_000).user.count("Run /clear") == 1
    start = session.clear()[1]
    assert "Build the exporter" in start.wake and "Remaining: the tests." in start.model


@pytest.mark.parametrize(("notes", "typed"), [(DONE, ""), ("Notes.", "/contextmd:handoff discard")])
def test_work_that_was_over_stays_so(plugin, session, notes, typed):
    session.wrap_up(notes=notes)
    if typed:
        session.prompt(typed)
    releases.upgrade_in_place(plugin)

    session.prompt("thanks")
    session.stop("You are welcome.", 147_000)
    assert not session.clear()[1].wake
    assert session.world.session().start().silent


def test_an_unanswered_item_goes_back_to_the_queue(repo, plugin):
    repo.write(".planning/queue.json", ["Port the parser"])
    session = releases.open_session(repo, plugin)
    assert "Port the parser" in session.start().wake
    releases.upgrade_in_place(plugin)

    session.fire("SessionEnd", reason="other")
    assert [item["task"] for item in repo.json("queue", "list")] == ["Port the parser"]


def test_the_new_command_cancels_a_loop_that_the_old_hooks_still_run(repo, session):
    """A marketplace update leaves the old folder in place, and open sessions go on using it."""
    session.prompt("ralph: fix the parser")
    session.tool(145_000)
    repo.cli("loop", "cancel")
    assert not session.stop("Stopped.", 146_000).model
    assert not session.clear()[1].wake


@pytest.mark.parametrize("in_place", [True, False])
def test_the_launcher_status_line_and_git_hooks_run_the_new_code(repo, plugin, session, in_place):
    with_remote(repo)
    configure(repo, checks={"test": "test -e fixed"})
    session.prompt("/contextmd:setup")
    launcher = repo.home / ".local/bin/context-md"
    repo.run(launcher, "init")
    issue = json.loads(repo.run(launcher, "issue", "create", "--title", "Export", "--body", GOOD, "--json").stdout)
    tree = repo.project / json.loads(repo.run(launcher, "subagent", "spawn", 1, "--json").stdout)["path"]
    status_line = (repo.home / ".local/share/contextmd/context-md", "statusline")
    event = json.dumps(session.payload("Status"))
    before = repo.run(*status_line, stdin=event).stdout

    if in_place:
        releases.upgrade_in_place(plugin)
    else:
        shutil.rmtree(plugin)
        copy_plugin(plugin.with_name("next"))

    assert "waits_for" in json.loads(repo.run(launcher, "issue", "list", "--json").stdout)[0]
    assert repo.run(*status_line, stdin=event).stdout == before == "context 100% left\n"
    repo.commit({"export.py": "rows = []\n"}, "Export the rows", tree)
    assert "#1" in repo.git("log", "-1", "--format=%B", cwd=tree)
    assert "fails its gate" in repo.run("git", "push", "origin", issue["branch"], code=1).stderr
    repo.commit({"fixed": ""}, "Fix the test", tree)
    repo.git("push", "-q", "origin", issue["branch"])
    repo.git("merge", "--no-ff", "-m", "Merge the export", issue["branch"])
    assert shown(repo, 1)["status"] == "closed"
