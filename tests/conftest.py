import os
import shutil
import signal
import subprocess
import tempfile
from collections import defaultdict
from contextlib import closing
from unittest import mock

import pytest
from hypothesis import settings

from contextmd_hooks.core import files

from .support import model
from .support.forks import ForkingWorld, Forks
from .support.world import ROOT

IN_CI = bool(os.environ.get("CI"))


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """A test of Claude Code mostly waits, so one worker for each core would leave the cores idle."""
    cores = yield
    if os.environ.get("PYTEST_XDIST_AUTO_NUM_WORKERS"):
        return cores
    return cores + min(cores, 4)


def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):
        items[:] = in_order_for_workers(items)


def in_order_for_workers(items):
    """Each folder is spread over the whole run, so that tests that wait run beside tests that compute.

    The fast layer comes last, and keeps the other workers busy while the last long test ends.
    """
    by_folder = defaultdict(list)
    for item in items:
        by_folder[item.path.parent.name].append(item)
    fast = by_folder.pop("fast", [])
    progress = {item: index / len(folder) for folder in by_folder.values() for index, item in enumerate(folder)}
    return sorted(progress, key=progress.get) + fast


def need(available, what):
    """Skip without an outside program, except in CI, where every test must run."""
    if not available:
        (pytest.fail if IN_CI else pytest.skip)(f"needs {what}")


@pytest.fixture(autouse=True)
def no_undecoded_files():
    """A process remembers the files that it could not decode, and would mention them in the next test."""
    files.undecoded.clear()


@pytest.fixture(scope="session")
def forks():
    with closing(Forks()) as shared:
        yield shared


@pytest.fixture
def world(tmp_path, forks):
    return ForkingWorld(tmp_path.resolve(), forks)


@pytest.fixture
def repo(world):
    world.git("init", "-q")
    world.commit({"app.py": "print('one')\n"}, "first")
    return world


@pytest.fixture
def current_git(world):
    """The world gets a git that has reftable."""
    found = filter(None, (shutil.which("git"), shutil.which("git", path=ROOT / ".cache/git/bin")))
    able = [
        git
        for git in found
        if b"ref-format" in subprocess.run([git, "init", "-h"], capture_output=True, check=False).stdout
    ]
    need(able, "git 2.45 or newer, on PATH or in .cache/git/bin")
    (world.folder / "bin").mkdir()
    (world.folder / "bin/git").symlink_to(able[0])
    world.env["PATH"] = f"{world.folder / 'bin'}{os.pathsep}{world.env['PATH']}"


@pytest.fixture
def session(world):
    return world.session()


@pytest.fixture
def in_process(world):
    """For tests that call the library: it then sees the world's environment, and no other."""
    with mock.patch.dict(os.environ, world.env, clear=True):
        yield


@pytest.fixture
def host(repo, request):
    version = getattr(request, "param", model.CURRENT)
    need(model.program(version).exists(), f"Claude Code {version}, which ./scripts/test installs if npm is on PATH")
    running = model.Host(repo, version)
    yield running
    running.close()


@pytest.fixture
def terminal(host):
    need(shutil.which("tmux"), "tmux")
    host.world.env["PATH"] += os.pathsep + os.path.dirname(shutil.which("tmux"))
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        opened = model.Terminal(host, os.path.join(folder, "tmux"))
        yield opened
        opened.close()


settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=300)
settings.load_profile("seeded")
