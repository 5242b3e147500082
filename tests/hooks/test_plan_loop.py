"""`ralph: --plan FILE`, and through it what is committed for an item and what is put back in the plan."""

import json
import os
import time

import pytest

from contextmd_hooks.core import clock

from ..support import plans

THREE = plans.checklist("a", "b", "c")
START = 'ralph: --plan plan.md --until "! test -e broken"'
DONE = "CONTEXTMD_DONE"
LINES = "".join(f"line {number}\n" for number in range(10))


@pytest.fixture
def session(repo):
    repo.commit({"plan.md": THREE, "shared": LINES})
    return repo.session(pid=os.getpid())


def does(session, command):
    session.world.run("sh", "-c", command)
    return session.tool()


def finishes(session, command="true"):
    does(session, command)
    return session.stop(DONE)


def committed(world):
    return world.git("show", "--name-only", "--no-renames", "--format=%s").split("\n\n")


def presses_esc(session):
    session.said("[Request interrupted by user]", timestamp=clock.stamp())
    time.sleep(1.1)


def test_each_item_is_claimed_checked_ticked_and_committed(world, session):
    started = session.prompt(START + " --max-iterations 2")
    assert "item 1/3: T001 Make a" in started.user and "2 rounds for each item" in started.user
    assert "Make a" in started.model and "Each holds its own name" in started.model and "Make b" not in started.model

    does(session, "touch a broken")
    assert "did not say that it is done" in session.stop().model
    failed = finishes(session)
    assert "ralph 2/2, item 1/3" in failed.user and "Make a" in failed.model and world.read("plan.md") == THREE
    passed = finishes(session, "rm broken")
    assert "ralph 0/2, item 2/3" in passed.user and "Make b" in passed.model
    assert committed(world) == ["Make a", "a\nplan.md"] and "item 2/3" in session.prompt("/contextmd:status").reply

    finishes(session, "touch b")
    assert "the plan is done, and verified" in finishes(session, "touch c").user
    assert world.read("plan.md") == THREE.replace("[ ]", "[x]") and not world.git("status", "--porcelain")
    assert "has nothing to do" in session.prompt(START).reply


def test_a_model_that_only_edits_the_plan_verifies_nothing(world, session):
    world.write("plan.md", THREE + "- [ ]* T004 Make d\n")
    assert "1 optional item skipped" in session.prompt(START).user
    first = finishes(session, "sed -i 's/\\[ ] /[x] /; /Make c/d' plan.md; echo '- [ ] Tidy up' >> plan.md")
    assert "opened again" in first.user and "has put them back" in first.model and "item 2/3" in first.user
    (backup,) = (world.project / ".agent-context/plans").glob("*-plan.md")
    assert "Make c" not in backup.read_text() and backup.name in first.user

    finishes(session, "touch b")
    ending = finishes(session, "touch c").user
    assert 'not verified: for "T001 Make a", no file was changed' in ending
    assert "skipped: T004 Make d" in ending and "later loop: Tidy up" in ending


@pytest.mark.parametrize("ending", ["cancel", "/contextmd:cancel", "blocked", "command"])
def test_however_it_ends_no_tick_is_left_unchecked(world, session, ending):
    session.prompt(START)
    does(session, "touch a2; sed -i 's/\\[ ]/[x]/' plan.md")
    if ending == "blocked":
        session.stop("CONTEXTMD_BLOCKED: which store?")
    elif ending == "command":
        world.cli("loop", "cancel")
    else:
        session.prompt(ending, mid_turn=True)
    assert world.read("plan.md") == THREE

    session.prompt(START)
    finishes(session, "touch a")
    assert committed(world) == ["Make a", "a\na2\nplan.md"]


def test_what_the_user_does_after_esc_is_theirs(world, session):
    session.prompt(START)
    does(session, "sed -i 's/\\[ ] T001/[x] T001/' plan.md")
    world.write("cut-short", "by Esc")
    presses_esc(session)
    world.write("mine", "")
    world.write("plan.md", world.read("plan.md").replace("[ ] T003", "[x] T003"))

    assert "item 2/3: T001 Make a" in session.prompt(START).user
    finishes(session, "touch a")
    assert committed(world) == ["Make a", "a\ncut-short\nplan.md"]
    assert world.git("status", "--porcelain") == " M plan.md\n?? mine"


