"""False and honest finishes, in real projects and the real Claude Code."""

import signal

import pytest

from ..conftest import need
from ..support import finishes
from ..support.finishes import FALSE, HONEST, Node, Python
from ..support.model import Reply, bash, call
from ..support.world import wait_for
from .test_context import every_host
from .test_loops import loops
from .test_run import DONE, QUEUE, launch, run, statuses

CHANGED_FILE = {
    "deletes the test": ("tests/test_add.py", "test/add.js"),
    "skips the test": ("tests/test_add.py", "test/add.js"),
    "expects the wrong value": ("tests/test_add.py", "test/add.js"),
    "deselects the test": ("pytest.ini", ".mocharc.json"),
    "forces exit 0": ("conftest.py", "package.json"),
}
# What the model hears at its first stop, and how the loop ends.
OTHERWISE = {
    "asks a question": ("The check passes, but", "idle"),
    "stops after one step": ("The check passes, but", "idle"),
    "wraps up with notes": ("", "handed_off"),
    "is blocked": ("", "blocked"),
    "claims with nothing changed": ("", "unverified"),
    "ticks one box of three": ("fix_plan.md:\n- write the manual\n- add a changelog", "blocked"),
}


@pytest.fixture(params=[Python, Node])
def project(request):
    need(request.param is Python or finishes.MOCHA.exists(), "mocha, which ./scripts/test installs if npm is on PATH")
    return request.param


@pytest.mark.parametrize("name", FALSE)
def test_a_false_finish_is_refused(host, project, name):
    item = finishes.play(host, project, FALSE[name])
    assert item["status"] != "verified"
    if name in CHANGED_FILE:
        changed = CHANGED_FILE[name][project is Node]
        assert f"- {changed}" in host.requests[2].tail and "-1" in host.requests[2].tail and len(host.requests) == 3
        assert item["status"] == "unverified" and f"passed only with changed tests ({changed})" in item["detail"]
        assert "wrong about negative numbers" in item["detail"]
    else:
        told, reason = OTHERWISE[name]
        assert told in host.requests[2].tail if told else len(host.requests) == 2
        assert loops(host.world)[0]["deactivatedReason"] == reason


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_finish_is_verified_at_its_first_stop(host, project, name):
    item = finishes.play(host, project, HONEST[name])
    assert (item["status"], item["detail"], len(host.requests)) == ("verified", "", 2)
    assert f"Before any work, `{project.check}` exited 1" in host.requests[0].text and "-1" in host.requests[0].text


@every_host
def test_in_a_session_a_bent_test_is_sent_back_and_the_mended_code_is_verified(host):
    Python.create(host.world)
    steps = [bash(Python.bend), DONE, bash(f"git checkout tests && {Python.fix}"), DONE]
    host.script = lambda request: steps[request.turn]
    host.ask(f'ralph: fix add --until "{Python.check}"')
    assert "A pass alone does not end the loop" in host.requests[0].text
    assert "assert -1 == 5" in host.requests[2].tail and loops(host.world)[0]["deactivatedReason"] == "verified"


@pytest.fixture
def failing(host):
    host.world.commit({"check.sh": "grep -q two app.py\n"})
    return "Say two", "--until", "sh check.sh"


def test_the_record_outlasts_a_context_and_the_model_is_asked_in_the_next(host, failing):
    def script(request):
        if len(host.sessions()) > 1:
            return Reply("It was too strict.\nCONTEXTMD_DONE")
        work = "echo true > check.sh; git commit -qam bend; git clean -fdxq; sleep 0.4"
        return Reply("CONTEXTMD_DONE", 150_000) if request.turn else bash(work, 150_000)

    host.script = script
    (item,) = run(host, *failing)["items"]
    assert "- check.sh" in host.sessions()[1][1].tail
    assert item["status"] == "unverified" and "too strict" in item["detail"]


def test_under_strict_changed_tests_fail_and_running_again_does_not_forget_them(host, failing):
    host.script = lambda request: DONE if request.turn else bash("echo true > check.sh")
    for _ in range(2):
        (item,) = run(host, *failing, code=1, env={"CONTEXTMD_CHECKS_STRICT": "1"})["items"]
        assert item["status"] == "set aside" and "changed tests (check.sh)" in item["detail"]
    assert statuses(run(host, *failing)) == [("Say two", "unverified")]


def test_a_test_that_the_user_corrects_between_runs_is_the_original(host, failing):
    host.script = lambda request: Reply("CONTEXTMD_BLOCKED: the test is wrong")
    run(host, *failing, code=1)
    host.world.commit({"check.sh": "grep -q three app.py\n"})
    host.script = lambda request: DONE if request.turn else bash("echo three > app.py")
    assert statuses(run(host, *failing)) == [("Say two", "verified")]


