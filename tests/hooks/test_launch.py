import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from ..conftest import need
from ..support.world import HOOKS, ROOT, commands, copy_plugin

EVERY_COMMAND = [(event, command) for event in HOOKS for command in commands(event)]


@pytest.fixture
def bare(world):
    """A PATH with nothing on it, and no interpreter named."""
    del world.env["CONTEXTMD_PYTHON"]
    folder = world.folder / "path"
    folder.mkdir()
    world.env["PATH"] = str(folder)
    return folder


def test_a_copy_with_spaces_and_no_run_bits_wraps_up_and_resumes(world, bare):
    plugin = copy_plugin(world.folder / "my tools/0.1.0")
    for path in plugin.rglob("*"):
        if path.is_file():
            path.chmod(0o644)
    (bare / "python3").symlink_to(sys.executable)
    session = world.session(CLAUDE_PLUGIN_ROOT=str(plugin))
    assert "/clear" in session.wrap_up("Build the exporter").user
    assert "Build the exporter" in session.clear()[1].wake


@pytest.mark.parametrize("stub", [False, True])
def test_python_is_found_under_its_other_name(world, bare, stub):
    (bare / "python").symlink_to(sys.executable)
    if stub:
        world.script("python3", "exit 49", bare)
    assert "22%" in world.session().tool(130_000).user


def test_a_shim_is_asked_only_once_and_a_vanished_python_is_replaced(world, bare):
    calls = world.folder / "calls"
    world.script("python3", f'echo x >> "{calls}"; exec "{sys.executable}" "$@"', bare)
    session = world.session()
    session.tool(), session.tool()
    assert calls.read_text() == "x\n"
    (world.state / ".python").write_text("/gone/python3\n")
    assert "22%" in session.tool(130_000).user


def test_with_no_python_the_user_is_told_once_and_nothing_blocks(world, bare):
    session = world.session()
    assert "needs Python 3.9" in session.start().user
    assert all(session.fire(event).silent for event in HOOKS)


@pytest.mark.parametrize("remedy", ["another name", "earlier on PATH", "replaced", "restart", "command"])
def test_a_failing_stub_is_not_tried_by_every_hook_and_a_new_python_is_found(world, bare, remedy):
    calls, tools = world.folder / "calls", world.folder / "tools"
    real = f'exec "{sys.executable}" "$@"'
    stub = world.script("python3", f'[ -e "{tools}" ] && {real}; echo x >> "{calls}"; exit 1', bare)
    session = world.session()
    assert "needs Python 3.9" in session.tool().user
    assert session.start().silent and session.prompt("hello").silent and session.stop().silent
    world.cli("statusline", env=session.env, code=2)
    assert calls.read_text() == "x\n"

    if remedy == "another name":
        world.script("python3.13", real, bare)
    elif remedy == "earlier on PATH":
        os.utime(world.script("new/python3", real, bare), (0, 0))
        world.env["PATH"] = f"{bare}/new:{bare}"
    elif remedy == "replaced":
        later = stub.stat().st_mtime + 3600  # some shells compare whole seconds
        os.utime(world.script("python3", real, bare), (later, later))
    elif remedy == "restart":
        tools.touch()
        session = world.session()
    else:
        tools.touch()
        no_room_for_libraries = {"XDG_DATA_HOME": str(calls)}  # so the command ends as soon as Python has started
        world.cli("--version", env={**session.env, **no_room_for_libraries}, code=2)
    assert "22%" in session.tool(130_000).user


def test_the_stub_of_macos_is_not_started_until_the_developer_tools_are_there(world, bare):
    need(os.path.exists("/usr/bin/python3"), "/usr/bin/python3")
    tools = world.folder / "tools"
    world.script("xcode-select", f'[ -e "{tools}" ] || exit 2', bare)
    world.env["PATH"] += ":/usr/bin"
    world.script("python", f'echo x >> "{world.folder}/calls"; exec "{sys.executable}" "$@"', bare)
    world.session().tool()
    (world.state / ".python").unlink()
    tools.touch()
    world.session().tool()
    assert (world.folder / "calls").read_text() == "x\n", "only the first goes on to the next name"


