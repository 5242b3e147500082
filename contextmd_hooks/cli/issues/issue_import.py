"""`context-md issue import`."""

from __future__ import annotations

import os

import click

from ...core import paths, text
from ...issues.store import store, texts
from ...issues.store.model import CLOSED, OPTIONAL_LABEL, Issue
from ..options import Command, json_option
from ..output import say, show_json, warn
from . import issue_view
from .body_options import warn_of_secrets
from .repository import changing, mention_unfetched

_MOST_WARNINGS = 10


@click.command("import", cls=Command, example="context-md issue import .taskmaster/tasks/tasks.json")
@click.argument("file")
@json_option
def import_file(file: str, as_json: bool) -> None:
    """Make an issue of each item of a plan, or of a beads issues.jsonl. Importing again adds only what is new."""
    # The other `issue` commands need not load these.
    from ...issues.lifecycle import plan_import
    from ...runner.plans.plan_file import PlanFile

    plan_file = PlanFile(file, os.getcwd())
    plan = plan_file.as_it_stands()
    with changing() as repo:
        mention_unfetched(repo)
        name = paths.shown(plan_file.path, os.path.realpath(repo.here.folder))
        imported = plan_import.import_plan(repo, plan, name)

    retitled = [
        f'{item.id} is now "{text.line(item.title, 60)}". Issue {issue.number}, made of it before, is left as it is.'
        for issue, item in imported.known
        if text.line(texts.cleaned_line(issue.title)) != text.line(texts.cleaned_line(item.title))
    ]
    for warning in plan.warnings + retitled[:_MOST_WARNINGS]:
        warn(warning)
    warn_of_secrets(imported.about_secrets)
    if as_json:
        snapshot = store.read(repo)
        new = [issue_view.summary_json(snapshot, snapshot.same(issue)) for issue in imported.new]
        show_json({"imported": new, "already_there": [issue.number for issue, _ in imported.known]})
    else:
        _report(imported.new, len(imported.known))


def _report(new: list[Issue], known: int) -> None:
    closed = sum(issue.status == CLOSED for issue in new)
    optional = sum(OPTIONAL_LABEL in issue.labels for issue in new)
    if new:
        say(f"Imported {text.plural(len(new), 'issue')}: {len(new) - closed:,} open, {closed:,} closed.")
    if known:
        say(f"{text.plural(known, 'item')} had been imported before." + ("" if new else " Nothing is new."))
    if optional:
        say(f"Optional, and not ready until the label {OPTIONAL_LABEL} is removed: {text.plural(optional, 'issue')}.")
    if len(new) > closed + optional:
        say("To work through them: context-md run --issues --jobs 2 --merge")
