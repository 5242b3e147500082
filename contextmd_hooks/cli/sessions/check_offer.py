"""Offering a check to someone who is about to leave a run with none."""

from __future__ import annotations

import os

import click

from ...checks import suggestions
from ...core import paths, settings, settings_file
from ...core.settings import Settings
from ..output import say

_KEY = "checks.test"


def offer(current: Settings, root: str, may_save: bool) -> bool:
    """Returns whether the settings have changed."""
    if any(current[f"checks.{name}"].strip() for name in ("build", "test", "lint")):
        return False
    command = suggestions.suggest(root).get("test")
    if not command:
        return False
    question = f"No check is set, so only the model's word would end the run. Check the work with `{command}`?"
    if not click.confirm(question, default=True):
        return False

    path = settings.project_file(root)
    if may_save and click.confirm(f"Save that in {paths.shown(path, root)}?", default=True):
        settings_file.store(path, _KEY, command)
    else:
        os.environ[settings.variable(_KEY)] = command  # an issue's gate reads the settings for itself
    say()
    return True
