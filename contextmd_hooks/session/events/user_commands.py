"""The slash commands and keywords that the hook answers itself, so that typed text never meets a shell."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Callable

from ...claude import launcher, tmux
from ...claude.answer import Answer
from ...core import paths, text
from ...core.errors import Error, describe
from ..handoff import carried, handoff_text
from ..loop import loop_text
from ..state import loop_state, wrap_up
from ..state.store import Session
from ..words import commands, keywords
from ..words.commands import Command, first_word
from . import queue_command, status_command
from .actions import handoffs, loops, plans

_NOT_RESUMED = "/clear will not resume this work."
_HITS_SHOWN = 10
_WHAT_TO_TRY = """What to try next:
  ralph: fix the failing tests --until "pytest -q"
      keeps going until that command passes
  /contextmd:queue add TASK
      lines up work for a fresh context
  context-md doctor
      checks the installation, from your shell"""


def answer(session: Session, command: Command) -> Answer:
    try:
        return _HANDLERS[command.name](session, command.arguments)
    except Error as error:
        return Answer(block=f"contextmd: {error}")
    except OSError as error:
        if command.name != commands.MODE_KEYWORD:
            raise
        return Answer(user=f"contextmd: the loop did not start, so this is an ordinary prompt. {describe(error)}")


def _handoff(session: Session, remark: str) -> Answer:
    if remark.lower() == "discard":
        return _discard(session)
    word, rest = first_word(remark)
    if word.lower() == "search":
        return _search(session, rest)
    if remark:
        carried.add_remarks(session, [remark])
    if wrap_up.phase(session.state) == wrap_up.DECLINED:
        carried.forget_cancel(session)
    loops.ignore_last_interrupt(session)
    with session.edit() as state:
        wrap_up.apply(state, wrap_up.REQUESTED, session.turn)
    # It is saved at once, in case the model cannot answer.
    saved = handoffs.save(session, "asked for by the user")
    return Answer(
        user=f"contextmd: {handoff_text.saved(saved, session.start_dir)} Claude is asked to add the remaining steps.",
        model=text.prompt("wrap-up", why="the user has asked to wrap up now", path=saved.path),
    )


def _search(session: Session, query: str) -> Answer:
    from ..handoff import search  # slow to load, and few commands need it

    if not query:
        raise Error("give the words to search for.", "/contextmd:handoff search rate limit")
    found = search.find(session.project, query, _HITS_SHOWN)
    lines = [f"{search.describe(hit, session.project)}\n  {hit.passage}" for hit in found.hits]
    if not lines:
        lines.append("contextmd: no passage in this project's notes and journals has all of those words.")
        lines.append("This was taken for a search, so no handoff was saved.")
    if found.has_more:
        lines.append("There are more. Add a word, or use `context-md handoff search`.")
    return Answer(block="\n".join(lines + found.problems[:3]))


def _discard(session: Session) -> Answer:
    if not session.state.handoff:
        return Answer(block="contextmd: this session has no handoff.")
    with session.edit() as state:
        wrap_up.apply(state, wrap_up.CANCELLED)
    handoffs.settle_status(session)
    loops.hold_back_item(session, session.active_loop())
    kept = paths.shown(session.state.handoff, session.start_dir)
    return Answer(block=f"contextmd: {_NOT_RESUMED} The handoff stays in {kept}.")


def _switch_tool(session: Session, tool: str) -> Answer:
    """Hand the work to another tool. No model call is needed, so this works at a rate limit too."""
    saved = handoffs.save(session, f"handed to {tool}")
    prompt = text.prompt("other-tool", path=paths.shown(saved.path, session.start_dir))
    command = f"cd {shlex.quote(session.start_dir)} && {keywords.TOOLS.get(tool, tool)} {shlex.quote(prompt)}"
    message = f"contextmd: {handoff_text.saved(saved, session.start_dir)}\nTo carry on in {tool}:\n{command}"
    if tool not in keywords.TOOLS and not shutil.which(tool):
        return Answer(user=message)  # "hand off to subagents" is meant for the model, so it goes on to it
    with session.edit() as state:
        wrap_up.apply(state, wrap_up.MOVED_ON)
    loops.end(session, loop_state.HANDED_OFF, f"handed to {tool}.")
    return Answer(block=message)


def _resume(session: Session, name: str) -> Answer:
    from . import resume_command  # slow to load, and few commands need it

    return resume_command.answer(session, name)


def _loop(session: Session, arguments: str) -> Answer:
    other_command = commands.stands_for(arguments)
    if other_command:
        return _HANDLERS[other_command](session, "")
    word, rest = first_word(arguments)
    word = word.removesuffix(":").lower()
    mode = word if word in keywords.MODES else keywords.resolve_alias(word, session.aliases())
    if mode:
        return loops.start(session, mode, rest)
    return loops.start(session, "ralph", arguments)


def _mode_keyword(session: Session, arguments: str) -> Answer:
    mode, request = first_word(arguments)
    return loops.start(session, mode, request)


def _cancel(session: Session, arguments: str) -> Answer:
    about_clear = _what_a_cancel_undoes(session)
    loop = loops.cancel(session)
    about_loop = loop_text.cancelled(loop) if loop else "contextmd: no loop is active."
    lines = [f"{about_loop} {about_clear}".strip(), plans.put_down(session, loop).user]
    return Answer(block="\n".join(filter(None, lines)))


def _cancel_word(session: Session, arguments: str) -> Answer:
    """The prompt goes on to the model, which may be in mid-turn and should stop too."""
    about_clear = _what_a_cancel_undoes(session)
    loop = loops.cancel(session)
    if loop:
        told = f"{loop_text.cancelled(loop)} {about_clear}".strip()
        return Answer(user=told, model=text.prompt("loop-cancelled", mode=loop.mode)).add(plans.put_down(session, loop))
    if about_clear:
        return Answer(user=f"contextmd: {about_clear}")
    return Answer()


def _what_a_cancel_undoes(session: Session) -> str:
    return _NOT_RESUMED if wrap_up.is_resumable(session.state) else ""


def _setup(session: Session, arguments: str) -> Answer:
    return Answer(block=f"contextmd: {launcher.add_to_path()}\n\n{_WHAT_TO_TRY}")


def _spawn(session: Session, arguments: str) -> Answer:
    path, _, prompt = f" {arguments}".partition(" --prompt ")
    folder = os.path.join(session.start_dir, os.path.expanduser(_unquoted(path)))
    return Answer(block=f"contextmd: {tmux.spawn(folder, _unquoted(prompt))}")


def _unquoted(words: str) -> str:
    words = words.strip()
    is_quoted = len(words) > 1 and words[0] == words[-1] and words[0] in "\"'"
    return words[1:-1] if is_quoted else words


_HANDLERS: dict[str, Callable[[Session, str], Answer]] = {
    "cancel": _cancel,
    "handoff": _handoff,
    "loop": _loop,
    "queue": queue_command.answer,
    "resume": _resume,
    "setup": _setup,
    "spawn": _spawn,
    "status": status_command.answer,
    commands.CANCEL_WORD: _cancel_word,
    commands.MODE_KEYWORD: _mode_keyword,
    commands.SWITCH_TOOL: _switch_tool,
}
