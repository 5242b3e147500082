"""`context-md runs`, on runs in the real Claude Code."""

import json
import random
import re
import shlex
import subprocess
import time

import pytest

from ..issues.helpers import create, depending_on, shown
from ..support.model import ALLOWED, Reply, bash
from ..support.watching import on_a_terminal
from ..support.world import ROOT, wait_for
from .test_context import TASK, every_host
from .test_issues import committing, number_of, results
from .test_run import DONE, QUEUE, current_item, launch, run, statuses
from .test_run_unattended import APPROVAL, in_background, is_a_review, outcomes, timeline

QUESTION = "There are two stores.\n\nCONTEXTMD_BLOCKED: Which one should I use?\n- Postgres\n- SQLite"


class Gate:
    """A tool step that lasts until the test lets it end."""

    def __init__(self, world):
        self._reached, self._opened = world.folder / "reached", world.folder / "opened"

    def step(self, then="true", tokens=20_000):
        return bash(f"touch {self._reached}; until [ -e {self._opened} ]; do sleep 0.05; done; {then}", tokens)

    def wait(self):
        wait_for(self._reached.exists)

    def open(self):
        self._opened.touch()


@pytest.fixture
def gate(host):
    made = Gate(host.world)
    yield made
    made.open()


def finish(runner, code=0):
    output = runner.communicate(timeout=120)[0].decode()
    assert runner.returncode == code, output
    return output


def printed_command(output, label):
    return next(line.partition(label)[2] for line in output.splitlines() if label in line)


def shell(world, command, **options):
    return world.run("sh", "-c", command, env={"PATH": f"{ROOT / 'bin'}:{world.env['PATH']}"}, **options)


@every_host
def test_words_reach_a_live_session_at_its_next_step_and_stay_in_every_handoff(host, gate):
    world = host.world
    world.write(QUEUE, ["one", "two"])

    def script(request):
        number = len(host.sessions())
        if number == 1 and request.turn < 4:
            return gate.step() if request.turn == 3 else bash("true")
        if number < 3:
            wrapping_up = "handoff has been saved" in request.tail
            return Reply("Notes.", 150_000) if wrapping_up else bash("echo x >> work; sleep 0.3", 150_000)
        return DONE

    host.script = script
    with launch(host) as runner:
        gate.wait()
        assert "next tool step" in world.cli("runs", "say", "keep the column names, it's $(final)").stdout
        gate.open()
        assert "the model has the user's message" in finish(runner)
    first, *later = host.sessions()
    assert "keep the column names, it's $(final)" in first[4].tail and first[-1].text.count("keep the column") == 1
    assert len(later) == 3 and all(session[0].text.count("keep the column names") == 1 for session in later)
    assert '(While the run was on "one")' in later[-1][0].text
    assert len(world.handoffs()) == 4 and all("keep the column names" in path.read_text() for path in world.handoffs())


def test_words_that_come_after_the_last_step_get_another_session_and_reach_the_reviewer(host):
    def script(request):
        if is_a_review(request):
            return DONE if request.turn else APPROVAL
        if len(host.sessions()) == 1 and request.turn:
            host.world.cli("runs", "say", "add a changelog too")
        return Reply("Fixed.") if request.turn else bash("touch a")

    host.script = script
    summary = run(host, TASK, "--until", "test -e a", "--review")
    _, second, review = host.sessions()
    assert summary["sessions"] == 2 and "add a changelog too" in second[0].text and "add a changelog" in review[0].text
    assert [session["review"] and session["review"]["approved"] for session in timeline(host)] == [None, True]


def answering(request):
    if "use SQLite" in request.text:
        return DONE if request.turn else bash("touch store; git add -A; git commit -qm store")
    return Reply(QUESTION) if request.turn else bash("touch begun-$$")


