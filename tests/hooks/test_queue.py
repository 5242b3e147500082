import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ..fast import test_queue_file as tables
from ..fast.test_queue_file import QUEUE, queued


def age(path, minutes):
    os.utime(path, (time.time() - minutes * 60,) * 2)


def test_an_item_is_taken_shown_injected_and_started(world, session):
    tables.test_every_form_is_taken_shown_injected_and_started(world, session, "/gsd:plan-phase 3\n")


def test_the_other_items_are_kept_as_written(world, session):
    world.write(QUEUE, ["one", {"task": "two", "theirs": 1}])
    session.start()
    assert queued(world) == [{"task": "two", "theirs": 1}]


def test_a_malformed_queue_is_reported_and_kept(world, session):
    tables.test_a_malformed_queue_is_reported_and_kept(world, session, '["one", ')


def test_the_project_queue_comes_before_the_global_one(world):
    world.write(QUEUE, "local task")
    world.write(".claude/queue.json", "global task", world.home)
    first = world.session()
    assert "local task" in first.start().wake
    first.stop()
    assert "global task" in world.session().start().wake


def test_a_pending_wrap_up_comes_before_the_queue(world, session):
    session.wrap_up("Build the exporter")
    world.write(QUEUE, ["later"])
    assert "Build the exporter" in session.clear()[1].wake
    assert queued(world) == ["later"]


@pytest.mark.parametrize(("source", "entry"), [("startup", "sdk-cli"), ("compact", "cli"), ("resume", "cli")])
def test_scripts_compactions_and_resumes_leave_the_queue(world, source, entry):
    world.write(QUEUE, ["one"])
    assert world.session(CLAUDE_CODE_ENTRYPOINT=entry).start(source).silent
    assert queued(world) == ["one"]


def test_sixteen_sessions_share_five_items(world):
    items = [f"item-{number}" for number in range(5)]
    world.write(QUEUE, items)
    with ThreadPoolExecutor(16) as pool:
        starts = list(pool.map(lambda session: session.start(), [world.session(pid=os.getpid()) for _ in range(16)]))
    assert sorted(start.wake.split()[-1] for start in starts if start.wake) == items
    assert all(start.model == start.wake for start in starts)


@pytest.mark.parametrize("replied", [False, True])
def test_an_item_goes_back_only_if_the_session_never_replied(world, session, replied):
    world.write(QUEUE, [{"task": "one", "theirs": 1}, "two"])
    session.start()
    if replied:
        session.replied("On it.", 20_000)
    else:
        session.replied("API Error", 0, isApiErrorMessage=True)
    session.fire("SessionEnd", reason="prompt_input_exit")
    assert queued(world) == (["two"] if replied else [{"task": "one", "theirs": 1}, "two"])


def test_a_killed_sessions_item_goes_to_the_next(world):
    world.write(QUEUE, ["one"])
    assert "one" in world.session().start().wake
    assert "one" in world.session().start().wake


def test_a_stale_queue_is_only_announced(world):
    session = world.session(pid=os.getpid())
    age(world.write(QUEUE, ["one", "two", "three"]), 16)
    start = session.start()
    assert "untouched" in start.user and not start.wake and not start.model
    assert "one" in session.prompt("/contextmd:queue next").model
    assert "untouched" in world.session().start().user


def test_a_terminal_that_just_finished_an_item_takes_the_next_however_old(world):
    session = world.session(pid=os.getpid())
    world.write(QUEUE, ["one", "two"])
    session.start()
    age(world.project / QUEUE, 120)
    session.stop("Done with one.")
    assert not world.session().start().wake
    assert "two" in session.clear()[1].wake


def test_a_queue_from_the_checkout_is_shown_and_never_started(repo):
    repo.commit({QUEUE: ["theirs"]})
    session = repo.session()
    session.prompt("/contextmd:queue add mine")
    start = session.start()
    assert "came with the checkout" in start.user and "theirs" in start.user and not start.wake and not start.model


def test_a_tracked_link_to_a_queue_came_with_the_checkout(repo):
    repo.write("elsewhere/queue.json", ["theirs"])
    (repo.project / ".planning").symlink_to("elsewhere")
    repo.commit()
    assert "came with the checkout" in repo.session().start().user


def test_the_users_own_item_starts_although_it_was_committed(repo):
    repo.session().prompt("/contextmd:queue mine")
    repo.commit()
    assert "mine" in repo.session().start().wake


