"""Starts `context-md` from a bare copy of the repository, building its environment on first use.

The environment holds only the libraries. It is named after them and the interpreter, so a
plugin update that needs the same ones works offline.
"""

from __future__ import annotations

import os
import sys
import zlib

from .core import files, paths
from .core.errors import Error, describe


def main() -> None:
    try:
        if os.environ.get("CONTEXTMD_PYTHON"):
            import site

            site.main()
        else:
            sys.path.append(_from_wheel() or _libraries())
    except (Error, OSError) as error:
        print(f"error: {describe(error)}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    from . import cli

    cli.main()


def _from_wheel() -> str:
    """The libraries of the wheel that this copy was assembled from, if they suit this interpreter."""
    tag, _, folder = (files.read_text(os.path.join(paths.plugin_files(), ".libraries")) or "").partition("\n")
    return folder if tag == sys.implementation.cache_tag and os.path.isdir(os.path.join(folder, "click")) else ""


def requirements() -> list[str]:
    project = files.read_text(os.path.join(paths.plugin_files(), "pyproject.toml")) or ""
    listed = project.partition("\ndependencies = [\n")[2].partition("\n]")[0]
    return [line.strip().rstrip(",").strip('"') for line in listed.split("\n")]


def _libraries() -> str:
    key = zlib.crc32(repr((requirements(), sys.platform, sys.base_prefix)).encode())
    folder = paths.data_dir(f"env-{sys.implementation.cache_tag}-{key:08x}")
    ready = os.path.join(folder, "ready")
    if not os.path.exists(ready):
        from .core.locks import Lock

        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            fix = "If this is Claude Code's sandbox, run context-md once in your own terminal."
            raise Error(f"The environment cannot be built. {describe(error)}", fix) from None
        print(f"contextmd: building its environment in {folder} (first use only)...", file=sys.stderr)
        with Lock(folder, timeout=900):
            if not os.path.exists(ready):
                files.write_atomic(ready, _build(os.path.join(folder, "venv")))
    return files.read_text(ready) or ""


def _build(venv: str) -> bytes:
    """Make the environment and return the path of its libraries."""
    import shutil
    import subprocess

    python = os.path.join(venv, "Scripts" if sys.platform == "win32" else "bin", "python")
    locate = [python, "-I", "-X", "utf8", "-c", "import sysconfig; print(sysconfig.get_path('purelib'), end='')"]
    plans = [[[sys.executable, "-I", "-m", "venv", venv], [python, "-I", "-m", "pip", "install", *requirements()]]]
    if uv := shutil.which("uv"):
        install = [uv, "pip", "install", "--compile-bytecode", "--python", python, *requirements()]
        plans.insert(0, [[uv, "venv", "--no-project", "--python", sys.executable, venv], install])
    for plan in plans:
        shutil.rmtree(venv, ignore_errors=True)
        for command in (*plan, locate):
            # Run away from the user's project, whose own configuration must have no say.
            done = subprocess.run(
                command, cwd=os.path.dirname(venv), stdin=subprocess.DEVNULL, capture_output=True, check=False
            )
            if done.returncode:
                break
        else:
            return done.stdout
    said = (done.stderr or done.stdout).decode("utf-8", "replace").strip()[-800:]
    raise Error(
        f"The environment could not be built:\n{said}",
        "The first use needs access to PyPI, and either uv or Python's venv module (python3-venv on Debian).",
    )
