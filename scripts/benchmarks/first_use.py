"""The first `context-md` command, which installs its libraries."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

from contextmd_hooks import bootstrap

from .measure import CLI, Report, Scratch

_ROUNDS = 5
_PLAIN = "a virtual environment and pip"


def against_a_virtual_environment(scratch: Scratch, report: Report) -> None:
    """Each run has an empty home and no cache, so it downloads everything."""
    plain = '"$0" -m venv "$HOME/venv" && "$HOME/venv/bin/python" -m pip install "$@"'
    commands = {
        _PLAIN: ["/bin/sh", "-c", plain, scratch.python, *bootstrap.requirements()],
        "pip": [CLI, "--version"],
        "uv": [CLI, "--version"],
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(_ROUNDS):
        for name, argv in commands.items():
            times[name].append(_seconds(scratch, argv, with_uv=name == "uv"))

    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    for tool in ("pip", "uv"):
        note = f"{medians[tool]:.1f} s, against {medians[_PLAIN]:.1f} s"
        report.row(f"with {tool}, against {_PLAIN}", medians[tool] / medians[_PLAIN], "x", 1, note=note)


def _seconds(scratch: Scratch, argv: list[str], with_uv: bool) -> float:
    with tempfile.TemporaryDirectory(dir=scratch.folder) as home:
        os.symlink(scratch.python, f"{home}/python3")
        if with_uv:
            os.symlink(shutil.which("uv", path=os.path.dirname(sys.executable)) or "uv", f"{home}/uv")
        env = {**os.environ, "HOME": home, "PATH": home, "PIP_NO_CACHE_DIR": "1", "UV_NO_CACHE": "1"}
        for name in ("CONTEXTMD_PYTHON", "CONTEXTMD_STATE_DIR", "XDG_DATA_HOME"):
            env.pop(name, None)

        started = time.perf_counter()
        done = subprocess.run(argv, env=env, capture_output=True, text=True, check=True)
        seconds = time.perf_counter() - started
        if with_uv != ("with uv" in done.stderr and "with pip" not in done.stderr):
            raise SystemExit(f"{argv} did not do the work being timed:\n{done.stderr}")
        time.sleep(3)  # the libraries are being compiled in the background, which must not slow the next run
    return seconds
