"""`context-md init`."""

from __future__ import annotations

import os
import shlex

import click

from ..core import fastjson, settings
from ..issues import hook_shims, notes, registry, store
from ..issues.repo import Repo
from ..session import checks
from .options import Command
from .output import say, warn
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
def init(mode: str | None, force: bool, no_hooks: bool, edit_hooks: bool, remove_hooks: bool) -> None:
    """Set this repository up for issues. It is safe to run again."""
    repo = here()
    if remove_hooks:
        hook_shims.remove(repo)
        say("contextmd's git hooks are removed, and any earlier ones are back.")
        return
    if (wanted := mode or ("local" if force else None)) and wanted != settings.Settings(repo.root)["mode"]:
        settings.store(settings.project_file(repo.root), "mode", wanted)
    store.create_empty(repo)
    with registry.editing(repo):
        pass
    notes.refresh(repo)
    say(f"The issue store is ready, with {len(store.read(repo).blobs)} issues, in {repo.settings['mode']} mode.")
    if not no_hooks:
        remarks = hook_shims.install(repo, edit_hooks)
        for remark in remarks:
            warn(remark)
        if not remarks:
            say("The git hooks are installed.")
    if suggestions := {key: value for key, value in _suggestions(repo).items() if value and not repo.settings[key]}:
        say("\nThese look right for this project. Run the ones that you want:")
        for key, value in suggestions.items():
            say(f"  context-md config {key} {shlex.quote(value)}")


def _suggestions(repo: Repo) -> dict[str, str]:
    ignored = repo.git.ask("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z").split("\0")
    local = [
        name for name in ignored if os.path.basename(name).startswith((".env", ".npmrc")) and not name.endswith("/")
    ]
    return {
        **{f"checks.{name}": command for name, command in checks.suggest(repo.root).items()},
        "worktree.copy": fastjson.dumps(local) if local else "",
        "worktree.setup": next((c for name, c in _SETUP.items() if os.path.exists(os.path.join(repo.root, name))), ""),
    }
