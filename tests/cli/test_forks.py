"""The forks that stand in for the launcher in other tests behave as it does."""

import subprocess

import pytest

from ..issues.helpers import configure, create, worked_on
from ..support.forks import Forks
from ..support.world import ROOT, World

LAUNCHER = str(ROOT / "bin/context-md")


@pytest.mark.parametrize(
    ("args", "code"),
    [(["issue", "show", "1"], 0), (["validate", "1"], 1), (["issue", "show", "2"], 2), (["issue", "--bogus"], 2)],
)
def test_a_fork_answers_as_the_launcher_does(repo, forks, args, code):
    create(repo, "Café 취소", body="Too short.")
    launched = World.execute(repo, [LAUNCHER, *args], repo.project, repo.env, "", 200)
    forked = forks.next_server().run(args, repo.project, repo.env, "", 200)
    assert (forked.returncode, forked.stdout, forked.stderr) == (code, launched.stdout, launched.stderr)
    assert launched.returncode == code


def test_a_fork_has_the_environment_of_its_test_and_keeps_nothing_for_the_next(repo, forks):
    configure(repo, checks={"test": f'echo "${{MINE:-unset}} $HOME" >> {repo.folder}/seen; false'})
    worked_on(repo)
    server = forks.next_server()
    for env in ({**repo.env, "MINE": "set"}, repo.env):
        server.run(["validate", "1", "--dod"], repo.project, env, "", 200)
    assert repo.read("../seen").splitlines() == [f"set {repo.home}", f"unset {repo.home}"]


def test_a_fork_that_hangs_is_killed_and_the_next_one_works(repo, forks):
    repo.run("mkfifo", "body")
    server = forks.next_server()
    with pytest.raises(subprocess.TimeoutExpired):
        server.run(["issue", "create", "--title", "x", "--body-file", "body"], repo.project, repo.env, "", 0.5)
    assert server.run(["issue", "list", "--json"], repo.project, repo.env, "", 200).stdout == "[]\n"


def test_each_command_is_launched_the_first_time():
    forks = Forks()
    uses = [["issue", "show", "1"], ["issue", "show", "2"], ["issue", "list"], ["sync", "--json"], ["sync"]]
    assert [forks.is_first_use(args) for args in uses] == [True, False, True, True, False]
