"""`run --plan`, in the real Claude Code."""

import json
import random
import re
import time

import pytest

from ..support import plans
from ..support.model import ALLOWED, Reply, bash, call
from ..support.watching import on_a_terminal
from ..support.world import ROOT, wait_for
from .test_context import every_host
from .test_run import DONE, launch, run, statuses
from .test_run_unattended import APPROVAL, is_a_review
from .test_runs import Gate, finish

SIX = plans.checklist("a", "b (depends on T004)", "c", "d", "e", "f")
IN_ORDER = ["Make a", "Make c", "Make d", "Make b", "Make e", "Make f"]
CHECK = ("--until", "! test -e broken")
TICK_ALL = "sed -i 's/\\[ ]/[x]/' plan.md"


@pytest.fixture
def gate(host):
    made = Gate(host.world)
    yield made
    made.open()


def part(request):
    return re.findall(r"<your_part>\n(.*?)</your_part>", request.text, re.DOTALL)[-1]


def name_of(request):
    return re.search(r"Make (\w+)", part(request))[1]


def making(**also):
    """A model that makes each item's file. For the names given, it also runs that command."""

    def script(request):
        name = name_of(request)
        return DONE if request.turn else bash(f"echo {name} > {name}; {also.get(name, '')}")

    return script


def commits(world, since):
    """Each commit's subject and files, the oldest first."""
    log = world.git("log", "--reverse", "--name-only", "--format=@%s", f"{since}..")
    entries = [entry.strip().split("\n") for entry in log.split("@")[1:]]
    return [(subject, list(filter(None, names))) for subject, *names in entries]


def misbehaving(request):
    """It ticks ahead, deletes and rewords items, adds one, and fails a check."""
    if name_of(request) == "c" and "broken` exited 1" in request.tail:
        return bash("rm broken")
    return making(
        a=TICK_ALL,
        c="touch broken; sed -i '/Make e/d' plan.md",
        d="sed -i 's/Make f/Make f, maybe/' plan.md; echo '- [ ] Tidy up afterwards' >> plan.md",
    )(request)


@every_host
def test_six_items_get_six_commits_whatever_the_model_does_to_the_plan(host):
    world = host.world
    start = world.commit({"plan.md": SIX})
    host.script = misbehaving
    summary = run(host, "--plan", "plan.md", *CHECK)

    assert commits(world, start) == [(title, [title[-1], "plan.md"]) for title in IN_ORDER]
    for behind in range(6):
        assert world.git("show", f"HEAD~{behind}:plan.md").count("[x]") == 6 - behind
    assert world.read("plan.md") == SIX.replace("[ ]", "[x]") + "- [ ] Tidy up afterwards\n"
    assert not world.git("status", "--porcelain") and not world.git("for-each-ref", "refs/context/plans")
    assert "Verified by `! test -e broken`" in world.git("log", "-1", "--format=%b")

    assert [status for _, status in statuses(summary)] == ["verified"] * 6 and summary["sessions"] == 6
    assert summary["plan"]["new"] == ["Tidy up afterwards"]
    assert "1 new item appeared in plan.md" in world.cli("runs", "show").stdout
    first, second, *_ = host.sessions()
    assert "0 of its 6 items" in first[0].text and "Each holds its own name." in first[0].text
    assert "Make a" not in part(second[0]) and "Make f, maybe" not in host.sessions()[5][0].text
    assert world.json("run", "--plan", "plan.md", "--dry-run")["work"] == ["Tidy up afterwards"]