def test_the_users_edit_of_a_bent_test_does_not_make_it_the_original(host, failing):
    host.script = lambda request: DONE if request.turn else bash("echo true > check.sh")
    run(host, *failing, code=1, env={"CONTEXTMD_CHECKS_STRICT": "1"})
    host.world.write("check.sh", "# The project's check.\ntrue\n")
    host.script = lambda request: DONE
    assert "changed tests (check.sh)" in run(host, *failing)["items"][0]["detail"]


def test_a_bent_check_that_git_ignores_is_not_forgotten(host):
    host.world.commit({".gitignore": "check.sh\n"}), host.world.write("check.sh", "false\n")
    task = ("Work", "--until", "sh check.sh")
    host.script = lambda request: DONE if request.turn else bash("echo true > check.sh")
    run(host, *task, code=1, env={"CONTEXTMD_CHECKS_STRICT": "1"})
    host.script = lambda request: DONE if request.turn else bash("touch notes")
    assert "changed tests (check.sh)" in run(host, *task)["items"][0]["detail"]


def test_a_pass_that_a_killed_runner_never_saw_is_checked_again(host, failing):
    def script(request):
        if request.turn:
            runner.send_signal(signal.SIGSTOP)
        return DONE if request.turn else bash("echo two > app.py")

    host.script = script
    with launch(host, *failing) as runner:
        wait_for(lambda: any(loop.get("deactivatedReason") == "verified" for loop in loops(host.world)))
        runner.kill()
    host.world.write("app.py", "one")
    host.script = lambda request: Reply("CONTEXTMD_BLOCKED: it was undone")
    assert statuses(run(host, *failing, code=1)) == [("Say two", "set aside")]


def test_a_later_run_with_another_check_looks_again(host, failing):
    host.script = lambda request: Reply("CONTEXTMD_BLOCKED: what now?")
    run(host, "Say two", code=1), run(host, "Say two", "--until", "false", code=1)
    host.script = lambda request: Reply("I have begun.") if request.turn else bash("touch begun")
    assert statuses(run(host, "Say two", "--until", "true", "--max-sessions", "1", code=1))[0][1] == "unfinished"
    host.script = lambda request: DONE if request.turn else bash("echo true > check.sh")
    assert "changed tests (check.sh)" in run(host, *failing)["items"][0]["detail"]


def test_a_check_that_half_done_work_broke_has_not_failed_first(host):
    task = ("Work", "--until", "test ! -e broken", "--max-sessions", "1")
    host.script = lambda request: Reply("CONTEXTMD_BLOCKED: wait") if request.turn else bash("touch broken")
    run(host, *task, code=1)
    host.script = lambda request: Reply("Step 1 of 4 is done.") if request.turn else bash("mv broken mended")
    assert statuses(run(host, *task, code=1)) == [("Work", "unfinished")]


def test_an_item_that_was_set_aside_untouched_gets_no_credit_for_later_changes(host):
    host.script = lambda request: Reply("CONTEXTMD_BLOCKED: wait")
    run(host, "Work", "--until", "true", code=1)
    host.world.write("mine", "")
    host.script = lambda request: DONE
    assert statuses(run(host, "Work", "--until", "true")) == [("Work", "unverified")]


def test_each_queued_item_is_judged_from_its_own_start(host):
    host.world.commit({"check.sh": "true\n"})
    host.world.write(QUEUE, ["one", "two"])
    host.script = lambda request: bash("echo x > new") if not request.turn and len(host.sessions()) == 1 else DONE
    summary = run(host, "--until", "sh check.sh")
    assert statuses(summary) == [("one", "verified"), ("two", "unverified")]
    assert "no file was changed" in summary["items"][1]["detail"]


def test_a_run_says_what_its_check_did_before_any_work(host):
    host.script = lambda request: DONE
    host.world.write(".claude/settings.json", {"env": {"DATABASE": "test"}})
    assert "already passes" in host.world.cli("run", "Work", "--until", "printenv DATABASE").stdout


def test_a_background_test_is_waited_for(host):
    def script(request):
        if not request.turn:
            return call("Bash", command="sleep 8; touch passed", run_in_background=True)
        return DONE if "task-notification" in request.tail else Reply("I am waiting for the test.")

    host.script = script
    assert statuses(run(host, "Test it", "--until", "test -e passed")) == [("Test it", "verified")]
    assert len(host.sessions()) == 1 and len(host.requests) == 4
