"""`context-md config`."""

from __future__ import annotations

import json

import click

from ...core import paths, settings
from ...core.settings_table import TABLE
from ..options import Command, json_option
from ..output import project, say, show, show_json, table, warn


@click.command(cls=Command, example="context-md config context.warn_at 30")
@click.argument("key", required=False)
@click.argument("value", required=False)
@click.option("--global", "is_global", is_flag=True, help="Write to your own settings, not the project's.")
@click.option("--unset", is_flag=True, help="Remove KEY from the file.")
@json_option
def config(key: str | None, value: str | None, is_global: bool, unset: bool, as_json: bool) -> None:
    """List every setting, read KEY, or set it to VALUE."""
    root = project()
    if key is not None:
        settings.require_key(key)
    if unset and (key is None or value is not None):
        raise click.UsageError("--unset takes a KEY and no VALUE.")
    writing = key is not None and (unset or value is not None)
    if key is not None and writing:
        path = settings.user_file() if is_global or TABLE[key].user_only else settings.project_file(root)
        checked = settings.check(key, value)
        settings.store(path, key, checked)
    current = settings.Settings(root)
    for problem in current.problems:
        warn(problem)
    if as_json:
        show_json({name: current[name] for name in ([key] if key else TABLE)})
    elif key is None:
        rows = ((k, _shown(current[k]), paths.shown(current.sources.get(k, "default"), root)) for k in TABLE)
        table(("SETTING", "VALUE", "FROM"), rows)
    elif not writing:
        show(_shown(current[key]))
    else:
        say(f"{key} {'was removed from' if unset else f'= {_shown(checked)} in'} {paths.shown(path, root)}")
        if not unset and current[key] != checked and key in current.sources:
            warn(f"{current.sources[key]} overrides it with {_shown(current[key])}.")


def _shown(value: object) -> str:
    return value if isinstance(value, str) else "unset" if value is None else json.dumps(value, ensure_ascii=False)
