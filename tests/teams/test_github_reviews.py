"""Reviews of an issue's pull request, and its description."""

import pytest

from contextmd_hooks.issues.lifecycle import completion
from contextmd_hooks.issues.store import store
from contextmd_hooks.issues.store.hand_ins import Criterion, Review
from contextmd_hooks.issues.store.repo import Repo

from ..issues.helpers import clone, shown, spawn, worked_on

PULL = 2


@pytest.fixture
def in_review(team, github):
    worked_on(team)
    assert team.json("subagent", "complete", 1)["pull_request"].endswith(f"/{PULL}")
    return team


def feedback(world):
    return [comment["body"] for comment in shown(world, 1)["comments"] if comment["kind"] == "rejection"]


def mend(world, **options):
    world.commit({"file1.txt": "mended\n"}, "Mend", spawn(world, 1))
    world.cli("subagent", "complete", 1, **options)


def test_requested_changes_stop_the_merge_and_reach_the_worker_once(in_review, github):
    team = in_review
    review = github.review(PULL, "Quote the header too.")
    github.line_comment(review, "file1.txt", 7, "Off by one", original_start_line=5)
    github.line_comment(review, "file1.txt", 1, "Zebra one", user="stranger")
    github.line_comment(github.review(PULL, state="COMMENTED"), "file1.txt", 1, "Zebra two")
    for issue in github.issues.values():
        issue["updated_at"] = "2020-01-01T00:00:00Z"  # so that the list of changes has neither
    base = team.git("rev-parse", "main")

    assert team.json("sync", "--dry-run")["github_pulled"] == [1] and shown(team, 1)["status"] == "review"
    assert team.cli("issue", "merge", 1, code=None).returncode and team.git("rev-parse", "main") == base
    (comment,) = shown(team, 1, env={"CONTEXTMD_ISSUE": "1"})["comments"]
    assert (comment["author"], comment["agent"], comment["kind"]) == ("writer", None, "rejection")
    assert '"by":"writer"' in team.git("log", "-1", "--grep", '"action":"reject"', "refs/context/store")

    tree = spawn(team, 1)
    context = (tree / ".agent-context/context-1.md").read_text()
    assert "Quote the header too." in context and "file1.txt:5-7: Off by one" in context and "Zebra" not in context
    assert "writer has rejected this work" in team.cli("subagent", "complete", 1, code=1).stdout
    team.commit({"file1.txt": "mended\n"}, "Mend", tree)
    assert team.json("subagent", "complete", 1)["pull_request"].endswith(f"/{PULL}")
    team.cli("issue", "merge", 1)
    assert shown(team, 1)["status"] == "closed" and len(feedback(team)) == 1 and not github.comments


def test_outsiders_and_withdrawn_requests_count_for_nothing(in_review, github):
    for outsider in ("reader", "stranger", "github-actions[bot]"):
        github.line_comment(github.review(PULL, "No", outsider), "file1.txt", 1, "No")
    github.review(PULL, "Dismissed", "maintainer", "DISMISSED")
    github.review(PULL, "Second thoughts"), github.review(PULL, state="APPROVED")
    github.review(PULL, "A draft", state="PENDING")
    in_review.cli("sync", "--pull")
    assert shown(in_review, 1)["status"] == "review" and not shown(in_review, 1)["comments"]

    github.line_comment(github.review(PULL), "file1.txt", None, "Rename this file")
    github.review(PULL, "A remark", state="COMMENTED"), github.review(PULL, user="maintainer", state="APPROVED")
    in_review.cli("sync", "--pull")
    (words,) = feedback(in_review)
    assert words.endswith("\n\nfile1.txt: Rename this file")


def test_two_clones_make_one_comment_and_a_second_reviewer_is_heard(in_review, github):
    other = clone(in_review)
    github.review(PULL, "First")
    other.cli("sync", "--pull"), in_review.cli("sync"), other.cli("sync")
    github.review(PULL, "Second", "maintainer")
    in_review.cli("sync")
    assert [words.split()[-1] for words in feedback(in_review)] == ["First", "Second"] and not github.comments
    github.calls.clear()
    assert "Everything is in sync" in in_review.cli("sync").stdout
    assert [path for _, path in github.calls] == ["issues", "issues/comments", "pulls/2/reviews"]


