"""A run's report in the terminal, in full or short."""

from __future__ import annotations

import os
import textwrap

from ...core import paths, text
from ...runner.report import facts, phrases
from ...runner.report.facts import Facts
from ...runner.results import ALL_DONE, SUCCESSES, short_label
from ..output import show

_LABEL_WIDTH = 10
_FILES_SHOWN = 10
_OUTPUT_LINES_SHOWN = 8
# In the short form.
_ITEMS_SHOWN = 20
_NOTE_LINES_SHOWN = 12


def show_short(run: Facts) -> None:
    """For the end of a run."""
    show()
    _show_verdict_and_needs(run)
    _show_finished_items(run, with_last_sessions=True)
    _show_what_next(run)
    show(f"In full: context-md runs show {run['id']}")


def show_whole(run: Facts) -> None:
    _show_verdict_and_needs(run)
    _show_finished_items(run, with_last_sessions=False)
    if run["messages"]:
        _heading("You said")
        for message in run["messages"]:
            show(_row(phrases.local_time(message["at"])[-5:], [message["text"]]))
    for session in run["timeline"]:
        _heading(f"Session {session['session']}: {phrases.outcome(session)}")
        show("\n".join(_session_rows(session)))
    _show_what_next(run)
    show(f"Log: {paths.shown(run['log'], os.getcwd())}")


def _show_verdict_and_needs(run: Facts) -> None:
    show(f"Run {run['id']}, {run['status']}: {run['message']}", _colour(run), bold=True)
    show(phrases.totals(run))
    if not run["needs"]:
        return
    _heading("Needs you", "yellow")
    for need in run["needs"]:
        show(f"  {need['title']}:")
        show(textwrap.indent(need["text"], "    "))
        if need["advice"]:
            show(f"  {need['advice']}")


def _colour(run: Facts) -> str:
    if run["status"] not in (ALL_DONE, facts.RUNNING):
        return "red"
    return "yellow" if run["needs"] else "green"


def _show_finished_items(run: Facts, with_last_sessions: bool) -> None:
    items = [item for item in run["items"] if item["status"] in SUCCESSES]
    if not items:
        return
    _heading("Done")
    finishers = [session for session in run["timeline"] if session["result"] in SUCCESSES and not session["undone"]]
    shown = items[-_ITEMS_SHOWN:] if with_last_sessions else items
    if len(shown) < len(items):
        show(f"  ({len(items) - len(shown):,} earlier items are left out here)")
    for item in shown:
        detail = f" - {item['detail']}" if item["detail"] else ""
        show(f"  {item['status']:<11} {text.line(item['task'])}{detail}")
        session = _take_session_of(item, finishers)
        if session and with_last_sessions:
            _show_closing(session, note_lines=_NOTE_LINES_SHOWN if len(items) == 1 else 2)


def _take_session_of(item: Facts, finishers: list[Facts]) -> Facts | None:
    label = short_label(item["task"])
    for session in finishers:
        if session["item"] == label:
            finishers.remove(session)
            return session
    return None


def _show_closing(session: Facts, note_lines: int) -> None:
    lines = [line for line in session["note"].split("\n") if line.strip()]
    shown = [text.head(line, 400) for line in lines[:note_lines]]
    if len(lines) > note_lines:
        shown.append("…")
    shown += phrases.checks(session)[-1:]
    for line in shown:
        show(f"{'':<14}{line}")


def _session_rows(session: Facts) -> list[str]:
    output = phrases.last_failure(session).split("\n")[-_OUTPUT_LINES_SHOWN:]
    rows = {
        "Item": [session["item"]],
        "Why": [session["reason"]],
        "Note": [session["note"]],
        "Files": _files(session),
        "Checks": phrases.checks(session) + [f"  {line}" for line in output if line],
        "Tests": [f"changed: {path}" for path in session["changed_tests"][:_FILES_SHOWN]],
        "Denied": [denial["call"] for denial in session["denied"]],
        "Review": phrases.review(session),
        "Spent": [f"{phrases.spending(session)} · from {phrases.local_time(session['started_at'])}"],
        "Resume": [session["resume_command"]],
    }
    return [_row(name, lines) for name, lines in rows.items() if any(lines)]


def _files(session: Facts) -> list[str]:
    if not session["checkpoint"] and not session["checkpoint_pruned"]:
        return []
    lines = [phrases.changes(session)]
    for file in session["files"][:_FILES_SHOWN]:
        counts = "deleted" if file["deleted"] else f"+{file['added']} -{file['removed']}"
        lines.append(f"  {file['path']}  {counts}")
    if session["files_changed"] > _FILES_SHOWN:
        lines.append(f"  and {session['files_changed'] - _FILES_SHOWN:,} more")
    if session["commits_brought_in"]:
        lines.append(f"it also merged or pulled {text.plural(session['commits_brought_in'], 'commit')} of others")
    lines += [f"it {change}" for change in session["git_changes"]]
    return lines + [f"not in the checkpoint: {name}" for name in session["left_out"][:_FILES_SHOWN]]


def _show_the_plan(plan: Facts | None) -> None:
    if not plan or not plan["total"]:
        return
    _heading("The plan")
    show(f"  {plan['done']:,} of {text.plural(plan['total'], 'item')} ticked in {plan['file']}, as the run left it")
    if plan["skipped"]:
        show(f"  Skipped as optional: {text.line(', '.join(plan['skipped']), 500)}")


def _show_what_next(run: Facts) -> None:
    _show_the_plan(run["plan"])
    show()
    if run["carry_on_command"]:
        show(f"To carry on: {run['carry_on_command']}")
    without_checkpoint = [session["session"] for session in run["timeline"] if session["checkpoint_pruned"]]
    if without_checkpoint:
        show(f"The checkpoints up to session {max(without_checkpoint)} were pruned, so those have no diff and no undo.")
    elif run["changes"] and run["changes"]["files_changed"]:
        show(f"To see the changes: context-md runs diff {run['id']}")


def _heading(title: str, colour: str | None = None) -> None:
    show()
    show(title, colour, bold=True)


def _row(name: str, lines: list[str]) -> str:
    indented = "\n".join(lines).replace("\n", "\n" + " " * _LABEL_WIDTH)
    return f"  {name}".ljust(_LABEL_WIDTH) + indented
