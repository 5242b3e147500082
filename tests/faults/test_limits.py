"""Past each limit of docs/limits.md comes a clear refusal. The system holds each process to 256 MB and 20 s of work."""

import json
import sys

import pytest

from ..support.world import ROOT, Outcome, commands

MB = 2**20
CAPPED = """import os, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (256 * 2**20,) * 2); resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
os.execvp(sys.argv[1], sys.argv[1:])"""
QUEUE, STATE = ".planning/queue.json", ".planning/STATE.md"


@pytest.fixture
def capped(repo):
    repo.prefix = [sys.executable, "-c", CAPPED]
    return repo


def huge(path):
    with path.open("wb") as file:
        file.truncate(4096 * MB)


@pytest.mark.parametrize(
    ("name", "content", "arguments", "said"),
    [
        (QUEUE, None, ("queue", "add", "x"), "limit of 4 MB"),
        (QUEUE, lambda: "[" * 100_000, ("queue", "list"), "200 levels"),
        (QUEUE, lambda: '{"task": "x", "y": ' + "[" * 300 + "]" * 300 + "}", ("queue", "add", "x"), "200 levels"),
        (QUEUE, lambda: "[" + "{}," * MB + "{}]", ("queue", "list"), "500,000 values"),
        (".claude/contextmd.json", lambda: "[" + "[]," * 5 * MB + "[]]", ("config", "mode", "local"), "500,000 values"),
        (STATE, None, ("plan", "get", "Plan"), "limit of 8 MB"),
        (STATE, lambda: "\n" * 7 * MB, ("plan", "set", "Plan", "1"), "200,000 lines"),
        (".agent-context/handoffs/x.md", None, ("handoff", "show"), "limit of 16 MB"),
        ("body", None, ("issue", "create", "--title", "x", "--body-file", "body"), "262,144 characters"),
    ],
)
def test_a_file_past_its_limit_is_refused_and_left_alone(capped, name, content, arguments, said):
    path = capped.write(name, content() if content else "")
    content or huge(path)
    before = path.stat()
    assert said in capped.cli(*arguments, code=2).stderr
    assert (path.stat().st_size, path.stat().st_mtime_ns) == (before.st_size, before.st_mtime_ns)


@pytest.mark.parametrize(
    ("value", "said"),
    [
        (lambda: json.dumps("x" * 40 * MB), "larger than 32 MB"),
        (lambda: "[" + "{}," * 10 * MB + "{}]", "500,000 values"),
        (lambda: "[" * 100_000 + "]" * 100_000, "200 levels"),
        (lambda: json.dumps('a,[{"b\\' * MB), None),  # what is inside a string is not counted
    ],
)
def test_an_event_past_its_limit_is_logged_and_the_session_goes_on(capped, value, said):
    event = capped.write("event", f'{{"session_id": "s", "prompt": "hello", "more": {value()}}}', capped.folder)
    (command,) = commands("UserPromptSubmit")
    done = capped.run("sh", "-c", f'exec <"$0"; {command}', event, env=capped.session().env)
    assert Outcome("UserPromptSubmit", [done]).silent and (said in capped.log() if said else not capped.log())


def test_a_transcript_of_one_endless_line_is_no_obstacle(capped):
    session = capped.session()
    with session.transcript.open("wb") as file:
        file.write(b'{"type":"user","message":"')
        file.truncate(400 * MB)
        file.seek(0, 2), file.write(b"\n")
    session.prompt("Build it")
    assert "handoff is saved" in session.tool(145_000).user and "Build it" in capped.handoffs()[0].read_text()


def test_long_runs_of_one_character_hang_no_parser(capped):
    program = """from pathlib import Path
from contextmd_hooks.core.errors import Error
from tests.faults.parsers import PARSERS
for lead in ("", "## Phase 1: ", "## Phase 1: x\\nRequirements: ", "## References\\n- "):
    for name, parse in PARSERS.items():
        for unit in " \\n[":
            try:
                parse(lead + unit * 40_000 + "x", Path.cwd())
            except Error:
                pass
print("done")"""
    assert capped.run(sys.executable, "-c", program, env={"PYTHONPATH": str(ROOT)}).stdout == "done\n"
