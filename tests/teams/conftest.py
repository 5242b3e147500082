import os
import shutil
import tempfile

import pytest

from ..conftest import need
from ..issues.helpers import clone, create, with_remote
from ..support.github import GitHub


@pytest.fixture
def team(repo):
    repo.remote = with_remote(repo)
    return repo


@pytest.fixture
def pair(team):
    create(team, "Shared", "--label", "old,kept")
    team.cli("sync")
    other = clone(team)
    assert "1 issue," in other.cli("init", "--no-hooks").stdout
    return team, other


@pytest.fixture
def github(team):
    need(shutil.which("gh"), "gh")
    team.env["PATH"] += os.pathsep + os.path.dirname(shutil.which("gh"))
    team.env["CONTEXTMD_MODE"] = "hybrid"
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        fake = GitHub(team, os.path.join(folder, "gh"))
        yield fake
        fake.close()
