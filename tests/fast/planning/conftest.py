import pytest

from ...support.in_process_commands import InProcessWorld


@pytest.fixture
def world(tmp_path):
    return InProcessWorld(tmp_path.resolve())