@pytest.mark.parametrize("gone", ["", "contextmd_hooks"])
def test_a_deleted_plugin_never_exits_2(world, gone):
    plugin = copy_plugin(world.folder / "plugin")
    shutil.rmtree(plugin / gone)
    session = world.session(CLAUDE_PLUGIN_ROOT=str(plugin))
    for event, command in EVERY_COMMAND:
        stdin = json.dumps(session.payload(event))
        assert world.run("sh", "-c", command, env=session.env, stdin=stdin, code=None).returncode != 2


def test_the_projects_own_python_files_have_no_effect(repo):
    trap = "raise SystemExit('imported from the project')\n"
    repo.commit({"json.py": trap, "re.py": trap, "pyproject.toml": '[project]\nrequires-python = ">=9"\n'})
    session = repo.session(PYTHONPATH=str(repo.project))
    assert "/clear" in session.wrap_up().user
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("env", [{"PYTHONIOENCODING": "cp1252"}, {"LANG": "C", "LC_ALL": "C"}])
def test_text_is_utf8_in_any_locale(world, env):
    world.write("CLAUDE.md", "Done → ✅\n")
    session = world.session(**env)
    assert "Done → ✅" in session.fire("SubagentStart", agent_type="Explore").model
    session.wrap_up("취소 버튼을 추가해")
    assert "취소 버튼을 추가해" in session.clear()[1].wake


@pytest.mark.parametrize("whole", [True, False])
def test_an_open_stdin_is_not_waited_for(world, session, whole):
    session.replied("x", 130_000)
    argv, env = ["sh", "-c", commands("PostToolBatch")[0]], {**world.env, **session.env}
    with subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        if whole:
            hook.stdin.write(json.dumps(session.payload("PostToolBatch")).encode())
            hook.stdin.flush()
        assert hook.wait(timeout=30) == 0
        assert (b"22%" in hook.stdout.read()) == whole
    assert ("no event arrived" in world.log()) != whole


@pytest.mark.parametrize(
    ("stdin", "cause"),
    [
        ("", "no event"),
        ("{not json}", "not JSON"),
        ("[1]", "not a JSON object"),
        ("[" * 100_000, "not JSON"),
        ('{"session_id": 5}', "session_id must be a string"),
        ('{"session_id": "a", "transcript_path": []}', "transcript_path must be a string"),
        ('{"session_id": "../x"}', "not a session id"),
    ],
    ids=lambda value: value[:25],
)
def test_bad_input_is_logged_and_nothing_else_is_written(world, session, stdin, cause):
    before = set(world.folder.rglob("*"))
    for _, command in EVERY_COMMAND:
        done = world.run("sh", "-c", command, env=session.env, stdin=stdin)
        assert done.stdout == done.stderr == ""
    assert world.log().count(cause) == len(EVERY_COMMAND)
    assert {path for path in set(world.folder.rglob("*")) - before if path.is_file()} == {world.state / "hooks.log"}


def test_a_failure_is_logged_and_told_once(world, session):
    session.transcript.mkdir()
    assert "not a regular file" in session.fire("PostToolBatch").user
    assert session.fire("PostToolBatch").silent
    assert world.log().count("not a regular file") == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{oops", "not valid JSON"),
        ('{"context": {"warn_at": "soon"}}', "context.warn_at must be a whole number"),
        ('{"context": {"warnat": 30}}', "Did you mean context.warn_at?"),
    ],
)
def test_broken_settings_are_told_once_and_the_defaults_apply(world, session, content, cause):
    world.write(".claude/contextmd.json", content)
    assert cause in session.tool().user
    assert session.tool().silent
    assert "22%" in session.tool(130_000).user


def test_corrupt_state_is_set_aside_and_newer_state_is_left_alone(world, session):
    state = world.write("session.json", "{torn", session.folder)
    assert "was corrupt" in session.tool().user
    assert [path.read_text() for path in session.folder.glob("*.corrupt-*")] == ["{torn"]
    assert "22%" in session.tool(130_000).user
    state.write_text('{"version": 2}')
    assert "newer contextmd" in session.tool(150_000).user
    assert state.read_text() == '{"version": 2}'


