"""A run's report as data. These are the fields of `runs show --json`, and what its other forms are drawn from."""

from __future__ import annotations

import os
import shlex
import time
from typing import Any

from ...core import clock, text
from ...core.redact import redact, redact_values
from .. import killed, results
from ..checkpoints import checkpoint, pruned
from ..record import catalog, log
from ..record.entries import SessionEntry
from ..record.history import History
from ..record.run_record import RunRecord
from ..record.wording import WAITING
from ..results import ALL_DONE
from . import needs

Facts = dict[str, Any]

# A run's status is one of these, or else the one with which its last command ended.
RUNNING = "running"
BLOCKED = "blocked"
ANSWERED = "answered"
UNDONE = "undone"

_NO_CHANGES = {"files_changed": 0, "lines_added": 0, "lines_removed": 0, "files": []}
# For how long a stopped run is brought to the user's notice.
_NOTICE_SECONDS = 14 * 24 * 3600


def brief(record: RunRecord) -> Facts:
    """The fields of `runs list --json`."""
    history = record.history
    is_live = record.is_live
    status = _status(history, is_live)
    return {
        "id": record.id,
        "status": status,
        "message": _message(history, status),
        "work": redact(history.latest.work),
        "started_at": clock.stamp(history.invocations[0].started),
        "seconds": round(_seconds(history, time.time() if is_live else record.last_alive), 1),
        "sessions": len(history.sessions),
        "cost_usd": round(history.cost, 4),
        "cost_is_estimated": any(_is_estimated(session) for session in history.sessions.values()),
        "needs": redact_values([need._asdict() for need in needs.find(history, record.id, is_live)]),
    }


def whole(record: RunRecord) -> Facts:
    history = record.history
    facts = {"version": 1, **brief(record)}
    standing = {session.number for session in history.standing()}
    can_carry_on = facts["status"] not in (RUNNING, ALL_DONE)
    rest = {
        "items": [item.as_json() for item in history.items],
        "plan": history.latest.plan or None,
        "changes": history.changes if history.changes and facts["status"] != RUNNING else None,
        "messages": [{"at": clock.stamp(message.at), "text": message.text} for message in history.said],
        "start_commit": history.latest.start_commit or None,
        "log": log.path_of(history.latest.project, record.id),
    }
    gone = pruned.sessions(record)
    timeline = [
        _session(record, each, each.number in standing, each.number in gone) for each in history.sessions.values()
    ]
    # With a word of the task redacted, it would begin another run.
    command = command_to_carry_on(history) if can_carry_on else None
    return {**facts, **redact_values(rest), "carry_on_command": command, "timeline": timeline}


def worth_notice(project: str) -> list[Facts]:
    """The project's live runs, and those that have lately stopped and need the user."""
    found = []
    commands = set()
    for index, record in enumerate(catalog.records(project, changed_since=time.time() - _NOTICE_SECONDS)):
        command = (record.history.latest.worktree, record.history.latest.journal)
        if command in commands:
            continue  # a later run has taken its place
        commands.add(command)
        facts = brief(record)
        # The issues themselves say whether they are still in review, and the record does not.
        facts["needs"] = [need for need in facts["needs"] if need["kind"] != needs.TO_REVIEW]
        # Nothing shows that the user has looked at a finished run, except that they have started another.
        is_over = facts["status"] == ALL_DONE and index > 0
        if facts["status"] in (RUNNING, killed.KILLED) or (facts["needs"] and not is_over):
            found.append(facts)
    return found


def command_to_carry_on(history: History) -> str:
    return _in_folder(history.latest.start_dir, shlex.join(["context-md", *history.latest.arguments]))


def _status(history: History, is_live: bool) -> str:
    if is_live:
        return RUNNING
    if history.was_undone:
        return UNDONE
    if history.latest.status == "failed" and history.open_questions():
        return BLOCKED
    if history.latest.status == "failed" and history.answered_questions():
        return ANSWERED
    return history.latest.status or killed.KILLED


def _message(history: History, status: str) -> str:
    if status == RUNNING:
        doing = [f'Session {each.number} is on "{each.item}".' for each in history.doing.values() if each.number]
        doing += [f"It is {each.action}." for each in history.doing.values() if each.action.startswith(WAITING)]
        why = " ".join([*doing, "It is stopping."] if history.is_stopping else doing)
    elif status == UNDONE:
        standing = history.standing()
        why = f"It is back at the end of session {standing[-1].number}." if standing else "It is back at its start."
        if history.left_alone:
            why += f" The undo left alone: {text.line(', '.join(history.left_alone), 200)}."
    elif status == ANSWERED:
        why = "It has your answer, and waits to be carried on."
    elif status == BLOCKED:
        why = "It waits for your answer."
    else:
        why = history.latest.message
    counts = results.counts(history.items) if history.items or not why else ""
    return redact(f"{counts} {why}".strip())


def _seconds(history: History, now: float) -> float:
    return sum((each.ended or now) - each.started for each in history.invocations)


def _is_estimated(session: SessionEntry) -> bool:
    return session.cost_is_estimated or (not session.ended and session.cost_usd > 0)


def _session(record: RunRecord, session: SessionEntry, is_standing: bool, is_pruned: bool) -> Facts:
    """What a model or a check wrote was redacted as it was recorded."""
    return {
        "session": session.number,
        "session_id": session.session_id,
        "item": session.subject.item,
        "issue": session.subject.issue,
        "outcome": session.outcome,
        "reason": session.reason,
        "result": session.result.status if session.result else None,
        "undone": not is_standing,
        "note": session.note,
        **(session.changes or _NO_CHANGES),
        "left_out": session.left_out,
        "git_changes": session.git_changes,
        "commits_brought_in": session.commits_brought_in,
        "checks": redact_values(session.checks),
        "changed_tests": session.changed_tests,
        "denied": session.denied,
        "review": session.review,
        "tokens": session.tokens,
        "context_tokens": session.context_tokens,
        "context_used": session.context_used,
        "cost_usd": round(session.whole_cost, 4),
        "cost_is_estimated": _is_estimated(session),
        "started_at": clock.stamp(session.started),
        "seconds": round((session.ended or time.time()) - session.started, 1),
        "checkpoint": checkpoint.ref(record.id, session.number) if session.after and not is_pruned else None,
        "checkpoint_pruned": is_pruned,
        "resume_command": _in_folder(session.subject.start_dir, f"claude --resume {session.session_id}"),
    }


def _in_folder(folder: str, command: str) -> str:
    is_elsewhere = folder != os.getcwd() and os.path.isdir(folder)
    return f"cd {shlex.quote(folder)} && {command}" if is_elsewhere else command
