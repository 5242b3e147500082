"""Writes one kind of file again and again until it is killed, and prints each mark once it is written."""

import itertools
import os
import sys

from contextmd_hooks.claude import events, protocol
from contextmd_hooks.hooks import context_monitor, detect_handoff, persistent_mode

PADDING = "padding " * 300


def send(hook, name, **fields):
    common = {"hook_event_name": name, "session_id": "killed", "transcript_path": os.path.abspath("../transcript")}
    return protocol.dispatch(hook.HANDLERS, events.parse({**common, **fields}))


def command(*arguments):
    from contextmd_hooks.cli.app import app

    app.main([*arguments[:2], "-q", *arguments[2:]], standalone_mode=False)


def loop(mark):
    send(detect_handoff, "UserPromptSubmit", prompt=f"ralph: {mark} {PADDING}")
    send(persistent_mode, "Stop", last_assistant_message="Some steps remain.")


def handoff(mark):
    with open("work.txt", "w") as file:
        file.write(mark)
    send(detect_handoff, "UserPromptSubmit", prompt=f"/contextmd:handoff {mark}")
    send(context_monitor, "Stop", last_assistant_message=PADDING)


def todo(mark):
    command("todo", "add", f"{mark} end", "--body", PADDING)
    command("todo", "start", f"{mark} end")
    command("todo", "complete", f"{mark} end")


WRITERS = {
    "queue": lambda mark: command("queue", "add", f"{mark} {PADDING}"),
    "loop": loop,
    "handoff": handoff,
    "state": lambda mark: command("plan", "add", "blocker", f"{mark} end"),
    "todo": todo,
    "store": lambda mark: command("issue", "create", "--title", mark, "--body", PADDING),
}

if __name__ == "__main__":
    for count in itertools.count():
        WRITERS[sys.argv[1]](mark := f"mark-{sys.argv[2]}-{count}")
        os.write(1, f"{mark}\n".encode())
