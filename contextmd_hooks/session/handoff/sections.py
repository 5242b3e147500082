"""A handoff's sections, from the session's recent entries and what it inherited. It does no I/O."""

from __future__ import annotations

from ...claude import entries
from ...claude.entries import Entry
from ...core import text
from ...core.redact import redact, redact_each
from . import activity, conversation, current_task, handoff_file, headings, markdown, prose, recent
from .activity import Failure
from .carried import Carried
from .conversation import Message
from .markdown import bullets, code_block, quote
from .recent import Recent

# What does not fit in the file is still in the journals.
_CONVERSATION_ROOM = 1_000_000
_LONGEST_NOTES = 50_000
_LONGEST_REPORT = 20_000
# A remark with less to say than this only narrates the work.
_LEAST_FOR_A_REMARK = 30
_PROMPT = "$ "


def what_was_said(before: Carried, seen: Recent, loop_task: str) -> dict[str, str]:
    inherited = conversation.parse(before.sections.get(handoff_file.CONVERSATION, ""))
    messages = conversation.join(inherited, _messages(seen))
    goal = seen.last(entries.GOAL).text if seen[entries.GOAL] else before.goal
    requests = conversation.users_words(messages)
    if loop_task:
        task = _as_typed(redact(loop_task), requests)
    else:
        task = _task(before, seen, requests, goal) or goal
    return {
        handoff_file.TASK: quote(redact(task)),
        handoff_file.CONVERSATION: conversation.fit(messages, _CONVERSATION_ROOM).text,
        handoff_file.GOAL: quote(redact(goal)),
        handoff_file.CANCELLED: quote(redact(before.cancelled)),
        **_notes_and_summary(before, seen),
    }


def _as_typed(loop_task: str, requests: list[str]) -> str:
    return next((request for request in reversed(requests) if loop_task in request), loop_task)


def _task(before: Carried, seen: Recent, requests: list[str], goal: str) -> str:
    inherited = markdown.unquote(before.sections.get(handoff_file.TASK, ""))
    tasks = [inherited] if inherited else []
    tasks += [entry.text for entry in current_task.candidates(seen, is_under_way=seen.is_in_mid_work())]
    if inherited and before.goal:  # setting it again after a `/clear` begins no new work
        tasks = [inherited, *(task for task in tasks[1:] if task != current_task.GOAL_COMMAND + before.goal)]
    if not goal:
        tasks = [task for task in tasks if not task.startswith(current_task.GOAL_COMMAND)]
    task = current_task.choose(tasks, requests)
    was_cancelled = bool(before.cancelled) and redact(before.cancelled) in redact(task)
    return requests[-1] if was_cancelled and requests else task


def _messages(seen: Recent) -> list[Message]:
    found = [entry._replace(kind=conversation.USER) for entry in seen[recent.USER]]
    # A plan shares its row with the approval, and goes before it.
    found += [entry._replace(kind=conversation.REPLY, offset=entry.offset - 1) for entry in seen[entries.PLAN]]
    found += _models_messages(seen)
    found.sort(key=lambda entry: entry.offset)

    # A short answer brings its question along, so the reply before it need not end with that.
    questions = [entry.name if entry.kind == conversation.USER else "" for entry in found[1:]]
    redacted = redact_each([entry.text for entry in found])
    texts = [words.removesuffix(question) for words, question in zip(redacted, [*questions, ""])]
    return [Message(entry.kind, words.strip()) for entry, words in zip(found, texts) if words.strip()]


def _models_messages(seen: Recent) -> list[Entry]:
    """The replies, the last few things said, and the remarks that no notes have summed up since."""
    replies = seen[recent.REPLY] + seen[entries.TEXT][-1:] if seen.turn_is_closed() else seen[recent.REPLY]
    summed_up_at = max([notes.offset for notes in seen[recent.NOTES] if headings.are_notes(notes.text)], default=-1)
    remarks = [
        entry
        for entry in seen[entries.TEXT][: -conversation.LAST_WORDS]
        if entry.offset > summed_up_at and prose.substance(entry.text) >= _LEAST_FOR_A_REMARK
    ]
    remarks += seen[entries.TEXT][-conversation.LAST_WORDS :]

    # By text, so that what was said twice is shown once.
    found = {entry.text: entry._replace(kind=conversation.REMARK) for entry in remarks}
    found.update({entry.text: entry._replace(kind=conversation.REPLY) for entry in replies})
    for notes in seen[recent.NOTES]:
        found.pop(notes.text, None)
    return list(found.values())


def _notes_and_summary(before: Carried, seen: Recent) -> dict[str, str]:
    """Only notes with the headings replace earlier notes, or an earlier summary."""
    headed = [notes for notes in seen[recent.NOTES] if headings.are_notes(notes.text)][-1:]
    latest = [notes.name for notes in dict.fromkeys(headed + seen[recent.NOTES][-1:])]
    summary = seen.last(entries.SUMMARY)
    if summary.text:
        kept_summary = quote(redact(headings.without_lasting(summary.text)))
    else:
        kept_summary = "" if headed else before.sections.get(handoff_file.SUMMARY, "")

    earlier = [] if headed or before.notes in latest else [before.notes]
    is_out_of_date = seen.last(recent.NOTES).offset < max(summary.offset, current_task.began_at(seen))
    if is_out_of_date:
        earlier += latest
        latest = []
    return {
        handoff_file.NOTES: quote(*(text.clip(redact(notes), _LONGEST_NOTES) for notes in latest)),
        handoff_file.EARLIER_NOTES: quote(*(text.clip(redact(notes), _LONGEST_NOTES) for notes in earlier)),
        handoff_file.SUMMARY: kept_summary,
    }


def what_was_done(before: Carried, seen: Recent) -> dict[str, str]:
    earlier_commands = before.sections.get(handoff_file.COMMANDS, "").split("\n")
    commands = activity.check_commands(seen, [line.strip().removeprefix(_PROMPT) for line in earlier_commands])
    reports = [f"({report.name or 'subagent'}) {report.text}" for report in activity.unused_reports(seen)]
    failure = activity.standing_failure(seen, _inherited_failure(before), current_task.began_at(seen))
    own_reports = quote(*(text.clip(report, _LONGEST_REPORT) for report in redact_each(reports)))
    inherited_reports = "" if seen[entries.CALL] else before.sections.get(handoff_file.REPORTS, "")
    return {
        handoff_file.REPORTS: own_reports or inherited_reports,
        handoff_file.FAILURE: _failure(failure),
        handoff_file.LAST_CALLS: bullets(activity.last_calls(seen)),
        handoff_file.COMMANDS: code_block("\n".join(map(_command_line, commands))),
    }


def _command_line(command: str) -> str:
    return _PROMPT + text.line(redact(command).replace("\\\n", "").replace("\n", "; "), 300)


def _failure(failure: Failure | None) -> str:
    if failure is None:
        return ""
    output = text.clip(prose.squeeze_traces(redact(failure.output)), 4_000, keep_start=0.2)
    return code_block(f"{_command_line(failure.command)}\n{output}")


def _inherited_failure(before: Carried) -> Failure | None:
    lines = [line.removeprefix("    ") for line in before.sections.get(handoff_file.FAILURE, "").split("\n")]
    if not lines[0].startswith(_PROMPT):
        return None
    return Failure(lines[0].removeprefix(_PROMPT), "\n".join(lines[1:]))
