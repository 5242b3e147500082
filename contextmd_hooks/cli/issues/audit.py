"""`context-md audit`."""

from __future__ import annotations

import click

from ...core import text
from ...core.errors import Error
from ...issues.store import audit as log
from ...issues.store import store, untrusted
from ..options import Group, json_option
from ..output import in_words, say, show, show_json, table
from .repository import NUMBER, here, number_argument, show_items

_COLUMNS = ("at", "issue", "action", "by")


@click.group(cls=Group, example="context-md audit list 7")
def audit() -> None:
    """Every change and gate result, hash-chained by the store's history."""


@audit.command("list", example="context-md audit list 7")
@click.argument("number", metavar="[N]", type=NUMBER, required=False)
@json_option
def list_events(number: int | None, as_json: bool) -> None:
    """List what happened to every issue, or to issue N, oldest first and in UTC."""
    repo = here()
    uid = None if number is None else store.read(repo).get(number).uid
    events = [event for event in log.events(repo) if uid in (None, event["uid"])]
    if as_json:
        show_json(events)
    elif events:
        hidden = (*_COLUMNS, "uid", "digest", "id", "items", "exit_codes")
        details = [
            " ".join(f"{key}={in_words(value)[:40]}" for key, value in e.items() if key not in hidden) for e in events
        ]
        table(
            ("TIME", "N", "ACTION", "BY", "DETAIL"),
            ([*(e.get(c) for c in _COLUMNS), d] for e, d in zip(events, details)),
        )
    else:
        say("Nothing is recorded yet.")


@audit.command(example="context-md audit verify")
@json_option
def verify(as_json: bool) -> int:
    """Check that the log is whole. The exit code is 1 if it is not."""
    repo = here()
    problems, tip = log.verify(repo), repo.git.resolve(store.REF)
    if as_json:
        show_json({"ok": not problems, "problems": problems, "tip": tip or None})
    else:
        show(
            "\n".join(problems) or f"The log is whole: {text.plural(len(log.events(repo)), 'event')}, up to {tip[:12]}."
        )
    return int(bool(problems))


@audit.command(example="context-md audit certificate 7")
@number_argument
@json_option
def certificate(number: int, as_json: bool) -> None:
    """Show the checklist that an issue was merged with, and the commit that it is for."""
    issue = store.read(here()).get(number)
    found, gate = issue.certificate, issue.certificate.gate if issue.certificate else issue.gate
    if not found and not (gate and gate.passed):
        raise Error(
            f"Issue {number} has neither passed its gate nor been merged.", f"context-md validate {number} --dod"
        )
    commit = found.commit if found else gate.commit if gate else ""
    if as_json:
        merged = found.model_dump(include={"base", "base_commit", "at"}) if found else None
        show_json(
            {
                "issue": number,
                "uid": issue.uid,
                "commit": commit,
                "merged": merged,
                "gate": gate.model_dump() if gate else None,
            }
        )
        return
    show(f"Issue {number} ({issue.uid}): {untrusted.title(issue)}", bold=True)
    show(
        f"Commit {commit}, "
        + (f"merged into {found.base} at {found.base_commit[:12]}, {found.at}" if found else "not merged yet")
    )
    if gate:
        show(f"The {gate.role}'s gate {'passed' if gate.passed else 'FAILED'} on {gate.commit[:12]}, {gate.at}:")
        show_items(gate.items)
    else:
        show("It was merged without its gate having run on that commit.", "yellow")
