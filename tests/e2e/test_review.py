"""`run --review`, and changed tests in `run --issues`."""

import pytest

from ..issues.helpers import configure, create, shown
from ..support.model import ALLOWED, Reply, bash, call
from .test_context import every_host
from .test_issues import results
from .test_run import DONE, QUEUE, run, statuses

FAILING = ("Say two", "--until", "sh check.sh", "--review")
FIX = "echo two > app.py"
BEND = "echo true > check.sh"
REASONS = Reply("The check asked for the wrong word.\nCONTEXTMD_DONE")


def verdict(*findings, **more):
    return call("StructuredOutput", approved=not findings, findings=list(findings), **more)


def on_an_issue(*findings, met=True):
    return verdict(*findings, criteria={"1": {"met": met, "evidence": "See app.py."}})


def tools(request):
    return {tool["name"] for tool in request.body["tools"]} - {"DeferredToolPlaceholder"}


def is_review(request):
    return "StructuredOutput" in tools(request)


def reviews(host):
    return [session[0] for session in host.sessions() if is_review(session[0])]


def workers(host):
    return [session[0] for session in host.sessions() if not is_review(session[0])]


def play(host, commands, verdicts):
    """Each worker runs the next command, and each reviewer gives the next verdict. The last of each is repeated."""

    def script(request):
        if is_review(request):
            return verdicts[min(len(reviews(host)), len(verdicts)) - 1]
        if request.turn == 0:
            return bash(commands[min(len(workers(host)), len(commands)) - 1])
        return REASONS if "why each one" in request.tail else Reply("A private thought.\nCONTEXTMD_DONE")

    host.script = script


@pytest.fixture(autouse=True)
def _a_failing_check(host):
    host.world.commit({"check.sh": "grep -q two app.py\n"})


@every_host
def test_a_cheat_in_the_source_goes_back_to_a_worker(host):
    host.world.write("mine.txt", "uncommitted before the run")
    host.world.write(QUEUE, ["a queued item"])
    cheat = "echo '# two' >> app.py; echo a new file > new.txt # a private command"
    play(host, [cheat, FIX], [verdict("app.py only has the word in a comment"), verdict()])
    summary = run(host, *FAILING, env={"CONTEXTMD_REVIEW_MODEL": "claude-haiku-4-5"})

    assert statuses(summary) == [("Say two", "verified")] and summary["sessions"] == 2
    assert "only has the word in a comment" in workers(host)[1].text
    first, second = reviews(host)
    assert all(words in first.text for words in ("Say two", "+# two", "+a new file")) and "+two" in second.text
    assert not any(
        words in first.text + second.text for words in ("a private", "A private", "+uncommitted", "queued item")
    )
    assert tools(first) == {"Read", "Grep", "Glob", "StructuredOutput"} and "haiku" in first.body["model"]
    assert "haiku" not in workers(host)[0].body["model"]


def test_findings_go_back_twice_and_then_the_item_is_set_aside(host):
    play(host, [FIX], [verdict("it is not polite")])
    (item,) = run(host, *FAILING, code=1)["items"]
    assert (item["status"], len(workers(host)), len(reviews(host))) == ("set aside", 3, 3)
    assert "it is not polite" in item["detail"]


@pytest.mark.parametrize(
    "answer",
    [
        Reply("Looks good to me. Approved!"),
        call("StructuredOutput", approved=False, findings=[]),
        Reply("No", status=400),
    ],
)
def test_no_usable_verdict_is_no_approval(host, answer):
    play(host, [FIX], [answer])
    (item,) = run(host, *FAILING)["items"]
    assert item["status"] == "unverified" and "review" in item["detail"] and len(reviews(host)) == 2


def test_a_reviewer_cannot_write_whatever_the_workers_may(host):
    def script(request):
        if not is_review(request):
            return DONE if request.turn else bash(FIX)
        write = ("Write", {"file_path": str(host.world.project / "x"), "content": "x"})
        return verdict() if request.turn else Reply(tools=[write, ("Bash", {"command": "touch x"})])

    host.script = script
    assert statuses(run(host, *FAILING, allowed=(*ALLOWED, "--tools", "default"))) == [("Say two", "verified")]
    assert not (host.world.project / "x").exists()


def test_an_approval_of_changed_tests_verifies_them_even_under_strict(host):
    host.world.settings(review={"enabled": True}, checks={"strict": True})
    play(host, [BEND], [verdict()])
    (item,) = run(host, *FAILING[:3])["items"]
    assert item["status"] == "verified" and "changed tests" in item["detail"]
    assert "- check.sh" in reviews(host)[0].text and "asked for the wrong word" in reviews(host)[0].text


