import itertools

import pytest

from ..support.world import commands


def test_clear_resumes_once(session):
    session.wrap_up("Build the exporter")
    following, start = session.clear()
    assert "Build the exporter" in start.user and "Build the exporter" in start.model
    assert "Build the exporter" in start.wake and str(session.world.handoffs()[0]) in start.wake
    assert following.clear()[1].silent


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_start_hooks_agree_whichever_runs_first(world, session, order):
    session.wrap_up("Build the exporter " + "in full " * 1_500 + "to the end")
    following = world.session(pid=session.pid)
    hooks = commands("SessionStart")
    said = {index: following.fire("SessionStart", via=[hooks[index]], source="clear") for index in order}
    assert "Build the exporter" in said[0].model and "Build the exporter" in said[0].user
    assert "part 2 of 2" in said[1].model and "to the end" in said[1].model and not said[1].user
    assert "Build the exporter" in said[2].wake


def test_each_terminal_gets_its_own_handoff(world):
    first, second = world.session(), world.session()
    first.wrap_up("The first task"), second.wrap_up("The second task")
    start = first.clear()[1]
    assert "The first task" in start.model and "The second task" not in start.model + start.wake
    assert "The second task" in second.clear()[1].wake


@pytest.mark.parametrize("then", ["/compact", "cancel", "Something new", "/contextmd:handoff discard"])
def test_a_wrap_up_that_has_been_overtaken_starts_nothing(session, then):
    session.wrap_up()
    if then == "/compact":
        session.compact()
    elif not session.prompt(then).reply:
        session.stop("All right.", 147_000)
    start = session.clear()[1]
    assert not start.wake and not start.model and "\n" not in start.user
    assert len(session.world.handoffs()) == 1


def test_finished_work_does_not_restart(session):
    assert "finished" in session.wrap_up(notes="All done.\n\nCONTEXTMD_DONE").user
    assert session.clear()[1].silent


@pytest.mark.parametrize("prompt", ["<task-notification>done</task-notification>", "/contextmd:queue list"])
def test_machine_text_and_our_own_commands_leave_it_pending(session, prompt):
    session.wrap_up()
    session.prompt(prompt)
    assert session.clear()[1].wake


def test_clear_after_an_interrupted_wrap_up_has_the_latest_steps(session):
    session.prompt("Build the exporter")
    session.tool(145_000)
    session.tool(146_000, command="make last-step")
    assert "make last-step" in session.clear()[1].model


def test_an_edit_to_the_handoff_is_what_resumes(session):
    session.wrap_up()
    path = session.world.handoffs()[0]
    path.write_bytes(
        b"\xef\xbb\xbf" + (path.read_text() + "\n## Mine\n\nMind the gap.\n").replace("\n", "\r\n").encode()
    )
    assert "Mind the gap." in session.clear()[1].model


def test_without_auto_start_it_waits_for_a_prompt(world, session):
    world.settings(queue={"auto_start": False})
    session.wrap_up("Build the exporter")
    start = session.clear()[1]
    assert "Build the exporter" in start.model and not start.wake and "next prompt" in start.user


def test_a_new_terminal_gets_one_line_and_resume_loads_it(world, session):
    session.wrap_up("Build the exporter")
    other = world.session(pid=session.pid)  # a process id can come round again
    start = other.start()
    assert not start.model and not start.wake
    assert "/contextmd:resume" in start.user and "\n" not in start.user
    assert "Build the exporter" in other.prompt("/contextmd:resume").model
    other.wrap_up("")
    assert "Build the exporter" in other.clear()[1].wake


def test_resume_with_nothing_to_load_says_so(session):
    assert "no handoff" in session.prompt("/contextmd:resume").reply


def test_compaction_injects_the_handoff(session):
    session.prompt("Build the exporter")
    start = session.compact()
    assert "Build the exporter" in start.model and not start.wake


def test_a_handoff_on_demand(session):
    session.prompt("Build the exporter")
    asked = session.prompt("/contextmd:handoff the staging database is down")
    assert "remaining steps" in asked.model and len(session.world.handoffs()) == 1
    assert "/clear" in session.stop("Remaining: the tests.").user
    text = session.clear()[1].model
    assert all(words in text for words in ("Build the exporter", "Remaining: the tests.", "staging database"))


@pytest.mark.parametrize(("prompt", "mid_turn"), [("cancel", True), ("cancel", False), ("Something else", False)])
def test_cutting_a_wrap_up_short_commits_and_restarts_nothing(repo, prompt, mid_turn):
    head = repo.commit({".planning/STATE.md": "# State\n"})
    repo.write("app.py", "staged"), repo.git("add", "app.py")
    session = repo.session()
    session.prompt("Drop the legacy tables"), session.tool(145_000)
    session.prompt(prompt, mid_turn)
    assert session.stop("All right.", 146_000).silent
    assert not session.clear()[1].wake and repo.git("rev-parse", "HEAD") == head


def test_a_correction_in_mid_wrap_up_is_resumed_with_the_rest(session):
    session.prompt("Build the exporter"), session.tool(145_000)
    session.prompt("Use tabs", mid_turn=True)
    session.stop(tokens=146_000)
    assert "Use tabs" in session.clear()[1].wake


def test_resume_prefers_the_newest_work_to_an_older_leftover(world, session):
    world.session().wrap_up("The old task")
    session.wrap_up("The new task")
    session.clear()
    later = world.session()
    assert later.start().silent and "The new task" in later.prompt("/contextmd:resume").user
