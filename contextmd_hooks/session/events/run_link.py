"""What passes between a session of `context-md run` and the run's record of events.

The user's messages and requests to stop come in, and the results of checks go out. runner/record/ has the rest.
"""

from __future__ import annotations

import time
from typing import Any

from ...checks import tree_key
from ...claude import host
from ...claude.answer import Answer
from ...core import event_log, locks, paths, text
from ..handoff import carried
from ..state.records import Loop
from ..state.store import Session

# Kinds of event. The hooks read the first two, and write the others.
SAID = "said"
STOP_ASKED = "stop asked"
HEARD = "heard"
HALTED = "halted"
CHECKED = "checked"

# For the messages that one tool step delivers. The same answer may also hold a wrap-up.
_ROOM = 6000
_OUTPUT_KEPT = 2000


def take_messages(session: Session) -> Answer:
    """What the user has said since the last step. It goes into the handoff too."""
    messages: dict[int, str] = {}
    offset = session.state.run_offset
    for line in _new_lines(session):
        event = event_log.parse(line)
        offset += len(line)
        if event.get("kind") == STOP_ASKED:
            break  # the next session gets what follows
        if event.get("kind") != SAID:
            continue
        if messages and text.units("".join([*messages.values(), event["words"]])) > _ROOM:
            break
        messages[offset] = event["words"]
    if not messages:
        return Answer()

    with session.edit() as state:
        carried.add_messages(session, messages)
        state.run_offset = max(messages)
    _tell(session, HEARD, count=len(messages))
    return Answer(model=text.prompt("run-said", messages="\n\n".join(messages.values())))


def halt_if_asked(session: Session) -> Answer:
    if not any(event_log.parse(line).get("kind") == STOP_ASKED for line in _new_lines(session)):
        return Answer()
    _tell(session, HALTED)
    return Answer(halt="contextmd: the run is stopping.")


def note_checks(
    session: Session, loop: Loop, verification: dict[str, Any], files_before: str, refused: str = ""
) -> None:
    """`verification` is for the loop's `lastVerification`. `files_before` is the files' fingerprint before the checks.

    `refused` says why the model was sent back although they passed.
    """
    results = []
    for result in verification["results"]:
        output = "" if result["passed"] else text.clip(result["output"], _OUTPUT_KEPT)
        summary = result["summary"]
        if loop.gateReport:  # its command is ours, and long
            summary = summary.replace(f"`{result['command']}`", "the issue's gate")
        results.append({"summary": summary, "passed": result["passed"], "output": output})
    if refused and results:
        results[-1]["refused"] = refused
    _tell(session, CHECKED, results=results, files_before=files_before, files_after=tree_key.of(loop.folder))


def answering_a_stop(session: Session) -> locks.Lock:
    """Held by the hook, which shows the runner that a silent session is running its checks."""
    return locks.Lock(paths.private_dir(session.file("stop")))


def is_answering_a_stop(session: Session) -> bool:
    return locks.is_held(session.file("stop"))


def _new_lines(session: Session) -> list[bytes]:
    if not host.is_inside_a_run():  # the user has resumed the session under `-p`
        return []
    return event_log.lines(session.state.run_record, session.state.run_offset)


def _tell(session: Session, kind: str, **fields: object) -> None:
    event = {"kind": kind, "at": time.time(), "session_id": session.id, **fields}
    try:
        event_log.append(session.state.run_record, event)
    except OSError:
        pass  # the work matters more than its record