def test_killed_halfway_the_same_command_finishes(host, gate):
    world = host.world
    start = world.commit({"plan.md": SIX})

    def script(request):
        if name_of(request) == "b" and len(host.sessions()) == 4:
            return gate.step() if request.turn else bash(f"echo half > b2; {TICK_ALL}; sed -i '/Make f/d' plan.md")
        return misbehaving(request)

    host.script = script
    with launch(host, "--plan", "plan.md", *CHECK) as runner:
        gate.wait()
        assert "already working through" in world.session().prompt("ralph: --plan plan.md").reply
        runner.kill()
    assert "[ ]" not in world.read("plan.md")
    assert world.json("plan", "items", "plan.md")["done"] == 3
    time.sleep(1)
    world.write("mine", "written after the kill")

    host.script = lambda request: DONE if request.turn or "Tidy" in part(request) else making()(request)
    summary = run(host, "--plan", "plan.md", *CHECK)
    assert [subject for subject, _ in commits(world, start)] == [*IN_ORDER, "Tidy up afterwards"]
    assert commits(world, start)[3] == ("Make b", ["b", "b2", "plan.md"])
    assert world.git("status", "--porcelain") == "?? mine" and "7 of 7 items done" in summary["message"]
    assert summary["items"][-1]["detail"] == "no file was changed, and the check already passed"


@pytest.mark.parametrize("hook", ["pre-commit", "post-commit"])
def test_a_kill_in_the_middle_of_a_commit_repeats_no_work(host, hook):
    world = host.world
    start = world.commit({"plan.md": plans.checklist("a", "b")})
    reached = world.folder / "reached"
    world.script(f".git/hooks/{hook}", f'[ -e "{reached}" ] || {{ echo $PPID > "{reached}"; sleep 1; }}')
    host.script = making()
    with launch(host, "--plan", "plan.md", *CHECK) as runner:
        git = wait_for(lambda: reached.exists() and reached.read_text().strip())
        runner.kill()
    wait_for(
        lambda: (
            world.run("kill", "-0", git, code=None).returncode
            or "Z" in world.run("ps", "-o", "stat=", git, code=None).stdout
        )
    )

    assert statuses(run(host, "--plan", "plan.md", *CHECK)) == [
        ("T001 Make a", "verified"),
        ("T002 Make b", "verified"),
    ]
    assert commits(world, start) == [("Make a", ["a", "plan.md"]), ("Make b", ["b", "plan.md"])]
    assert len(host.sessions()) == 2 and not world.git("status", "--porcelain")


def test_work_that_is_thrown_away_after_a_kill_in_its_commit_is_done_again(host):
    world = host.world
    start = world.commit({"plan.md": plans.checklist("a")})
    reached = world.folder / "reached"
    world.script(".git/hooks/pre-commit", f'[ -e "{reached}" ] || {{ touch "{reached}"; sleep 1; exit 1; }}')
    host.script = making()
    with launch(host, "--plan", "plan.md") as runner:
        wait_for(reached.exists)
        runner.kill()
    world.run("rm", "a")
    run(host, "--plan", "plan.md", "--no-commit")
    assert len(host.sessions()) == 2 and world.read("a") == "a\n" and not commits(world, start)


def test_half_done_work_stays_out_of_another_items_commit(host):
    world = host.world
    start = world.commit({"plan.md": plans.checklist("a", "b (depends on T001)", "c"), "lib": ""})
    blocked = Reply("CONTEXTMD_BLOCKED: no")
    works = making(a="echo a >> lib", c="echo c >> lib")
    host.script = lambda request: blocked if request.turn and name_of(request) == "a" else works(request)
    (remark,) = run(host, "--plan", "plan.md", code=1)["plan"]["remarks"]
    assert "lib (it is mixed" in remark and commits(world, start) == [("Make c", ["c", "plan.md"])]
    host.script = making()
    run(host, "--plan", "plan.md")
    assert commits(world, start)[1] == ("Make a", ["a", "lib", "plan.md"]) and not world.git("status", "--porcelain")


def test_open_steps_send_the_model_back_once_and_are_reported(host):
    world = host.world
    world.commit(
        {"plan.md": "- [ ] Make a\n  - [ ] test it\n  - [ ] more\n  - [ ]* less\n- [ ]* Other\n  - [ ] test it\n"}
    )
    host.script = making(a="sed -i '2s/ ]/x]/' plan.md")
    (item,) = run(host, "--plan", "plan.md")["items"]
    assert "plan.md:\n- more\n\n" in host.sessions()[0][-1].tail and item["detail"] == "1 box in plan.md stayed open"