def test_a_global_item_for_another_project_is_announced(world, session):
    path = world.write(".claude/queue.json", [{"task": "theirs", "project": "/some/other"}], world.home)
    start = session.start()
    assert "/some/other" in start.user and not start.wake and path.exists()


def test_an_issues_worktree_only_announces(world, session):
    world.write(QUEUE, ["one"])
    world.write(".agent-context/worktree.json", {"version": 1})
    assert "worktree" in session.start().user and queued(world) == ["one"]


@pytest.mark.parametrize(
    ("arguments", "starts"),
    [
        (["explain X"], False),
        (["--model", "opus", "hello"], False),
        (["--allowedTools", "Bash", "--", "hello"], False),
        (["--model", "opus", "--allowedTools", "Bash", "Edit", "--verbose"], True),
    ],
)
def test_a_session_launched_with_a_prompt_only_announces(world, arguments, starts):
    world.write(QUEUE, ["one"])
    program = world.write("claude.py", "import sys; print(flush=True); sys.stdin.read()", world.folder)
    with subprocess.Popen([sys.executable, program, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        host.stdout.readline()
        assert bool(world.session(pid=host.pid).start().wake) == starts


def test_a_command_that_the_model_may_not_invoke_waits_to_be_typed(world, session):
    tables.test_a_command_that_the_model_may_not_invoke_waits_to_be_typed(world, session, "/deploy prod")


def test_a_long_item_is_passed_as_a_file(world, session):
    world.write(QUEUE, "start " + "x" * 30_000 + " end")
    start = session.start()
    (path,) = (world.project / ".agent-context").glob("item-*")
    assert str(path) in start.wake and path.read_text().endswith(" end")


def test_the_item_is_the_request_in_a_later_handoff(world, session):
    world.write(QUEUE, ["Port the parser"])
    session.start()
    session.wrap_up("")
    assert "Port the parser" in session.clear()[1].wake


def test_the_slash_command_keeps_typed_text_from_any_shell(world, session):
    text = 'it\'s $(touch x); `touch y` "quoted"'
    assert "item 1" in session.prompt(f"/contextmd:queue add {text}").reply
    assert "item 2" in session.prompt("/contextmd:queue remove the old flag").reply
    assert queued(world) == [text, "remove the old flag"]
    assert [path.name for path in world.project.iterdir()] == [".planning"]
    assert text in session.prompt("/contextmd:queue").reply
    assert "no item 7" in session.prompt("/contextmd:queue remove 7").reply
    assert "old flag" in session.prompt("/contextmd:queue remove 2").reply
    assert "1 item" in session.prompt("/contextmd:queue clear").reply
    assert "nothing is queued" in session.prompt("/contextmd:queue next").reply


def test_an_item_begun_in_mid_session_goes_back_if_it_got_no_reply(world, session):
    world.settings(queue={"auto_start": False})
    world.write(QUEUE, ["one", "two"])
    session.replied("An earlier reply.", 20_000)
    session.start()
    assert "one" in session.prompt("/contextmd:queue next").model
    session.fire("StopFailure", error="rate_limit"), session.fire("SessionEnd", reason="other")
    assert queued(world) == ["one", "two"]


def test_work_before_an_item_is_not_part_of_its_handoff(world, session):
    session.prompt("Reset the database"), session.stop("Done.")
    world.write(QUEUE, ["Write the notes"])
    session.prompt("/contextmd:queue next")
    session.wrap_up("")
    start = session.clear()[1]
    assert "Write the notes" in start.wake and "Reset the database" not in start.wake + start.model


def test_other_work_long_after_an_item_does_not_freshen_the_queue(world, session):
    world.write(QUEUE, ["one", "two"])
    session.start(), session.stop("Done.")
    age(world.project / QUEUE, 120)
    stored = session.folder / "session.json"
    stored.write_text(json.dumps({**json.loads(stored.read_text()), "item_finished": time.time() - 7200}))
    session.prompt("An unrelated question"), session.stop("An answer.")
    assert not session.clear()[1].wake


def test_clearing_an_empty_project_queue_points_to_the_global_one(world, session):
    path = world.write(".claude/queue.json", ["mine"], world.home)
    assert "--global" in session.prompt("/contextmd:queue clear").reply and path.exists()
    assert "1 item" in session.prompt("/contextmd:queue clear --global").reply
