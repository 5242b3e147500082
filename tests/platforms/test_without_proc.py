"""The real hooks in a mount namespace whose /proc is empty, so that `ps` is all they have."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from contextmd_hooks.core import process_info

from ..conftest import need
from ..hooks.test_loop import DONE
from ..support.processes import DETACHED, PIPES
from ..support.world import wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="every other test is without /proc there")


@pytest.fixture(autouse=True)
def no_proc(world):
    need(shutil.which("unshare") and not subprocess.call(["unshare", "-rm", "true"]), "user namespaces")
    need(shutil.which("ps"), "ps")
    # The `ps` of Linux reads /proc, so it alone has the cover taken off again.
    uncovered = f"""exec unshare -m sh -c 'umount -n /proc && exec "$0" "$@"' {shutil.which("ps")} "$@\""""
    ps = world.script("path/ps", uncovered, world.folder)
    world.env["PATH"] = f"{ps.parent}:{world.env['PATH']}"
    world.prefix = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none /proc && exec "$0" "$@"']
    assert world.run("ls", "/proc").stdout == ""


@pytest.mark.parametrize(
    ("arguments", "starts"),
    [(["-n", "my session"], True), (["-n", "my session", "--model", "opus", "explain X"], False)],
)
def test_a_name_with_a_space_is_not_taken_for_a_prompt(world, arguments, starts):
    world.write(".planning/queue.json", ["one"])
    world.write("claude.py", "import sys; print(flush=True); sys.stdin.read()")
    with subprocess.Popen([sys.executable, "claude.py", *arguments], cwd=world.project, **PIPES) as host:
        host.stdout.readline()
        assert bool(world.session(pid=host.pid).start().wake) == starts


def test_a_checks_detached_child_is_ended(world, session):
    until_detached = 'until [ "$(ps -o sid= -p $!)" -eq $! ]; do sleep 0.05; done'
    world.settings(checks={"test": f"{DETACHED} & echo $! > pid; {until_detached}"})
    session.prompt("ralph: fix it")
    session.tool()
    assert "verified" in session.stop(DONE).user
    pid = int(world.read("pid"))
    try:
        wait_for(lambda: not process_info.alive(pid), 10)
    except AssertionError:
        os.kill(pid, signal.SIGKILL)
        raise


def test_a_session_wraps_up_and_resumes(repo, session):
    assert "/clear" in session.wrap_up("Build the exporter").user
    assert "Build the exporter" in session.clear()[1].wake
    assert " error: " not in repo.log()