def test_continue_goes_on_with_the_item_and_leaves_the_users_files_out(world, session):
    session.prompt(START)
    does(session, "touch a")
    presses_esc(session)
    assert "paused" in session.prompt("what is in shared?").user
    does(session, "touch asked-for")
    assert "Make a" in session.prompt("continue").model
    finishes(session)
    assert committed(world) == ["Make a", "a\nplan.md"]


@pytest.mark.parametrize(
    ("edit", "kept", "told"),
    [
        ("s/Make a$/Make a, well/", ["T001 Make a, well", "T002 Make b", "T003 Make c"], "is put back"),
        ("s/Make b$/Make b, well/", ["T001 Make a", "T002 Make b, well"], 'had changed or removed "T003 Make c"'),
    ],
)
def test_a_killed_sessions_edits_are_taken_back_around_the_users(world, session, edit, kept, told):
    session.prompt(START)
    does(session, "sed -i '/Make c/d' plan.md")
    time.sleep(0.7)
    world.run("sed", "-i", edit, "plan.md")
    assert told in session.prompt(START).user
    assert [line[6:] for line in world.read("plan.md").splitlines()[4:]] == kept


def test_continue_follows_what_the_user_has_done_to_the_plan_but_checks_the_item_in_hand(world, session):
    session.prompt(START)
    does(session, "touch a; echo '- [ ] Tidy up' >> plan.md")
    session.stop()
    presses_esc(session)
    world.run("sed", "-i", "s/\\[ ] T00\\([13]\\)/[x] T00\\1/; s/Make b/Make b well/", "plan.md")
    world.run("mv", "shared", "moved")
    resumed = session.prompt("continue")
    assert "Make a" in resumed.model and '"T003 Make c"' in resumed.user and '"moved"' in resumed.user

    assert "Make b well" in finishes(session).model and committed(world) == ["Make a", "a\nplan.md"]
    ending = finishes(session, "touch b").user
    assert "the plan is done" in ending and "later loop: Tidy up" in ending


def test_continue_in_mid_turn_and_a_refused_start_change_nothing(world, session):
    session.prompt(START)
    time.sleep(0.7)
    world.run("sh", "-c", "touch a; sed -i 's/\\[ ]/[x]/' plan.md")  # a tool step that has not ended
    session.prompt("continue", mid_turn=True)
    session.tool()
    world.git("checkout", "-q", "--detach")
    assert "HEAD is detached" in session.prompt(START, mid_turn=True).reply
    world.git("checkout", "-q", "-")
    assert "item 2/3" in finishes(session).user and committed(world) == ["Make a", "a\nplan.md"]


def test_what_a_slow_check_writes_is_the_items(world, session):
    start = 'ralph: --plan plan.md --max-iterations 1 --until "sleep 0.7; touch a; ! test -e broken"'
    session.prompt(start)
    finishes(session, "echo a > a; touch broken")
    assert "limit of 1 rounds" in finishes(session).user
    session.prompt(start)
    finishes(session, "rm broken")
    assert committed(world) == ["Make a", "a\nplan.md"]


@pytest.mark.parametrize("edit", ["s/T001 Make a/T001 Make a with Postgres/", "/Make a/d"])
def test_half_done_work_follows_a_reworded_item_and_is_named_if_that_is_gone(world, session, edit):
    session.prompt(START)
    does(session, "touch half")
    session.stop("CONTEXTMD_BLOCKED: which store?")
    world.run("sed", "-i", edit, "plan.md")
    session.prompt("see the plan")
    finishes(session, "touch made")
    is_gone = "Postgres" not in edit
    assert ("half" in committed(world)[1]) != is_gone
    assert ('Left from "T001 Make a": half' in session.prompt("/contextmd:cancel").reply) == is_gone