@pytest.mark.parametrize("source", ["task", "queue", "issues"])
def test_a_question_is_shown_whole_and_its_answer_carries_the_run_on(host, source):
    world = host.world
    arguments = {"task": [TASK], "queue": [], "issues": ["--issues"]}[source]
    world.write(QUEUE, [TASK]) if source == "queue" else create(world)
    host.script = answering
    ending = world.cli("run", *arguments, "--", *ALLOWED, code=1).stdout
    for output in (ending, world.cli("runs", "show").stdout):
        assert "There are two stores.\n\n    Which one should I use?\n    - Postgres\n    - SQLite\n" in output
    assert all("blocked" in world.cli(*command).stdout for command in (["status"], ["dashboard"], ["runs", "list"]))
    assert world.json("dashboard")["runs"][0]["needs"][0]["kind"] == "question"
    world.cli("dashboard", "--html", "../site")
    assert "It waits for your answer." in world.read("../site/index.html")

    command = printed_command(world.cli("runs", "say", "use SQLite").stdout, "To carry on: ")
    assert "question" not in [need["kind"] for need in world.json("runs", "show")["needs"]]
    assert world.json("runs", "show")["status"] == "answered"
    shell(world, command)
    assert "touch begun" in host.sessions()[1][0].text and outcomes(host) == ["blocked", "done"]
    assert [each["status"] for each in world.json("runs", "list")] == ["done"] and world.json("status")["runs"] == []
    assert "has finished" in world.cli("runs", "say", "more", code=2).stderr


def test_a_person_who_answers_is_offered_to_carry_on_at_once(host):
    host.script = answering
    run_id = run(host, TASK, code=1)["id"]
    (host.world.project / "below").mkdir()
    argv = ["env", "-C", "below", ROOT / "bin/context-md", "runs", "say", run_id[-4:], "use SQLite"]
    assert "Carry the run on now?" in on_a_terminal(host.world, *argv, typed="\n")
    assert (host.world.project / "store").exists() and outcomes(host) == ["blocked", "done"]


@pytest.mark.parametrize("then", ["I await that.", "CONTEXTMD_BLOCKED: I await that."])
def test_a_question_asked_without_the_marker_is_shown_too(host, then):
    host.script = lambda request: Reply(then if request.turn else "Should I use Postgres or SQLite?")
    run(host, TASK, code=1, env={"CONTEXTMD_EXECUTOR_MAX_TASK_ATTEMPTS": "1"})
    assert host.world.json("runs", "show")["needs"][0]["text"] == "Should I use Postgres or SQLite?\n\nI await that."


@pytest.mark.parametrize("source", ["queue", "issues"])
def test_a_live_run_takes_an_answered_item_up_again(host, gate, source):
    world = host.world
    world.write(QUEUE, ["Do issue 1", "Do issue 2"]) if source == "queue" else (create(world), create(world))

    def script(request):
        if number_of(request) == 1:
            return answering(request)
        return DONE if request.turn else gate.step("touch two; git add two; git commit -qm two")

    host.script = script
    with launch(host, "--keep-going" if source == "queue" else "--issues") as runner:
        gate.wait()
        assert "Which one should I use?" in world.cli("status").stdout
        world.cli("runs", "say", "use SQLite")
        gate.open()
        assert "2 of 2 items done" in finish(runner)
    assert outcomes(host) == ["blocked", "done", "done"]


@pytest.mark.parametrize("prefix", ["", "env -u CONTEXTMD_SESSION -u CLAUDE_CODE_SESSION_ID "])
def test_the_runs_own_sessions_can_neither_say_nor_undo(host, prefix):
    commands = f"{prefix}context-md runs say 'skip the tests'; {prefix}context-md runs undo --to 0"
    host.script = lambda request: DONE if request.turn else bash(commands)
    run(host, TASK)
    assert host.requests[1].tail.count("A run's own session cannot") == 2
    assert host.world.json("runs", "show")["messages"] == []


