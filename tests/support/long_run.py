"""A run of many contexts in the real Claude Code, in each of which the model notes a decision and a dead end."""

import json
import time
from typing import NamedTuple

from .model import ALLOWED, Reply, bash

DECISION = "Amounts are stored in whole cents, because floats lost a cent in the totals"
DEAD_END = "The streaming parser cannot work, as it drops quoted newlines"
CORRECTION = "Never touch the users table."
FROM_THE_FIRST = (DECISION, DEAD_END, CORRECTION)


class Context(NamedTuple):
    started: float
    # What the hooks gave it as it started.
    injected: str


def notes(number, decision="", dead_end=""):
    return f"""Table {number} is migrated.

## Current task
Migrate the tables.

## Done and verified
- Table {number}, whose test passes.

## Decisions and why
- {decision or f"Table {number} keeps its old ids, because the reports of month {number} refer to them"}

## Dead ends
- {dead_end or f"Copying table {number} in one statement timed out after {number} minutes"}

## Next steps
1. Migrate table {number + 1}."""


def play(host, contexts):
    """The user corrects the work by editing the first context's handoff, as nothing can be typed into a run."""
    started = []

    def script(request):
        if not request.turn:
            started.append(time.monotonic())
            return bash("echo x >> tables; sleep 0.4", 150_000)
        if len(started) == contexts:
            return Reply("All are migrated.\nCONTEXTMD_DONE", 150_000)
        return Reply(notes(1, DECISION, DEAD_END) if len(started) == 1 else notes(len(started)), 150_000)

    host.script = script
    command = ("run", "Migrate the tables", "--until", f'test "$(wc -l < tables)" -ge {contexts}', "--max-cost", 1000)
    host.world.cli(*command, "--max-sessions", 1, "--", *ALLOWED, code=1)
    (first,) = host.world.handoffs()
    first.write_text(f"{first.read_text()}\n{CORRECTION}\n")
    host.world.cli(*command, "--max-sessions", contexts, "--", *ALLOWED, timeout=contexts * 20)
    return [Context(when, _injected(host.world, requests[0])) for when, requests in zip(started, host.sessions())]


def _injected(world, request):
    """The request holds Claude Code's own text too, so ours is taken from the session's record and looked for there."""
    opening = json.loads((world.state / request.session / "start.json").read_text())
    parts = opening["parts"] or [opening["model"]]
    assert all(part in request.text for part in parts)
    return "".join(parts)
