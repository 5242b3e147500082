"""`context-md` as pipx and uv install it: in an environment of its own, on another Python than the one on PATH."""

import shutil
import sys

import pytest

from ..conftest import need
from ..support import releases
from ..support.world import NETWORK, ROOT, copy_plugin
from .helpers import configure, with_remote, worked_on

UV_ENV = {**NETWORK, "UV_CACHE_DIR": str(ROOT / ".cache/uv")}
OFFLINE = {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1", "UV_NO_CACHE": "1"}
# Runs the tests' Python under another tag, which is all that contextmd tells two versions apart by.
OTHER_PYTHON = """case $* in *_base_executable*) printf %s "$0"; exit ;; esac
while [ "$1" != -c ]; do shift; done
code=$2; shift 2
exec {python} -I -S -X utf8 -B -c "import sys; sys.implementation.cache_tag = 'other'; $code" "$@"
"""


def install_wheel(world, source):
    need(uv := shutil.which("uv", path=world.env["PATH"]), "uv")
    venv = world.folder / "tool env"
    if not venv.exists():
        world.run(uv, "venv", "--python", sys.executable, venv, env=UV_ENV)
    options = ("--python", venv / "bin/python", "--reinstall-package", "contextmd-hooks")
    world.run(uv, "pip", "install", *options, source, env=UV_ENV)
    return venv / "bin/context-md"


def go_offline(world):
    other = world.script("other/python3", OTHER_PYTHON.format(python=sys.executable), world.folder)
    del world.env["CONTEXTMD_PYTHON"]
    world.env.update(OFFLINE, PATH=f"{other.parent}:{world.env['PATH']}")


def assert_push_is_refused(world):
    pushed = world.run("git", "push", "origin", "issue-1-export-rows", code=None)
    assert "fails its gate" in pushed.stderr and pushed.returncode == 1, pushed.stderr
    assert "building its environment" not in pushed.stderr


def start_session(world, plugin):
    releases.open_session(world, plugin).start()
    assert (world.home / ".local/share/contextmd/plugin-root").read_text() == f"{plugin}\n"


@pytest.fixture
def failing(repo):
    configure(repo, checks={"test": "false"})
    with_remote(repo)
    worked_on(repo)
    return repo


@pytest.fixture
def installed(failing):
    command = install_wheel(failing, copy_plugin(failing.folder / "source"))
    go_offline(failing)
    failing.run(command, "init")
    return failing


def test_failing_work_is_not_pushed_whichever_plugin_a_session_ran(installed):
    assert_push_is_refused(installed)
    start_session(installed, copy_plugin(installed.folder / "from the marketplace"))
    assert_push_is_refused(installed)
    start_session(installed, releases.check_out(releases.FIRST, installed.folder / "first"))
    assert_push_is_refused(installed)


def test_a_workers_gate_runs_even_with_no_python_on_path(installed):
    code = "from contextmd_hooks.claude import launcher; print(launcher.command())"
    command = installed.run(installed.folder / "tool env/bin/python", "-c", code).stdout.strip()
    for name in ("python3", "python", "py", *(f"python3.{minor}" for minor in range(9, 15))):
        installed.script(f"other/{name}", "exit 1", installed.folder)
    shutil.rmtree(installed.state, ignore_errors=True)
    assert "tests: exit 1" in installed.run("sh", "-c", f"{command} validate 1 --dod", code=1).stdout


def test_a_plugin_builds_its_own_environment_if_the_wheel_lacks_a_library_or_is_gone(installed):
    newer = copy_plugin(installed.folder / "newer")
    pyproject = (newer / "pyproject.toml").read_text()
    installed.write("pyproject.toml", pyproject.replace('"click>=8.1,<9"', '"click>=8.1.1,<9"'), newer)
    assert "building its environment" in installed.run(newer / "bin/context-md", "status", code=2).stderr
    shutil.rmtree(installed.folder / "tool env/lib")
    assert "building its environment" in installed.cli("status", code=2).stderr


def test_the_first_releases_shims_are_mended_by_init_in_any_project(failing):
    command = install_wheel(failing, releases.check_out(releases.FIRST, failing.folder / "first"))
    failing.run(command, "init")
    install_wheel(failing, copy_plugin(failing.folder / "source"))
    go_offline(failing)
    elsewhere = failing.folder / "elsewhere"
    failing.git("clone", "-q", failing.project, elsewhere)
    failing.run(command, "init", cwd=elsewhere)
    assert_push_is_refused(failing)
