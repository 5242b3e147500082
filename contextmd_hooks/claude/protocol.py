"""Claude Code's hook protocol: one event in, one answer out, and never a failure that blocks."""

from __future__ import annotations

import os
import sys

from ..core import fastjson, files, switches
from . import events
from .answer import Answer
from .events import Event
from .payload import read_payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    # Each handler takes the type of event that it is listed under.
    Handlers = dict[type[Event], Callable[[Any], Answer]]

# The exit code that bin/launch.sh turns into the exit 2 that wakes the model.
WAKE = 75


def serve(hook: str, handlers: Handlers) -> NoReturn:
    """Run one hook, from standard input to exit. An event with no name is taken to be the first in `handlers`."""
    code = 0
    try:
        if not switches.hooks_are_disabled():
            code = _run(hook, handlers)
    finally:
        # Skipping the interpreter's shutdown saves a tenth of an idle hook's time.
        os._exit(code)


def part_number() -> int:
    """One answer holds only so much, so hooks.json runs some hooks once for each `--part N`. 0 without that flag."""
    return int(sys.argv[-1]) if "--part" in sys.argv else 0


def dispatch(handlers: Handlers, event: Event) -> Answer:
    handler = handlers.get(type(event))
    return handler(event) if handler else Answer()


def _run(hook: str, handlers: Handlers) -> int:
    event = None
    try:
        event = events.parse(read_payload(), default=next(iter(handlers)))
        answer = dispatch(handlers, event)
    except Exception as error:
        from . import faults  # slow to load, and rarely needed

        answer = faults.failure(hook, event, error)
    if event is None:
        return 0

    if event.loaded_settings and event.loaded_settings.problems:
        from . import faults

        answer = faults.bad_settings(hook, event, event.loaded_settings.problems).add(answer)

    if files.undecoded:
        from . import faults

        answer.add(faults.undecoded_files(hook, event))

    if answer.wake:
        _write(2, answer.wake)
        return WAKE
    output = answer.wire(event.name)
    if output:
        _write(1, fastjson.dumps(output) + "\n")
    elif answer.summariser:
        _write(1, answer.summariser + "\n")
    return 0


def _write(descriptor: int, content: str) -> None:
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(content.encode("utf-8", "replace"))
