import subprocess

import pytest


@pytest.fixture(autouse=True)
def no_processes(monkeypatch):
    """This layer stays fast because nothing in it starts a process."""

    def refuse(self, argv, *_, **__):
        pytest.fail(f"a fast test started {argv}")

    monkeypatch.setattr(subprocess.Popen, "__init__", refuse)
