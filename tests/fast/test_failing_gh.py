"""The ways in which `gh` fails that no server can bring about, played by pytest-subprocess."""

import subprocess
from unittest import mock

import pytest

from contextmd_hooks.core.errors import Error
from contextmd_hooks.issues.github import address, api

OK = "HTTP/2.0 200 OK\r\nContent-Type: application/json\r\n"


@pytest.fixture
def github():
    with mock.patch.object(address, "of", lambda _: ("ghe.example", "acme/app")):
        return api.GitHub(None, print)


def raising(error):
    def start(_):
        raise error

    return {"callback": start}


@pytest.mark.parametrize(
    ("gh", "fact", "fix"),
    [
        ({"returncode": 4}, "not logged in to ghe.example", "gh auth login --hostname ghe.example"),
        ({"returncode": 1, "stderr": "To get started, run: gh auth login"}, "not logged in", "gh auth login"),
        ({"returncode": 1, "stderr": b"dial tcp: \xff timeout"}, "are you offline? dial tcp", "Nothing is lost"),
        ({"returncode": -9}, "killed by signal 9", "context-md sync"),
        ({"returncode": -9, "stdout": OK + '\r\n{"number": 1, "tit'}, "GitHub failed", "sent twice"),
        ({"stdout": OK + "\r\n<html>Sign in to the network</html>"}, "GitHub failed", "sent twice"),
        ({"stdout": b"\x00\xfe usage: gh [repository]"}, "usage: gh [repository]", "gh --version"),
        ({}, "It printed: nothing", "gh --version"),
        ({"returncode": 1, "stdout": 'HTTP/2.0 401 No\n\n{"message": "Expired"}'}, "login: Expired", "gh auth login"),
        (raising(FileNotFoundError()), "not on PATH", "cli.github.com"),
        (raising(OSError(8, "Exec format error")), "cannot be started: Exec format error", "cli.github.com"),
        (raising(subprocess.TimeoutExpired("gh", 120)), "did not answer in 120 s", "Nothing is lost"),
    ],
)
def test_a_failure_names_its_cause_and_the_write_is_not_repeated(fp, github, gh, fact, fix):
    fp.register(["gh", "api", fp.any()], occurrences=2, **gh)
    with pytest.raises(Error) as raised:
        github.send("POST", "issues", {"title": "One"})
    assert fact in raised.value.fact and fix in raised.value.fix
    assert len(fp.calls) == 1
