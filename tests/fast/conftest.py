import subprocess

import pytest

from ..support.in_process import InProcessWorld


@pytest.fixture
def world(tmp_path):
    """Its sessions run the hooks in this process."""
    return InProcessWorld(tmp_path.resolve())


@pytest.fixture(autouse=True)
def no_processes(monkeypatch):
    """This layer stays fast because nothing in it starts a process."""

    def refuse(self, argv, *_, **__):
        pytest.fail(f"a fast test started {argv}")

    monkeypatch.setattr(subprocess.Popen, "__init__", refuse)