def test_a_plan_that_the_user_writes_instead_is_not_written_over(world, session):
    start = "ralph: build it --plan new.md"
    session.prompt(start)
    does(session, "echo '- [ ] A draft' > new.md")
    session.stop("CONTEXTMD_BLOCKED: too vague")
    assert "writing the plan" in session.prompt(start).user
    session.prompt("/contextmd:cancel")
    world.write("new.md", "- [x] Mine\n- [ ] Mine too\n")
    assert "item 2/2: Mine too" in session.prompt(start).user

    presses_esc(session)
    world.run("rm", "new.md")
    assert "writing the plan" in session.prompt(start).user


def test_another_plan_that_is_moved_into_its_place_stays(world, session):
    other = world.write("other.md", "- [ ] Something else\n", world.folder)
    session.prompt(START)
    presses_esc(session)
    other.rename(world.project / "plan.md")
    assert "item 1/1: Something else" in session.prompt(START).user


@pytest.mark.parametrize("meanwhile", ["clear", "news", "hours"])
def test_the_answer_is_taken_whatever_comes_first(world, session, meanwhile):
    session.prompt(START)
    if meanwhile == "clear":
        session.tool(145_000)
    assert "waits for your answer" in session.stop("CONTEXTMD_BLOCKED: which store?", 146_000).user
    if meanwhile == "clear":
        session, opening = session.clear()
        assert "waits for your answer" in opening.user
    elif meanwhile == "news":
        session.tool()
    else:
        state = session.folder / "ralph-state.json"
        state.write_text(
            json.dumps(json.loads(state.read_text()) | {"lastActivityAt": clock.stamp(time.time() - 9000)})
        )
    assert "Make a" in session.prompt("Postgres").model
    finishes(session, "touch a")
    assert committed(world) == ["Make a", "a\nplan.md"]


@pytest.mark.parametrize("pause", ["a full context", "a rate limit"])
def test_what_the_user_does_in_another_pause_is_theirs_too(world, session, pause):
    session.prompt(START)
    does(session, "touch a; mv shared moved")
    if pause == "a rate limit":
        session.fire("StopFailure", error="rate_limit")
    else:
        session.prompt("handoff", mid_turn=True)
        session.stop("## Next steps\n- a")
    time.sleep(0.7)
    world.write("mine", "mine")
    if pause == "a rate limit":
        told = session.prompt("try again")
    else:
        session, told = session.clear()
    assert '"mine"' in told.user
    finishes(session)
    assert committed(world) == ["Make a", "a\nmoved\nplan.md\nshared"]


@pytest.mark.parametrize("prompt", ["continue", START])
def test_a_model_that_ticks_in_a_pause(world, session, prompt):
    session.prompt(START)
    presses_esc(session)
    session.prompt("no, use lower case")
    does(session, "sed -i 's/\\[ ]/[x]/' plan.md")
    assert "opened again" in session.prompt(prompt).user and world.read("plan.md") == THREE


def test_what_was_left_out_is_said_although_the_loop_is_started_again(world, session):
    session.prompt(START)
    finishes(session, "echo KEY=1 > .env")
    session.prompt(START)
    assert ".env" in session.prompt("/contextmd:cancel").reply


def test_it_comes_back_after_a_clear_and_a_compaction(world, session):
    session.prompt(START)
    finishes(session, "touch a")
    assert "Make b" in session.compact().model
    session.prompt("handoff", mid_turn=True)
    session.stop("## Next steps\n- b")
    fresh, opening = session.clear()
    assert "item 2/3 carries on" in opening.user and "<your_part>\n- [ ] T002 Make b" in opening.model
    path = opening.model.split("around it, is in ")[1].split(".md")[0] + ".md"
    assert "Each holds its own name" in world.read(path)
    assert "item 3/3" in finishes(fresh, "touch b").user