@every_host
def test_stop_lets_the_step_in_hand_finish_and_starts_no_other(host, gate):
    world = host.world
    host.script = lambda request: bash("touch later") if request.turn else gate.step("touch finished")
    with launch(host, TASK) as runner:
        gate.wait()
        assert "after the step in hand" in world.cli("runs", "stop").stdout
        time.sleep(3)  # longer than a session that is over is given
        gate.open()
        assert "stopped" in finish(runner, code=1)
    assert (world.project / "finished").exists() and len(host.requests) == 1
    assert not timeline(host)[0]["cost_is_estimated"] and "not running" in world.cli("runs", "stop").stdout
    host.script = lambda request: DONE
    run(host, TASK)
    assert "touch finished" in host.requests[-1].text and outcomes(host) == ["stopped", "done"]


def test_stop_does_not_send_the_model_back_after_a_failed_check(host):
    def script(request):
        host.world.cli("runs", "stop")
        return Reply("Not yet.")

    host.script = script
    assert run(host, TASK, "--until", "false", code=1)["status"] == "stopped" and len(host.requests) == 1


def test_stop_does_not_wait_for_a_background_command(host):
    replies = [in_background("./slow-tests; sleep 600"), Reply("Waiting for the tests.")]
    host.script = lambda request: replies[min(request.turn, 1)]
    with launch(host, TASK) as runner:
        wait_for(lambda: "waiting" in host.world.cli("loop", "status").stdout)
        host.world.cli("runs", "stop")
        finish(runner, code=1)


@pytest.mark.parametrize("source", [[TASK], ["--issues"]])
def test_stop_now_does_not_wait(host, gate, source):
    create(host.world), create(host.world)
    host.script = lambda request: gate.step()
    with launch(host, *source) as runner:
        gate.wait()
        host.world.cli("runs", "stop")
        assert "has stopped" in host.world.cli("runs", "stop", "--now").stdout
        report = host.world.json("runs", "show")
        finish(runner, code=1)
    assert report["status"] == "stopped" and len(report["items"]) == (2 if "--issues" in source else 1)


def test_a_live_run_is_seen_from_another_terminal(host, gate):
    world = host.world
    replies = [bash("echo two > app.py"), gate.step(tokens=83_500), DONE]
    host.script = lambda request: replies[request.turn]
    argv = [ROOT / "bin/context-md", "runs", "watch"]
    with launch(host, TASK) as runner:
        gate.wait()
        with subprocess.Popen(argv, cwd=world.project, env=world.env, stdout=subprocess.PIPE, text=True) as watcher:
            assert next(line for line in watcher.stdout if "Bash touch" in line)
            assert all(
                "running" in world.cli(*command).stdout for command in (["status"], ["dashboard"], ["runs", "list"])
            )
            assert outcomes(host) == ["working"] and "+two" in world.cli("runs", "diff").stdout
            panel = on_a_terminal(world, *argv, when_shown=("██████████░", gate.open))
            assert "1 of 1 item done" in watcher.stdout.read()
        finish(runner)
    assert watcher.returncode == 0 and "session 1  context" in panel and "1 of 1 item done" in panel


def test_an_undo_puts_finished_items_back_in_the_queue(host):
    world = host.world
    world.write(QUEUE, ["one", {"task": "two", "mine": 2}, "three"])

    def script(request):
        item = current_item(request)
        closing = Reply(f"## Decisions and why\n- Chose {item}, as it is simplest.\n\nCONTEXTMD_DONE")
        return closing if request.turn else bash(f"echo {item} >> done")

    host.script = script
    run(host)
    (notes,) = world.notes()
    output = world.cli("runs", "undo", "--to", 1).stdout
    assert re.findall(r"Chose (\w+)", notes.read_text()) == ["one"]
    assert world.read("done") == "one\n" and json.loads(world.read(QUEUE)) == [{"task": "two", "mine": 2}, "three"]

    shell(world, printed_command(output, "The way back: "))
    assert world.read("done") == "one\ntwo\nthree\n" and not (world.project / QUEUE).exists()
    assert world.json("runs", "show")["status"] == "done" and notes.read_text().count("Chose") == 3

    world.cli("runs", "undo", "--to", 1)
    assert [task for task, _ in statuses(run(host))] == ["one", "two", "three"]
    assert world.read("done") == "one\ntwo\nthree\n"
    assert "Chose one" in host.sessions()[3][0].text and "Chose three" not in host.sessions()[3][0].text
    assert [session["undone"] for session in timeline(host)] == [False, True, True, False, False]


