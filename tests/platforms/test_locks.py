"""The locks that only commands take."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from contextmd_hooks.core import command_lock, locks
from contextmd_hooks.issues.store.repo import Repo

from ..issues.helpers import GOOD, spawn
from ..support import releases
from ..support.processes import PIPES
from ..support.world import ROOT

HOLD = """
import subprocess, sys
from contextmd_hooks.core import command_lock
with command_lock.held(sys.argv[1]):
    subprocess.Popen([sys.executable, "-c", "import sys; print(flush=True); sys.stdin.read()"], close_fds=False)
    sys.stdin.read()
"""
HOLD_IN_FIRST_RELEASE = """
import os, sys
sys.path.insert(0, sys.argv[1])
from contextmd_hooks.issues.repo import Repo
with Repo(os.getcwd()).lock("merge"):
    print(flush=True)
    sys.stdin.read()
"""
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs file modes, or scripts that start by themselves")


def take(lock):
    with lock:
        pass


def test_a_thread_may_nest_a_lock_and_another_thread_may_not_have_it(tmp_path):
    path = str(tmp_path / "one.lock")
    with ThreadPoolExecutor(1) as other:
        with command_lock.held(path):
            take(command_lock.held(os.path.join(tmp_path, ".", "one.lock"), timeout=0))
            with pytest.raises(locks.Busy, match=r"one\.lock"):
                other.submit(take, command_lock.held(path, timeout=0)).result()
        other.submit(take, command_lock.held(path, timeout=0)).result()


def test_a_killed_holder_frees_the_lock_although_its_child_lives(tmp_path):
    path = str(tmp_path / "one.lock")
    with subprocess.Popen([sys.executable, "-c", HOLD, path], cwd=ROOT, **PIPES) as holder:
        assert holder.stdout.readline()
        with pytest.raises(locks.Busy):
            take(command_lock.held(path, timeout=0))
        holder.kill()
        take(command_lock.held(path, timeout=30))


@posix_only
def test_the_first_release_and_this_one_keep_each_other_out(repo, in_process):
    first = releases.check_out(releases.FIRST, repo.folder / "first")
    ours = Repo(str(repo.project))
    argv = [sys.executable, "-c", HOLD_IN_FIRST_RELEASE, first]
    with subprocess.Popen(argv, cwd=repo.project, **PIPES) as holder:
        assert holder.stdout.readline()
        with pytest.raises(locks.Busy):
            take(ours.lock("merge", timeout=0))
    with ours.lock("merge"):
        assert locks.is_held(str(repo.project / ".git/contextmd/locks/merge"))


@posix_only
def test_a_group_that_shares_the_folder_can_open_the_lock(tmp_path):
    tmp_path.chmod(0o770)
    take(command_lock.held(str(tmp_path / "one.lock")))
    assert (tmp_path / "one.lock").stat().st_mode & 0o777 == 0o660


@posix_only
def test_no_lock_file_is_left_among_the_users_files(world):
    world.cli("config", "context.warn_at", "30")
    assert [path.name for path in world.project.rglob("*")] == [".claude", "contextmd.json"]


@posix_only
def test_a_repositorys_settings_can_be_changed_where_the_state_folder_cannot_be_written(repo):
    not_a_folder = repo.write("state", "", repo.folder)
    repo.cli("config", "context.warn_at", "30", env={"CONTEXTMD_STATE_DIR": str(not_a_folder)})
    assert repo.git("status", "--porcelain", "-uall") == "?? .claude/contextmd.json"


@posix_only
def test_a_command_that_only_reads_loads_neither_filelock_nor_psutil(repo):
    def imported(*arguments):
        start = "from contextmd_hooks.cli import main; main()"
        done = repo.run(sys.executable, "-X", "importtime", "-c", start, *arguments, env={"PYTHONPATH": str(ROOT)})
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()} & {"filelock", "psutil"}

    assert imported("issue", "create", "--title", "One", "--body", GOOD) == {"filelock"}
    spawn(repo, 1)
    for arguments in (["--help"], ["issue", "list"], ["status"], ["config"]):
        assert not imported(*arguments), arguments
