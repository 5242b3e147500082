"""Having the plugin's `context-md` run on the Python that pipx or uv installed the wheel for.

On any other it would first have to download its libraries, and offline a git hook would skip its gate.
The choice is a shell script in the data folder, so that it holds for every copy of the plugin.
"""

from __future__ import annotations

import os
import shlex
import sys

from ..core import files, paths

# The status line needs no library, and runs too often to spend processes on.
_SCRIPT = """# Written by contextmd. Chooses the Python of its wheel, if that has all that the plugin in $cmd_root needs.
if [ -z "${{CONTEXTMD_PYTHON-}}" ] && [ "$*" != 'cli statusline' ] && [ -x {python} ] && [ -r {pyproject} ]; then
    sed -n '/^dependencies = /,/^]/p' "$cmd_root/pyproject.toml" | grep -qvxFf {pyproject} ||
        export CONTEXTMD_PYTHON={python}
fi
"""


def script_path() -> str:
    """bin/launch.sh has this path too."""
    return paths.data_dir("wheel-python.sh")


def remember() -> None:
    """Call this only when running from a wheel."""
    if not paths.inside(paths.PACKAGE, sys.prefix):
        return  # as after `pip install --user`, whose libraries an isolated Python does not see
    pyproject = os.path.join(paths.plugin_files(), "pyproject.toml")
    script = _SCRIPT.format(python=for_shell(sys.executable), pyproject=for_shell(pyproject))
    files.write_atomic(script_path(), os.fsencode(script), durable=False)


def for_shell(path: str) -> str:
    return shlex.quote(path.replace(os.sep, "/"))