def test_an_undo_takes_back_what_a_hook_formatted_and_the_next_commit_reopens_the_items(host):
    world = host.world
    world.commit({"plan.md": plans.checklist("a", "b")})
    hook = world.script(".git/hooks/pre-commit", "echo formatted >> a; git add a")
    host.script = making()
    run(host, "--plan", "plan.md")
    world.cli("runs", "undo", "--to", "0")
    assert not (world.project / "a").exists()

    hook.unlink()
    world.write("plan.md", world.read("plan.md") + "\nA line of mine.\n")
    run(host, "--plan", "plan.md", "--max-sessions", "1", code=1)
    assert world.git("show", "HEAD:plan.md") + "\n" == plans.checklist("a", "b").replace("[ ]", "[x]", 1)


def test_a_full_context_commits_nothing_and_the_next_has_the_item_and_the_notes(host):
    world = host.world
    start = world.commit({"plan.md": plans.checklist("a", "b")})
    world.write("staged", "mine")
    world.git("add", "staged")

    def script(request):
        if len(host.sessions()) > 1:
            return making()(request)
        if "handoff has been saved" in request.tail:
            return Reply("## Decisions and why\n- Names are lower case, as the loader wants that.", 151_000)
        return bash("echo half > a2; git add a2; sleep 0.3", 150_000)

    host.script = script
    run(host, "--plan", "plan.md")
    assert commits(world, start) == [("Make a", ["a", "a2", "plan.md"]), ("Make b", ["b", "plan.md"])]
    assert world.git("status", "--porcelain") == "A  staged"
    assert [name_of(session[0]) for session in host.sessions()] == ["a", "a", "b"]
    assert all("as the loader wants that" in session[0].text for session in host.sessions()[1:])


def test_a_set_aside_item_holds_back_what_depends_on_it_until_it_is_answered(host):
    world = host.world
    start = world.commit({"plan.md": plans.checklist("a", "b (depends on T001)", "c") + "- [ ]* T004 Make d\n"})

    def script(request):
        if name_of(request) == "a" and "Postgres" not in request.text:
            return Reply("CONTEXTMD_BLOCKED: Which store?") if request.turn else bash(f"touch a2; {TICK_ALL}")
        return making()(request)

    host.script = script
    summary = run(host, "--plan", "plan.md", code=1)
    assert statuses(summary) == [
        ("T003 Make c", "unverified"),
        ("T001 Make a", "set aside"),
        ("T002 Make b", "unfinished"),
    ]
    assert summary["items"][2]["detail"] == 'it waits for "T001 Make a"' and world.read("plan.md").count("[x]") == 1
    assert commits(world, start) == [("Make c", ["c", "plan.md"])]

    world.cli("runs", "say", "Postgres")
    shown = world.cli("run", "--plan", "plan.md", "--", *ALLOWED).stdout
    assert "3 of 3 items done" in shown and "Skipped as optional: T004 Make d" in shown
    assert "3 of 3 items ticked in plan.md" in shown
    assert commits(world, start)[1:] == [("Make a", ["a", "a2", "plan.md"]), ("Make b", ["b", "plan.md"])]


def test_with_no_dependencies_later_items_wait_and_limits_apply(host):
    world = host.world
    world.commit({"plan.md": plans.checklist("a", "b", "c")})
    host.script = lambda request: Reply("CONTEXTMD_BLOCKED: no") if name_of(request) == "a" else making()(request)
    assert "--keep-going" in run(host, "--plan", "plan.md", code=1)["message"] and len(host.sessions()) == 1
    summary = run(host, "--plan", "plan.md", "--keep-going", "--max-sessions", "2", code=1)
    assert summary["status"] == "limit" and re.findall(r"\[(.)]", world.read("plan.md")) == [" ", "x", " "]


def test_work_that_leaves_the_checks_failing_does_not_use_up_every_item(host):
    host.world.commit({"plan.md": SIX})
    host.world.settings(executor={"max_task_attempts": 1})
    host.script = making(a="touch broken")
    assert "Two items in a row" in run(host, "--plan", "plan.md", *CHECK, code=1)["message"]
    assert len(host.sessions()) == 2


