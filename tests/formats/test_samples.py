"""What each format version stored must open in every later release. Add samples for a new version; never edit these."""

import json
import os
import re
from pathlib import Path

import pytest

from contextmd_hooks.checks.originals.record import Index
from contextmd_hooks.core import clock
from contextmd_hooks.core.errors import Error
from contextmd_hooks.core.worktree_marker import Marker
from contextmd_hooks.issues.gate.original_tests import Approval
from contextmd_hooks.planning.attempts import Attempts
from contextmd_hooks.planning.plans import ledger
from contextmd_hooks.runner.journal import Journal
from contextmd_hooks.runner.record import catalog
from contextmd_hooks.session.handoff.carried import Carried
from contextmd_hooks.session.handoff.intake import Progress
from contextmd_hooks.session.queue.kept_copy import Kept
from contextmd_hooks.session.queue.receipts import Receipt
from contextmd_hooks.session.state.records import Loop, Opening, State

from ..issues.helpers import shown
from ..support import plans

V1 = Path(__file__).parent / "v1"
RECORDS = {
    "attempts.json": Attempts,
    "carried.json": Carried,
    "delivery.json": Receipt,
    "journal.json": Journal,
    "ralph-state.json": Loop,
    "session.json": State,
    "start.json": Opening,
    "worktree.json": Marker,
    # Formats that the first release did not have.
    "../later/approval.json": Approval,
    "../later/originals.json": Index,
    "../later/intake.json": Progress,
    "../later/kept-queue.json": Kept,
}


def lay(world, sample, target, base=None):
    """As if it had been written just now, in this world."""
    content = re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", clock.stamp(), (V1 / sample).read_text())
    return world.write(target, content.replace("@ROOT@", str(world.folder)), base)


@pytest.mark.parametrize("sample", RECORDS)
def test_a_record_opens_whole_and_a_newer_one_is_refused(world, sample):
    path = lay(world, sample, "record.json")
    stored, kind = json.loads(path.read_text()), RECORDS[sample]
    record = kind.load(str(path))
    assert all(hasattr(kind, name) and getattr(record, name) == value for name, value in stored.items())
    newer = world.write("record.json", {**stored, "version": kind.version + 1}).read_bytes()
    with pytest.raises(Error, match="newer contextmd"):
        kind.load(str(path))
    assert path.read_bytes() == newer


def test_a_wrapped_up_loop_resumes(repo):
    for name in ("session.json", "ralph-state.json", "carried.json"):
        lay(repo, name, f"sample/{name}", repo.state)
    lay(repo, "handoff.md", json.loads((repo.state / "sample/session.json").read_text())["handoff"])
    session = repo.session()
    session.id = "sample"
    following, outcome = session.clear()
    assert all(
        words in outcome.wake + outcome.model
        for words in ("keep the old ids", "port the ledger", "Remaining: the tests.")
    )
    assert "ralph 3/50" in following.stop().user


def test_a_handoff_of_format_1_is_resumed_and_its_chain_goes_on(repo):
    path = lay(repo, "handoff.md", ".agent-context/handoffs/sample.md")
    body = path.read_text().partition("# Handoff")[2]
    session = repo.session()
    resumed = session.prompt("/contextmd:resume")
    assert resumed.user.endswith("Task: write the notes") and "$ ls" in resumed.model
    assert path.read_text().startswith("---\nversion: 1\n") and path.read_text().endswith(body)
    session.wrap_up("")
    text = session.clear()[1].model
    assert all(words in text for words in ("write the notes", "keep the old ids", "Remaining: the tests.", str(path)))
    assert "Remaining: the tests." in repo.notes()[0].read_text()
    assert {each["chain"] for each in repo.json("handoff", "list")} == {"sample"}


def test_a_handoff_of_format_2_opens_with_its_notes_and_journal(world):
    lay(world, "../later/handoff-2.md", ".agent-context/handoffs/sample.md")
    lay(world, "../later/notes.md", ".agent-context/handoffs/notes/sample.md")
    lay(world, "../later/journal.txt", ".agent-context/handoffs/sample.journal.txt")
    assert [hit["source"] for hit in world.json("handoff", "search", "cents")] == ["notes, decisions and why", "claude"]
    text = world.session().prompt("/contextmd:resume").model
    assert all(
        words in text for words in ("> Migrate the tables", "User:\n> keep the old ids", "whole cents", "$ pytest")
    )
    assert "by hand" not in text
    world.write(".agent-context/handoffs/sample.md", "---\nversion: 3\n---\n")
    assert "newer contextmd" in world.cli("handoff", "show", code=2).stderr