def test_a_review_made_while_a_worker_has_the_issue_waits_and_rejects_only_its_commit(in_review, github):
    team = in_review
    team.cli("issue", "reject", 1, "--body", "Mend it")
    tree = spawn(team, 1)
    github.review(PULL, "Also the footer")
    team.cli("sync")
    assert shown(team, 1)["status"] == "in_progress"
    team.commit({"file1.txt": "mended\n"}, "Mend", tree)
    team.cli("subagent", "complete", 1, env={"CONTEXTMD_MODE": "local"})
    team.cli("sync", "--pull")
    assert shown(team, 1)["status"] == "open" and "the work last handed in is" in feedback(team)[-1]
    spawn(team, 1), team.cli("subagent", "complete", 1)
    assert shown(team, 1)["status"] == "review"


def test_a_review_does_not_undo_a_merge(in_review, github):
    github.review(PULL, "No"), github.merge(PULL), in_review.cli("sync")
    assert shown(in_review, 1)["status"] == "review" and not feedback(in_review)


def test_reviews_that_cannot_be_read_are_reported(in_review, github):
    github.faults.append(("GET", "pulls/2/reviews", False, 403, {}, "Resource not accessible by integration"))
    assert "reviews of issue 1 cannot be read" in in_review.json("sync", code=1)["problems"][0]
    github.faults += [("GET", "pulls/2/reviews", False, 403, {}, "Resource not accessible by integration")] * 2
    assert "cannot be read" in in_review.json("issue", "merge", 1, code=1)["reason"]


def test_closing_unmerged_work_there_is_not_done_until_its_merge_is_seen(in_review, github):
    github.edit(1, state="closed"), in_review.cli("sync")
    assert shown(in_review, 1)["not_done"]
    github.merge(PULL), in_review.cli("sync")
    found = shown(in_review, 1)
    assert (found["status"], found["not_done"]) == ("closed", False)


def test_a_merge_is_seen_although_a_hand_in_forgot_the_pull_request(in_review, github):
    in_review.cli("issue", "reject", 1, "--body", "Mend it")
    mend(in_review, env={"CONTEXTMD_MODE": "local"})
    github.review(PULL, state="APPROVED"), github.merge(PULL), github.edit(1, state="closed")
    in_review.cli("sync")
    found = shown(in_review, 1)
    assert (found["status"], found["not_done"]) == ("closed", False)


def test_the_description_shows_the_models_account_and_is_renewed_unless_edited(team, github, in_process):
    worked_on(team)
    repo = Repo(str(team.project))
    criteria = [Criterion(text="A comma is quoted", met=True, evidence="Resolves GH-8, says @ada")]
    summary = "Fixes #7 and fixes https://github.com/team/app/issues/9\n```\n<!-- @team/all"
    account = completion.Account(summary=summary, review=Review(approved=True, criteria=criteria))
    issue = completion.complete(repo, store.read(repo).get(1), account).issue
    store.update(repo, issue, "gate", {"gate": issue.gate.model_copy(update={"changed_tests": "test_a is gone"})})
    team.cli("sync")
    body = github.issues[PULL]["body"]
    assert body.startswith("Closes #1\n") and "Met: A comma is quoted" in body and "test_a is gone" in body
    assert "Fixes #7" in body.replace("\u200b", "") and body.count("```") == 6
    assert not [link for link in ("#7", "GH-8", "issues/9", "@ada", "@team") if link in body]

    team.cli("issue", "reject", 1, "--body", "Mend it"), mend(team)
    assert shown(team, 1)["status"] == "review" and "Fixes" not in github.issues[PULL]["body"]
    edited = "Mine. " + github.issues[PULL]["body"]
    github.edit(PULL, body=edited), team.cli("issue", "reject", 1, "--body", "Again")
    team.commit({"more": ""}, "More", spawn(team, 1)), team.cli("subagent", "complete", 1)
    assert github.issues[PULL]["body"] == edited
