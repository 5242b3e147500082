"""What macOS, the BSDs and Windows answer, played by pytest-subprocess. The output is written from their manuals."""

import os
import signal
import socket
import struct
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from contextmd_hooks.claude import command_line, launcher
from contextmd_hooks.cli.sessions.run import run
from contextmd_hooks.cli.setup.doctor import doctor
from contextmd_hooks.cli.setup.install import install
from contextmd_hooks.core import machine, process, process_arguments, process_info, shell
from contextmd_hooks.core.errors import Error
from contextmd_hooks.core.git import Git


def pretend(monkeypatch, platform):
    monkeypatch.setattr(process_info, "_has_proc", lambda: False)
    for module in (launcher, machine, process, process_info, shell):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setenv("CLAUDE_PID", "812")


@pytest.fixture
def bsd(monkeypatch, fp):
    pretend(monkeypatch, "freebsd14")
    return fp


@pytest.fixture
def windows(in_process, monkeypatch, fp):
    pretend(monkeypatch, "win32")
    monkeypatch.setenv("PATH", "")
    return fp


@pytest.mark.parametrize(
    ("arguments", "has_prompt"),
    [
        ([], False),
        (["-n", "my session"], False),
        (["--name=my long session", "--verbose"], False),
        (["--append-system-prompt", "Be brief - no lists", "--model", "opus"], False),
        (["--settings", '{"env": {"A": "x --y z"}}'], False),
        (["--plugin-dir", "my tools/a plugin", "--resume"], False),
        (["--allowedTools", "Bash", "Edit"], False),
        (["--model", "opus", "hello"], True),
        (["--plugin-dir", "my tools/a plugin", "hello"], True),
        (["--plugin-dir", "missing", "hello"], True),
        (["--settings", '{"a": 1}', "hello"], True),
        (["hello", "-n", "my session"], True),
        (["-n", "my session", "--", "hello"], True),
    ],
)
def test_arguments_that_ps_has_joined_are_told_apart(bsd, tmp_path, monkeypatch, arguments, has_prompt):
    (tmp_path / "my tools/a plugin").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    shown = " ".join(["/Users/a b/.local/bin/claude", *arguments])
    bsd.register(["ps", "-ww", "-o", "args=", "-p", "812"], stdout=f"{shown}\n")
    found = command_line.current()
    assert found == arguments
    assert command_line.has_prompt(found) == has_prompt


def test_a_process_that_ps_does_not_know_has_no_arguments(bsd):
    bsd.register(["ps", bsd.any()], returncode=1)
    assert command_line.current() == []


def test_ps_finds_the_processes_with_a_variable(bsd, monkeypatch):
    listing = [
        "    1 /sbin/launchd",
        "  407 (node)",
        "  512 node server.js PATH=/usr/bin:/bin ID=ab12 PWD=/Users/a b/app",
        "  513 node server.js ID=ab123 OTHER_ID=ab12",
        "a line of a value ID=ab12",
        "99998 python3 -m http.server ID=ab12",
    ]
    bsd.register(["ps", "axeww", "-o", "pid=", "-o", "command="], stdout=listing)
    killed = []
    monkeypatch.setattr(os, "kill", lambda *call: killed.append(call))
    process.kill_marked("ID=ab12")
    assert killed == [(512, signal.SIGKILL), (99998, signal.SIGKILL)]


@pytest.mark.parametrize(
    ("row", "is_in_foreground"),
    [
        ("  812   812 S+   ttys003", True),
        ("  812   790 S    ttys003", False),
        ("  812   812 T+   ttys003", False),
        ("  812   812 S+   ttys004", False),
        ("  812     0 Ss   ??", False),
        ("", False),
    ],
)
def test_ps_says_whether_typed_keys_reach_a_process(bsd, row, is_in_foreground):
    bsd.register(["ps", "-o", "pgid=", "-o", "tpgid=", "-o", "stat=", "-o", "tty=", "-p", "812"], stdout=row)
    assert process_info.in_foreground_of(812, "/dev/ttys003") == is_in_foreground