def test_disable_silences_every_hook(world):
    session = world.session(CONTEXTMD_DISABLE="1")
    session.replied("x", 160_000)
    assert all(session.fire(event, prompt="/contextmd:queue").silent for event in HOOKS)
    assert not world.state.exists()


def test_a_quiet_session_creates_nothing_in_the_project_and_keeps_its_state_private(world, session):
    outcomes = [session.start(), session.prompt("hello"), session.tool(), session.stop(), session.clear()[1]]
    assert all(outcome.silent for outcome in outcomes)
    assert list(world.project.iterdir()) == []
    assert world.state.stat().st_mode & 0o077 == 0


def test_old_session_state_is_pruned_and_nothing_else(world):
    old, recent = world.session(), world.session()
    old.tool(), recent.tool()
    foreign = world.write("other/notes.txt", "mine", world.state)
    for path in (*old.folder.iterdir(), old.folder, foreign, foreign.parent):
        os.utime(path, (0, 0))
    world.session().start()
    assert (old.folder.exists(), recent.folder.exists(), foreign.exists()) == (False, True, True)


def test_hooks_import_only_the_standard_library(world):
    """Imports every module that a hook can reach, even lazily, with the installed libraries within reach."""
    program = """
import ast, importlib, importlib.util, pathlib, sys
entries = pathlib.Path(sys.argv[1], "contextmd_hooks/hooks").glob("[a-z]*.py")
waiting = ["contextmd_hooks.hooks." + path.stem for path in entries]
before, seen = set(sys.modules), set()
while waiting:
    name = waiting.pop()
    if name in seen or name in ("msvcrt", "fcntl"):
        continue
    seen.add(name)
    module = importlib.import_module(name)
    if name.startswith("contextmd_hooks"):
        for node in ast.walk(ast.parse(pathlib.Path(module.__file__).read_text("utf-8"))):
            if isinstance(node, ast.Import):
                waiting += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)
                waiting.append(base)
                if hasattr(importlib.import_module(base), "__path__"):
                    waiting += [f"{base}.{a.name}" for a in node.names if importlib.util.find_spec(f"{base}.{a.name}")]
for name in set(sys.modules) - before:
    print(getattr(sys.modules[name], "__file__", None) or "")
"""
    loaded = set(world.run(sys.executable, "-c", program, ROOT, cwd=ROOT).stdout.split("\n")) - {""}
    ours = {path for path in loaded if path.startswith(str(ROOT / "contextmd_hooks"))}
    assert any(path.endswith("snapshot.py") for path in ours)
    stdlib = sysconfig.get_path("stdlib")
    assert [path for path in loaded - ours if "site-packages" in path or not path.startswith(stdlib)] == []


@pytest.mark.parametrize("event", sorted(HOOKS.keys() - {"PreCompact", "StopFailure", "UserPromptExpansion"}))
def test_with_nothing_to_do_a_hook_imports_nothing_slow(world, session, event):
    tracer = world.script("tracer", f'exec "{sys.executable}" -X importtime "$@"', world.folder)
    session.tool()
    stdin = json.dumps(session.payload(event, prompt="fix the bug", source="startup", agent_type="Explore"))
    for command in commands(event):
        env = {**session.env, "CONTEXTMD_PYTHON": str(tracer)}
        trace = world.run("sh", "-c", command, env=env, stdin=stdin).stderr
        imported = {line.rpartition("|")[2].strip() for line in trace.splitlines()}
        assert "contextmd_hooks.claude.protocol" in imported
        assert not imported & {"re", "json", "typing", "subprocess", "collections", "enum", "dataclasses"}


def test_every_hook_asks_for_bash():
    """On Windows without Git Bash, Claude Code then names Git for Windows. Otherwise PowerShell gets the command."""
    assert {hook["shell"] for groups in HOOKS.values() for group in groups for hook in group["hooks"]} == {"bash"}


def test_one_process_starts_for_a_tool_batch():
    assert len(commands("PostToolBatch")) == 1
    assert "PostToolUse" not in HOOKS


def test_one_process_starts_for_a_stop():
    assert len(commands("Stop")) == 1
