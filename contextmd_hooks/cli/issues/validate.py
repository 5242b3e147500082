"""`context-md validate`."""

from __future__ import annotations

import click

from ...issues.briefing import preflight, task_rules
from ...issues.gate import gate
from ...issues.store import notes, store, untrusted
from ...issues.store.model import FAILED, UNCHECKED, Item
from ..options import Command, json_option
from ..output import say, show, show_json
from .repository import here, item_json, number_argument, role_option, show_items

_TITLES = {"task": "Task", "pre_exec": "Pre-flight", "dod": "Definition of Done"}


@click.command(cls=Command, example="context-md validate 7 --dod")
@number_argument
@click.option("--task", is_flag=True, help="Could a stranger do it? This is the default.")
@click.option("--pre-exec", is_flag=True, help="Can work begin?")
@click.option("--dod", is_flag=True, help="Is it done? Runs the project's checks on the branch's tip.")
@click.option("--all", "everything", is_flag=True, help="All three.")
@click.option("--commit", default="", metavar="REV", help="Judge this commit instead of the branch's tip.")
@role_option
@json_option
def validate(number: int, everything: bool, commit: str, role: str | None, as_json: bool, **chosen: bool) -> int:
    """Check an issue. The exit code is 1 if an item failed; each comes with its remedy."""
    repo = here()
    snapshot = store.read(repo)
    issue = snapshot.get(number)
    if commit and not (commit := repo.here.resolve(f"{commit}^{{commit}}")):
        raise click.UsageError("--commit does not name a commit.")
    results: dict[str, list[Item]] = {}
    if everything or chosen["task"] or not any(chosen.values()):
        results["task"] = task_rules.check_task(repo, snapshot, untrusted.readable(issue))
    if everything or chosen["pre_exec"]:
        results["pre_exec"] = preflight.check(repo, snapshot, issue)
    if everything or chosen["dod"]:
        results["dod"] = gate.run(repo, issue, commit=commit, role=role or "").items
    notes.refresh(repo)
    states = [item.state for items in results.values() for item in items]
    if as_json:
        checks = {kind: [item_json(item) for item in items] for kind, items in results.items()}
        show_json({"issue": number, "passed": FAILED not in states, **checks})
    else:
        for kind, items in results.items():
            say(_TITLES[kind] + (f", {role or issue.effective_role}" if kind == "dod" else ""))
            show_items(items)
        unchecked = f"; {states.count(UNCHECKED)} unchecked" if UNCHECKED in states else ""
        show(f"Issue {number}: {states.count(FAILED) or 'nothing'} failed{unchecked}.", bold=True)
    return int(FAILED in states)
