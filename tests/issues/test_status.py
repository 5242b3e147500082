import signal
import subprocess

from ..support.world import ROOT
from .helpers import create, spawn


def test_it_joins_the_worktrees_with_the_sessions_loops_queue_and_handoffs(repo):
    create(repo), spawn(repo, 1, "--role", "ux"), repo.cli("queue", "add", "write the notes")
    repo.session().wrap_up("build the exporter"), repo.session().prompt("ralph: port the ledger")
    facts = repo.json("status")
    assert (facts["mode"], facts["queue"]) == ("local", ["write the notes"])
    assert [(w["issue"], w["role"], w["last_activity"][-1]) for w in facts["worktrees"]] == [(1, "ux", "Z")]
    assert [found["task"] for found in facts["loops"] + facts["handoffs"]] == ["port the ledger", "build the exporter"]
    shown = repo.cli("status").stdout
    assert all(words in shown for words in ("ralph 0/50", "next: write the notes", "build the exporter", "ux"))


def test_watch_shows_a_change_without_being_run_again(repo):
    command = [ROOT / "bin/context-md", "status", "--watch"]
    with subprocess.Popen(command, cwd=repo.project, env=repo.env, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            counts = (line for line in watcher.stdout if line.startswith("Issues:"))
            assert next(counts).startswith("Issues: 0 open")
            create(repo)
            assert any(next(counts).startswith("Issues: 1 open") for _ in range(15))
        finally:
            watcher.send_signal(signal.SIGINT)
        assert watcher.wait(20) == 130
