"""What a killed writer can leave behind, laid out by hand where the moment is too short for test_injected.py to hit."""

import os
import subprocess
import sys

from contextmd_hooks.claude.entries import PROMPT, Entry
from contextmd_hooks.core import event_log, snapshot
from contextmd_hooks.core.git import Git
from contextmd_hooks.issues.store import audit, store
from contextmd_hooks.issues.store.repo import Repo
from contextmd_hooks.runner.checkpoints import checkpoint
from contextmd_hooks.session.handoff import journal, search

from ..issues.helpers import create, titles
from ..support.world import ROOT

CREATES_ISSUES = """from contextmd_hooks.cli.app import app
while True:
    app.main(["issue", "create", "--title", "More"], standalone_mode=False)"""


def test_an_event_torn_at_any_byte_is_never_read_and_spoils_no_other(tmp_path):
    path = tmp_path / "events.jsonl"
    torn = b'{"kind": "torn"}\n'
    for length in range(len(torn)):
        path.write_bytes(b'{"kind": "first"}\n' + torn[:length])
        event_log.append(str(path), {"kind": "next"})
        read = filter(None, map(event_log.parse, event_log.lines(str(path))))
        assert [event["kind"] for event in read] == ["first", "next"], length


def test_a_torn_entry_of_a_journal_is_not_found_and_spoils_no_other(world):
    path = world.write(".agent-context/handoffs/x.journal.txt", "Heading\n[] user: keep the ids\n[] user: keep the na")
    assert [hit.passage for hit in search.find(str(world.project), "keep", 10).hits] == ["keep the ids"]
    journal.append(str(path), [Entry(PROMPT, 0, "", "next")])
    assert path.read_text().endswith("\n[] user: next\n")


def test_the_lock_of_a_git_that_was_killed_costs_no_later_checkpoint_or_snapshot(repo, in_process):
    git = Git(str(repo.project))
    refs = (checkpoint.ref("run", 1), f"{snapshot.REFS}handoff")
    for ref in refs:
        repo.write(f".git/{ref}.lock", "")
    repo.write("work.txt", "")
    made = [checkpoint.take(git, refs[0]), snapshot.take(git, "handoff", git.changes()).commit]
    assert made == repo.git("rev-parse", *refs).split()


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
    argv = [sys.executable, "-u", "-c", CREATES_ISSUES]
    env = {**repo.env, "PYTHONPATH": str(ROOT)}
    with subprocess.Popen(argv, cwd=repo.project, env=env, stdout=subprocess.PIPE) as writer:
        try:
            assert writer.stdout.readline()
            found = [audit.verify(Repo(str(repo.project))) for _ in range(30)]
            assert writer.poll() is None
        finally:
            writer.kill()
    assert found == [[]] * 30
