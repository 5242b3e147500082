"""`context-md validate`."""

from __future__ import annotations

import click

from ...core import text
from ...issues.briefing import preflight, task_rules
from ...issues.gate import gate
from ...issues.store import notes, store, untrusted
from ...issues.store.checklist import FAILED, UNCHECKED, WARNING, Item
from ...issues.store.repo import Repo
from ..options import Command, json_option
from ..output import say, show, show_json
from .repository import here, item_json, number_argument, role_option, show_items


@click.command(cls=Command, example="context-md validate 7 --dod")
@number_argument
@click.option("--task", is_flag=True, help="Could a stranger do it? This is the default.")
@click.option("--pre-exec", is_flag=True, help="Can work begin?")
@click.option("--dod", is_flag=True, help="Is it done? Runs the project's checks on the branch's tip.")
@click.option("--all", "everything", is_flag=True, help="All three.")
@click.option("--commit", default="", metavar="REV", help="Judge this commit instead of the branch's tip.")
@click.option("--report", default="", hidden=True)  # how `run` hears of changed tests
@role_option
@json_option
def validate(
    number: int,
    task: bool,
    pre_exec: bool,
    dod: bool,
    everything: bool,
    commit: str,
    report: str,
    role: str | None,
    as_json: bool,
) -> int:
    """Check an issue. The exit code is 1 if an item failed; each comes with its remedy."""
    repo = here()
    snapshot = store.read(repo)
    issue = snapshot.get(number)
    if commit:
        commit = _resolve_commit(repo, commit)

    none_chosen = not (task or pre_exec or dod)
    checklists: dict[str, list[Item]] = {}
    if everything or task or none_chosen:
        checklists["task"] = task_rules.check_task(repo, snapshot, untrusted.readable(issue))
    if everything or pre_exec:
        checklists["pre_exec"] = preflight.check(repo, snapshot, issue)
    if everything or dod:
        checklists["dod"] = gate.run(repo, issue, commit=commit, role=role or "", report=report).items
    notes.refresh(repo)

    if as_json:
        _show_as_json(number, checklists)
    else:
        _show_as_text(number, role or issue.effective_role, checklists)
    return 1 if _count(checklists, FAILED) else 0


def _resolve_commit(repo: Repo, revision: str) -> str:
    commit = repo.here.resolve(f"{revision}^{{commit}}")
    if not commit:
        raise click.UsageError("--commit does not name a commit.")
    return commit


def _count(checklists: dict[str, list[Item]], state: str) -> int:
    return sum(item.state == state for items in checklists.values() for item in items)


def _first_failure(checklists: dict[str, list[Item]]) -> str:
    """The last line is all that a run's summary quotes."""
    item = next(item for items in checklists.values() for item in items if item.state == FAILED)
    return text.line(f"{item.name}: {item.detail}")


def _show_as_json(number: int, checklists: dict[str, list[Item]]) -> None:
    report: dict[str, object] = {"issue": number, "passed": _count(checklists, FAILED) == 0}
    for kind, items in checklists.items():
        report[kind] = [item_json(item) for item in items]
    show_json(report)


def _show_as_text(number: int, role: str, checklists: dict[str, list[Item]]) -> None:
    titles = {"task": "Task", "pre_exec": "Pre-flight", "dod": f"Definition of Done, {role}"}
    for kind, items in checklists.items():
        say(titles[kind])
        show_items(items)

    failed = _count(checklists, FAILED)
    unchecked = _count(checklists, UNCHECKED)
    summary = f"{failed} failed ({_first_failure(checklists)})" if failed else "nothing failed"
    warnings = [item.name for items in checklists.values() for item in items if item.state == WARNING]
    if warnings:
        summary += f"; {text.plural(len(warnings), 'warning')} ({', '.join(warnings)})"
    if unchecked:
        summary += f"; {unchecked} unchecked"
    show(f"Issue {number}: {summary}.", bold=True)