def test_a_runs_record_opens_whole(repo, in_process):
    lay(repo, "../later/run-events.jsonl", catalog.open_record(str(repo.project), "20261231-0653-abcd").path)
    report = repo.json("runs", "show", "abcd")
    assert (report["status"], report["seconds"], report["cost_usd"]) == ("undone", 100, 1)
    assert [need["kind"] for need in report["needs"]] == ["denied", "open_items"]
    first, second = report["timeline"]
    assert (first["note"], first["result"], first["lines_added"], first["seconds"]) == ("Written.", "verified", 9, 60)
    assert first["review"]["approved"] and first["checks"][0]["passed"] and second["undone"]
    repo.cli("runs", "show", "--html", "report.html")
    assert "keep it short" in repo.read("report.html") and "no longer in the repository" in repo.read("report.html")


def test_a_plans_ledger_still_takes_back_a_killed_sessions_ticks(world, in_process):
    plan = str(world.write("plan.md", plans.checklist("a", "b").replace("[ ]", "[x]")))
    world.write(ledger.file_of(plan, ledger.KEPT), plans.checklist("a", "b"))
    lay(world, "../later/plan-ledger.json", ledger.file_of(plan, ledger.LEDGER))
    assert world.json("plan", "items", "plan.md")["done"] == 0
    world.write(ledger.file_of(plan, ledger.LEDGER), {"version": 2})
    assert "newer contextmd" in world.cli("plan", "items", "plan.md", code=2).stderr


def test_settings_queue_and_todo(world):
    lay(world, "settings.json", ".claude/contextmd.json"), lay(world, "queue.json", ".planning/queue.json")
    lay(world, "todo.md", ".planning/todos/pending/a.md")
    assert world.json("config", "context.warn_at") == {"context.warn_at": 30} and not world.cli("config").stderr
    assert [item["task"] for item in world.json("queue", "list")] == ["tag the release"]
    assert '"Quote commas"' in (listed := json.dumps(world.json("todo", "list"))) and '["app.py"]' in listed


def test_the_issue_store_and_its_worktrees(repo):
    repo.run("sh", "-c", 'git fast-import --quiet <"$0"', V1 / "store.fast-import")
    lay(repo, "worktrees.json", ".agent-context/state.json")
    first, second, third = (shown(repo, number) for number in (1, 2, 3))
    assert (first["status"], first["comments"][0]["body"]) == ("closed", "Mind the header")
    assert (second["depends_on"], second["claimed_by"], second["type"], second["github"]) == ([1], "Test", "bug", 2)
    assert second["conflicts"][0]["other"] == "Read rows" and not second["comments"][0]["trusted"]
    assert third["ready"] and repo.json("audit", "certificate", 1)["gate"]["passed"]
    assert repo.json("metrics", "show")["overall"]["first_attempt_rate"] == 100
    assert [(w["issue"], os.path.basename(w["path"])) for w in repo.json("subagent", "list")] == [(2, "2")]
    repo.cli("issue", "comment", 2, "--body", "Still writable")
    assert repo.json("audit", "verify")["ok"]


def test_issues_with_hand_ins_rejections_and_questions(repo):
    repo.run("sh", "-c", 'git fast-import --quiet <"$0"', V1 / "../later/store.fast-import")
    rejected, doubtful, answered = (repo.json("issue", "show", number) for number in (4, 5, 6))
    assert "names only one column" in rejected["work"]["rejections"][0]["feedback"]
    assert rejected["work"]["change"]["commit_count"] == rejected["work"]["cost"]["sessions"] == 2
    assert "test_limit.sh" in doubtful["need"]["text"] and doubtful["work"]["hand_ins"][0]["review"]["approved"]
    assert [comment["kind"] for comment in answered["comments"]] == ["question", None]
