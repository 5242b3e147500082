import json

import click
import pytest

from contextmd_hooks import __version__
from contextmd_hooks.cli.app import app

from ..support.world import ROOT


def every_command(command=app, path=()):
    yield path
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from every_command(command.get_command(context, name), (*path, name))


@pytest.mark.parametrize("path", list(every_command()), ids=" ".join)
def test_every_help_has_an_example(world, path):
    assert " ".join(("context-md", *path)) in world.cli(*path, "--help").stdout.partition("Example:")[2]


def test_the_versions_agree(world):
    assert world.cli("--version").stdout == f"context-md {__version__}\n"
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == __version__


def test_the_demo_shows_each_step_and_leaves_nothing(world):
    shown = world.cli("demo").stdout
    story, _, report = " ".join(shown.split()).partition("runs show")
    for words in ("23% of the context", "handoff is saved", "carries on in a fresh session", "only with changed tests"):
        assert words in story
    for words in ("Session 1: context full", "sent back: it passed only with changed tests", "2: done, verified"):
        assert words in report
    assert "\x1b" not in shown and "/clear" not in shown
    assert not list(world.project.iterdir()) and not world.state.exists()


def test_config_sets_reads_lists_and_unsets(world):
    world.write(".claude/contextmd.json", {"$schema": "x"})
    world.cli("config", "context.warn_at", "40", "--global")
    world.cli("config", "context.warn_at", "30")
    assert json.loads(world.read(".claude/contextmd.json")) == {"$schema": "x", "context": {"warn_at": 30}}
    assert world.cli("config", "context.warn_at").stdout == "30\n"
    assert world.json("config", env={"CONTEXTMD_CONTEXT_WARN_AT": "35"})["context.warn_at"] == 35
    world.cli("config", "context.warn_at", "--unset")
    assert "40" in next(line for line in world.cli("config").stdout.splitlines() if "warn_at" in line)


def test_claude_config_dir_is_honoured(world):
    world.cli("config", "--global", "context.window", "1M", env={"CLAUDE_CONFIG_DIR": str(world.folder / "c")})
    assert json.loads((world.folder / "c/contextmd.json").read_text()) == {"context": {"window": 1_000_000}}


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("context.warn_at", "150", "from 0 to 99"),
        ("context.warn_at", "2,5", "whole number"),
        ("context.window", "nan", "whole number"),
        ("queue.auto_start", "maybe", "true or false"),
        ("warn_at", "5", "Did you mean context.warn_at?"),
    ],
)
def test_config_refuses_bad_values(world, key, value, cause):
    assert cause in world.cli("config", key, value, code=2).stderr
    assert not (world.project / ".claude").exists()


def test_config_does_not_overwrite_a_broken_file(world):
    world.write(".claude/contextmd.json", "{oops")
    assert "not valid JSON" in world.cli("config", "context.warn_at", "30", code=2).stderr
    assert world.read(".claude/contextmd.json") == "{oops"


def test_config_does_not_overwrite_a_newer_file(world):
    newer = '{"version": 2}'
    world.write(".claude/contextmd.json", newer)
    assert "newer contextmd" in world.cli("config", "context.warn_at", "30", code=2).stderr
    assert world.read(".claude/contextmd.json") == newer


def test_usage(world, session):
    session.replied("x", 150_000)
    figures = {"tokens": 150_000, "window": 200_000, "limit": 167_000, "percent_left": 10, "estimated": False}
    assert world.json("usage", session.transcript, "--window", "200000") == {**figures, "window_assumed": False}
    assert world.json("usage", session.transcript) == {**figures, "window_assumed": True}
    session.replied("x", 350_000)
    assert world.json("usage", session.transcript)["window"] == 1_000_000
    assert "no transcript" in world.cli("usage", code=2).stderr


def test_usage_inside_a_session_knows_its_transcript_and_window(world):
    session = world.session(window=1_000_000)
    session.tool(150_000)
    assert world.json("usage", env={"CLAUDE_CODE_SESSION_ID": session.id})["limit"] == 967_000


def test_queue_commands_work_from_a_subfolder(repo):
    inner = repo.write("src/x", "").parent
    for task in ("one", "two"):
        repo.cli("queue", "add", task, cwd=inner)
    assert repo.cli("queue", "add", "elsewhere", "--global", "-q").stdout == ""
    assert [item["task"] for item in repo.json("queue", "list")] == ["one", "two"]
    assert "no item 3" in repo.cli("queue", "remove", "3", code=2).stderr
    repo.cli("queue", "remove", "1")
    assert json.loads(repo.read(".planning/queue.json")) == ["two"]
    repo.cli("queue", "clear")
    assert [item["task"] for item in repo.json("queue", "list")] == ["elsewhere"]


def test_handoff_list_and_show(world, session):
    assert world.json("handoff", "list") == []
    assert "no handoff" in world.cli("handoff", "show", code=2).stderr
    session.wrap_up("Build the \x1b[31mexporter")
    (listed,) = world.json("handoff", "list")
    assert (listed["status"], listed["session"]) == ("unfinished", session.id)
    assert "> Build the [31mexporter" in world.cli("handoff", "show", session.id[:8]).stdout
    assert "no snapshot" in world.cli("handoff", "restore", code=2).stderr


def test_restore_brings_back_lost_work_and_keeps_newer_work(repo):
    repo.commit({"edited.txt": "base", "deleted.txt": "base"})
    (repo.project / "deleted.txt").unlink()
    repo.write("app.py", "saved"), repo.write("edited.txt", "saved"), repo.script("bin/new.sh", "saved")
    session = repo.session()
    session.wrap_up()
    repo.git("reset", "-q", "--hard"), repo.git("clean", "-qfd")
    session.stop(tokens=150_000)  # a refresh with nothing uncommitted must not forget the snapshot
    repo.write("edited.txt", "newer")

    result = repo.json("handoff", "restore", code=1)
    assert (sorted(result["restored"]), result["kept_newer"]) == (
        ["app.py", "bin/new.sh"],
        ["edited.txt"],
    )
    assert (repo.read("app.py"), repo.read("edited.txt")) == ("saved", "newer")
    assert (repo.project / "bin/new.sh").stat().st_mode & 0o100 and not (repo.project / "deleted.txt").exists()
    assert repo.git("diff", "--cached") == ""


def test_loops_are_listed_and_cancelled_from_any_terminal(world, session):
    elsewhere = world.folder / "other"
    elsewhere.mkdir()
    other = world.session(CLAUDE_PROJECT_DIR=str(elsewhere))
    session.prompt("ralph: here"), other.fire("UserPromptSubmit", prompt="ulw: there", cwd=str(elsewhere))
    assert [loop["task"] for loop in world.json("loop", "status")] == ["here"]
    assert "ultrawork 0/50: there" in world.cli("loop", "status", "--all").stdout
    world.cli("loop", "cancel")
    assert session.stop().silent
    assert [loop["task"] for loop in world.json("loop", "cancel", "--all")] == ["there"]
    assert world.json("loop", "status", "--all") == []


def test_restore_can_go_back_to_an_earlier_snapshot(repo):
    repo.write("app.py", "precious")
    session = repo.session()
    session.wrap_up()
    repo.git("checkout", "--", "app.py"), repo.write("other.txt", "x")
    session.stop(tokens=150_000)
    assert "--earlier 1" in repo.cli("handoff", "restore").stdout
    repo.cli("handoff", "restore", "--earlier", "1")
    assert repo.read("app.py") == "precious"