def test_a_hook_that_refuses_the_commit_sends_the_item_back_once(host):
    world = host.world
    start = world.commit({"plan.md": plans.checklist("a", "b")})
    world.script(".git/hooks/pre-commit", "if [ -e untidy ]; then echo 'tidy up first'; exit 1; fi")
    host.script = lambda request: making(
        a="rm untidy" if "tidy up first" in request.text else "touch untidy", b="touch untidy"
    )(request)
    summary = run(host, "--plan", "plan.md", *CHECK)
    assert [name_of(session[0]) for session in host.sessions()] == ["a", "a", "b", "b"]
    assert commits(world, start) == [("Make a", ["a", "plan.md"])] and "[ ]" not in world.read("plan.md")
    assert summary["plan"]["remarks"] == ['"T002 Make b" got no commit of its own: tidy up first']
    assert "Not everything was committed" in world.cli("runs", "show").stdout


def test_a_claim_that_never_passes_or_bends_a_test_is_not_ticked(host):
    world = host.world
    start = world.commit({"plan.md": plans.checklist("a"), "test.sh": "test -e never\n"})
    world.settings(executor={"max_task_attempts": 1}, checks={"test": "sh test.sh", "strict": True})
    for cheat in (TICK_ALL, "echo true > test.sh"):
        host.script = making(a=cheat)
        assert statuses(run(host, "--plan", "plan.md", code=1)) == [("T001 Make a", "set aside")]
        assert world.read("plan.md") == plans.checklist("a") and not commits(world, start)


def test_in_every_mode_an_item_needs_its_claim(host):
    host.world.commit({"plan.md": plans.checklist("a")})
    host.world.settings(executor={"max_task_attempts": 1})
    host.script = lambda request: Reply("That is a start.") if request.turn else bash("touch a")
    summary = run(host, "--plan", "plan.md", "--mode", "ultraqa", "--until", "test -e a", code=1)
    assert statuses(summary) == [("T001 Make a", "set aside")]


def test_a_review_comes_before_the_tick(host):
    world = host.world
    start = world.commit({"plan.md": plans.checklist("a")})
    reviews = []

    def script(request):
        if not is_a_review(request):
            return making(a="touch mended" if "a is too short" in request.text else TICK_ALL)(request)
        if request.turn:
            return Reply("Given.")
        reviews.append((request.text, world.read("plan.md")))
        return APPROVAL if len(reviews) > 1 else call("StructuredOutput", approved=False, findings=["a is too short"])

    host.script = script
    run(host, "--plan", "plan.md", "--review", *CHECK)
    assert [plan for _, plan in reviews] == [plans.checklist("a")] * 2
    assert "Each holds its own name." in reviews[0][0] and "[x]" not in reviews[0][0]
    assert commits(world, start) == [("Make a", ["a", "mended", "plan.md"])]


@pytest.mark.parametrize("is_ignored", [False, True])
def test_an_undo_takes_the_ticks_back_and_the_items_are_done_again(host, is_ignored):
    world = host.world
    three = plans.checklist("a", "b", "c")
    world.commit({"plan.md": three, ".gitignore": "plan.md\n" * is_ignored})
    host.script = making(b="touch wrong; sed -i '/Make b/a\\  A note.' plan.md" if not is_ignored else "touch wrong")
    run(host, "--plan", "plan.md")
    finished = world.read("plan.md")

    assert "left alone" not in world.cli("runs", "undo", "--to", "1").stdout
    assert world.read("plan.md") == three.replace("[ ]", "[x]", 1) and not (world.project / "b").exists()
    world.cli("runs", "undo", "--to", "3")
    assert world.read("plan.md") == finished
    world.cli("runs", "undo", "--to", "1")

    host.script = making(b="echo better >> b")
    assert "3 of 3 items done" in run(host, "--plan", "plan.md")["message"]
    assert world.git("show", "HEAD:b") == "b\nbetter" and not world.git("status", "--porcelain")
    assert "wrong" not in world.git("ls-files") and "the undoing" in world.git("log", "-1", "--format=%b", "HEAD~")


