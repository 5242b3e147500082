"""Printing what has been done on an issue, for `issue show`, `subagent status` and `audit certificate`."""

from __future__ import annotations

import textwrap

from ...core import text
from ...issues.reports.work import Work
from ...issues.store import changes
from ...issues.store.checklist import UNCHECKED, Gate
from ...issues.store.comments import Comment
from ...issues.store.hand_ins import Change, HandIn, Review
from ..output import show
from .repository import show_items


def show_work(work: Work, number: int) -> None:
    if work.change:
        _show_change(work.change, number)
    if work.gate:
        _show_gate(work.gate)
    show_objections(work.rejections, work.changed_tests, in_full=False)
    for hand_in in work.hand_ins:
        _show_hand_in(hand_in)
    if work.spent:
        sessions = text.plural(work.spent.sessions, "session")
        show(f"\nCost: {work.spent.dollars} for {work.spent.tokens:,} tokens, in {sessions}")


def show_objections(rejections: list[Comment], changed_tests: str, *, in_full: bool) -> None:
    if rejections or changed_tests:
        show()
    for rejection in rejections:
        heading = f"Rejected at {rejection.commit[:12] or 'an unseen commit'} by {rejection.signature}, {rejection.at}:"
        show(
            f"{heading}\n{_indented(rejection.words)}" if in_full else f"{heading} {text.line(rejection.words)}",
            "yellow",
        )
    if changed_tests:
        show(f"Changed tests: {changed_tests}", "yellow")


def _show_change(change: Change, number: int) -> None:
    show(f"\nWork: {changes.in_words(change)} (context-md issue diff {number})", bold=True)
    if change.commit_count > len(change.commits):
        show(f"  {change.commit_count - len(change.commits):,} earlier commits, and")
    for commit in change.commits:
        show(f"  {commit.id[:12]} {commit.subject}")
    for file in change.files:
        counts = f"+{file.added} -{file.removed}"
        show(f"  {counts:<12} {text.line(file.path, 200)}")
    if change.file_count > len(change.files):
        show(f"  and {change.file_count - len(change.files):,} more files")


def _show_gate(gate: Gate) -> None:
    show(f"\nThe {gate.role}'s gate {'passed' if gate.passed else 'FAILED'} on {gate.commit[:12]}", bold=True)
    show_items([item for item in gate.items if item.state != UNCHECKED])
    unchecked = [item.name for item in gate.items if item.state == UNCHECKED]
    if unchecked:
        show(f"  {UNCHECKED:<10} {', '.join(unchecked)}", "yellow")


def _show_hand_in(hand_in: HandIn) -> None:
    show(f"\nHanded in by the {hand_in.role} at {hand_in.commit[:12]}, {hand_in.at}", bold=True)
    if hand_in.summary:
        show(_indented(hand_in.summary))
    if hand_in.test_reasons and hand_in.test_reasons not in hand_in.summary:
        show(_indented(f"On the changed tests: {hand_in.test_reasons}"))
    if hand_in.warning:
        show(f"  Its gate warned: {hand_in.warning}", "yellow")
    if hand_in.review:
        _show_review(hand_in.review)


def _show_review(review: Review) -> None:
    if review.approved:
        show("  The review approved it.", "green")
    else:
        show(f"  It was not reviewed: {review.problem}.", "yellow")
    for criterion in review.criteria:
        show(f"  [{'x' if criterion.met else ' '}] {criterion.text}: {criterion.evidence}")


def _indented(words: str) -> str:
    return textwrap.indent(words, "  ")
