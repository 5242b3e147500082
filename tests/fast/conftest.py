import subprocess

import pytest

from contextmd_hooks.cli import code_pages
from contextmd_hooks.core import files

from ..support.in_process import InProcessWorld


@pytest.fixture
def world(tmp_path):
    """Its sessions run the hooks in this process."""
    return InProcessWorld(tmp_path.resolve())


@pytest.fixture
def as_a_command(monkeypatch):
    """Files are decoded as `context-md` does it, and not as a hook does."""
    monkeypatch.setattr(files, "choose_encoding", code_pages.choose)


@pytest.fixture(autouse=True)
def no_processes(monkeypatch):
    """This layer stays fast because nothing in it starts a process."""

    def refuse(self, argv, *_, **__):
        pytest.fail(f"a fast test started {argv}")

    monkeypatch.setattr(subprocess.Popen, "__init__", refuse)