def test_macos_gives_the_arguments_whole_and_ps_stands_in_if_it_refuses(monkeypatch, fp):
    pretend(monkeypatch, "darwin")
    block = struct.pack("i", 5) + b"/opt/bin/claude\0\0\0\0claude\0-n\0my session\0\0explain X\0HOME=/Users/a\0"
    monkeypatch.setattr(process_arguments, "block_on_macos", lambda _: block)
    assert command_line.current() == ["-n", "my session", "", "explain X"]

    monkeypatch.setattr(process_arguments, "block_on_macos", lambda _: b"")
    fp.register(["ps", fp.any()], stdout="claude -n my session")
    assert command_line.current() == ["-n", "my session"]


@pytest.mark.parametrize(("platform", "later"), [("darwin", "laptop.local"), ("linux", "guest-17.example")])
def test_a_mac_that_joins_another_network_is_the_same_machine(in_process, monkeypatch, platform, later):
    """A clone's claims on issues are known by this name."""
    pretend(monkeypatch, platform)
    monkeypatch.setattr(socket, "gethostname", lambda: "laptop.local")
    assert machine.name() == "laptop.local"
    monkeypatch.setattr(socket, "gethostname", lambda: "guest-17.example")
    assert machine.name() == later


def test_windows_quotes_hold_an_argument_together(windows):
    line = r'"C:\Program Files\Claude\claude.exe" -n "my session" --settings "{\"a\": 1}" --plugin-dir=C:\a'
    windows.register(["powershell", windows.any()], stdout=f"{line}\r\n")
    assert command_line.current() == ["-n", "my session", "--settings", '{"a": 1}', r"--plugin-dir=C:\a"]


@pytest.mark.parametrize(
    ("listing", "is_alive"),
    [
        (b'"claude.exe","812","Console","1","204,800 K"\r\n', True),
        (b"INFO: No tasks are running which match the specified criteria.\r\n", False),
        ("INFORMATION: Es werden keine Aufgaben ausgeführt.\r\n".encode("cp850"), False),
    ],
)
def test_tasklist_says_whether_a_process_lives(windows, listing, is_alive):
    windows.register(["tasklist", "/FO", "CSV", "/NH", "/FI", "PID eq 812"], stdout=listing)
    assert process_info.alive(812) == is_alive


def test_taskkill_ends_the_whole_tree_and_may_find_it_gone(windows):
    argv = ["taskkill", "/T", "/F", "/PID", "812"]
    windows.register(argv, stderr='ERROR: The process "812" not found.', returncode=128)
    process.kill_group(812)
    assert list(windows.calls) == [argv]


@pytest.mark.parametrize("git", ["cmd/git", "mingw64/bin/git"])
def test_git_bash_is_found_beside_git_and_not_on_path(world, windows, monkeypatch, git):
    folders = [world.script(name, "").parent for name in ("System32/bash", f"Git/{git}")]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    with pytest.raises(Error, match="Git for Windows"):
        shell.bash()

    bash = world.write("Git/bin/bash.exe", "")
    monkeypatch.setenv("CLAUDE_CODE_GIT_BASH_PATH", "gone.exe")
    assert shell.bash() == shell.sh() == str(bash)
    with open(launcher.ensure() + ".cmd", encoding="utf-8") as file:
        assert f'@"{bash}" ' in file.read()

    chosen = world.write("elsewhere/bash.exe", "")
    monkeypatch.setenv("CLAUDE_CODE_GIT_BASH_PATH", str(chosen))
    assert shell.sh() == str(chosen)


@pytest.mark.parametrize(("command", "arguments"), [(install, []), (run, ["fix it"]), (doctor, [])])
def test_without_git_bash_a_command_says_once_what_to_install(world, windows, monkeypatch, command, arguments):
    monkeypatch.chdir(world.project)
    monkeypatch.setattr(Git, "find", lambda *_: None)
    result = CliRunner().invoke(command, arguments)
    assert f"{result.output}{result.exception}".count("Install Git for Windows") == 1
