"""The table of an issue's life, the order of its roles, and a reviewer's judgement of its criteria."""

import pytest

from contextmd_hooks.issues.store import dependency_line, roles, transitions
from contextmd_hooks.issues.store.comments import Comment, Notice
from contextmd_hooks.issues.store.hand_ins import HandIn
from contextmd_hooks.issues.store.model import STATUSES, Claim, Issue
from contextmd_hooks.runner import review_verdict

from ..support.world import ROOT
from .test_machines import assigned_attributes


def issue(**fields):
    return Issue(number=1, title="Export", **fields)


def claimed(**fields):
    found = issue(**fields)
    transitions.claim(found, Claim(uid=found.uid, owner="me", clone="here"), "engineer")
    return found


def test_the_table_has_the_statuses_that_every_release_knows():
    targets = {target for row in transitions.TRANSITIONS.values() for target in row.values()}
    assert targets == set(transitions.TRANSITIONS) == set(STATUSES)


def test_only_the_table_assigns_its_fields():
    for package in ("issues", "runner/issues", "runner/undo", "cli/issues"):
        for path in (ROOT / "contextmd_hooks" / package).rglob("*.py"):
            # A worktree has a role of its own.
            allowed = {"transitions.py": set(transitions.FIELDS), "creation.py": {"role"}}.get(path.name, set())
            assert not assigned_attributes(path) & set(transitions.FIELDS) - allowed, path


@pytest.mark.parametrize("trigger", transitions.TRANSITIONS["in_progress"])
def test_a_claim_lasts_only_while_it_is_in_progress(trigger):
    found = claimed()
    transitions.apply(found, trigger)
    assert (found.claim is not None) == (found.status == "in_progress")
    assert bool(found.closed_at) == (found.status == "closed")


@pytest.mark.parametrize(
    ("trigger", "still_wanted"),
    [(transitions.MERGE_FAILED, True), (transitions.CLAIMED, True), (transitions.REJECTED, False)],
)
def test_a_runs_wish_to_merge_outlives_a_conflict_and_not_a_rejection(trigger, still_wanted):
    found = claimed()
    transitions.hand_in(found, "engineer", to_merge=True)
    transitions.apply(found, trigger)
    assert found.awaiting_merge == still_wanted


def test_a_closed_issue_is_moved_only_by_reopening_it():
    for trigger in (transitions.CLAIMED, transitions.REJECTED, transitions.HANDED_IN, transitions.DROPPED):
        found = issue()
        transitions.close(found, is_done=True)
        transitions.apply(found, trigger)
        assert (found.status, found.is_dropped) == ("closed", False)


def test_not_done_does_not_outlive_a_reopening_by_the_first_release():
    found = issue()
    transitions.close(found, is_done=False, at="2026-01-01T00:00:00Z")
    assert found.is_dropped and not found.model_copy(update={"closed_at": "2026-02-01T00:00:00Z"}).is_dropped


@pytest.mark.parametrize(
    ("kind", "labels", "role", "following"),
    [
        ("story", [], "engineer", ""),
        ("story", [], "ux", ""),
        ("story", ["role:engineer", "role:ux"], "ux", "engineer"),
        ("story", ["role:engineer", "role:reviewer"], "engineer", ""),
        ("story", ["role:reviewer"], "reviewer", ""),
        ("feature", ["role:reviewer"], "architect", "engineer"),
        ("feature", ["role:engineer"], "architect", "engineer"),
        ("epic", [], "pm", ""),
        ("feature", [], "architect", "engineer"),
        ("feature", [], "engineer", ""),
        ("feature", [], "ux", "engineer"),
        ("feature", ["role:ux"], "ux", "engineer"),
        ("feature", ["role:architect", "role:ux"], "ux", "architect"),
        ("feature", ["role:engineer"], "engineer", ""),
    ],
)
def test_which_role_follows(kind, labels, role, following):
    assert roles.after(issue(type=kind, labels=labels), role) == following


@pytest.mark.parametrize(("reviewed", "following"), [("architect", "engineer"), ("engineer", "")])
def test_a_review_of_a_design_does_not_finish_a_feature(reviewed, following):
    hand_ins = [HandIn(role=role, commit="a") for role in (reviewed, "reviewer")]
    assert roles.after(issue(type="feature", role="reviewer", hand_ins=hand_ins), "reviewer") == following


@pytest.mark.parametrize(
    ("fields", "answers"),
    [({}, True), ({"agent": "claude code"}, True), ({"agent": "worker"}, False), ({"trusted": False}, False)],
)
def test_who_can_answer_a_question_even_with_a_slow_clock(fields, answers):
    question = Comment(author="me", agent="worker", body="Which?", notice=Notice(kind="question", comments_seen=1))
    comments = [Comment(author="me", body="Seen."), Comment(author="you", body="CSV", **fields), question]
    assert (issue(comments=comments).open_question is None) == answers


@pytest.mark.parametrize(
    ("body", "added", "removed", "result"),
    [
        ("", [3], [], "Depends on #3."),
        ("Text", [3, 4], [], "Depends on #3, #4.\n\nText"),
        ("Depends on #3.\n\nText", [4, 3], [], "Depends on #3, #4.\n\nText"),
        ("Depends on #3.\r\n\r\nText", [], [3], "Text"),
        ("Depends on #3. It is slow.", [], [3], "Depends on #3. It is slow."),
    ],
)
def test_the_line_of_dependencies(body, added, removed, result):
    assert dependency_line.with_numbers(body.replace("\r", ""), added, removed) == result


def judged(**by_number):
    criteria = {name[1:]: {"met": met, "evidence": "app.py"} for name, met in by_number.items()}
    return review_verdict.parse({"approved": True, "findings": [], "criteria": criteria}, ["Quotes", "Escapes"])


def test_an_approval_counts_only_with_every_criterion_met():
    assert judged(n1=True, n2=True).approved
    assert judged(n1=True, n2=False).findings == ['"Escapes" is not met: app.py']
    assert "every acceptance criterion" in judged(n1=True, n2="yes").problem
    assert not judged(n1=True, n2=False).approved and not judged(n1=True).approved
