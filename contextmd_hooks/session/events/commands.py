"""The slash commands and keywords that the hook answers itself, so that typed text never meets a shell."""

from __future__ import annotations

import os
from collections.abc import Callable

from ...claude.protocol import Answer, BadEvent
from ...core import paths, text
from ...core.errors import Error, describe
from ..loop import control
from ..state.store import Session
from ..words import keywords


def answer(session: Session, name: str, arguments: str) -> Answer | None:
    """None for a command that the model carries out."""
    if name not in _COMMANDS:
        return None
    try:
        return _COMMANDS[name](session, arguments.strip())
    except BadEvent:
        raise
    except Error as error:
        return Answer(reply=f"contextmd: {error}")
    except OSError as error:
        if name != "keyword":
            raise
        return Answer(user=f"contextmd: the loop did not start, so this is an ordinary prompt. {describe(error)}")


def _split(arguments: str) -> tuple[str, str]:
    first, *rest = arguments.split(None, 1) or [""]
    return first, "".join(rest)


def _queue(session: Session, arguments: str) -> Answer:
    from ..queue import delivery
    from ..queue.queue_file import Queue
    from . import wrapup

    is_global = False
    if _split(arguments)[0] == "--global":
        is_global, arguments = True, _split(arguments)[1]
    verb, rest = _split(arguments)
    verb = verb.lower()
    if _split(rest)[0] == "--global":
        is_global, rest = True, _split(rest)[1]
    target = Queue(paths.global_queue() if is_global else paths.project_queue(session.project))

    if verb in ("", "list", "ls", "show", "status") and not rest:
        shown = target if is_global else Queue.of(session.project)
        return Answer(reply=f"contextmd: {shown.listing(session.start_dir)}")
    if verb == "next" and not rest:
        wrapup.call_off(session)
        return delivery.on_request(session)
    if verb == "clear" and not rest:
        count = Queue.to_change(session.project, is_global).clear()
        return Answer(reply=f"contextmd: removed {text.plural(count, 'item')} from the queue.")
    if verb == "remove" and (not rest or rest.isdecimal()):
        if not rest:
            raise Error("Say which item to remove.", "/contextmd:queue remove 1")
        removed = Queue.to_change(session.project, is_global).remove(int(rest[:9]))
        return Answer(reply=f"contextmd: removed: {text.line(removed.text)}")
    # "remove the old flag" and "clear the cache" are tasks too.
    task = rest if verb == "add" else arguments
    return Answer(reply=f"contextmd: queued as item {target.add(task)}: {text.line(task)}")


def _handoff(session: Session, arguments: str) -> Answer:
    from ..handoff import handoff_file
    from . import wrapup

    if arguments.lower() == "discard":
        if not session.state.handoff:
            return Answer(reply="contextmd: this session has no handoff.")
        with session.edit() as state:
            state.call_off()
            state.discarded = True
        handoff_file.set_status(session.state.handoff, handoff_file.DISCARDED)
        kept = paths.shown(session.state.handoff, session.start_dir)
        return Answer(reply=f"contextmd: /clear will not resume this work. The handoff stays in {kept}.")
    return wrapup.on_demand(session, arguments)


def _resume(session: Session, arguments: str) -> Answer:
    from . import startup, wrapup

    wrapup.call_off(session)
    return startup.load(session, arguments)


def _setup(session: Session, arguments: str) -> Answer:
    from ...core import launcher

    return Answer(reply=f"contextmd: {launcher.add_to_path()}")


def _loop(session: Session, arguments: str) -> Answer:
    word, rest = _split(arguments)
    word = word.removesuffix(":").lower()
    if keywords.is_cancel(arguments[:80], dict):
        return _cancel(session, "")
    if word == "status" and not rest:
        return _status(session, "")
    mode = word if word in keywords.MODES else keywords.resolve_alias(word, session.settings["loop.aliases"])
    return control.start(session, mode, rest) if mode else control.start(session, "ralph", arguments)


def _keyword(session: Session, arguments: str) -> Answer:
    return control.start(session, *_split(arguments))


def _cancel(session: Session, arguments: str) -> Answer:
    ended = control.cancel(session)
    return Answer(reply=f"contextmd: {ended.progress()} is cancelled." if ended else "contextmd: no loop is active.")


def _cancel_word(session: Session, arguments: str) -> Answer:
    """The prompt goes on to the model, which may be in mid-turn and should stop too."""
    if (ended := control.cancel(session)) is None:
        return Answer()
    return Answer(
        user=f"contextmd: {ended.progress()} is cancelled.", model=text.prompt("loop-cancelled", mode=ended.mode)
    )


def _status(session: Session, arguments: str) -> Answer:
    from . import status

    return Answer(reply=status.report(session))


def _switch(session: Session, tool: str) -> Answer:
    from . import wrapup

    return wrapup.switch(session, tool)


def _spawn(session: Session, arguments: str) -> Answer:
    from ...claude import tmux

    path, _, prompt = (" " + arguments).partition(" --prompt ")
    folder = os.path.join(session.start_dir, os.path.expanduser(_unquoted(path)))
    return Answer(reply=f"contextmd: {tmux.spawn(folder, _unquoted(prompt))}")


def _unquoted(words: str) -> str:
    words = words.strip()
    return words[1:-1] if len(words) > 1 and words[0] == words[-1] and words[0] in "\"'" else words


_COMMANDS: dict[str, Callable[[Session, str], Answer]] = {
    "cancel": _cancel,
    "cancel word": _cancel_word,
    "keyword": _keyword,
    "loop": _loop,
    "spawn": _spawn,
    "status": _status,
    "switch": _switch,
    "handoff": _handoff,
    "queue": _queue,
    "resume": _resume,
    "setup": _setup,
}