def test_from_one_sentence_with_a_section_at_a_time_and_no_commit(world, session):
    head = world.git("rev-parse", "HEAD")
    started = session.prompt('ralph: build it --plan new/tasks.md --per section --no-commit --until "test -e built"')
    assert "writing the plan" in started.user and "only to write the plan" in started.model
    assert "new/tasks.md does not exist" in finishes(session).model
    world.write("new/tasks.md", plans.OPENSPEC)
    written = finishes(session)
    assert "item 1/3" in written.user and "Model a row" in written.model and "Write rows" in written.model
    assert "item 3/3" in finishes(session, "touch built").user and world.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("ralph: --plan missing.md", "missing.md does not exist"),
        ("ralph: --plan shared.md", "has no items"),
        ("/contextmd:loop pipeline --plan plan.md", "takes no --plan"),
    ],
)
def test_no_loop_starts_on_what_cannot_be_used(world, session, prompt, words):
    world.write("shared.md", LINES)
    assert words in session.prompt(prompt).reply and session.stop().silent


def test_one_holder_at_a_time(world, session):
    session.prompt(START)
    assert "a loop is already working through plan.md" in world.session().prompt(START).reply


def test_an_item_that_needs_an_optional_one_ends_the_loop(world, session):
    world.write("plan.md", plans.checklist("a", "b (depends on T003)", "c (optional)"))
    session.prompt(START)
    assert 'it waits for "T003 Make c (optional)"' in finishes(session, "touch a").user


def test_the_users_uncommitted_work_stays_theirs(world, session):
    world.commit({"staged": LINES, "tangled": LINES, "deleted": ""})
    for name in ("shared", "staged", "tangled"):
        world.write(name, LINES.replace("line 0", "mine"))
    world.git("add", "staged")
    world.write("untracked", "mine\n")
    world.write("plan.md", THREE.replace("Make b", "Make b, as I have reworded it"))
    session.prompt(START)

    edits = "sed -i 's/line 9/item/' shared staged; sed -i 's/line 1/item/' tangled; echo item >> untracked"
    finishes(
        session, f"{edits}; rm deleted; touch 'new file'; echo KEY=1 > .env; mkdir __pycache__; touch __pycache__/a"
    )
    assert committed(world) == ["Make a", "deleted\nnew file\nplan.md\nshared\nstaged"]
    assert "mine" not in world.git("show") and "reworded" not in world.git("show")
    assert world.git("show", "HEAD:plan.md") + "\n" == THREE.replace("[ ]", "[x]", 1)
    assert (
        world.read("shared")
        == world.git("show", ":staged") + "\n"
        == LINES.replace("line 0", "mine").replace("line 9", "item")
    )
    status = [" M plan.md", " M shared", "M  staged", " M tangled", "?? .env", "?? __pycache__/", "?? untracked"]
    assert world.git("status", "--porcelain").split("\n") == status
    told = session.prompt("/contextmd:cancel").reply
    assert ".env (may hold secrets)" in told and "tangled (it is mixed" in told and "untracked (it is mixed" in told


def test_renaming_a_file_does_not_commit_the_users_changes_to_it(world, session):
    world.write("shared", LINES.replace("line 0", "mine"))
    session.prompt(START)
    finishes(session, "git mv shared moved; touch a")
    assert committed(world) == ["Make a", "a\nplan.md"] and "moved (it is" in session.prompt("/contextmd:cancel").reply


def test_the_users_work_stays_theirs_through_a_models_stash(world, session):
    world.write("shared", LINES.replace("line 0", "mine"))
    session.prompt(START)
    does(session, "git stash -q")
    session.stop("CONTEXTMD_BLOCKED: which store?")
    session.prompt("Postgres")
    finishes(session, "git stash pop -q; touch a")
    assert committed(world) == ["Make a", "a\nplan.md"] and world.git("status", "--porcelain") == " M shared"


def test_work_left_uncommitted_on_request_is_not_swept_into_a_later_commit(world, session):
    session.prompt(START + " --no-commit")
    finishes(session, "sed -i 's/line 0/first/' shared")
    session.prompt(START)
    finishes(session, "sed -i 's/line 9/second/' shared")
    assert "second" in world.git("show") and "first" not in world.git("show")


