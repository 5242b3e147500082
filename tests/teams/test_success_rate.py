"""What counts against the success rate, and what does not."""

import pytest

from contextmd_hooks.issues.reports import history, metrics
from contextmd_hooks.issues.sharing import claims
from contextmd_hooks.issues.store import notices, store, transitions, verdicts
from contextmd_hooks.issues.store.hand_ins import Cost
from contextmd_hooks.issues.store.model import REVIEWER, Issue
from contextmd_hooks.issues.store.repo import Repo

from ..issues.helpers import configure, create, spawn, worked_on
from ..support.backdating import asked, claimed, filed, handed_in, happened, merged, taken


@pytest.fixture
def issues(repo, in_process):
    return Repo(str(repo.project))


def figures(world, role=""):
    found = world.json("metrics", "show")
    return found["by_role"][role] if role else found["overall"]


def outcome(world, role=""):
    found = figures(world, role)
    return found["succeeded"], found["judged"], found["failures"]


def test_a_rejection_counts_once_and_for_good(repo):
    worked_on(repo)
    repo.cli("subagent", "complete", 1)
    assert figures(repo)["success_rate"] == 100
    repo.cli("issue", "reject", 1, "--body", "Quote the header too")
    tree = spawn(repo, 1)
    repo.cli("subagent", "complete", 1, code=1)
    repo.commit({"header.txt": "quoted"}, cwd=tree)
    repo.cli("subagent", "complete", 1)
    repo.cli("issue", "merge", 1)
    found = figures(repo)
    assert (found["success_rate"], found["mean_revisions"], found["failures"]) == (0, 1, {"rejected in review": 1})


def test_a_conflict_counts_once(repo):
    worked_on(repo, {"a.txt": "ours\n"})
    repo.cli("subagent", "complete", 1)
    repo.commit({"a.txt": "theirs\n"})
    repo.cli("issue", "merge", 1, code=1)
    repo.commit({"b.txt": "no help\n"}, cwd=spawn(repo, 1))
    repo.cli("subagent", "complete", 1, code=1)
    assert outcome(repo) == (0, 1, {"merge conflict": 1})
    assert figures(repo)["mean_revisions"] == 1


def test_failing_together_with_the_base_is_one_revision(repo):
    configure(repo, checks={"test": "test ! -e a || test ! -e b"})
    worked_on(repo, {"a": "1"})
    repo.cli("subagent", "complete", 1)
    repo.commit({"b": "1"})
    repo.cli("issue", "merge", 1, code=1)
    assert outcome(repo) == (0, 1, {"tests": 1, "failed with its base": 1})
    assert figures(repo)["mean_revisions"] == 1


def test_the_reviewer_roles_rejection_counts_against_the_engineer(repo):
    worked_on(repo)
    repo.cli("subagent", "complete", 1)
    review = "- [ ] Tests\n## Decision\nRejected\n## Feedback\nAdd tests.\n"
    repo.commit({"docs/reviews/REVIEW-1.md": review}, cwd=spawn(repo, 1, "--role", "reviewer"))
    repo.cli("subagent", "complete", 1)
    assert outcome(repo, "engineer") == (0, 1, {"rejected in review": 1})
    assert outcome(repo, "reviewer") == (1, 1, {})


def test_passing_on_completes_the_role_and_a_runs_reviewer_rejects_the_next(repo, issues):
    feature = claimed(issues, "Feature", 3, type="feature")

    def pass_on(draft, latest):
        transitions.apply(latest, transitions.PASSED_ON, "engineer")
        return draft.put(latest, "pass on", role="architect", to="engineer")

    def reject(draft, latest):
        return notices.record_rejection(draft, latest, notices.rejection(draft, latest, "a" * 40, "No", REVIEWER))

    happened(issues, feature, 2, pass_on)
    assert (figures(repo)["completed"], figures(repo)["success_rate"]) == (0, None)
    taken(issues, feature, 1)
    happened(issues, feature, 0, reject)
    assert outcome(repo, "architect") == (1, 1, {})
    assert outcome(repo) == outcome(repo, "engineer") == (0, 1, {"rejected in review": 1})


