"""Which host is asked. gh sends every request to the fake's socket, and git's go to a folder."""

import shlex
import shutil

import pytest

from contextmd_hooks.core.errors import Error
from contextmd_hooks.issues.github import address
from contextmd_hooks.issues.store.repo import Repo

from ..conftest import need
from ..issues.helpers import create

SSH_CONFIG = """
Host github-work github.com-home
  HostName ssh.github.com
Host office ghe.work
  HostName ghe.example
Host tunnelled.example github.com
  HostName localhost
"""


@pytest.fixture
def unconfigured(team, github):
    need(shutil.which("ssh"), "ssh")
    del team.env["GH_HOST"], team.env["CONTEXTMD_GITHUB_REPO"]
    config = team.write("ssh-config", SSH_CONFIG, team.folder)
    team.git("config", "core.sshCommand", f"ssh -F {shlex.quote(str(config))}")
    team.git("config", "url.git@ghe.example:.insteadOf", "short:")
    team.write("gh/hosts.yml", "tunnelled.example:\n  oauth_token: dummy\n  user: ada\n", team.folder)
    return team


def with_url(world, url):
    world.git("remote", "set-url", "origin", url)
    world.git("config", f"url.{world.remote}.insteadOf", url)


def test_an_enterprise_remote_is_asked_and_never_github_com(unconfigured, github):
    team = unconfigured
    with_url(team, "git@ghe.example:team/app.git"), create(team)
    team.cli("sync", env={"GH_ENTERPRISE_TOKEN": "dummy"})
    assert len(github.issues) == 1 and github.hosts == {"ghe.example"}
    github.faults.append(("GET", "issues", False, 401, {}, "Must authenticate"))
    assert "gh auth login --hostname ghe.example" in team.cli("sync", code=2).stderr
    with_url(team, "https://ada@ghe.example:8443/team/app")
    team.cli("sync", env={"GH_ENTERPRISE_TOKEN": "dummy"})
    assert github.hosts == {"ghe.example", "ghe.example:8443"}


def test_each_form_of_address(unconfigured, in_process, monkeypatch):
    def found(url, setting=""):
        unconfigured.git("remote", "set-url", "origin", url)
        monkeypatch.setenv("CONTEXTMD_GITHUB_REPO", setting)
        return address.of(Repo(str(unconfigured.project)))

    hosts = {
        "ghe.example:/acme/app": "ghe.example",
        "ssh://git@ghe.example:2222/acme/app.git": "ghe.example",
        "https://ada:secret@GHE.example:443/acme/app.git/": "ghe.example",
        "git://ghe.example/acme/app": "ghe.example",
        "git@github.acme.example:acme/app": "github.acme.example",
        "short:acme/app": "ghe.example",
        "https://www.github.com/acme/app": "github.com",
        "git@github.com:acme/app.git": "github.com",
        "ssh://git@ssh.github.com:443/acme/app.git": "github.com",
        "git@github-work:acme/app.git": "github.com",
        "github.com-home:acme/app.git": "github.com",
        "office:acme/app": "ghe.example",
        "git@ghe.work:acme/app": "ghe.example",
        "git@tunnelled.example:acme/app": "tunnelled.example",
        "git@intranet:acme/app": "intranet",
        "git@github-unknown:acme/app": "",
    }
    assert {url: found(url) for url in hosts} == {url: (host, "acme/app") for url, host in hosts.items()}

    remote = "git@ghe.example:fork/app.git"
    assert found(remote, "acme/app") == ("ghe.example", "acme/app")
    for setting in ("other.example/acme/app", "https://other.example/acme/app", "git@other.example:acme/app.git"):
        assert found(remote, setting) == ("other.example", "acme/app")
    assert found("/srv/app.git", "acme/app") == ("", "acme/app")
    for folder in ("/srv/app.git", "../app.git", "srv/acme/app.git"):
        with pytest.raises(Error, match="not known which"):
            found(folder)
    monkeypatch.setenv("GH_HOST", "chosen.example")
    assert found(remote).host == found(remote, "other.example/acme/app").host == "chosen.example"


def test_a_mirror_elsewhere_goes_on_syncing_with_github(unconfigured, github):
    team = unconfigured
    create(team), team.cli("sync", env={"CONTEXTMD_GITHUB_REPO": "github.localhost/team/app"})
    team.write("gh/hosts.yml", "github.localhost:\n  oauth_token: dummy\n  user: ada\n", team.folder)
    del team.env["GH_TOKEN"]
    with_url(team, "https://mirror.example/team/app.git"), create(team)
    team.cli("sync", env={"CONTEXTMD_GITHUB_REPO": "team/app"})
    assert len(github.issues) == 2 and "mirror.example" not in github.hosts
