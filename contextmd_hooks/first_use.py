"""Installing the libraries of `context-md`, with uv or pip, and showing how that is going.

It runs before any library is there, so it uses the standard library alone.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

from .core import process
from .core.errors import Error

_PYTHON = [sys.executable, "-I"]
_REDRAW_SECONDS = 0.2
# Someone who forbids pip outside a virtual environment means to protect their Python, which --target does not touch.
_PIP_SETTINGS = {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_USER": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


class _Step(NamedTuple):
    title: str
    argv: list[str]


class _StepFailed(Exception):
    """Its text is what the step printed."""


def install(requirements: list[str], folder: str) -> str:
    """Install the libraries below `folder`. Returns the path to import them from."""
    started = time.monotonic()
    libraries = os.path.join(folder, "libraries")
    try:
        if not _installed_with_uv(requirements, libraries):
            _install_with_pip(requirements, libraries)
    except _StepFailed as failure:
        raise Error(
            f"The environment could not be built:\n{str(failure)[-800:]}",
            "The first use needs access to PyPI, and one of uv, pip and Python's venv module (python3-venv on Debian).",
        ) from None
    _compile_in_the_background(libraries)
    print(f"  Ready after {time.monotonic() - started:.0f} s.", file=sys.stderr)
    return libraries


def _installed_with_uv(requirements: list[str], libraries: str) -> bool:
    """False without uv, and if it fails: a mirror or a proxy may be set up for pip alone."""
    uv = shutil.which("uv")
    if not uv:
        return False
    try:
        _install("uv", [uv, "pip", "install", "--python", sys.executable], requirements, libraries)
    except _StepFailed:
        return False
    return True


def _install_with_pip(requirements: list[str], libraries: str) -> None:
    """Making a virtual environment takes a third of the time, so that is done only to get a pip."""
    pip_arguments = ["-m", "pip", "install", "--no-compile"]
    has_pip = subprocess.run([*_PYTHON, "-c", "import pip"], capture_output=True, check=False).returncode == 0
    if has_pip:
        _install("pip", [*_PYTHON, *pip_arguments], requirements, libraries)
        return

    folder = os.path.dirname(libraries)
    with tempfile.TemporaryDirectory(dir=folder) as venv:
        _run(_Step("Setting up pip", [*_PYTHON, "-m", "venv", venv]), folder)
        python = os.path.join(venv, "Scripts" if sys.platform == "win32" else "bin", "python")
        _install("pip", [python, "-I", *pip_arguments], requirements, libraries)


def _install(tool: str, command: list[str], requirements: list[str], libraries: str) -> None:
    shutil.rmtree(libraries, ignore_errors=True)  # an earlier attempt may have left half of them
    title = f"Installing {len(requirements)} libraries with {tool}"
    _run(_Step(title, [*command, "--target", libraries, *requirements]), os.path.dirname(libraries))


def _run(step: _Step, folder: str) -> None:
    """It runs in `folder`, away from the user's project, whose own configuration must have no say."""
    log = os.path.join(folder, "install.log")
    environment = {**os.environ, **_PIP_SETTINGS}
    with open(log, "wb") as output:
        child = subprocess.Popen(
            step.argv, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    with child:
        print(f"  {step.title}...", file=sys.stderr)
        if sys.stderr.isatty():
            _show_progress(child, log)
    if child.returncode:
        raise _StepFailed(_printed(log))


def _show_progress(child: subprocess.Popen[bytes], log: str) -> None:
    """Keep the seconds and the installer's latest words on one line of the terminal, until it ends."""
    started = time.monotonic()
    width = shutil.get_terminal_size().columns - 1
    try:
        while child.poll() is None:
            latest = _printed(log).rpartition("\n")[2]
            line = f"  {time.monotonic() - started:3.0f} s  {' '.join(latest.split())}"
            print(f"\r{line[:width]:<{width}}", end="", file=sys.stderr, flush=True)
            time.sleep(_REDRAW_SECONDS)
    finally:
        print(f"\r{'':<{width}}\r", end="", file=sys.stderr, flush=True)


def _printed(log: str) -> str:
    with open(log, encoding="utf-8", errors="replace") as file:
        return file.read().strip()


def _compile_in_the_background(libraries: str) -> None:
    """Python compiles what it imports, but in Claude Code's sandbox it cannot keep the result."""
    nothing = subprocess.DEVNULL
    argv = [*_PYTHON, "-m", "compileall", "-q", libraries]
    subprocess.Popen(argv, cwd=libraries, stdin=nothing, stdout=nothing, stderr=nothing, **process.own_group())