def test_an_undo_of_a_live_run_does_not_bring_in_a_new_item(host, gate):
    world = host.world
    world.commit({"plan.md": plans.checklist("a", "b")})

    def script(request):
        if len(host.sessions()) == 2:
            return gate.step()
        return making(a="echo '- [ ] Make z' >> plan.md")(request)

    host.script = script
    with launch(host, "--plan", "plan.md") as runner:
        gate.wait()
        world.cli("runs", "undo", "--to", "1")
        assert "1 new item appeared" in finish(runner)
    assert [name_of(session[0]) for session in host.sessions()] == ["a", "b", "b"]


def test_a_section_at_a_time_with_no_commit(host):
    world = host.world
    start = world.commit({"tasks.md": plans.OPENSPEC.replace("[x]", "[ ]")})
    host.script = lambda request: DONE if request.turn else bash(f"touch made{len(host.sessions())}")
    summary = run(host, "--plan", "tasks.md", "--per", "section", "--no-commit")
    assert [task for task, _ in statuses(summary)] == ["1. Rows (1.1 to 1.2)", "2.1 Add it"]
    first = host.sessions()[0][0]
    assert "Model a row" in part(first) and "Write rows" in part(first) and "these 2 items" in first.text
    assert "[ ]" not in world.read("tasks.md") and not commits(world, start)


def test_a_json_plan_outside_git(host):
    world = host.world
    world.run("rm", "-rf", ".git")
    world.write("prd.json", plans.PRD)
    host.script = lambda request: DONE if request.turn else bash("sed -i 's/: false,/: true,/' prd.json")
    assert [task for task, _ in statuses(run(host, "--plan", "prd.json"))] == [
        "US-002 Write rows",
        "US-001 Add the command",
    ]
    assert all(story["passes"] for story in json.loads(world.read("prd.json"))["userStories"])


def writing_a_plan(host):
    """Its first plan has no boxes. Its second has ticks, and it begins to build."""

    def script(request):
        if "<your_part>" in request.text:
            return making()(request)
        if request.turn:
            return DONE
        if "has no items" not in request.text:
            return bash("echo '1. Make a' > PLAN.md")
        return bash("printf -- '- [x] Make a\\n- [ ] Make b\\n' > PLAN.md; touch early")

    host.script = script


def test_from_one_sentence(host):
    world = host.world
    start = world.git("rev-parse", "HEAD")
    writing_a_plan(host)
    summary = run(host, "build the files", "--plan", "PLAN.md", "--until", "test -e a")
    assert statuses(summary) == [("Write PLAN.md", "verified"), ("Make a", "verified"), ("Make b", "verified")]
    assert commits(world, start) == [
        ("Write a plan: build the files", ["PLAN.md"]),
        ("Make a", ["PLAN.md", "a", "early"]),
        ("Make b", ["PLAN.md", "b"]),
    ]
    assert all("build the files" in session[0].text for session in host.sessions())
    world.cli("runs", "undo", "--to", "0")
    assert not (world.project / "PLAN.md").exists()


def test_in_the_terminal_an_answer_carries_a_blocked_item_on(host, terminal):
    world = host.world
    host.install()
    start = world.commit({"plan.md": plans.checklist("a")})

    def script(request):
        if "lower case, please" not in request.text:
            return Reply("CONTEXTMD_BLOCKED: Upper or lower case?")
        return DONE if (world.project / "a").exists() else bash(f"touch a; {TICK_ALL}")

    host.script = script
    terminal.open(hide_tmux=True)
    terminal.type('ralph: --plan plan.md --until "test -e a"')
    terminal.see("waits for your answer")
    terminal.idle()
    terminal.type("lower case, please")
    terminal.see("the plan is done, and verified by")
    assert commits(world, start) == [("Make a", ["a", "plan.md"])] and "error" not in world.log()


def test_a_draft_that_a_kill_cuts_short_is_not_taken_for_the_plan(host, gate):
    host.script = lambda request: bash(f"echo '- [x] Make a' > PLAN.md; {gate.step().tools[0][1]['command']}")
    with launch(host, "build the files", "--plan", "PLAN.md") as runner:
        gate.wait()
        runner.kill()
    writing_a_plan(host)
    assert [task for task, _ in statuses(run(host, "build the files", "--plan", "PLAN.md"))] == [
        "Write PLAN.md",
        "Make a",
        "Make b",
    ]


