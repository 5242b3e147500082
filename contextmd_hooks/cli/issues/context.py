"""`context-md context`."""

from __future__ import annotations

import click

from ...core import files
from ...core.errors import Error
from ...issues.briefing import context_file
from ...issues.store import notes, store, untrusted
from ..options import Group, json_option
from ..output import say, show, show_json, warn
from .repository import here, number_argument

_output_option = click.option("--output", default="", metavar="PATH", help="Write it here, not to .agent-context/.")


@click.group(cls=Group, example="context-md context generate 7")
def context() -> None:
    """The file that tells an agent all it needs for an issue."""


@context.command(example="context-md context generate 7")
@number_argument
@_output_option
@json_option
def generate(number: int, output: str, as_json: bool) -> None:
    """Write .agent-context/context-N.md, and a plan template if there is no plan yet."""
    repo = here()
    snapshot = store.read(repo)
    issue = untrusted.readable(snapshot.get(number))
    generated = context_file.generate(repo, snapshot, issue, output)
    notes.refresh(repo)

    for warning in generated.warnings:
        warn(warning)
    if as_json:
        show_json({"issue": number, "path": generated.path, "estimated_tokens": generated.tokens})
    else:
        say(f"Wrote {generated.path} (an estimated {generated.tokens:,} tokens).")


@context.command(example="context-md context refresh 7")
@number_argument
@_output_option
@json_option
def refresh(number: int, output: str, as_json: bool) -> None:
    """Write the context file again, after the issue has changed. The plan is kept."""
    click.get_current_context().invoke(generate, number=number, output=output, as_json=as_json)


@context.command("show", example="context-md context show 7")
@number_argument
@click.option("--output", default="", metavar="PATH", help="Copy it here instead.")
@json_option
def show_context(number: int, output: str, as_json: bool) -> None:
    """Print the context file."""
    repo = here()
    snapshot = store.read(repo)
    issue = untrusted.readable(snapshot.get(number))

    path = context_file.path_of(repo.root, issue)
    content = files.read_text(path)
    if content is None:
        raise Error(f"Issue {number} has no context file yet.", f"context-md context generate {number}")
    staleness = context_file.staleness(repo, snapshot, issue)
    if staleness:
        warn(f"{staleness}. Run: context-md context refresh {number}")

    if output:
        path = files.export(output, content.encode("utf-8", "replace"))
    if as_json:
        show_json({"issue": number, "path": path, "current": not staleness, "text": content})
    elif output:
        say(f"Wrote {path}.")
    else:
        show(content.rstrip())
