"""The kinds of event. Each event is an object with `kind`, and `at` in seconds since the epoch."""

from __future__ import annotations

from typing import Any

from ...session.events import run_link

Event = dict[str, Any]

VERSION = 1

# A command has begun the run, or carries it on. It has the fields of an `Invocation`, and `version`.
STARTED = "started"
# That command has ended: `status`, `message` and `changes`.
ENDED = "ended"
# All the run's `items`, with how each stands.
ITEMS = "items"
# One `item` has ended: its `label`, and the `next_command` that it named.
ITEM = "item"
# The `plan` of an `Invocation`.
PLAN = "plan"

# These have fields of a `SessionEntry`. The first has those of its `Subject` under `about`.
SESSION_STARTED = "session started"
SESSION_ENDED = "session ended"
# Its item's tick has been added to its last checkpoint.
SESSION_AMENDED = "session amended"
# What the job on an `item` is doing now. It has fields of a `Doing`.
STEP = "step"
# The verdict on the session with this `number`.
REVIEWED = "reviewed"

# `text` for the user, and `text` for the log alone.
NOTE = "note"
DETAIL = "detail"

# From `runs say`: the `text` as typed, and the `words` that a model is given.
SAID = run_link.SAID
# The run is to stop, `now` or after the step in hand, with this `status` and `message`.
STOP_ASKED = run_link.STOP_ASKED
# No session is at work, and the run waits for an undo, until it is released.
HELD = "held"
RELEASED = "released"
# The run is back at the session `to`. `places` says in which folder each session's changes were last put.
# It also has the `items`, `changes`, `left_alone` and `to_commit` of a `History`.
UNDONE = "undone"

# From a session's hooks, with its `session_id`.
HEARD = run_link.HEARD
HALTED = run_link.HALTED
CHECKED = run_link.CHECKED
