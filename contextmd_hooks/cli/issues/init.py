"""`context-md init`."""

from __future__ import annotations

import os
import shlex

import click

from ...checks import suggestions
from ...core import fastjson, settings, text
from ...issues.install import hook_shims
from ...issues.sharing import exchange, remote
from ...issues.sharing.outcome import Offline, Outcome
from ...issues.store import notes, registry, store
from ...issues.store.repo import Repo
from ..options import Command
from ..output import say, warn
from .repository import here

_SETUP = {
    "uv.lock": "uv sync",
    "poetry.lock": "poetry install",
    "Gemfile.lock": "bundle install",
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install",
    "package-lock.json": "npm ci",
    "package.json": "npm install --no-package-lock",
}


@click.command(cls=Command, example="context-md init --mode hybrid")
@click.option("--mode", type=click.Choice(("local", "github", "hybrid")), help="The default is local.")
@click.option("--force", is_flag=True, help="Reset the mode to local unless --mode is given. No issue is ever lost.")
@click.option("--no-hooks", is_flag=True, help="Install no git hooks.")
@click.option("--edit-hooks", is_flag=True, help="With husky or another shared hooks folder, add a line to each hook.")
@click.option("--remove-hooks", is_flag=True, help="Take the git hooks out again, and do nothing else.")
@click.option(
    "--workflows", is_flag=True, help="Write GitHub issue forms and Actions workflows. --force replaces yours."
)
@click.option(
    "--pages", is_flag=True, help="With --workflows: publish the dashboard on GitHub Pages, which may be public."
)
def init(
    mode: str | None, force: bool, no_hooks: bool, edit_hooks: bool, remove_hooks: bool, workflows: bool, pages: bool
) -> None:
    """Set this repository up for issues. It is safe to run again."""
    if pages and not workflows:
        raise click.UsageError("--pages goes with --workflows.")
    repo = here()
    if remove_hooks:
        hook_shims.remove(repo)
        say("contextmd's git hooks are removed, and any earlier ones are back.")
        return
    if (wanted := mode or ("local" if force and not workflows else None)) and wanted != settings.Settings(repo.root)[
        "mode"
    ]:
        settings.store(settings.project_file(repo.root), "mode", wanted)
    _fetch_store(repo)
    store.create_empty(repo)
    with registry.editing(repo):
        pass
    notes.refresh(repo)
    say(
        f"The issue store is ready, with {text.plural(len(store.read(repo).blobs), 'issue')}, in {repo.settings['mode']} mode."
    )
    if not no_hooks:
        remarks = hook_shims.install(repo, edit_hooks)
        for remark in remarks:
            warn(remark)
        if not remarks:
            say("The git hooks are installed.")
    if workflows:
        _write_workflows(repo, pages, force)
    if suggestions := {key: value for key, value in _suggestions(repo).items() if value and not repo.settings[key]}:
        say("\nThese look right for this project. Run the ones that you want:")
        for key, value in suggestions.items():
            say(f"  context-md config {key} {shlex.quote(value)}")


def _fetch_store(repo: Repo) -> None:
    """A clone does not bring the store with it."""
    outcome = Outcome()
    try:
        if repo.remote:
            with repo.lock("sync"):
                exchange.pull(repo, remote.look(repo).store, outcome)
    except Offline as error:
        warn(f"{error.fact}\n  If it has issues, get them later with: context-md sync")
    for remark in outcome.remarks():
        warn(remark)


def _write_workflows(repo: Repo, pages: bool, force: bool) -> None:
    from ...issues.install import workflows

    written, kept = workflows.write(repo, pages, force)
    for name in written:
        say(f"Wrote {name}")
    for name in kept:
        warn(f"{name} differs from ours, and is kept. To replace it: context-md init --workflows --force")
    say("Commit them, and tell them where pip finds contextmd:")
    say("  gh variable set CONTEXTMD_PACKAGE --body git+https://github.com/OWNER/contextmd@COMMIT")
    if repo.settings["mode"] == "local":
        warn("in local mode, issues opened on GitHub are not taken in. To change that: context-md config mode hybrid")
    if pages:
        warn("a Pages site may be public even if the repository is private, and the dashboard shows issue titles.")


def _suggestions(repo: Repo) -> dict[str, str]:
    ignored = repo.git.ask("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z").split("\0")
    local = [
        name for name in ignored if os.path.basename(name).startswith((".env", ".npmrc")) and not name.endswith("/")
    ]
    return {
        **{f"checks.{name}": command for name, command in suggestions.suggest(repo.root).items()},
        "worktree.copy": fastjson.dumps(local) if local else "",
        "worktree.setup": next((c for name, c in _SETUP.items() if os.path.exists(os.path.join(repo.root, name))), ""),
    }
