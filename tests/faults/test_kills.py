"""Each writer is killed in the middle of its work, 204 times in all. The next one must start unhindered."""

import json
import os
import random
import re
import subprocess
import sys
import time

import pytest

from contextmd_hooks.core import process
from contextmd_hooks.issues.store import audit, store
from contextmd_hooks.issues.store.repo import Repo

from ..issues.helpers import create, titles
from ..support.world import ROOT
from .writer import PADDING

KILLS = 34
STATE = "# State\r\n\r\nPlan: 1 of 2\r\n\r\n## Blockers\r\n\r\n- mine\r\n\r\n## Notes\r\n\r\n" + "By hand.\r\n" * 2000


def queue(world):
    items = json.loads(world.read(".planning/queue.json"))
    assert all(item.endswith(PADDING.strip()) for item in items)
    return [item.split()[0] for item in items]


def loop(world):
    stored = json.loads((world.state / "killed/ralph-state.json").read_text())
    assert stored["task"].endswith(PADDING.strip())
    return stored["task"].split()[:1]


def handoff(world):
    (path,) = world.handoffs()
    content = path.read_text()
    assert content.startswith("---\nversion: 2\n") and content.endswith("\n") and "## Current task" in content
    assert "by hand" not in content
    assert (world.project / ".planning/STATE.md").read_bytes().startswith(STATE.encode())
    assert not (world.project / ".git/index.lock").exists()
    return re.findall(r"mark-\d+-\d+", content)


def state(world):
    content = (world.project / ".planning/STATE.md").read_bytes().decode()
    assert re.sub(r"- mark-\d+-\d+ end\r\n", "", content) == STATE
    return re.findall(r"mark-\d+-\d+", content)


def todo(world):
    found = {path: path.read_text() for path in (world.project / ".planning/todos").glob("*/*.md")}
    assert all(re.fullmatch(rf"---\n(\w+: .*\n)+---\n\n{PADDING.strip()}\n", content) for content in found.values())
    assert len({path.name for path in found}) == len(found)
    return [
        re.search(r"mark-\d+-\d+", content)[0] for path, content in found.items() if path.parent.name == "completed"
    ]


def issue_store(world):
    repo = Repo(str(world.project))
    assert audit.verify(repo) == []
    return [issue.title for issue in store.read(repo).all()]


READERS = {"queue": queue, "loop": loop, "handoff": handoff, "state": state, "todo": todo, "store": issue_store}


def position(mark):
    return tuple(map(int, mark.split("-")[1:]))


@pytest.mark.parametrize("kind", READERS)
def test_no_file_is_torn_and_no_acknowledged_write_is_lost(repo, in_process, kind):
    repo.write(".planning/STATE.md", STATE)
    chance, acknowledged = random.Random(kind), []
    env = {**repo.env, "KILLED_WITH": str(repo.folder), "CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_PID": "4200000"}
    for number in range(KILLS):
        argv = [sys.executable, ROOT / "tests/faults/writer.py", kind, str(number)]
        with subprocess.Popen(argv, cwd=repo.project, env=env, stdout=subprocess.PIPE, text=True) as writer:
            marks, started = [writer.stdout.readline()], time.monotonic()
            marks.append(writer.stdout.readline())
            time.sleep(chance.random() * (time.monotonic() - started))  # anywhere within one write
            writer.kill()
            if number % 2:  # and with it any git that it is running
                process.kill_marked(f"KILLED_WITH={repo.folder}")
            marks += writer.stdout.readlines()
        assert writer.returncode == -9 and all(marks), "the writer failed by itself"
        acknowledged += map(str.strip, marks)
        found = READERS[kind](repo)
        if kind == "loop":  # each replaces the one before
            assert position(found[0]) >= position(acknowledged[-1])
        else:
            assert set(acknowledged) <= set(found)
    assert "error" not in repo.log() and not list(repo.folder.rglob("*.corrupt-*"))


def test_what_a_killed_writer_left_behind_is_swept_up_later(world):
    names = (".queue.json.0123abcd.tmp", ".queue.json.89abcdef.tmp", ".queue.json.mine.tmp")
    old, live, mine = (world.write(f".planning/{name}", "[") for name in names)
    os.utime(old, (0, 0)), os.utime(mine, (0, 0))
    world.cli("queue", "add", "x")
    assert (old.exists(), live.exists(), mine.exists()) == (False, True, True)


def test_a_store_write_killed_between_its_log_and_its_ref_is_no_rewritten_history(repo):
    ref = repo.project / ".git" / store.REF
    create(repo, "One")
    before = ref.read_text()
    create(repo, "Killed")
    ref.rename(f"{ref}.lock"), ref.write_text(before)
    assert repo.json("audit", "verify")["ok"]
    create(repo, "Next")
    assert repo.json("audit", "verify")["ok"] and titles(repo) == {1: "One", 2: "Killed", 3: "Next"}
    ref.write_text(repo.git("rev-parse", f"{store.REF}~") + "\n")  # with no lock, the same state is a rewrite
    assert "rewritten" in repo.cli("audit", "verify", code=1).stdout


def test_a_write_that_lands_during_a_check_is_no_rewritten_history(repo, in_process):
    argv = [sys.executable, ROOT / "tests/faults/writer.py", "store", "0"]
    with subprocess.Popen(argv, cwd=repo.project, env=repo.env, stdout=subprocess.PIPE) as writer:
        try:
            assert writer.stdout.readline()
            found = [audit.verify(Repo(str(repo.project))) for _ in range(30)]
            assert writer.poll() is None
        finally:
            writer.kill()
    assert found == [[]] * 30
