"""`context-md metrics`."""

from __future__ import annotations

import csv
import io
import os

import click

from ...core import fastjson, files, paths, text
from ...issues.reports import history, learning
from ...issues.reports.metrics import LABELS, Metrics, Row, measure, shown_in_full
from ...issues.store import store
from ...issues.store.repo import Repo
from ..options import Group, json_option
from ..output import say, show, show_json, table
from .repository import here

_days_option = click.option("--days", type=click.IntRange(1, 10_000), metavar="N", help="Only the last N days.")


def _measure_repo(repo: Repo, days: int | None) -> Metrics:
    return measure(history.read_all(store.read(repo)), days)


@click.group(cls=Group, example="context-md metrics show --days 30")
def metrics() -> None:
    """Measure the work from the audit log, and learn from its failures."""


@metrics.command(example="context-md metrics collect")
@_days_option
@json_option
def collect(days: int | None, as_json: bool) -> None:
    """Save today's figures in .agent-context/metrics/."""
    repo = here()
    measured = _measure_repo(repo, days)
    today = measured.generated_at[:10]
    path = os.path.join(paths.agent_context(repo.root, "metrics"), f"metrics-{today}.json")
    files.write_atomic(path, fastjson.pretty(measured.model_dump()))
    if as_json:
        show_json(measured.model_dump())
    else:
        say(f"Saved {path}")


@metrics.command("show", example="context-md metrics show --days 30")
@_days_option
@json_option
def show_metrics(days: int | None, as_json: bool) -> None:
    """Show the figures, in all and for each role."""
    measured = _measure_repo(here(), days)
    if as_json:
        show_json(measured.model_dump())
    else:
        _show_table(measured)


def _show_table(measured: Metrics) -> None:
    columns = {"all": measured.overall, **measured.by_role}
    rows: list[list[object]] = []
    for name, label in LABELS.items():
        values = [shown_in_full(figures, name) for figures in columns.values()]
        rows.append([label.title, *values])
    for kind in measured.overall.failures:
        counts = [figures.failures.get(kind, 0) for figures in columns.values()]
        rows.append([f"Failed: {kind}", *counts])

    headers = [name.upper() for name in columns]
    table(["FIGURE", *headers], rows)


@metrics.command(example="context-md metrics export --format csv --output metrics.csv")
@click.option(
    "--format",
    "given_format",
    type=click.Choice(("json", "csv"), case_sensitive=False),
    help="The default follows from FILE, or is json.",
)
@click.option("--output", "-o", default="", metavar="FILE", help="The default is standard output.")
@_days_option
def export(given_format: str | None, output: str, days: int | None) -> None:
    """Write the figures as JSON or CSV. No data is null, or an empty cell."""
    measured = _measure_repo(here(), days)
    file_format = given_format or output.rpartition(".")[2].lower()
    if file_format == "csv":
        data = _csv(measured)
    else:
        data = fastjson.pretty(measured.model_dump())

    if output in ("", "-"):
        click.echo(data, nl=False)
        return
    files.export(output, data)
    say(f"Wrote {output}")


def _csv(measured: Metrics) -> bytes:
    """No cell begins with anyone's own text, so none can be taken for a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(Row._fields)
    writer.writerows(measured.rows())
    return buffer.getvalue().encode("utf-8", "replace")


@metrics.command(example="context-md metrics learn --apply")
@click.option("--apply", is_flag=True, help="Commit the additions to a new branch. No checkout is changed.")
@json_option
def learn(apply: bool, as_json: bool) -> None:
    """Find failures that recur, and propose additions to that role's instructions."""
    repo = here()
    proposal = learning.propose(repo, history.read_all(store.read(repo)))
    branch = None
    if apply and proposal.lessons:
        branch = learning.apply(repo, proposal)

    if as_json:
        lessons = [lesson._asdict() for lesson in proposal.lessons]
        show_json({"lessons": lessons, "diff": proposal.diff, "branch": branch})
    elif proposal.lessons:
        _show_proposal(proposal, branch)
    else:
        say(f"There is nothing new to learn: that takes the same failure in {learning.RECURS_AT} issues.")


def _show_proposal(proposal: learning.Proposal, branch: str | None) -> None:
    for lesson in proposal.lessons:
        count = text.plural(len(lesson.issues), "issue")
        numbers = text.line(", ".join(map(str, lesson.issues)), 200)
        say(f"{lesson.role}, {lesson.kind}: in {count} ({numbers})")
    say()
    show(proposal.diff.removesuffix("\n"))
    say()
    if branch:
        say(f"It is on {branch}. Once that is merged, context files carry it.")
    else:
        say("To put it on a branch: --apply")