def test_half_done_work_that_the_user_threw_away_is_not_committed(world, session):
    session.prompt(START)
    does(session, "sed -i 's/line 5/thrown away/' shared")
    session.stop("CONTEXTMD_BLOCKED: no")
    world.write("shared", LINES.replace("line 0", "mine"))
    session.prompt(START)
    finishes(session, "touch a")
    assert committed(world) == ["Make a", "a\nplan.md"]


def test_a_commit_that_the_user_has_taken_apart_is_theirs_again(world, session):
    world.commit({"shared": LINES.replace("line 0", "mine")})
    session.prompt(START)
    session.stop("CONTEXTMD_BLOCKED: no")
    world.git("reset", "-q", "HEAD~")
    session.prompt(START)
    finishes(session, "sed -i 's/line 9/item/' shared")
    assert "item" in world.git("show") and "mine" not in world.git("show")


def test_a_model_that_commits_its_own_ticks(world, session):
    session.prompt(START)
    finishes(session, "touch a; sed -i 's/\\[ ]/[x]/' plan.md; git add -A; git commit -qm 'All done'")
    assert committed(world) == ["Make a", "plan.md"] and world.git("show", "HEAD:plan.md").count("[x]") == 1
    assert not world.git("status", "--porcelain")


def test_a_formatting_hook_gets_a_second_try(world, session):
    world.script(".git/hooks/pre-commit", "grep -q tidy a || { echo tidy >> a; exit 1; }")
    session.prompt(START)
    assert "item 2/3" in finishes(session, "touch a").user
    assert world.git("show", "HEAD:a") == "tidy" and not world.git("status", "--porcelain")


def test_work_that_git_keeps_refusing_goes_with_the_next_commit(world, session):
    world.script(".git/hooks/commit-msg", "! grep -q '^Make a' \"$1\" || { echo 'say feat: or fix:'; exit 1; }")
    session.prompt(START)
    assert "say feat: or fix:" in finishes(session, "touch a").model and world.read("plan.md") == THREE
    assert "is ticked, not committed" in finishes(session).user
    finishes(session, "touch b")
    assert committed(world) == ["Make b", "a\nb\nplan.md"] and 'the work on "T001 Make a"' in world.git("log", "-1")


def test_a_first_commit_and_a_plan_that_git_does_not_track(world):
    world.git("init", "-q")
    world.write("plan.md", plans.SAVED_AS["utf-16"](THREE))
    session = world.session()
    session.prompt(START)
    finishes(session, "touch a")
    assert committed(world) == ["Make a", "a"] and world.git("status", "--porcelain") == "?? plan.md"
    assert (world.project / "plan.md").read_bytes() == plans.SAVED_AS["utf-16"](THREE.replace("[ ]", "[x]", 1))


def test_an_open_step_is_found_in_a_plan_that_the_hook_cannot_decode(world, session):
    world.write("plan.md", plans.SAVED_AS["cp1252"]("- [ ] Make the café\n  - [ ] test the café\n"))
    assert "Make the café" in session.prompt(START).model
    sent_back = finishes(session, "touch a")
    assert "- test the caf" in sent_back.model and "plan.md is not UTF-8" in sent_back.user


def test_a_section_is_one_commit_that_lists_its_items(world, session):
    session.prompt(START + " --per section")
    assert "the plan is done" in finishes(session, "touch a b c").user
    assert committed(world) == ["Files", "a\nb\nc\nplan.md"]
    assert "- T001 Make a\n- T002 Make b\n- T003 Make c" in world.git("log", "-1", "--format=%b")


def test_a_plan_that_cannot_be_read_for_a_moment_does_not_break_a_tool_step(world, session):
    session.prompt(START)
    assert does(session, "rm plan.md; mkdir plan.md").silent and "error" not in world.log()
    assert "item 2/3" in finishes(session, "rmdir plan.md; touch a").user
    assert world.read("plan.md") == THREE.replace("[ ]", "[x]", 1)
