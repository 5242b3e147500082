"""Sequences of events in which the session's state must not be lost or misread."""

import shutil

import pytest

from ..support.loops import state
from ..support.world import HOOKS, ROOT
from .test_loop import DONE, work


def status_of_handoff(world):
    (listed,) = world.json("handoff", "list")
    return listed["status"]


@pytest.mark.parametrize("first_prompt", ["ralph: drop the legacy tables", "Drop the legacy tables"])
@pytest.mark.parametrize("uses_a_tool", [False, True])
def test_work_cancelled_just_before_the_wrap_up_level_does_not_restart(session, first_prompt, uses_a_tool):
    session.prompt(first_prompt)
    session.tool(141_000)
    session.prompt("cancel", mid_turn=True)
    if uses_a_tool:
        assert not session.tool(143_000).model
    session.stop("Stopped.", 144_000)
    assert session.clear()[1].silent


@pytest.mark.parametrize("works_on", [False, True])
def test_a_cancel_that_only_the_transcript_shows_counts_in_its_own_turn(session, works_on):
    session.prompt("Drop the legacy tables")
    session.row("attachment", attachment={"type": "queued_command", "prompt": "cancel", "commandMode": "prompt"})
    session.wrap_up("Write the notes instead" if works_on else "")
    assert bool(session.clear()[1].wake) == works_on


def test_a_wrap_up_whose_stop_crosses_the_warning_level_closes_with_the_notes(session):
    session.prompt("Build the exporter")
    session.tool(120_000)
    session.prompt("handoff")
    assert "Run /clear" in session.stop("Remaining: the tests.", 127_000).user
    assert "Remaining: the tests." in session.clear()[1].model


def test_a_wrap_up_asked_for_just_after_a_rewind_closes(session):
    session.prompt("Build the exporter")
    session.tool(130_000)
    session.prompt("handoff")
    assert "Run /clear" in session.stop("Remaining: the tests.", 40_000).user
    assert "Build the exporter" in session.clear()[1].wake


@pytest.mark.parametrize("uses_a_tool", [False, True])
def test_with_compaction_off_a_loop_that_starts_in_a_full_context_pauses(world, uses_a_tool):
    session = world.session(DISABLE_AUTO_COMPACT="1")
    session.prompt("Build the exporter")
    session.stop("Half done.", 160_000)
    session.prompt("ralph: finish it")
    if uses_a_tool:
        assert "remaining steps" in session.tool(161_000).model
    stop = session.stop(tokens=162_000)
    assert "paused, because compaction is off" in stop.user and not stop.model
    assert "ralph 1/50 carries on" in session.clear()[1].user


@pytest.mark.parametrize("ending", ["discarded", "finished"])
def test_thanks_leaves_a_discarded_or_finished_handoff_as_it_is(world, session, ending):
    if ending == "finished":
        session.wrap_up(notes=DONE)
    else:
        session.wrap_up()
        session.prompt("/contextmd:handoff discard")
    session.prompt("thanks")
    session.stop("You are welcome.", 147_000)
    assert status_of_handoff(world) == ending
    assert world.session().start().silent

    session.prompt("Now port the importer")
    work(session, tokens=148_000)
    assert status_of_handoff(world) == "unfinished"


def test_an_early_handoff_does_not_keep_a_later_loop_from_committing(repo):
    session = repo.session()
    session.prompt("handoff")
    session.stop()
    session.prompt("ralph: fix the parser")
    repo.write("app.py", "staged")
    repo.git("add", "app.py")
    assert "Staged work was committed" in work(session, tokens=150_000).user
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("spelling", ["TRUE", "Yes", "ON", " 1 "])
def test_every_part_reads_the_off_switch_alike(world, spelling):
    off = {"CONTEXTMD_DISABLE": spelling}
    session = world.session(**off)
    session.replied("x", 160_000)
    assert all(session.fire(event, prompt="/contextmd:queue").silent for event in HOOKS)
    assert not world.state.exists()

    payload = f'{{"session_id": "{session.id}", "prompt": "/contextmd:queue"}}'
    assert world.run("detect-handoff", env=off, stdin=payload).stdout == ""
    assert world.cli("statusline", env=off, stdin=payload).stdout == "\n"
    claude = world.script("claude", "exit 99", world.folder)
    assert "silences the hooks" in world.cli("run", "x", "--claude", claude, env=off, code=2).stderr