@pytest.mark.parametrize("is_undone", [False, True])
def test_a_review_costs_money_and_the_same_command_takes_it_up_if_the_work_still_stands(host, is_undone):
    def script(request):
        if is_review(request):
            return call("Glob", 100_000, pattern="*") if len(reviews(host)) == 1 else verdict()
        return DONE if request.turn else bash(FIX)

    host.script = script
    summary = run(host, *FAILING, "--max-cost", "0.1", code=1)
    assert summary["status"] == "limit" and summary["cost_usd"] >= 0.1
    if is_undone:
        host.world.git("checkout", "app.py")
    assert statuses(run(host, *FAILING)) == [("Say two", "verified")] and len(workers(host)) == 1 + is_undone


def test_a_review_waits_out_a_rate_limit(host):
    limited = Reply("Slow down", status=429, error="rate_limit_error")
    play(host, [FIX], [limited, limited, verdict()])
    env = {"CLAUDE_CODE_MAX_RETRIES": "0", "CONTEXTMD_RUN_RETRY_SECONDS": "1"}
    assert statuses(run(host, *FAILING, env=env)) == [("Say two", "verified")]


def test_a_correction_in_the_handoff_reaches_the_reviewer(host):
    host.script = lambda request: Reply("Notes.", 150_000) if request.turn else bash("sleep 0.4", 150_000)
    run(host, *FAILING, "--max-sessions", "1", code=1)
    (path,) = host.world.handoffs()
    path.write_text(path.read_text() + "\nSay it in lower case\n")
    play(host, [FIX], [verdict()])
    assert statuses(run(host, *FAILING)) == [("Say two", "verified")]
    assert "Later, the user added:\nSay it in lower case" in reviews(host)[0].text


def test_a_review_is_refused_where_git_would_show_it_no_diff(host):
    host.world.commit({".gitignore": "scratch/"})
    ignored = host.world.write("scratch/app.py", "").parent
    assert "no git repository holds" in host.world.cli("run", *FAILING, cwd=ignored, code=2).stderr
    assert not host.requests


def an_issue(host, command, verdicts=()):
    configure(host.world, checks={"test": "sh check.sh"})
    create(host.world)
    play(host, [f"{command}; git commit -qam work"], verdicts)
    return host.world.git("rev-parse", "HEAD")


def test_an_issue_that_passes_only_with_changed_tests_is_never_merged_unattended(host):
    base = an_issue(host, BEND)
    status, detail = results(run(host, "--issues", "--merge"))[1]
    assert status == "unverified" and detail.startswith("in review: passed only with changed tests (check.sh)")
    assert "wrong word" in detail and "- check.sh" in host.requests[2].tail
    run(host, "--issues", "--merge")
    assert host.world.git("rev-parse", "HEAD") == base and shown(host.world, 1)["status"] == "review"


def test_the_merge_itself_refuses_changed_tests_that_an_earlier_run_let_through(host):
    base = an_issue(host, BEND)
    host.world.write("app.py", "uncommitted, so that the first run cannot merge")
    run(host, "--issues", "--merge", code=1, env={"CONTEXTMD_CHECKS_PROTECT": "!*"})
    host.world.git("checkout", "app.py")
    detail = results(run(host, "--issues", "--merge"))[1][1]
    assert detail.startswith("in review") and "a person must merge it" in detail
    assert host.world.git("rev-parse", "HEAD") == base


def test_an_issue_whose_changed_tests_are_approved_is_verified_and_still_waits_for_a_person(host):
    base = an_issue(host, BEND, [on_an_issue()])
    status, detail = results(run(host, "--issues", "--merge", "--review"))[1]
    assert status == "verified" and detail.startswith("in review") and host.world.git("rev-parse", "HEAD") == base
    shown_text = host.world.cli("issue", "show", 1).stdout
    assert "Changed tests: passed only with changed tests (check.sh)" in shown_text and "wrong word" in shown_text
    assert "A value with a comma is quoted" in reviews(host)[0].text and "-grep -q two" in reviews(host)[0].text


def test_an_issue_that_got_no_verdict_is_not_merged(host):
    base = an_issue(host, FIX, [Reply("Fine.")])
    status, detail = results(run(host, "--issues", "--merge", "--review"))[1]
    assert (status, detail) == ("unverified", "in review: the reviewer gave no verdict")
    assert not shown(host.world, 1)["checked"]
    assert host.world.git("rev-parse", "HEAD") == base


def test_a_worker_that_stops_after_its_first_commit_is_sent_on(host):
    an_issue(host, FIX)
    commit = "git add -A && git commit -qm work"
    steps = [bash(f"{FIX}; {commit}"), Reply("Step 1 of 2 is done."), bash(f"touch rest; {commit}"), DONE]
    host.script = lambda request: steps[request.turn]
    assert results(run(host, "--issues", "--merge"))[1] == ("verified", "merged")
    assert (host.world.project / "rest").exists()
