"""All the shell code that is shipped, in each shell that may be `sh`. On Windows that is Git Bash alone."""

import os
import shutil
import sys

import pytest

from contextmd_hooks.claude import wheel_python
from contextmd_hooks.core import shell

from ..conftest import need
from ..hooks.test_loop import DONE
from ..issues.helpers import GOOD, configure, with_remote
from ..support.world import HOOKS, ROOT

# Each acts as `sh` when it is called by that name. For bash that is the same as --posix.
SHELLS = {
    "linux": ["dash", "bash", "zsh", "busybox"],
    "darwin": ["dash", "bash", "zsh"],
    "win32": ["Git Bash"],
}[sys.platform]
# A user who registers the hooks by hand may give their commands to this one.
IN_ITS_OWN_MODE = [] if sys.platform == "win32" else ["zsh as zsh"]
# Without these, Windows programs do not start, or use the real home.
WINDOWS_VARIABLES = ("SYSTEMROOT", "COMSPEC", "PATHEXT")


@pytest.fixture(params=SHELLS, autouse=True)
def sh(request, world):
    del world.env["CONTEXTMD_PYTHON"]
    if sys.platform == "win32":
        world.env.update({name: os.environ[name] for name in WINDOWS_VARIABLES})
        world.env.update(USERPROFILE=str(world.home), TEMP=str(world.folder))
        world.env["PATH"] += os.pathsep + os.path.join(os.environ["SYSTEMROOT"], "System32")
        program = shell.sh()
    else:
        name, _, called = request.param.partition(" as ")
        need(shutil.which(name), name)
        program = world.folder / "shell" / (called or "sh")
        program.parent.mkdir()
        program.symlink_to(shutil.which(name))
        world.env["PATH"] = f"{program.parent}:{world.env['PATH']}"
    world.shell = [program]
    return program


@pytest.mark.parametrize("sh", SHELLS + IN_ITS_OWN_MODE, indirect=True)
def test_hooks_find_python_check_a_loop_and_wake_a_session(repo):
    session = repo.session()
    session.prompt('ralph: write the file --until "test -e done"')
    assert (repo.state / ".python").exists()
    session.tool()
    assert "test -e done" in session.stop(DONE).model
    repo.write("done", "")
    session.tool()
    assert "verified" in session.stop(DONE).user

    session = repo.session()
    assert "/clear" in session.wrap_up("Build the exporter").user
    assert "Build the exporter" in session.clear()[1].wake
    assert " error: " not in repo.log()


def test_hooks_without_python_or_without_the_plugin_block_nothing(world):
    if sys.platform == "win32":
        pytest.skip("Git Bash adds to PATH")
    world.script("path/python3", f'echo x >> "{world.folder}/calls"; exit 1', world.folder)
    session = world.session(PATH=str(world.folder / "path"))
    assert "needs Python 3.9" in session.tool().user
    assert all(session.fire(event).silent for event in HOOKS)
    assert (world.folder / "calls").read_text() == "x\n"
    assert all(world.session(CLAUDE_PLUGIN_ROOT="/gone").fire(event).silent for event in HOOKS)


def test_the_launchers_and_the_git_hooks(repo, sh):
    repo.env["CONTEXTMD_PYTHON"] = sys.executable
    with_remote(repo)
    configure(repo, checks={"test": "false"})
    repo.run(sh, (ROOT / "bin/context-md").as_posix(), "init")
    launcher = (repo.home / ".local/share/contextmd/context-md").as_posix()
    title = "it's $a *title*"
    assert title in repo.run(sh, launcher, "issue", "create", "--json", "--title", title, "--body", GOOD).stdout

    hooks = (repo.project / ".git/hooks").as_posix()
    for name in ("pre-commit", "post-commit", "post-merge"):
        assert repo.run(sh, f"{hooks}/{name}").stderr == ""
    repo.git("checkout", "-q", repo.git("for-each-ref", "--format=%(refname:short)", "refs/heads/issue-*"))
    commit = repo.commit({"work.txt": "work\n"})
    message = repo.write("message", "Do the work\n", repo.folder)
    repo.run(sh, f"{hooks}/prepare-commit-msg", message.as_posix(), "message")
    assert "#1" in message.read_text()
    branch = repo.git("symbolic-ref", "HEAD")
    pushed = f"{branch} {commit} {branch} {'0' * 40}\n"
    assert "fails its gate" in repo.run(sh, f"{hooks}/pre-push", "origin", "url", stdin=pushed, code=1).stderr


def test_the_launcher_finds_a_plugin_that_has_moved_and_the_wheels_python(world, sh, in_process, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("needs symbolic links")
    world.session(CONTEXTMD_PYTHON=sys.executable).prompt("/contextmd:setup")
    (world.home / ".local/share/contextmd/plugin-root").write_text("/gone/0.1.0\n")
    launcher = world.home / ".local/bin/context-md"
    assert "no longer installed" in world.run(sh, launcher, "--version", code=127).stderr

    cached = world.home / ".claude/plugins/cache/contextmd/contextmd/9.0"
    cached.parent.mkdir(parents=True)
    cached.symlink_to(ROOT)
    monkeypatch.setattr(sys, "prefix", str(ROOT))  # as if the package were installed in this Python
    wheel_python.remember()
    offline = {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}
    assert world.run(sh, launcher, "--version", env=offline).stderr == ""
