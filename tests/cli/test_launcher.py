import shutil
import sys

import pytest

from ..conftest import need
from ..support.world import NETWORK, copy_plugin


@pytest.mark.parametrize("tool", ["uv", "venv"])
def test_the_first_use_builds_an_environment_and_later_ones_work_offline(repo, tool):
    repo.commit({"pyproject.toml": '[project]\nrequires-python = ">=9"\n', "click.py": "raise SystemExit(9)"})
    path = repo.folder / "path"
    path.mkdir()
    (path / "python3").symlink_to(sys.executable)
    if tool == "uv":
        need(shutil.which("uv"), "uv")
        (path / "uv").symlink_to(shutil.which("uv"))
    del repo.env["CONTEXTMD_PYTHON"]
    env = {"PATH": str(path)}
    offline = {**env, "PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}

    assert "could not be built" in repo.cli("config", env=offline, code=2).stderr
    assert "building its environment" in repo.cli("config", env={**env, **NETWORK}).stderr
    (made_by,) = repo.home.glob(".local/share/contextmd/env-*/venv/pyvenv.cfg")
    assert ("uv = " in made_by.read_text()) == (tool == "uv")
    again = repo.cli("config", "--json", env=offline)
    assert "context.warn_at" in again.stdout and again.stderr == ""
    assert repo.git("status", "--porcelain") == ""


def test_the_setup_launcher_survives_updates(world):
    def version(number):
        plugin = copy_plugin(world.home / ".claude/plugins/cache/contextmd/contextmd" / number)
        world.write("contextmd_hooks/__init__.py", f"__version__ = '{number}'", plugin)
        return plugin

    first = version("1.0")
    assert "export PATH" in world.session(CLAUDE_PLUGIN_ROOT=str(first)).prompt("/contextmd:setup").reply
    launcher = world.home / ".local/bin/context-md"
    assert "1.0" in world.run(launcher, "--version").stdout

    second = version("2.0")
    world.session(CLAUDE_PLUGIN_ROOT=str(second)).start()
    assert "2.0" in world.run(launcher, "--version").stdout

    shutil.rmtree(first), shutil.rmtree(second)
    assert "no longer installed" in world.run(launcher, "--version", code=127).stderr
    version("3.0")
    assert "3.0" in world.run(launcher, "--version").stdout


def test_setup_leaves_someone_elses_file_alone(world, session):
    theirs = world.script(".local/bin/context-md", "echo theirs", world.home)
    assert "left alone" in session.prompt("/contextmd:setup").reply
    assert "echo theirs" in theirs.read_text()
