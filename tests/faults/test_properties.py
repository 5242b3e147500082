"""Seeded arbitrary input: each hook and parser gives a valid result or a clear error, and nothing else."""

import json
import os
import uuid
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from contextmd_hooks.claude import protocol
from contextmd_hooks.claude.events import parse
from contextmd_hooks.core import fastjson
from contextmd_hooks.core.errors import Error
from contextmd_hooks.hooks import (
    context_monitor,
    detect_handoff,
    inject_claude_md,
    persistent_mode,
    session_start_queue,
)
from contextmd_hooks.planning.document import Document

from ..support.world import HOOKS, Outcome, commands
from .parsers import PARSERS, PIECES

sharing_a_world = settings(suppress_health_check=list(HealthCheck))
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=25).map("".join)
harmless = texts.map(lambda text: text.replace("--until", ""))  # a loop would run what follows it
scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts | st.sampled_from([0, 145_000, 200_000])
KEYS = """type subtype message content role usage input_tokens text name input command tool_use_id tool_response id status
    context_window_size attachment prompt is_error toolUseResult answers todos file_path iterations compactMetadata""".split()  # noqa: SIM905
WORDS = st.sampled_from(
    ["user", "assistant", "text", "tool_use", "tool_result", "Bash", "Edit", "compact_boundary", "running"]
)
values = st.recursive(
    scalars | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
    max_leaves=12,
)
PROMPTS = [
    "ralph: work",
    "cancel",
    "handoff",
    "continue",
    "/contextmd:queue ",
    "/contextmd:resume ",
    "/contextmd:status",
    "/contextmd:loop ",
]
FIELDS = "agent_type agent_id prompt_id model reason error stop_reason tool_calls tool_response background_tasks context_window"
events = st.fixed_dictionaries(
    {
        "hook_event_name": st.sampled_from([*HOOKS, "PostToolUse", "Stop", "UserPromptSubmit", "Unheard"]),
        "prompt": st.tuples(st.sampled_from(["", *PROMPTS]), st.just("") | harmless).map("".join),
        "last_assistant_message": texts,
        "source": st.sampled_from(["startup", "clear", "compact", "resume", ""]),
    }
).flatmap(lambda base: st.dictionaries(st.sampled_from(FIELDS.split()), values, max_size=2).map(lambda odd: base | odd))
rows = st.fixed_dictionaries(
    {
        "type": WORDS,
        "message": values
        | st.fixed_dictionaries({"content": values, "usage": values | st.just({"input_tokens": 150_000})}),
    },
    optional={"attachment": values, "toolUseResult": values, "subtype": WORDS},
)
HANDLERS = {
    context_monitor: ("PostToolBatch", "PostToolUse", "Stop", "PreCompact", "PostCompact", "StopFailure", "Unheard"),
    detect_handoff: ("UserPromptSubmit", "UserPromptExpansion", "Unheard"),
    inject_claude_md: ("SubagentStart", "Unheard"),
    persistent_mode: ("Stop", "Unheard"),
    session_start_queue: ("SessionStart", "SessionEnd", "Unheard"),
}


@sharing_a_world
@given(st.lists(st.tuples(events, st.lists(rows, max_size=3)), min_size=1, max_size=6))
def test_the_hooks_on_arbitrary_sessions(world, in_process, steps):
    os.environ.update(CLAUDE_CODE_ENTRYPOINT="cli", CLAUDE_PID="4200000", CONTEXTMD_CONTEXT_WINDOW="200000")
    identity = uuid.uuid4().hex
    transcript, project = world.folder / identity, world.write(f"{identity}/CLAUDE.md", "Rules").parent
    for fields, written in steps:
        with transcript.open("a") as file:
            file.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in written)
        name = fields["hook_event_name"]
        payload = {"session_id": identity, "transcript_path": str(transcript), "cwd": str(project), **fields}
        for hook in (hook for hook, names in HANDLERS.items() if name in names):
            with suppress(Error):
                answer = protocol.dispatch(hook.HANDLERS, parse(payload))
                output = json.loads(fastjson.dumps(answer.wire(name))) if answer else {}
                assert set(output) <= {"decision", "reason", "systemMessage", "hookSpecificOutput"}
                assert "decision" not in output or fields["prompt"].lstrip().startswith("/contextmd:")


@settings(sharing_a_world, max_examples=25)
@given(
    st.sampled_from(list(HOOKS)),
    texts | values.map(json.dumps) | events.map(lambda e: json.dumps({"session_id": "s", **e})),
)
def test_the_executables_on_arbitrary_input(world, name, stdin):
    with suppress(ValueError, TypeError):
        stdin = json.dumps({**json.loads(stdin), "hook_event_name": name})
    stdin = stdin.encode("utf-8", "replace").decode()
    Outcome(
        name,
        [
            world.run("sh", "-c", line, env=world.session().env, stdin=stdin)
            for line in commands(name)
            if "--wake" not in line
        ],
    )
    assert 'File "' not in world.log()


@pytest.mark.parametrize("name", PARSERS)
@settings(sharing_a_world, max_examples=150)
@given(text=texts)
def test_each_parser_on_arbitrary_text(world, in_process, name, text):
    with suppress(Error):
        result = PARSERS[name](text, world.project)
        assert result == PARSERS[name](text, world.project)


@given(st.binary() | texts.map(lambda text: text.encode("utf-8", "replace")))
def test_a_planning_file_is_refused_or_kept_byte_for_byte(data):
    with suppress(Error):
        assert Document(data).to_bytes() == data


@given(values.filter(lambda value: "nan" not in repr(value)))
def test_the_quick_json_agrees_with_the_standard_one(value):
    assert json.loads(fastjson.dumps(value)) == fastjson.loads(json.dumps(value)) == json.loads(json.dumps(value))
