"""Starts `context-md` from a bare copy of the repository, building its environment on first use.

The environment holds only the libraries. It is named after them and the interpreter, so a
plugin update that needs the same ones works offline.
"""

from __future__ import annotations

import os
import sys
import zlib

from . import cli
from .claude import sandbox
from .core import files, paths
from .core.errors import Error, describe, lacking_library
from .core.locks import Lock, is_held

_BUILD_LOCK_SECONDS = 900


def main() -> None:
    try:
        _make_libraries_importable()
    except (Error, OSError) as error:
        print(f"error: {describe(error)}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    try:
        cli.main()
    except ModuleNotFoundError as error:  # without click, the command cannot report this itself
        print(f"error: {describe(lacking_library(error))}", file=sys.stderr)
        sys.exit(2)


def _make_libraries_importable() -> None:
    if os.environ.get("CONTEXTMD_PYTHON"):
        # The user's own interpreter has them. bin/launch.sh starts it with -S, which leaves them off the path.
        import site  # no other start needs it

        site.main()
    else:
        sys.path.append(_wheel_libraries() or _own_libraries())


def _wheel_libraries() -> str:
    """The libraries of the wheel that this copy was assembled from, if they suit this interpreter."""
    note = files.read_text(os.path.join(paths.plugin_files(), ".libraries")) or ""
    cache_tag, _, folder = note.partition("\n")
    if cache_tag == sys.implementation.cache_tag and os.path.isdir(os.path.join(folder, "click")):
        return folder
    return ""


def requirements() -> list[str]:
    """The dependencies in pyproject.toml. It is read as lines, since Python 3.9 has no TOML parser."""
    pyproject = files.read_text(os.path.join(paths.plugin_files(), "pyproject.toml")) or ""
    _, _, rest = pyproject.partition("\ndependencies = [\n")
    listed, _, _ = rest.partition("\n]")
    return [line.strip().rstrip(",").strip('"') for line in listed.split("\n")]


def _own_libraries() -> str:
    """The libraries of contextmd's own environment, which is built if it is not there."""
    identity = repr((requirements(), sys.platform, sys.base_prefix))
    checksum = zlib.crc32(identity.encode())
    folder = paths.data_dir(f"env-{sys.implementation.cache_tag}-{checksum:08x}")
    # This file is written last, and holds the path of the libraries.
    ready_file = os.path.join(folder, "ready")
    if not os.path.exists(ready_file):
        _build_once(folder, ready_file)
    return files.read_text(ready_file) or ""


def _build_once(folder: str, ready_file: str) -> None:
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise Error(f"The environment cannot be built. {describe(error)}", sandbox.RUN_OUTSIDE) from None

    from . import first_use  # slow to load, and needed only once

    print(f"contextmd: building its environment in {folder} (first use only).", file=sys.stderr)
    if is_held(folder):
        print("  Waiting for another command that has begun it...", file=sys.stderr)
    with Lock(folder, timeout=_BUILD_LOCK_SECONDS):
        if not os.path.exists(ready_file):  # another process may have built it while this one waited
            files.write_atomic(ready_file, os.fsencode(first_use.install(requirements(), folder)))
