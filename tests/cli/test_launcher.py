import os
import pty
import re
import shutil
import subprocess
import sys

import click
import pytest

from ..conftest import need
from ..support.world import NETWORK, ROOT, copy_plugin


def python_without_pip(world):
    """As on Debian with python3-venv alone."""
    world.run(sys.executable, "-m", "venv", "--without-pip", world.folder / "bare")
    return world.folder / "bare/bin/python"


@pytest.mark.parametrize("tool", ["uv", "pip", "venv"])
def test_the_first_use_builds_an_environment_and_later_ones_work_offline(repo, tool):
    repo.commit({"pyproject.toml": '[project]\nrequires-python = ">=9"\n', "click.py": "raise SystemExit(9)"})
    repo.write(".config/pip/pip.conf", "[global]\nrequire-virtualenv = true\n[install]\nuser = true\n", repo.home)
    path = repo.folder / "path"
    path.mkdir()
    (path / "python3").symlink_to(sys.executable)
    if tool == "uv":
        need(shutil.which("uv"), "uv")
        (path / "uv").symlink_to(shutil.which("uv"))
    if tool == "venv":
        repo.write(".python", f"{python_without_pip(repo)}\n", repo.state)
    del repo.env["CONTEXTMD_PYTHON"]
    env = {"PATH": str(path)}
    offline = {**env, "PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}

    if tool == "uv":  # it fails with uv, and then with pip
        assert "could not be built" in repo.cli("config", env=offline, code=2).stderr
    progress = repo.cli("config", env={**env, **NETWORK}).stderr
    assert "building its environment" in progress and "Ready after" in progress and "\r" not in progress
    assert ("with uv" in progress, "with pip" in progress) == (tool == "uv", tool != "uv")
    assert "Setting up pip" in progress or tool != "venv"
    again = repo.cli("config", "--json", env=offline)
    assert "context.warn_at" in again.stdout and again.stderr == ""
    assert repo.git("status", "--porcelain") == ""


def test_on_a_terminal_the_first_use_shows_what_the_installer_is_doing(world):
    """This uv goes on only once its words have been seen."""
    waiting = "echo Downloading click; while [ ! -e $HOME/seen ]; do sleep 0.05; done"
    uv = world.script("path/uv", f'{waiting}; ln -s "{os.path.dirname(click.__path__[0])}" libraries', world.folder)
    del world.env["CONTEXTMD_PYTHON"]
    world.env["PATH"] = f"{uv.parent}{os.pathsep}{world.env['PATH']}"
    screen, terminal = pty.openpty()
    argv = [ROOT / "bin/context-md", "--version"]
    with subprocess.Popen(argv, env=world.env, stdout=subprocess.PIPE, stderr=terminal) as child:
        os.close(terminal)
        shown = b""
        try:
            while not re.search(rb"\r +\d+ s  Downloading click", shown):
                assert len(shown) < 20_000, shown[:500]
                shown += os.read(screen, 1000)
        finally:
            world.write("seen", "", world.home)
        assert child.stdout.read().startswith(b"context-md 0.")
    os.close(screen)


def test_a_chosen_python_that_lacks_a_library_is_named(world):
    done = world.cli("config", env={"CONTEXTMD_PYTHON": str(python_without_pip(world))}, code=2)
    assert "lacks the library click" in done.stderr and "unset CONTEXTMD_PYTHON" in done.stderr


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
