"""Writing issues and events into a store as if it had happened earlier."""

import hashlib
import random
import time
from contextlib import contextmanager
from unittest import mock

from contextmd_hooks.issues.sharing import claims
from contextmd_hooks.issues.store import notices, store, tracker, transitions, verdicts
from contextmd_hooks.issues.store.checklist import Gate
from contextmd_hooks.issues.store.hand_ins import Change, Cost, HandIn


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
        done.costs.append(Cost(role=role, tokens=tokens * 60, usd=tokens / 4000))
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


def happened(repo, issue, ago, step):
    """`step` is given a draft and its copy of the issue."""
    with hours_ago(ago):
        return store.change(repo, lambda draft: step(draft, draft.same(issue)))


def handed_in(repo, issue, ago, summary, changed_tests="", **account):
    """What a run leaves when it has claimed an issue, and handed it in 25 minutes later."""

    def hand_in(draft, latest):
        commit = hashlib.sha1(summary.encode()).hexdigest()
        files = [
            {"path": "ledger/totals.py", "added": 31, "removed": 8},
            {"path": "tests/test_totals.py", "added": 22, "removed": 3},
        ]
        items = [
            {"name": "tests", "state": "passed", "detail": "pytest -q"},
            {"name": "lint", "state": "passed", "detail": "ruff check"},
            {"name": "coverage", "state": "unchecked"},
        ]
        if changed_tests:
            items.append({"name": "original tests", "state": "warning", "detail": changed_tests})
        counts = {"commit_count": 1, "file_count": 2, "added": 53, "removed": 11}
        commits = [{"id": commit, "subject": latest.title}]

        latest.head = commit
        latest.change = Change(start="", commit=commit, commits=commits, files=files, **counts)
        latest.gate = Gate(
            commit=commit, tree="", role="engineer", passed=True, items=items, changed_tests=changed_tests
        )
        latest.hand_ins.append(HandIn(role="engineer", commit=commit, summary=summary, **account))
        latest.costs.append(Cost(role="engineer", tokens=412_300, usd=1.87))
        draft.put(latest, "gate", commit=commit, role="engineer", passed=True)
        transitions.hand_in(latest, "engineer", to_merge=False)
        return draft.put(latest, "complete", role="engineer", commit=commit, agent="run")

    taken(repo, issue, ago + 25 / 60)
    return happened(repo, issue, ago, hand_in)


def taken(repo, issue, ago):
    with mock.patch.object(repo, "agent", "run"):
        return happened(repo, issue, ago, lambda draft, latest: claims.take(draft, latest, "", for_run=False))


def asked(repo, issue, ago, question):
    def ask(draft, latest):
        notices.ask(draft, latest, question, latest.comments_by_the_team)
        transitions.apply(latest, transitions.RELEASED)
        return draft.put(latest, "release", why="it asks a question")

    taken(repo, issue, ago + 0.1)
    return happened(repo, issue, ago, ask)


def rejected(repo, issue, ago, feedback):
    with hours_ago(ago):
        return verdicts.reject(repo, issue, feedback)


def conflicted(repo, issue, ago, path):
    reason = f"It conflicts with main in {path}."
    return happened(repo, issue, ago, lambda draft, latest: notices.fail_merge(draft, latest, reason, [path]))


def last_night(repo):
    """A question, a rejection, a conflict, and work in review that has been through all three."""
    asking = filed(repo, "Convert foreign currencies", 15, priority=1)
    asked(repo, asking, 8, "Should I convert at the rate of the invoice's date, or of the payment's?")

    turned_down = filed(repo, "Remind customers of late invoices", 15, assignee="worker-2")
    handed_in(repo, turned_down, 7, "A reminder goes out each day.")
    rejected(repo, turned_down, 2, "A customer who has paid a part must be asked only for the rest.")

    conflicting = filed(repo, "Show tax on each line", 15)
    handed_in(repo, conflicting, 6, "Each line shows its tax.")
    conflicted(repo, conflicting, 5.9, "ledger/totals.py")

    body = "Totals are a cent out, because each line is rounded.\n\n## Acceptance Criteria\n"
    body += "- [ ] A total is rounded once\n- [ ] Old invoices keep their totals"
    rounding = filed(repo, "Round totals once, at the end", 30, body=body)
    asked(repo, rounding, 28, "Should a half cent go up, or to the even cent?")
    with hours_ago(26):
        tracker.comment(repo, rounding, "To the even cent, as the bank does.")
    handed_in(repo, rounding, 24, "Totals are rounded once.")
    rejected(repo, rounding, 20, "Invoices that were already sent must keep their totals.")
    handed_in(repo, rounding, 7, "Sent invoices keep the total that they were sent with.")
    conflicted(repo, rounding, 6.9, "ledger/totals.py")
    criteria = [
        {"text": "A total is rounded once", "met": True, "evidence": "totals.py:41 rounds only the sum."},
        {"text": "Old invoices keep their totals", "met": True, "evidence": "test_sent_invoices covers it."},
    ]
    return handed_in(
        repo,
        rounding,
        5,
        "Totals are rounded once, to the even cent. I merged main and kept its discounts.",
        changed_tests="it passes only with its changes to tests/test_totals.py",
        test_reasons="test_three_lines expected the total that is a cent out.",
        review={"approved": True, "criteria": criteria},
    )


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
            verdicts.close(repo, filed(repo, "A regression", week * 168, type="bug", parent=done.number), is_done=True)
    stuck = claimed(repo, "Import statements in OFX format", 31)
    needed = claimed(repo, last_title, 1)
    for title in ("Match imported rows to invoices", "Show import errors", "Document the importer"):
        filed(repo, title, 20, body=f"Depends on #{stuck.number}")
    filed(repo, "Report upload progress", 0, body=f"Depends on #{needed.number}")
    filed(repo, "Export to CSV", 0)
    return last_night(repo)
