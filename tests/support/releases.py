"""Earlier releases of the plugin, taken from this repository's history."""

import json
import shutil
import subprocess

import pytest

from .world import ROOT, Session, copy_plugin

FIRST = "8e4f954"


def check_out(release, target):
    archive = subprocess.run(["git", "-C", ROOT, "archive", release], capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"needs the commit {release}: git fetch --unshallow")
    target.mkdir(parents=True)
    subprocess.run(["tar", "-x", "-C", target], input=archive.stdout, check=True)
    return target


def upgrade_in_place(plugin):
    """As `git pull` does it: the old sources go, and their cached bytecode stays."""
    for path in list(plugin.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            path.unlink()
    new = copy_plugin(plugin.with_name(plugin.name + "-new"))
    shutil.copytree(new, plugin, dirs_exist_ok=True)
    shutil.rmtree(new)


def open_session(world, plugin):
    """A session that keeps the hooks.json that it began with, as Claude Code does."""
    registered = json.loads((plugin / "hooks.json").read_text())["hooks"]

    class OpenSession(Session):
        def fire(self, event, **fields):
            commands = [hook["command"] for group in registered[event] for hook in group["hooks"]]
            return super().fire(event, via=commands, **fields)

    return OpenSession(world, world.session().pid, 200_000, {"CLAUDE_PLUGIN_ROOT": str(plugin)})