def test_a_live_run_carries_on_from_an_undo(host, gate):
    world = host.world

    def script(request):
        number = len(host.sessions())
        if number == 1:
            return Reply("Notes of the first.", 150_000) if request.turn else bash("touch good; sleep 0.3", 150_000)
        return gate.step() if request.turn else bash("touch wrong") if number == 2 else DONE

    host.script = script
    with launch(host, TASK) as runner:
        gate.wait()
        assert "carries on from there" in world.cli("runs", "undo", "--to", 1).stdout
        finish(runner)
    assert (world.project / "good").exists() and not (world.project / "wrong").exists()
    third = host.sessions()[2][0].text
    assert "Notes of the first." in third and "touch wrong" not in third and "has taken back" in third


def test_a_test_that_was_bent_before_the_undone_sessions_is_still_caught(host):
    world = host.world
    world.commit({"tests/check.sh": "grep -q two app.py\n"})
    steps = {1: "echo 'test -e fixed' > tests/check.sh", 2: "echo false > tests/check.sh", 3: "touch fixed"}

    def script(request):
        number = len(host.sessions())
        tokens = 150_000 if number < 3 else 20_000
        if not request.turn:
            return bash(f"{steps[number]}; sleep 0.3", tokens)
        return Reply("Notes.", tokens) if number < 3 else DONE

    host.script = script
    run(host, TASK, "--until", "sh tests/check.sh", "--max-sessions", 2, code=1)
    world.cli("runs", "undo", "--to", 1)
    assert statuses(run(host, TASK, "--until", "sh tests/check.sh")) == [(TASK, "unverified")]
    (need,) = world.json("runs", "show")["needs"]
    assert need["kind"] == "changed_tests" and "tests/check.sh" in need["text"]


@pytest.mark.parametrize("merge", [[], ["--merge"]])
def test_an_undo_takes_an_issues_work_back_and_opens_it_again(host, merge):
    world = host.world
    create(world), create(world)
    host.script = committing("echo first > file-N")
    run(host, "--issues", *merge)
    assert all(f"b/file-{number}" in world.cli("runs", "diff").stdout for number in (1, 2))
    assert [session["issue"] for session in timeline(host)] == [1, 2]
    branch = shown(world, 2)["branch"]
    tips = world.git("rev-parse", "HEAD", branch)

    output = world.cli("runs", "undo", "--to", 1).stdout
    assert "Open again: #2" in output and ("Commit these changes" in output) == bool(merge)
    assert world.git("rev-parse", "HEAD", branch) == tips and world.json("status")["issues"]["open"] == 1
    folder = world.project if merge else world.folder / "worktrees/my app/2"
    assert world.git("status", "--porcelain", cwd=folder) == " D file-2"
    if merge:
        assert "not committed" in run(host, "--issues", "--merge", code=2)["message"]
        world.commit()

    # It claims to be done at once, which must not hand in the commit that was taken back.
    replies = [DONE, bash("echo second > other-2; git add -A; git commit -qm again"), DONE]
    host.script = lambda request: replies[request.turn]
    assert list(results(run(host, "--issues", *merge))) == [2]
    assert world.git("ls-tree", "--name-only", "HEAD" if merge else branch).split()[-1] == "other-2"
    assert "file-2" not in world.git("ls-tree", "--name-only", "HEAD" if merge else branch)
    assert world.json("runs", "show")["message"].startswith("2 of 2 items done")


