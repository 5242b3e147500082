import stat
from pathlib import Path

import pytest

from contextmd_hooks.checks import failure_key, output, running
from contextmd_hooks.core import commands

pytestmark = pytest.mark.usefixtures("in_process")

FAILURE = "E       assert 1 == 3\n"
ROW = "app/errors.py      4      4     0%\n"


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "checked"
    folder.mkdir()
    return folder


def run(project, command, name="test"):
    return next(running.run([running.Check(name, command, str(project))], 60))


def printing(project, printed, name="test"):
    (project / "printed").write_bytes(printed.encode())
    return run(project, "cat printed; exit 1", name)


def test_a_failure_above_a_long_table_is_shown_and_the_whole_is_saved(project):
    printed = FAILURE + ROW * 5000 + "1 failed\n"
    result = printing(project, printed)
    assert result.output.startswith(FAILURE)
    assert result.output.endswith("1 failed")
    assert len(result.output) <= 4000

    path = Path(output.save(result, str(project)))
    assert path == project / ".agent-context/checks/test.log"
    assert path.read_text() == printed
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_short_output_is_not_saved(project):
    assert output.save(printing(project, FAILURE), str(project)) == ""
    assert not (project / ".agent-context").exists()


def test_a_folder_that_cannot_be_written_gives_no_path(project):
    (project / ".agent-context").write_text("a file")
    assert output.save(printing(project, ROW * 500), str(project)) == ""


def test_the_log_stays_in_its_folder(project):
    folder = project / ".agent-context/checks"
    folder.mkdir(parents=True)
    (project / "notes").write_text("mine")
    (folder / "___a.log").symlink_to(project / "notes")
    assert output.save(printing(project, ROW * 500, "../a"), str(project)) == str(folder / "___a.log")
    assert (project / "notes").read_text() == "mine"


@pytest.mark.parametrize("back", ["\r", "\x1b[2K\x1b[1G"])
def test_a_progress_bar_shrinks_to_its_last_drawing(project, back):
    bar = "".join(f"{back}\x1b[32mstep {n}\x1b[0m" for n in range(100_000))
    result = printing(project, f"{FAILURE}{bar}\r\r\ndone\r\n")
    assert result.output == result.whole_output == f"{FAILURE}step 99999\ndone"


def test_a_failure_survives_a_bar_too_long_to_read(project):
    result = printing(project, FAILURE + "\rworking on it" * 1_500_000 + "\n1 failed")
    assert result.output.startswith(FAILURE)
    assert result.output.endswith("1 failed")


@pytest.mark.parametrize("rows", [40_000, 300_000])
def test_the_cap_keeps_the_start_and_the_end(project, rows):
    result = printing(project, FAILURE + ROW * rows + "1 failed")
    assert 900_000 < len(result.whole_output) <= 1_000_000
    assert commands.CUT_MARK in result.whole_output
    assert result.output.startswith(FAILURE)
    assert result.output.endswith("1 failed")


@pytest.mark.parametrize(
    "secret",
    [
        "ghp_" + "Z" * 36 + " ",
        "-----BEGIN PRIVATE KEY-----\n" + ("Z" * 64 + "\n") * 50 + "-----END PRIVATE KEY-----\n",
    ],
    ids=["token", "key"],
)
def test_a_cut_shows_no_part_of_a_secret(project, secret):
    printed = secret * (1_200_000 // len(secret))
    assert "Z" not in printing(project, f"{printed}\n1 failed").whole_output


def test_two_runs_of_one_failure_have_one_key(project):
    command = 'echo "seed: $RANDOM"; echo "pid $$"; echo "assert 1 == 3"; exit 1'
    first = run(project, command).whole_output
    second = run(project, command).whole_output
    assert first != second
    assert failure_key.of(first) == failure_key.of(second)
