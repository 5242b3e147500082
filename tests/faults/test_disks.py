"""A disk that is really full, and folders that cannot be written."""

import errno
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from unittest import mock

import pytest

from contextmd_hooks.core import clock
from contextmd_hooks.session.handoff import folders, notes_file

from ..conftest import need
from ..support.in_process import InProcessSession, without_processes
from ..support.world import ROOT
from . import campaign
from .injection import NO_SPACE

WRITES = {
    "queue": ("queue", "add", "more"),
    "STATE.md": ("plan", "add", "blocker", "more"),
    "todo": ("todo", "add", "more"),
    "moved todo": ("todo", "complete", "earlier"),
    "store": ("issue", "comment", "1", "--body", "more"),
    "settings": ("config", "context.warn_at", "30"),
}
CONTENTS = "git for-each-ref; find .planning .claude .agent-context -type f -exec cksum {} + | sort"


class Full:
    """Moves the home and the project onto a small file system, which only the world's processes can see."""

    cause = NO_SPACE

    def __init__(self, world):
        need(campaign.can_fill_a_disk(), "user namespaces")
        script = """mkdir disk; mount -t tmpfs -o size=8m none disk; cp -a home "my app" disk
            mount --bind disk/home home; mount --bind "disk/my app" "my app"; echo; cat"""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._holder = subprocess.Popen(["unshare", "-rm", "sh", "-ec", script], cwd=world.folder, **pipes)
        assert self._holder.stdout.readline()
        enter = ["nsenter", "-U", "-m", "--preserve-credentials", "-t", self._holder.pid]
        self._world, world.prefix = world, [*enter, "env", "-C", world.project]

    def fail(self):
        self._world.run("sh", "-c", "cat /dev/zero > ~/filler", code=1)

    def mend(self):
        self._world.run("sh", "-c", "rm -f ~/filler")

    def close(self):
        self._holder.communicate()


class ReadOnly:
    cause = "Permission denied|insufficient permission"

    def __init__(self, world):
        self._folders = [world.home, world.project]
        if os.geteuid() == 0:  # root would write anyway
            world.prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]

    def fail(self):
        subprocess.check_call(["chmod", "-R", "a-w", *self._folders])

    def mend(self):
        subprocess.check_call(["chmod", "-R", "u+w", *self._folders])

    close = mend


@pytest.fixture(params=[Full, ReadOnly])
def disk(repo, request):
    repo.cli("plan", "init"), repo.cli("config", "context.warn_at", "25"), repo.cli("init", "--no-hooks")
    repo.cli("todo", "add", "earlier"), repo.cli("queue", "add", "earlier"), repo.cli("issue", "create", "--title", "x")
    made = request.param(repo)
    yield made
    made.close()


def test_a_command_names_the_cause_changes_nothing_and_works_afterwards(repo, disk):
    before = repo.run("sh", "-c", CONTENTS).stdout
    disk.fail()
    for name, arguments in WRITES.items():
        assert re.search(disk.cause, repo.cli(*arguments, code=2).stderr), name
    assert repo.run("sh", "-c", CONTENTS).stdout == before
    assert repo.json("issue", "list") and repo.json("queue", "list") and repo.json("status")
    disk.mend()
    for arguments in WRITES.values():
        repo.cli(*arguments)
    assert repo.json("audit", "verify")["ok"]


@pytest.mark.parametrize("disk", [Full], indirect=True)
def test_the_cause_is_named_where_git_says_only_that_it_could_not_write(repo, disk):
    program = 'from contextmd_hooks.core.git import Git; Git(".").move_own_ref("refs/context/x", "HEAD")'
    disk.fail()
    assert NO_SPACE.search(repo.run(sys.executable, "-c", program, env={"PYTHONPATH": str(ROOT)}, code=1).stderr)


@pytest.mark.parametrize("failing", [(notes_file, "add"), (folders, "write")], ids=["notes", "handoff"])
def test_a_first_save_that_fails_in_part_is_completed_by_a_later_one(world, failing):
    session = InProcessSession(world, 4_200_000, 200_000, {})
    session.replied("## Decisions and why\n- Keep the ids\n\n## Next steps\n1. Go on.", 20_000)
    with without_processes(world.env | session.env):
        with mock.patch.object(*failing, side_effect=OSError(errno.ENOSPC, "full")), suppress(OSError):
            session.fire("PreCompact", trigger="manual")
        with mock.patch.object(clock, "file_stamp", return_value="later"):
            session.fire("PreCompact", trigger="manual")
    kept = [path.read_text().count("Keep the ids") for path in world.notes() + world.journals()]
    assert kept == [1, 1]


def test_a_plans_item_is_committed_once_there_is_room_however_often_git_had_none(repo):
    """The item is ticked by then, so it would otherwise stay uncommitted for good."""
    repo.commit({"PLAN.md": "- [ ] One\n- [ ] Two\n"})
    full = 'case "$*" in *--index-info*) echo "fatal: No space left on device" >&2; exit 128;; esac'
    git = repo.script("bin/git", f'{full}\nexec "{shutil.which("git")}" "$@"', repo.folder)
    no_room = {"env": {"PATH": f"{git.parent}{os.pathsep}{repo.env['PATH']}"}, "code": 2}
    request = {"goal": "", "per": "item", "commits": True, "commit_seconds": 100}
    begin = json.dumps({"request": request, "checks": [], "doubts_ticks": False})
    hand_in = json.dumps({"label": "One", "status": "verified", "detail": "", "commands": "`true`"})

    repo.cli("plan", "step", "begin", "PLAN.md", stdin=begin)
    repo.write("one.py", "")
    repo.cli("plan", "step", "hand_in", "PLAN.md", stdin=hand_in, **no_room)
    assert NO_SPACE.search(repo.cli("plan", "step", "begin", "PLAN.md", stdin=begin, **no_room).stderr)
    repo.cli("plan", "step", "begin", "PLAN.md", stdin=begin)
    assert repo.git("show", "--format=%s", "--name-only").split() == ["One", "PLAN.md", "one.py"]


def test_no_session_is_blocked_and_the_user_hears_why(repo, disk):
    looping, filling, fresh = repo.session(), repo.session(), repo.session()
    looping.prompt("ralph: port it"), looping.tool(), filling.prompt("Build it")
    disk.fail()
    assert not looping.stop().model, "a loop that cannot count its rounds must not go on"
    outcomes = {
        "start": fresh.start(),
        "new loop": fresh.prompt("ralph: port it"),
        "wrap-up": filling.tool(145_000),
        "its stop": filling.stop(tokens=146_000),
        "compaction": filling.fire("PreCompact", trigger="auto"),
        "prompt": filling.prompt("Go on"),
        "end": filling.fire("SessionEnd", reason="other"),
    }
    assert not any(outcome.reply or outcome.halted or outcome.wake for outcome in outcomes.values()), outcomes
    for name in ("start", "new loop", "wrap-up"):
        assert re.search(disk.cause, outcomes[name].user), (name, outcomes[name])
    assert outcomes["its stop"].silent, "it is said once"
    assert re.search(disk.cause, fresh.prompt("/contextmd:queue more").reply)
    assert repo.json("queue", "list")[0]["task"] == "earlier"
    disk.mend()
    assert "handoff is saved" in filling.tool(147_000).user
