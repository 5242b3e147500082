"""Finding a POSIX shell. On Windows that is Git Bash, which is seldom on PATH."""

from __future__ import annotations

import os
import shutil
import sys

from .errors import Error

_PATH_VARIABLE = "CLAUDE_CODE_GIT_BASH_PATH"
_USUAL_GIT_FOLDERS = (r"C:\Program Files\Git", r"C:\Program Files (x86)\Git")


def sh() -> str:
    return _find("sh")


def bash() -> str:
    """`sh` where there is no bash."""
    return _find("bash")


def require() -> None:
    """Raise an Error that says what to install, if there is no shell to run the hooks."""
    sh()


def _find(name: str) -> str:
    if sys.platform == "win32":
        return _git_bash()
    return shutil.which(name) or "/bin/sh"


def _git_bash() -> str:
    """It is looked for where Claude Code looks. A `bash` on PATH will not do, as Windows has one that starts WSL."""
    places = [os.path.join(folder, "bin", "bash.exe") for folder in _git_folders()]
    for path in (os.environ.get(_PATH_VARIABLE, ""), *places):
        if os.path.isfile(path):
            return path
    raise Error(
        "On Windows contextmd needs Git Bash, and none was found.",
        f"Install Git for Windows from https://git-scm.com/downloads/win, or set {_PATH_VARIABLE} to its bash.exe.",
    )


def _git_folders() -> list[str]:
    folders = list(_USUAL_GIT_FOLDERS)
    git = shutil.which("git")
    if git:
        # git.exe is in cmd\ or in mingw64\bin\.
        above = os.path.dirname(os.path.dirname(git))
        folders += [above, os.path.dirname(above)]
    return folders
