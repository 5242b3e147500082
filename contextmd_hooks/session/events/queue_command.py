"""`/contextmd:queue`."""

from __future__ import annotations

from ...claude.answer import Answer
from ...core import paths, text
from ...core.errors import Error
from ..queue.queue_file import Queue
from ..state.store import Session
from ..words.commands import first_word
from .actions import items

_LIST_VERBS = ("", "list", "ls", "show", "status")


def answer(session: Session, arguments: str) -> Answer:
    # --global may stand before the verb or after it.
    global_before, arguments = _without_global(arguments)
    verb, rest = first_word(arguments)
    verb = verb.lower()
    global_after, rest = _without_global(rest)
    is_global = global_before or global_after

    if verb == "next" and not rest:
        return items.start_on_request(session)
    if verb in _LIST_VERBS and not rest:
        reply = _list(session, is_global)
    elif verb == "clear" and not rest:
        count = Queue.to_change(session.project, is_global).clear()
        reply = f"removed {text.plural(count, 'item')} from the queue."
    elif verb == "remove" and (not rest or rest.isdecimal()):
        reply = _remove(session, rest, is_global)
    else:
        # "remove the old flag" and "clear the cache" are tasks too.
        reply = _add(session, rest if verb == "add" else arguments, is_global)
    return Answer(block=f"contextmd: {reply}")


def _without_global(arguments: str) -> tuple[bool, str]:
    """Whether the arguments begin with --global, and the arguments less that."""
    word, rest = first_word(arguments)
    if word == "--global":
        return True, rest
    return False, arguments


def _list(session: Session, is_global: bool) -> str:
    queue = Queue(paths.global_queue()) if is_global else Queue.of(session.project)
    return queue.listing(session.start_dir)


def _remove(session: Session, position: str, is_global: bool) -> str:
    if not position:
        raise Error("Say which item to remove.", "/contextmd:queue remove 1")
    # Python refuses to convert a very long number.
    removed = Queue.to_change(session.project, is_global).remove(int(position[:9]))
    return f"removed: {text.line(removed.text)}"


def _add(session: Session, task: str, is_global: bool) -> str:
    queue = Queue(paths.global_queue() if is_global else paths.project_queue(session.project))
    return f"queued as item {queue.add(task)}: {text.line(task)}"