def test_an_unanswered_item_that_is_handed_off_is_not_also_put_back(world, session):
    world.write(".planning/queue.json", ["Port the parser"])
    session.start()
    session.prompt("handoff")
    following, start = session.clear()
    assert "Port the parser" in start.wake and world.json("queue", "list") == []
    following.fire("SessionEnd", reason="other")
    assert [item["task"] for item in world.json("queue", "list")] == ["Port the parser"]


def test_a_wrap_up_closes_although_a_loop_waits_for_a_subagent(session):
    session.prompt("ralph: fix the parser")
    session.prompt("handoff", mid_turn=True)
    stop = session.stop("Remaining: the tests.", background_tasks=[{"type": "subagent", "status": "running"}])
    assert "Run /clear" in stop.user and state(session)["paused"]
    assert "Remaining: the tests." in session.clear()[1].model


def present_a_plan(session, tokens=20_000):
    session.replied([{"type": "tool_use", "id": "toolu_1", "name": "ExitPlanMode", "input": {"plan": "Do it"}}], tokens)


def test_approving_a_plan_with_clear_context_leaves_the_queue(world, session):
    session.prompt("Plan the exporter")
    world.write(".planning/queue.json", ["Write the notes"])
    present_a_plan(session)
    start = session.clear()[1]
    assert not start.wake and not start.model and "not started" in start.user
    assert [item["task"] for item in world.json("queue", "list")] == ["Write the notes"]


def test_approving_a_plan_with_clear_context_brings_the_handoff_but_starts_no_second_turn(session):
    session.prompt("Plan the exporter")
    session.tool(145_000)
    present_a_plan(session, 146_000)
    start = session.clear()[1]
    assert "Plan the exporter" in start.model and not start.wake


AGENT = [{"type": "subagent", "status": "running"}]
REPORT = "<task-notification>The agent has finished.</task-notification>"


@pytest.mark.parametrize("asked_by_user", [False, True])
def test_a_loop_goes_on_if_its_subagents_report_compacts_the_context(repo, asked_by_user):
    session = repo.session(DISABLE_AUTO_COMPACT="" if asked_by_user else "1")
    session.prompt("ultrawork: port the parser")
    if asked_by_user:
        session.prompt("handoff", mid_turn=True)
    session.tool(155_000)
    repo.write("app.py", "half written")
    repo.git("add", "app.py")
    assert "once the subagent has reported" in session.stop("Waiting.", 156_000, background_tasks=AGENT).user
    assert repo.git("status", "--porcelain") == "M  app.py"

    session.prompt(REPORT)
    assert "carries on" in session.compact().user
    assert "ultrawork 1/50" in work(session).user


def test_a_full_loop_pauses_and_commits_once_its_subagent_has_reported(repo):
    session = repo.session(DISABLE_AUTO_COMPACT="1")
    session.prompt("ultrawork: port the parser")
    session.tool(155_000)
    repo.write("app.py", "written")
    repo.git("add", "app.py")
    session.stop("Waiting.", 156_000, background_tasks=AGENT)
    session.prompt(REPORT)
    stop = session.stop("Remaining: the tests.", 157_000)
    assert "Staged work was committed" in stop.user and "is paused" in stop.user
    assert "ultrawork 1/50 carries on" in session.clear()[1].user


def test_a_prompt_that_a_cancelled_loop_scheduled_does_not_bring_it_back(session):
    session.prompt("ralph: drop the legacy tables")
    session.tool(130_000, name="ScheduleWakeup", prompt="see whether CI is green")
    session.prompt("cancel", mid_turn=True)
    session.stop("Stopped.", 139_000)
    session.wrap_up("see whether CI is green")
    assert session.clear()[1].silent


def cancel_a_loop(session):
    session.prompt("ralph: drop the legacy tables")
    session.tool(138_000)
    session.prompt("cancel", mid_turn=True)
    session.stop("Stopped.", 139_000)


