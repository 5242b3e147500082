"""`context-md audit`."""

from __future__ import annotations

import click

from ...core import text
from ...core.errors import Error
from ...issues.reports.work import rejection_json
from ...issues.store import store, untrusted
from ...issues.store.audit import Entry, events, verify
from ...issues.store.checklist import Certificate, Gate
from ...issues.store.comments import signature
from ...issues.store.model import Issue
from ..options import NUMBER, Group, json_option
from ..output import in_words, say, show, show_json, table
from . import work_view
from .repository import here, number_argument, show_items

_COLUMNS = ("at", "issue", "action", "by")
# The keys that the DETAIL column leaves out.
_NOT_DETAILS = (*_COLUMNS, "agent", "uid", "digest", "id", "items", "exit_codes")
_MAX_DETAIL_LENGTH = 40


@click.group(cls=Group, example="context-md audit list 7")
def audit() -> None:
    """Every change and gate result, hash-chained by the store's history."""


@audit.command("list", example="context-md audit list 7")
@click.argument("number", metavar="[N]", type=NUMBER, required=False)
@json_option
def list_events(number: int | None, as_json: bool) -> None:
    """List what happened to every issue, or to issue N, oldest first and in UTC."""
    repo = here()
    if number is None:
        found = events(repo)
    else:
        uid = store.read(repo).get(number).uid
        found = [event for event in events(repo) if event["uid"] == uid]
    if as_json:
        show_json(found)
    elif found:
        table(("TIME", "N", "ACTION", "BY", "DETAIL"), [_row(event) for event in found])
    else:
        say("Nothing is recorded yet.")


def _row(event: Entry) -> list[object]:
    details = []
    for key, value in event.items():
        if key not in _NOT_DETAILS:
            details.append(f"{key}={in_words(value)[:_MAX_DETAIL_LENGTH]}")
    by = signature(event.get("by", ""), event.get("agent", ""))
    return [event["at"], event["issue"], event["action"], by, " ".join(details)]


@audit.command("verify", example="context-md audit verify")
@json_option
def verify_log(as_json: bool) -> int:
    """Check that the log is whole. The exit code is 1 if it is not."""
    repo = here()
    problems = verify(repo)
    tip = repo.git.resolve(store.REF)
    if as_json:
        show_json({"ok": not problems, "problems": problems, "tip": tip or None})
    elif problems:
        show("\n".join(problems))
    else:
        count = text.plural(len(events(repo)), "event")
        show(f"The log is whole: {count}, up to {tip[:12]}.")
    if problems:
        return 1
    return 0


@audit.command(example="context-md audit certificate 7")
@number_argument
@json_option
def certificate(number: int, as_json: bool) -> None:
    """Show the checklist that an issue was merged with, and the commit that it is for."""
    issue = store.read(here()).get(number)
    if issue.certificate:
        commit = issue.certificate.commit
        gate = issue.certificate.gate
    elif issue.gate and issue.gate.passed:
        commit = issue.gate.commit
        gate = issue.gate
    else:
        fix = f"context-md validate {number} --dod"
        raise Error(f"Issue {number} has neither passed its gate nor been merged.", fix)
    if as_json:
        show_json(_certificate_json(issue, commit, gate))
        return
    show(f"Issue {number} ({issue.uid}): {untrusted.title(issue)}", bold=True)
    show(f"Commit {commit}, {_merge_in_words(issue.certificate)}")
    _show_gate(gate)
    work_view.show_objections(issue.rejections, _changed_tests(gate), in_full=True)
    warning = _warning(issue, commit)
    if warning:
        show(f"When it was handed in: {warning}", "yellow")
    if issue.was_merged_though_rejected:
        show("It was merged although that work was rejected.", "red")


def _warning(issue: Issue, commit: str) -> str:
    hand_in = issue.hand_in_of(commit)
    return hand_in.doubt if hand_in else ""


def _changed_tests(gate: Gate | None) -> str:
    return gate.changed_tests if gate else ""


def _certificate_json(issue: Issue, commit: str, gate: Gate | None) -> dict[str, object]:
    fields: dict[str, object] = {
        "issue": issue.number,
        "uid": issue.uid,
        "commit": commit,
        "merged": None,
        "gate": None,
        "rejections": [rejection_json(comment) for comment in issue.rejections],
        "merged_though_rejected": issue.was_merged_though_rejected,
        "changed_tests": _changed_tests(gate) or None,
        "warning": _warning(issue, commit) or None,
    }
    if issue.certificate:
        fields["merged"] = issue.certificate.model_dump(include={"base", "base_commit", "at"})
    if gate:
        fields["gate"] = gate.model_dump()
    return fields


def _merge_in_words(merge: Certificate | None) -> str:
    if merge is None:
        return "not merged yet"
    return f"merged into {merge.base} at {merge.base_commit[:12]}, {merge.at}"


def _show_gate(gate: Gate | None) -> None:
    if gate is None:
        show("It was merged without its gate having run on that commit.", "yellow")
        return
    result = "passed" if gate.passed else "FAILED"
    show(f"The {gate.role}'s gate {result} on {gate.commit[:12]}, {gate.at}:")
    show_items(gate.items)
