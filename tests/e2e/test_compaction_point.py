"""With the default model and its large window, our limit is the point where Claude Code really compacts."""

import json
from functools import partial

import pytest

from ..support.model import CURRENT, OLDEST, Reply, bash


def climb(host, limit):
    """A turn that grows to just short of `limit`, and then past it. Returns the counts at which it was compacted."""
    del host.world.env["CLAUDE_CODE_DISABLE_1M_CONTEXT"]
    steps, reached, compacted = [20_000, limit - 20_000, limit - 10_000, limit - 2_000, limit + 2_000], [], []

    def script(request):
        if request.summarising:
            compacted.append(reached[-1])
            return Reply("<summary>Short.</summary>")
        if compacted or not steps:
            return Reply("The end.")
        reached.append(steps.pop(0))
        return bash("sleep 0.4", reached[-1])

    host.script = script
    return compacted


@pytest.mark.parametrize(
    ("host", "command", "flag", "limit"),
    [
        (CURRENT, "", (), 367_000),
        (CURRENT, "/autocompact 600k", (), 567_000),
        (CURRENT, "", ("--autocompact", "250k"), 217_000),
        (CURRENT, "/autocompact 250k", ("--autocompact", "600k"), 217_000),
        (OLDEST, "", (), 967_000),
    ],
    indirect=["host"],
)
def test_the_wrap_up_comes_before_the_compaction(host, terminal, command, flag, limit):
    compacted = climb(host, limit)
    terminal.open("--plugin-dir", host.plugin, *flag)
    if flag:
        states = partial(host.world.home.glob, ".omc/state/contextmd/*/session.json")
        terminal.until(lambda: any(json.loads(path.read_text()).get("compact_flag") for path in states()))
    if command:
        terminal.type(command), terminal.see("Auto-compact window")
    terminal.type("port the ledger")
    terminal.see("The end.")
    asked = next(request for request in host.requests if "CONTEXTMD_DONE" in request.tail)
    assert not asked.summarising and f"of {limit:,} tokens" in asked.tail
    assert compacted == ([limit + 2_000] if limit < 967_000 else [])  # at a full window, it waits for the API to refuse