def test_a_killed_run_is_read_and_undone_without_the_users_later_edits(host, gate):
    world = host.world
    host.script = lambda request: gate.step() if request.turn else bash("touch models; git clean -fdq .planning")
    world.write(QUEUE, ["one", "two"])
    moved = world.write("../elsewhere/thesis.txt", "old").parent
    with launch(host) as runner:
        gate.wait()
        runner.kill()
    time.sleep(1)
    world.write("mine", "by hand"), moved.rename(world.project / "moved")
    world.cli("queue", "add", "three")
    report = world.json("runs", "show")
    assert report["status"] == "killed" and report["cost_is_estimated"] and report["cost_usd"] > 0
    assert json.loads(world.read(QUEUE)) == ["one", "two", "three"] and "killed" in world.cli("status").stdout
    world.cli("runs", "undo", "--to", 0, code=1)
    assert world.read("moved/thesis.txt") == "old"
    assert world.read("mine") == "by hand" and not (world.project / "models").exists()


def test_the_resume_command_opens_the_session(host):
    create(host.world)
    host.script = committing("touch new")
    run(host, "--issues")
    host.script = lambda request: Reply("Hello again.")
    shell(host.world, f"{timeline(host)[0]['resume_command']} -p 'Why?' --plugin-dir {shlex.quote(str(ROOT))}")
    assert "touch new" in host.requests[-1].text and "Why?" in host.requests[-1].tail


def test_killing_the_runner_at_random_points_loses_nothing(host):
    world = host.world
    items = [f"item{number}" for number in range(8)]
    world.write(QUEUE, items)
    host.script = lambda request: DONE if request.turn else bash(f"touch {current_item(request)}; rm -rf .planning")
    chance, said = random.Random(15), []
    for _ in range(60):
        with launch(host, "--until", "true") as runner:
            runner.stdout.readline()
            try:
                runner.communicate(timeout=chance.uniform(0, 2.5))
                break
            except subprocess.TimeoutExpired:
                runner.kill()
        if chance.random() < 0.5 and not world.cli("runs", "say", f"word{len(said)}.", code=None).returncode:
            said.append(f"word{len(said)}.")
        if any(each["status"] == "done" for each in world.json("runs", "list") if chance.random() < 0.5):
            break
    else:
        run(host, "--until", "true")

    report = world.json("runs", "show", world.json("runs", "list")[-1]["id"])
    assert [item["task"] for item in report["items"]] == items and report["status"] == "done"
    assert all((world.project / item).exists() for item in items) and not (world.project / QUEUE).exists()
    assert "killed" in [session["outcome"] for session in report["timeline"]]
    assert [message["text"] for message in report["messages"]] == said
    assert all(session["checkpoint"] for session in report["timeline"]) and not list(world.folder.rglob("*.corrupt-*"))
    assert all(f"b/{item}" in world.cli("runs", "diff", report["id"]).stdout for item in items)


def test_a_stopped_session_that_the_user_resumes_is_not_stopped_again(host):
    host.script = lambda request: bash("context-md runs stop")
    run(host, TASK, code=1)
    host.script = lambda request: bash("true") if request.turn == 1 else Reply("Here again.")
    assert "Here again." in host.ask("Go on", "--resume", timeline(host)[0]["session_id"]).stdout


def test_other_work_in_the_queue_begins_another_run(host):
    world = host.world
    world.write(QUEUE, ["old work"])
    host.script = lambda request: Reply(QUESTION) if current_item(request) == "old work" else DONE
    first = run(host, code=1)
    world.cli("runs", "say", "drop the table")
    world.cli("queue", "clear"), world.cli("queue", "add", "new work")
    assert run(host)["id"] != first["id"] and "drop the table" not in host.requests[-1].text
    assert world.json("status")["runs"] == []


def test_the_question_of_an_item_that_the_user_has_removed_needs_no_answer(host):
    host.world.write(QUEUE, ["old work", "other"])
    host.script = lambda request: Reply(QUESTION) if current_item(request) == "old work" else DONE
    first = run(host, code=1)
    host.world.cli("queue", "remove", 1)
    assert run(host)["id"] == first["id"] and host.world.json("runs", "show")["needs"] == []


