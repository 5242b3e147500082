"""`context-md metrics`."""

from __future__ import annotations

import csv
import io
import os
from dataclasses import asdict

import click

from ...core import fastjson, files, paths, text
from ...issues.reports import history, learning
from ...issues.reports.metrics import LABELS, Metrics, measure, shown
from ...issues.store import store
from ...issues.store.repo import Repo
from ..options import Group, json_option
from ..output import say, show, show_json, table
from .repository import here

_days = click.option("--days", type=click.IntRange(1, 10_000), metavar="N", help="Only the last N days.")


def _measured(repo: Repo, days: int | None) -> Metrics:
    return measure(history.stories(store.read(repo)), days)


@click.group(cls=Group, example="context-md metrics show --days 30")
def metrics() -> None:
    """Measure the work from the audit log, and learn from its failures."""


@metrics.command(example="context-md metrics collect")
@_days
@json_option
def collect(days: int | None, as_json: bool) -> None:
    """Save today's figures in .agent-context/metrics/."""
    repo = here()
    found = _measured(repo, days)
    path = os.path.join(paths.agent_context(repo.root, "metrics"), f"metrics-{found.generated_at[:10]}.json")
    files.write_atomic(path, fastjson.pretty(found.model_dump()))
    show_json(found.model_dump()) if as_json else say(f"Saved {path}")


@metrics.command("show", example="context-md metrics show --days 30")
@_days
@json_option
def show_metrics(days: int | None, as_json: bool) -> None:
    """Show the figures, in all and for each role."""
    found = _measured(here(), days)
    if as_json:
        show_json(found.model_dump())
        return
    groups = {"all": found.overall, **found.by_role}
    rows: list[list[object]] = [
        [label, *(shown(g, name) for g in groups.values())] for name, (label, _) in LABELS.items()
    ]
    rows += [
        [f"Failed: {kind}", *(g.failures.get(kind, 0) for g in groups.values())] for kind in found.overall.failures
    ]
    table(("FIGURE", *map(str.upper, groups)), rows)


@metrics.command(example="context-md metrics export --format csv --output metrics.csv")
@click.option(
    "--format",
    "kind",
    type=click.Choice(("json", "csv"), case_sensitive=False),
    help="The default follows from FILE, or is json.",
)
@click.option("--output", "-o", default="", metavar="FILE", help="The default is standard output.")
@_days
def export(kind: str | None, output: str, days: int | None) -> None:
    """Write the figures as JSON or CSV. No data is null, or an empty cell."""
    found = _measured(here(), days)
    data = _csv(found) if (kind or output.rpartition(".")[2].lower()) == "csv" else fastjson.pretty(found.model_dump())
    if output in ("", "-"):
        click.echo(data, nl=False)
        return
    files.export(output, data)
    say(f"Wrote {output}")


def _csv(found: Metrics) -> bytes:
    """No cell begins with anyone's own text, so none can be taken for a formula."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows([("scope", "key", "figure", "value"), *found.rows()])
    return buffer.getvalue().encode("utf-8", "replace")


@metrics.command(example="context-md metrics learn --apply")
@click.option("--apply", is_flag=True, help="Commit the additions to a new branch. No checkout is changed.")
@json_option
def learn(apply: bool, as_json: bool) -> None:
    """Find failures that recur, and propose additions to that role's instructions."""
    repo = here()
    proposal = learning.propose(repo, history.stories(store.read(repo)))
    branch = learning.apply(repo, proposal) if apply and proposal.lessons else None
    if as_json:
        show_json({"lessons": [asdict(lesson) for lesson in proposal.lessons], "diff": proposal.diff, "branch": branch})
        return
    if not proposal.lessons:
        say(f"There is nothing new to learn: that takes the same failure in {learning.RECURS_AT} issues.")
        return
    for lesson in proposal.lessons:
        numbers = text.line(", ".join(map(str, lesson.issues)), 200)
        say(f"{lesson.role}, {lesson.kind}: in {text.plural(len(lesson.issues), 'issue')} ({numbers})")
    say()
    show(proposal.diff.removesuffix("\n"))
    say(
        f"\nIt is on {branch}. Once that is merged, context files carry it."
        if branch
        else "\nTo put it on a branch: --apply"
    )
