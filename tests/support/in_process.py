"""Running the hooks of hooks.json inside the test's own process, on real files but outside any git repository."""

import importlib
import json
import os
import sys
from contextlib import ExitStack, contextmanager
from subprocess import CompletedProcess
from unittest import mock

from contextmd_hooks.claude import events, protocol
from contextmd_hooks.core import process, process_info
from contextmd_hooks.core.git import Git
from contextmd_hooks.hooks import bridge

from .world import Outcome, Session, World, commands


@contextmanager
def without_processes(environment):
    with ExitStack() as patches:
        patches.enter_context(mock.patch.dict(os.environ, environment, clear=True))
        patches.enter_context(mock.patch.object(Git, "find", lambda *_, **__: None))
        patches.enter_context(mock.patch.object(process, "detach", lambda *_: None))
        patches.enter_context(mock.patch.object(process_info, "command_line", lambda _: []))
        patches.enter_context(mock.patch.object(os, "fsync", lambda _: None))
        yield


class InProcessSession(Session):
    """Use it inside `without_processes(session.env)`. An exception in a hook fails the test."""

    def fire(self, event, via=None, **fields):
        payload = self.payload(event, **fields)
        return Outcome(event, [_run(command, payload) for command in via or commands(event)])


class InProcessSessionWithMod(InProcessSession):
    """It adds the mod's facts to each event, and skips the tool batches that the library lets the mod skip."""

    tokens = 0

    def payload(self, event, **fields):
        compacts_at = 0 if self.extra_env.get("DISABLE_AUTO_COMPACT") else 167_000
        facts = {"tokens": self.tokens, "window": self.window, "compacts_at": compacts_at, "has_terminal": True}
        return super().payload(event, contextmd={**facts, **fields.pop("facts", {})}, **fields)

    def replied(self, content, tokens, **fields):
        self.tokens = tokens
        super().replied(content, tokens, **fields)

    def ask(self, subject="view", **fields):
        return protocol.dispatch(
            bridge.HANDLERS, events.parse(self.payload("ModCall", subject=subject, **fields))
        ).to_mod

    def fire(self, event, via=None, **fields):
        skip = self.ask().get("skip") if event == "PostToolBatch" else None
        if skip and self.tokens < skip["below"] and fields["tool_calls"][0]["tool_name"] not in skip["except"]:
            return Outcome(event, [])
        return super().fire(event, via, **fields)


class SelfContainedSession(InProcessSession):
    """It enters `without_processes` itself, for each event."""

    def fire(self, event, via=None, **fields):
        with without_processes({**self.world.env, **self.env}):
            return super().fire(event, via, **fields)


class InProcessWorld(World):
    def session(self, pid=None, window=200_000, **env):
        return SelfContainedSession(self, pid or next(self._pids), window, env)


def _run(command, payload):
    name, *flags = command.partition("set -- ")[2].partition(";")[0].split()
    hook = importlib.import_module(f"contextmd_hooks.hooks.{name}")
    with mock.patch.object(sys, "argv", [name, *flags]):
        answer = protocol.dispatch(hook.HANDLERS, events.parse(payload))
    if answer.wake:
        return CompletedProcess([command], 2, "", answer.wake)
    output = answer.wire(payload["hook_event_name"])
    return CompletedProcess([command], 0, json.dumps(output) if output else "", "")
