"""`context-md init`."""

from __future__ import annotations

import os
import shlex

import click

from ...checks import suggestions
from ...core import fastjson, settings, settings_file, text
from ...core.errors import Error
from ...issues.install import hook_shims, workflows
from ...issues.sharing import exchange, remote
from ...issues.sharing.outcome import Offline, Outcome
from ...issues.store import notes, registry, store
from ...issues.store.repo import Repo
from ..options import Command
from ..output import say, warn
from .repository import here


@click.command(cls=Command, example="context-md init --mode hybrid")
@click.option("--mode", type=click.Choice(("local", "github", "hybrid")), help="The default is local.")
@click.option(
    "--force", is_flag=True, help="Without --mode or --workflows, reset the mode to local. No issue is ever lost."
)
@click.option("--no-hooks", is_flag=True, help="Install no git hooks.")
@click.option("--edit-hooks", is_flag=True, help="With husky or another shared hooks folder, add a line to each hook.")
@click.option("--remove-hooks", is_flag=True, help="Take the git hooks out again, and do nothing else.")
@click.option(
    "--workflows",
    "with_workflows",
    is_flag=True,
    help="Write GitHub issue forms and Actions workflows. --force replaces yours.",
)
@click.option(
    "--pages", is_flag=True, help="With --workflows: publish the dashboard on GitHub Pages, which may be public."
)
def init(
    mode: str | None,
    force: bool,
    no_hooks: bool,
    edit_hooks: bool,
    remove_hooks: bool,
    with_workflows: bool,
    pages: bool,
) -> None:
    """Set this repository up for issues. It is safe to run again."""
    if pages and not with_workflows:
        raise click.UsageError("--pages goes with --workflows.")
    repo = here()
    if remove_hooks:
        hook_shims.remove(repo)
        say("contextmd's git hooks are removed, and any earlier ones are back.")
        return

    if mode:
        _set_mode(repo, mode)
    elif force and not with_workflows:  # with --workflows, --force only replaces those files
        _set_mode(repo, "local")

    _prepare_store(repo)
    if not no_hooks:
        _install_hooks(repo, edit_hooks)
    if with_workflows:
        _write_workflows(repo, pages, force)
        _create_labels(repo)
    _suggest_settings(repo)


def _set_mode(repo: Repo, mode: str) -> None:
    # `repo.settings` is cached when it is first used, so it must not be read before this change.
    if settings.Settings(repo.root)["mode"] != mode:
        settings_file.store(settings.project_file(repo.root), "mode", mode)


def _prepare_store(repo: Repo) -> None:
    _fetch_store(repo)
    store.create_empty(repo)
    with registry.editing(repo):
        pass  # leaving this block writes the registry's file
    notes.refresh(repo)

    issues = text.plural(len(store.read(repo).blobs), "issue")
    say(f"The issue store is ready, with {issues}, in {repo.settings['mode']} mode.")


def _fetch_store(repo: Repo) -> None:
    """A clone does not bring the store with it."""
    if not repo.remote:
        return
    outcome = Outcome()
    try:
        with repo.lock("sync"):
            exchange.pull(repo, remote.look(repo).store, outcome)
    except Offline as error:
        warn(f"{error.fact}\n  If it has issues, get them later with: context-md sync")
    for remark in outcome.remarks():
        warn(remark)


def _install_hooks(repo: Repo, edit_shared: bool) -> None:
    warnings = hook_shims.install(repo, edit_shared)
    for warning in warnings:
        warn(warning)
    if not warnings:
        say("The git hooks are installed.")


def _write_workflows(repo: Repo, pages: bool, force: bool) -> None:
    result = workflows.write(repo, pages, replace=force)
    for name in result.written:
        say(f"Wrote {name}")
    for name in result.kept:
        warn(f"{name} differs from ours, and is kept. To replace it: context-md init --workflows --force")

    say("Commit them, and tell them where pip finds contextmd:")
    say("  gh variable set CONTEXTMD_PACKAGE --body git+https://github.com/OWNER/contextmd@COMMIT")
    if repo.settings["mode"] == "local":
        warn("in local mode, issues opened on GitHub are not taken in. To change that: context-md config mode hybrid")
    if pages:
        warn("a Pages site may be public even if the repository is private, and it shows issues, comments and costs.")


def _create_labels(repo: Repo) -> None:
    from ...issues.github import form_labels  # slow to import, and only --workflows needs it

    try:
        created = form_labels.create_missing(repo, warn)
    except Error as error:
        commands = "".join(f"\n  gh label create {name}" for name in form_labels.NAMES)
        warn(f"the forms set a type only if its label exists, and those were not created. {error.fact}{commands}")
        return
    if created:
        say(f"Created the labels {', '.join(created)} on GitHub.")


def _suggest_settings(repo: Repo) -> None:
    unset = {key: value for key, value in _guess_settings(repo).items() if not repo.settings[key]}
    if not unset:
        return
    say("\nThese look right for this project. Run the ones that you want:")
    for key, value in unset.items():
        say(f"  context-md config {key} {shlex.quote(value)}")


def _guess_settings(repo: Repo) -> dict[str, str]:
    guesses = {f"checks.{name}": command for name, command in suggestions.suggest(repo.root).items()}

    to_copy = _ignored_config_files(repo)
    if to_copy:
        guesses["worktree.copy"] = fastjson.dumps(to_copy)

    setup = suggestions.setup_command(repo.root)
    if setup:
        guesses["worktree.setup"] = setup
    return guesses


def _ignored_config_files(repo: Repo) -> list[str]:
    """Files such as `.env`, which a new worktree would lack."""
    listing = repo.git.ask("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
    ignored_files = [name for name in listing.split("\0") if not name.endswith("/")]
    return [name for name in ignored_files if os.path.basename(name).startswith((".env", ".npmrc"))]