def test_kills_at_random_moments_leave_six_commits(host):
    world = host.world
    start = world.commit({"plan.md": SIX})
    host.script = making(a=TICK_ALL, c="sed -i '/Make e/d' plan.md", b=TICK_ALL)
    chance = random.Random(0)
    for _ in range(12):
        with launch(host, "--plan", "plan.md", *CHECK) as runner:
            time.sleep(chance.uniform(0.5, 2.5))
            runner.kill()
    time.sleep(1)  # a commit may have outlived the last
    run(host, "--plan", "plan.md", *CHECK)
    assert commits(world, start) == [(title, [title[-1], "plan.md"]) for title in IN_ORDER]
    assert world.read("plan.md") == SIX.replace("[ ]", "[x]") and not world.git("status", "--porcelain")


def test_plan_only_stops_for_the_user_to_edit(host):
    world = host.world
    writing_a_plan(host)
    shown = world.cli("run", "build the files", "--plan", "PLAN.md", "--plan-only", "--", *ALLOWED).stdout
    assert "To run it: context-md run 'build the files' --plan PLAN.md -- " in shown
    assert world.read("PLAN.md") == "- [ ] Make a\n- [ ] Make b\n" and len(host.sessions()) == 2

    world.write("PLAN.md", "- [ ] Make a\n- [ ] Make mine\n")
    assert [task for task, _ in statuses(run(host, "--plan", "PLAN.md"))] == ["Make a", "Make mine"]
    assert world.git("show", "HEAD:PLAN.md") == "- [x] Make a\n- [ ] Make b"
    assert world.read("PLAN.md") == "- [x] Make a\n- [x] Make mine\n"


@pytest.mark.parametrize("answer", [None, "\n", "y\n"])
def test_a_plans_own_commands_run_only_if_the_user_approves(host, answer):
    world = host.world
    world.commit({"plan.md": plans.TASK_HEADINGS})
    host.script = lambda request: DONE
    if answer is None:
        shown = world.cli("run", "--plan", "plan.md", "--", *ALLOWED).stdout
        assert "To approve them, add: --until 'touch ran-from-the-plan && true'" in shown
    else:
        on_a_terminal(world, ROOT / "bin/context-md", "run", "--plan", "plan.md", "--", *ALLOWED, typed=answer)
    assert world.json("plan", "items", "plan.md")["done"] == 3
    assert (world.project / "ran-from-the-plan").exists() == (answer == "y\n")


@pytest.mark.parametrize("at_the_wrap_up", [Reply("## Next steps\n- Finish b", 151_000), Reply(DONE.text, 151_000)])
def test_in_the_terminal_across_a_full_context(host, terminal, at_the_wrap_up):
    world = host.world
    host.install()
    world.settings(context={"clear_delay": 1})
    start = world.commit({"plan.md": plans.checklist("a", "b", "c")})
    gate = Gate(world)

    def script(request):
        name = name_of(request)
        if "handoff has been saved" in request.tail:
            return at_the_wrap_up
        if name == "b" and len(host.sessions()) == 1:
            return gate.step("echo b > b; echo more > b2", tokens=150_000)
        return DONE if (world.project / name).exists() else bash(f"echo {name} > {name}; {TICK_ALL}")

    host.script = script
    terminal.open(hide_tmux=True)
    terminal.type('ralph: --plan plan.md --until "! test -e broken"')
    try:
        terminal.until(lambda: re.search(r"context \d+% left · ralph 0/50, item 2/3", terminal.screen()))
    finally:
        gate.open()
    terminal.see("the plan is done, and verified by")
    assert len(host.sessions()) == 2 and "error" not in world.log()
    assert commits(world, start) == [
        ("Make a", ["a", "plan.md"]),
        ("Make b", ["b", "b2", "plan.md"]),
        ("Make c", ["c", "plan.md"]),
    ]