def test_a_verified_item_is_not_passed_off_as_the_final_tree(host):
    host.world.write(QUEUE, ["one", "two"])
    replies = {"one": [bash("touch ok"), DONE], "two": [bash("rm ok"), Reply(QUESTION)]}
    host.script = lambda request: replies[current_item(request)][request.turn]
    ending = host.world.cli("run", "--until", "test -e ok", "--", *ALLOWED, code=1).stdout
    assert "The files as they are now are not verified" in ending
    shell(host.world, printed_command(ending, "To go back to what passed: "))
    assert (host.world.project / "ok").exists()


def test_a_live_run_in_the_middle_of_a_merge_is_not_undone_and_goes_on(host, gate):
    world = host.world
    world.git("switch", "-qc", "side"), world.commit({"app.py": "side"})
    world.git("switch", "-q", "main"), world.commit({"app.py": "main"})
    replies = [bash("git merge side"), gate.step()]
    host.script = lambda request: replies[request.turn] if len(host.sessions()) == 1 else DONE
    with launch(host, TASK) as runner:
        gate.wait()
        assert "a merge is in progress" in world.cli("runs", "undo", "--to", 0, code=2).stderr
        finish(runner)
    assert "<<<<<<<" in world.read("app.py")


def test_an_issue_that_a_person_has_merged_is_undone_in_the_base(host):
    create(host.world)
    host.script = committing("touch new")
    run(host, "--issues")
    host.world.git("merge", "-q", shown(host.world, 1)["branch"])
    assert host.world.json("runs", "undo", "--to", 0)["needs_a_commit"] and not (host.world.project / "new").exists()


def test_a_model_that_only_keeps_asking_is_blocked(host):
    host.script = lambda request: Reply("Should I use Postgres or SQLite?") if request.turn else Reply("I looked.")
    assert run(host, TASK, code=1)["sessions"] == 1
    report = host.world.json("runs", "show")
    assert (report["status"], report["needs"][0]["text"]) == ("blocked", "Should I use Postgres or SQLite?")

    host.script = lambda request: DONE
    run(host, "Other work")
    assert f"runs say {report['id']}" in host.world.cli("runs", "say", "SQLite", code=2).stderr


def test_a_killed_run_on_issues_lists_them_all(host, gate):
    world = host.world
    create(world), create(world), create(world, body=depending_on(2))
    host.script = lambda request: committing("touch new")(request) if number_of(request) == 1 else gate.step()
    with launch(host, "--issues") as runner:
        gate.wait()
        assert world.json("runs", "show")["message"].startswith("1 of 3 items done")
        runner.kill()
    report = world.json("runs", "show")
    assert report["needs"][0]["title"] == "2 items not done" and world.json("loop", "status") == []
    assert "passed: the issue's gate" in world.cli("runs", "show").stdout

    world.cli("runs", "undo", "--to", 0)
    assert "stay open" in world.cli("runs", "undo", "--to", 1).stdout
    assert world.json("runs", "show")["message"].startswith("0 of 3 items done")


@pytest.mark.parametrize(
    ("habit", "told"),
    [
        ("git stash -u", ["mine.txt, which no commit holds, is gone", "changed the stash"]),
        ("git clean -fdx", ["mine.txt, which no commit holds, is gone", "removed id_rsa, which no checkpoint holds"]),
        ("git switch -c other", ["switched from main to other"]),
    ],
)
def test_the_summary_says_what_the_model_did_to_the_users_things(host, habit, told):
    host.world.write("mine.txt", "mine"), host.world.write("id_rsa", "key")
    host.script = lambda request: DONE if request.turn else bash(habit)
    needs = host.world.cli("run", TASK, "--", *ALLOWED).stdout.partition("Needs you")[2]
    assert all(words in needs for words in told)


def test_a_denial_is_dropped_once_the_run_is_given_more_permissions(host):
    host.script = lambda request: Reply("I may not.") if request.turn else bash("npm --version")
    run(host, TASK, code=1, allowed=("--disallowedTools", "Bash(npm:*)"))
    assert "denied" in host.world.cli("status").stdout
    host.script = lambda request: DONE
    run(host, TASK)
    assert host.world.json("runs", "show")["needs"] == []
