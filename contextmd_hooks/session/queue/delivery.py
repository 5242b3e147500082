"""Giving a queue item to a session, and taking it back if that session never replies."""

from __future__ import annotations

import os
import time

from ...claude import command_line, host, messages, skills, transcript
from ...claude.protocol import Answer
from ...core import files, locks, log, paths, process_info, text
from ...core.record import Record
from ...core.redact import redact
from ..handoff import saving
from ..state import loop_state
from ..state.store import FRESH_SECONDS, Session, receipts_dir
from .queue_file import Item, Queue


class Receipt(Record):
    """Written before the item leaves the queue, so that no crash can lose it."""

    queue = ""
    queue_age = 0.0
    entries: list[object] = []
    pid = 0
    transcript = ""
    offset = 0


def at_start(session: Session, source: str, previous: Session | None) -> Answer | None:
    """Start the first item, or announce it if starting would come as a surprise."""
    queue = Queue.of(session.project)
    if not queue.items():
        return None
    with queue.edit(keep_age=True) as items:
        if not items:
            return None
        item = next((item for item in items if not queue.is_global or item.belongs_to(session.project)), items[0])
        reason = _surprise(session, queue, item, source, previous)
        if not reason and not skills.user_only(item.text, session.start_dir):
            return _deliver(session, queue, items, item)
    if reason:
        shown = f"{text.plural(len(items), 'item')} queued, not started because {reason}"
        hint = " /contextmd:queue next starts it." if not queue.is_global or item.belongs_to(session.project) else ""
        return Answer(user=f"contextmd: {shown}. First: {text.line(item.text, 200)}{hint and '.' + hint}")
    return Answer(user=_ask_to_type(session, item))


def _surprise(session: Session, queue: Queue, item: Item, source: str, previous: Session | None) -> str:
    now = time.time()
    just_finished = previous and previous.state.item and now - previous.state.item_finished < FRESH_SECONDS
    asked_for = source == "startup" and os.environ.get(host.SPAWNED)
    if queue.is_global and not item.belongs_to(session.project):
        return f"it is for {text.line(item.project)}"
    if worker := worker_of(queue, session):
        return f"{worker} is working through the queue"
    if os.path.exists(paths.worktree_marker(session.project)):
        return "this is an issue's worktree"
    if source == "startup" and command_line.has_prompt(command_line.current()):
        return "this session was started with a prompt"
    if queue.came_with_checkout(item):
        return "the queue came with the checkout"
    if now - files.modified(queue.path) >= FRESH_SECONDS and not (just_finished or asked_for):
        return f"the queue has lain untouched for over {FRESH_SECONDS // 60} minutes"
    return ""


def would_start(session: Session) -> bool:
    """Whether a `/clear` now would start an item."""
    queue = Queue.of(session.project)
    return session.settings["queue.auto_start"] and any(
        not _surprise(session, queue, item, "clear", session) and not skills.user_only(item.text, session.start_dir)
        for item in queue.items_for(session.project)[:1]
    )


def mark_pipeline(queue: Queue, session: Session) -> None:
    marker = os.path.join(paths.private_dir(paths.run_dir(queue.path)), "pipeline")
    files.write_atomic(marker, session.id.encode(), durable=False)


def worker_of(queue: Queue, asking: Session | None) -> str:
    """Who else is working through the queue, leaving the item in hand at its head."""
    if locks.is_held(paths.run_dir(queue.path)):
        return "`context-md run`"
    other = files.read_text(os.path.join(paths.run_dir(queue.path), "pipeline"))
    if other and not (asking and asking.id == other):
        session = Session(other)
        if (
            (loop := loop_state.active(session))
            and loop.item
            and not loop.stale
            and process_info.alive(session.state.pid)
        ):
            return "a pipeline loop"
    return ""


def on_request(session: Session) -> Answer:
    """Start the first item because the user asked for it."""
    if os.path.exists(session.receipt):  # an item that was delivered and never begun is still the first
        put_back(session.receipt)
    queue = Queue.of(session.project)
    if worker := worker_of(queue, None):
        return Answer(reply=f"contextmd: {worker} is working through the queue.")
    if queue.items_for(session.project):
        with queue.edit(keep_age=True) as items:
            for item in queue.items_for(session.project)[:1]:
                if skills.user_only(item.text, session.start_dir):
                    return Answer(reply=_ask_to_type(session, item))
                answer = _deliver(session, queue, items, item)
                return Answer(model=answer.model, user=answer.user)
    return Answer(reply="contextmd: nothing is queued for this project.")


def _ask_to_type(session: Session, item: Item) -> str:
    with session.edit() as state:
        state.announced = item.text
    return f"contextmd: the next queued item is a command that only you can run. Type:\n{text.line(item.text, 2000)}"


def typed(session: Session, prompt: str) -> None:
    """Take an announced command off the queue once the user has typed it."""
    if prompt.split() == session.state.announced.split():
        Queue.of(session.project).drop(session.state.announced)
        with session.edit() as state:
            state.item, state.announced = state.announced, ""


def _deliver(session: Session, queue: Queue, items: list[Item], item: Item) -> Answer:
    paths.private_dir(receipts_dir())
    Receipt(
        queue=queue.path,
        queue_age=files.modified(queue.path),
        entries=[item.raw],
        pid=host.pid(),
        transcript=session.transcript,
        offset=files.size(session.transcript),
    ).save(session.receipt, durable=True)
    items.remove(item)
    with session.edit() as state:
        state.item, state.item_unanswered, state.item_finished = item.text[:2000], True, 0.0
        state.joined_in = False
    saving.turn_page(session)
    saving.carry(session, requests=[item.text])
    log.write("queue", f"delivered from {queue.path}: {text.line(redact(item.text), 300)}", session.id)
    brief = describe_item(session, item.text)
    more = f" ({len(items)} more queued)" if items else ""
    return Answer(user=f"contextmd: from the queue{more}: {text.line(item.text, 200)}", model=brief, wake=brief)


def describe_item(session: Session, item: str) -> str:
    """The item as the model is told it. One too long for a hook is passed as a file."""
    if text.units(item) > 8_000:
        path = os.path.join(paths.agent_context(session.project), f"item-{session.id[:8]}.md")
        files.write_atomic(path, item.encode("utf-8", "replace"), mode=0o600)
        item = text.prompt("long-text", start=text.head(item, 7_000), path=path)
    name = messages.slash_command(item)[0]
    return text.prompt("queued-command" if name else "queued-task", item=item, name=name)


def put_back(receipt_path: str) -> None:
    """Return a receipt's item to the head of its queue, unless the session did reply."""
    with locks.Lock(receipts_dir()):
        receipt = Receipt.load(receipt_path)
        if receipt.entries and not transcript.has_reply(receipt.transcript, receipt.offset):
            queue, item = Queue(receipt.queue), Item(receipt.entries[0])
            if os.path.isdir(os.path.dirname(queue.path)):
                age = files.modified(queue.path) or receipt.queue_age
                with queue.edit() as items:
                    items.insert(0, item)
                os.utime(queue.path, (age, age))
                log.write("queue", f"put back in {queue.path}: {text.line(redact(item.text), 300)}")
        files.remove(receipt_path)


def recover(previous: Session | None) -> None:
    """Put back the items of sessions that were killed, and so sent no SessionEnd."""
    for name in paths.entries(receipts_dir()):
        path = os.path.join(receipts_dir(), name)
        pid = Receipt.load(path).pid if name.endswith(".json") else 0
        if (previous and path == previous.receipt) or (pid and not process_info.alive(pid)):
            put_back(path)