@pytest.mark.parametrize("next_request", ["What did you change so far?", "ralph: write the notes"])
def test_work_after_a_cancelled_loop_resumes_with_the_cancel_and_every_request(session, next_request):
    cancel_a_loop(session)
    session.wrap_up(next_request)
    for _ in range(2):
        session, start = session.clear()
        assert f"latest instruction was:\n\n> {next_request}" in start.wake and f"Task: {next_request}" in start.user
        assert "cancelled a loop" in start.wake and "User:\n> ralph: drop the legacy tables" in start.model
        session.wrap_up(task="")


@pytest.mark.parametrize("prompt", ["continue", "handoff", "ralph: drop the legacy tables"])
def test_asking_for_cancelled_work_again_takes_the_cancel_back(session, prompt):
    cancel_a_loop(session)
    session.wrap_up(prompt)
    start = session.clear()[1]
    assert "request was:\n\n> ralph: drop the legacy tables" in start.wake and "user cancelled" not in start.model


def test_a_report_that_follows_a_cancel_and_thanks_is_not_new_work(session):
    cancel_a_loop(session)
    session.prompt("thanks")
    session.stop("You are welcome.", 140_000)
    session.wrap_up(REPORT)
    assert session.clear()[1].silent


def test_a_paused_loop_whose_handoff_was_discarded_stays_paused_through_a_compaction(session):
    session.prompt("ultrawork: port the parser")
    session.prompt("handoff", mid_turn=True)
    session.stop("Waiting.", background_tasks=AGENT)
    session.prompt("/contextmd:handoff discard")
    session.prompt(REPORT)
    assert "is paused" in session.compact().user


@pytest.mark.parametrize("was_asked", [True, False])
def test_a_loop_that_gives_up_at_a_wrap_up_is_not_resumed_without_its_checks(session, was_asked):
    session.prompt('ralph: deploy it --until "false"')
    if was_asked:
        session.prompt("handoff", mid_turn=True)
    stop = session.stop("CONTEXTMD_BLOCKED: I need your approval", 146_000)
    assert "blocked" in stop.user and "/clear starts afresh" in stop.user
    session.prompt(REPORT)
    session.stop("I still need your approval.", 147_000)
    start = session.clear()[1]
    assert not start.wake and "/contextmd:resume" in start.user


def test_a_loop_goes_by_a_count_that_reaches_the_transcript_during_its_check(world, session):
    late = world.session()
    late.replied("Round one.", 150_000)
    session.prompt(f'ralph: fix it --until "cat {late.transcript} >> {session.transcript}; false"')
    assert "handoff is saved" in session.stop(tokens=100_000).user


def test_a_plain_stop_leaves_the_handoff_of_an_earlier_compaction_on_offer(world, session):
    session.prompt("Build the exporter")
    session.compact()
    assert session.prompt("stop", mid_turn=True).silent
    assert "Build the exporter" in world.session().start().user


def test_a_loop_that_starts_after_a_small_rewind_uses_the_room(world):
    session = world.session(DISABLE_AUTO_COMPACT="1")
    session.prompt("Build the exporter")
    session.stop("Half done.", 156_000)
    session.prompt("ralph: fix the parser")
    assert session.tool(112_000).silent
    assert session.stop(tokens=113_000).model


def test_continue_after_a_rate_limit_finishes_the_wrap_up(session):
    session.prompt("Build the exporter")
    session.prompt("handoff")
    session.fire("StopFailure", error="rate_limit")
    session.prompt("continue")
    assert "Run /clear" in session.stop("Remaining: the tests.").user


def test_finished_work_stays_so_through_a_compaction(world, session):
    session.wrap_up(notes=DONE)
    session.compact()
    session.fire("StopFailure", error="rate_limit")
    assert status_of_handoff(world) == "finished"


def test_a_cancel_from_another_terminal_during_the_snapshot_is_kept(repo):
    session = repo.session()
    session.prompt("ralph: drop the legacy tables")
    repo.write("app.py", "changed")
    cancel = f'(unset GIT_INDEX_FILE; "{ROOT}/bin/context-md" loop cancel --all)'
    git = f'case "$*" in *write-tree*) {cancel} >/dev/null;; esac; exec {shutil.which("git")} "$@"'
    slow_git = repo.script("path/git", git, repo.folder)
    session.extra_env["PATH"] = f"{slow_git.parent}:{repo.env['PATH']}"
    session.tool(145_000)
    assert state(session)["deactivatedReason"] == "cancelled" and status_of_handoff(repo) == "discarded"
