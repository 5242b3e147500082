"""What a queue file may hold. tests/hooks plays a row of each table through the real hooks."""

import json

import pytest

QUEUE = ".planning/queue.json"


def queued(world):
    return json.loads(world.read(QUEUE)) if (world.project / QUEUE).exists() else None


@pytest.mark.parametrize(
    "content",
    [
        "/gsd:plan-phase 3\n",
        '"/gsd:plan-phase 3"',
        '```json\n["/gsd:plan-phase 3"]\n```\n',
        '{"command": "/gsd:plan-phase 3"}',
        '[{"task": "/gsd:plan-phase 3"}]',
        b'\xef\xbb\xbf["/gsd:plan-phase 3"]\r\n',
        "/gsd:plan-phase 3\r\n".encode("utf-16"),
    ],
)
def test_every_form_is_taken_shown_injected_and_started(world, session, content):
    world.write(QUEUE, content)
    start = session.start()
    assert all("/gsd:plan-phase 3" in said for said in (start.user, start.model, start.wake, world.log()))
    assert queued(world) is None


@pytest.mark.parametrize("content", ['["one", ', '// mine\n["one"]', '[{"other": 1}]', "[5]"])
def test_a_malformed_queue_is_reported_and_kept(world, session, content):
    world.write(QUEUE, content)
    start = session.start()
    assert "queue.json" in start.user and not start.wake
    assert "queue.json" in session.prompt("/contextmd:queue add more").reply
    assert world.read(QUEUE) == content


@pytest.mark.parametrize("command", ["/deploy prod", "/ops:release", "/compact", "/contextmd:setup"])
def test_a_command_that_the_model_may_not_invoke_waits_to_be_typed(world, session, command):
    for name in (".claude/skills/deploy/SKILL.md", ".claude/commands/ops/release.md"):
        world.write(name, "\ufeff---\r\ndisable-model-invocation: true\r\n---\r\nShip it.")
    world.write(QUEUE, [command, "two"])
    start = session.start()
    assert command in start.user and not start.wake and queued(world) == [command, "two"]
    session.prompt(command)
    assert queued(world) == ["two"]
