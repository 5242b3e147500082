"""`context-md config`."""

from __future__ import annotations

import json

import click

from ...core import paths, settings, settings_file
from ...core.settings import Settings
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

    if key is None:
        _list_all(root, as_json)
    elif value is None and not unset:
        _read(root, key, as_json)
    else:
        _write(root, key, value, is_global, as_json)


def _list_all(root: str, as_json: bool) -> None:
    current = _load(root)
    if as_json:
        show_json({key: current[key] for key in TABLE})
        return
    rows = []
    for key in TABLE:
        source = current.sources.get(key, "default")
        rows.append((key, _as_text(current[key]), paths.shown(source, root)))
    table(("SETTING", "VALUE", "FROM"), rows)


def _read(root: str, key: str, as_json: bool) -> None:
    value = _load(root)[key]
    if as_json:
        show_json({key: value})
    else:
        show(_as_text(value))


def _write(root: str, key: str, text: str | None, is_global: bool, as_json: bool) -> None:
    """Set the key, or remove it if `text` is None."""
    if is_global or TABLE[key].user_only:
        path = settings.user_file()
    else:
        path = settings.project_file(root)
    value = settings.check(key, text)
    settings_file.store(path, key, value)

    current = _load(root)
    if as_json:
        show_json({key: current[key]})
        return
    if text is None:
        say(f"{key} was removed from {paths.shown(path, root)}")
        return
    say(f"{key} = {_as_text(value)} in {paths.shown(path, root)}")
    if current[key] != value and key in current.sources:
        warn(f"{current.sources[key]} overrides it with {_as_text(current[key])}.")


def _load(root: str) -> Settings:
    current = Settings(root)
    for problem in current.problems:
        warn(problem)
    return current


def _as_text(value: object) -> str:
    if value is None:
        return "unset"
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)
