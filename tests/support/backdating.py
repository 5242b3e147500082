"""Writing issues and events into a store as if it had happened earlier."""

import random
import time
from contextlib import contextmanager
from unittest import mock

from contextmd_hooks.issues.sharing import claims
from contextmd_hooks.issues.store import store, tracker, transitions


@contextmanager
def hours_ago(hours):
    real, then = time.gmtime, time.time() - hours * 3600
    with mock.patch("time.gmtime", lambda seconds=None: real(then if seconds is None else seconds)):
        yield


def filed(repo, title, ago, **fields):
    with hours_ago(ago):
        return store.change(repo, lambda draft: tracker.add(draft, tracker.Changes(title=title, **fields)))


def claimed(repo, title, ago, role="", **fields):
    issue = filed(repo, title, ago, **fields)
    with hours_ago(ago):
        return store.change(repo, lambda draft: claims.take(draft, issue, role, for_run=False))


def merged(repo, title, ago, took, failing=(), role="engineer", tokens=4000):
    """An issue whose gate failed once for each item of `failing`, and then passed."""
    issue = claimed(repo, title, ago, role)

    def finish(draft):
        done = draft.same(issue)
        transitions.close(done, is_done=True)
        draft.put(done, "context", tokens=tokens, role=role)
        for commit, item in enumerate([*failing, None]):
            draft.put(
                done,
                "gate",
                commit=commit,
                role=role,
                passed=not item,
                items={item or "tests": "failed" if item else "passed"},
            )
        draft.put(done, "complete", role=role)
        return draft.put(done, "merge", role=role)

    with hours_ago(ago - took):
        return store.change(repo, finish)


def ten_weeks(repo, last_title="Retry failed uploads"):
    """A made-up history, for the dashboard's tests and its picture."""
    chance = random.Random(4)
    for week in range(9, -1, -1):
        for _ in range(chance.randint(2, 4) + (9 - week) // 2):
            role = chance.choice(["engineer"] * 4 + ["architect", "reviewer"])
            failing = [
                item
                for item in ("tests", "coverage", "lint")
                if role == "engineer" and chance.random() < 0.03 * week + 0.05
            ]
            done = merged(
                repo, "Earlier work", week * 168 + 9, chance.uniform(0.5, 6), failing, role, chance.randint(3000, 9000)
            )
        if week in (4, 7):
            tracker.close(repo, filed(repo, "A regression", week * 168, type="bug", parent=done.number), is_done=True)
    stuck = claimed(repo, "Import statements in OFX format", 31)
    needed = claimed(repo, last_title, 1)
    for title in ("Match imported rows to invoices", "Show import errors", "Document the importer"):
        filed(repo, title, 20, body=f"Depends on #{stuck.number}")
    filed(repo, "Report upload progress", 0, body=f"Depends on #{needed.number}")
    filed(repo, "Export to CSV", 0)