def test_a_reopening_counts_but_an_undo_a_question_and_a_duplicate_do_not(repo, issues):
    verdicts.take_back(issues, merged(issues, "Undone", 5, 1), "engineer")
    asked(issues, filed(issues, "Asks", 5), 1, "Which?")
    verdicts.close(issues, filed(issues, "Duplicate", 5))
    verdicts.reopen(issues, claimed(issues, "Freed", 5))
    assert outcome(repo) == (1, 1, {})
    repo.cli("issue", "reopen", merged(issues, "Wrong", 5, 1).number)
    assert outcome(repo) == (1, 2, {"reopened": 1})


def test_work_that_is_closed_as_not_done_counts_until_it_is_done(repo):
    worked_on(repo)
    repo.cli("subagent", "complete", 1)
    repo.cli("issue", "close", 1)
    spawn(repo, create(repo)["number"])
    repo.cli("issue", "close", 2)
    assert outcome(repo) == (0, 2, {"closed as not done": 2})
    repo.cli("issue", "close", 1, "--done")
    assert outcome(repo) == (1, 2, {"closed as not done": 1})


def test_work_that_is_set_aside_counts_until_it_is_completed(repo, issues):
    issue = claimed(issues, "Hard", 5)

    def set_aside(draft, latest):
        transitions.set_aside(latest, "run.log")
        return draft.put(latest, "set aside")

    claims.release(issues, happened(issues, issue, 0, set_aside), "set aside")
    assert outcome(repo) == (0, 1, {"set aside": 1})
    assert [week["success_rate"] for week in repo.json("metrics", "show")["by_week"].values()][-1] == 0
    repo.commit({"a": "1"}, cwd=spawn(repo, 1))
    repo.cli("subagent", "complete", 1)
    assert outcome(repo) == (1, 1, {"set aside": 1})


def test_changed_tests_are_no_success_while_they_wait(repo, issues):
    handed_in(issues, filed(issues, "Rounding", 5), 1, "Done", changed_tests="it passes only with its changes")
    assert outcome(repo) == (0, 1, {})
    repo.cli("issue", "close", 1, "--done")
    assert outcome(repo) == (1, 1, {})


def test_one_failure_among_thousands_is_not_rounded_to_none():
    histories = [history.History(Issue(number=number, title=""), "engineer") for number in range(3000)]
    for each in histories:
        each.add_event({"action": "complete", "at": "2026-01-01T00:00:00Z"})
    histories[0].add_event({"action": "reject", "at": "2026-01-02T00:00:00Z"})
    assert metrics.measure(histories).overall.success_rate == 99.9


def test_cost_is_counted_in_all_by_role_and_by_week(repo, issues):
    issue = filed(issues, "Unfinished", 500)
    assert (figures(repo)["tokens"], figures(repo)["cost_usd"]) == (None, None)

    def spend(**cost):
        def add(draft, latest):
            latest.costs.append(Cost(**cost))
            return draft.put(latest, "cost")

        return add

    happened(issues, issue, 336, spend(role="architect", tokens=1000, usd=0.5))
    happened(issues, issue, 0, spend(role="engineer", tokens=2_000_000, usd=2, is_estimated=True))
    assert [week["cost_usd"] for week in repo.json("metrics", "show")["by_week"].values()] == [0.5, None, 2]
    rows = repo.cli("metrics", "export", "--format", "csv").stdout.splitlines()
    assert {"overall,,tokens,2001000", "overall,,cost_usd,2.5", "role,architect,cost_usd,0.5"} <= set(rows)
    assert "Tokens 2.0 M · Cost about $2.50" in repo.cli("dashboard").stdout


def test_times_are_hours_in_json_and_words_on_a_screen(repo, issues):
    issue = filed(issues, "Quick", 1)
    store.update(issues, issue, "claim", {}, role="engineer", at="2026-01-01T10:00:00Z")
    store.update(issues, issue, "complete", {}, role="engineer", at="2026-01-01T10:04:00Z")
    claimed(issues, "Quiet", 1, body="stuck_threshold: 1 min")
    assert figures(repo)["median_hours"] == 0.0667
    assert all(" 4 min" in repo.cli(*command).stdout for command in (["metrics", "show"], ["dashboard"]))
    assert all(" 1 min" in repo.cli(*command).stdout for command in (["issue", "stuck"], ["status"], ["dashboard"]))
