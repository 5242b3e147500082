"""Keeping a check inside the copy of the project that it is run in."""

from __future__ import annotations

import os
import re
import time

from ...core import commands, paths
from ...core.errors import Error
from ..running import Check

# An absolute path in quotes, a whole variable that is one, and a bare one.
_ABSOLUTE_PATHS = (
    re.compile(r"""(?<=["'])/[^"'\n]+"""),
    re.compile(r"(?:^|(?<=:))/[^:\n]+"),
    re.compile(r"""(?<![\w./-])/[^\s:"';&|()]+"""),
)
# In a copy these would still run the real files, or leave the user's containers or environment pointing at the copy.
_REACHES_OUT = re.compile(
    r"\b(?:(?:docker|podman)[ -]compose|(?:docker|podman|kubectl) exec|setup\.py develop"
    r"|pip3? install\b[^;&|]* (?:-e|--editable)|uv (?:run|sync)\b[^;&|]* --active)\b"
)
# These find their environment by the project's path, unless they are given one. Each has the command that names it.
_ENVIRONMENT_OF = {"poetry": "poetry env info --path", "pipenv": "pipenv --venv"}
_SECONDS_TO_ASK = 60


class Redirection:
    """`texts` are the commands and variables, which may name the project through a link."""

    def __init__(self, root: str, copy: str, texts: list[str]) -> None:
        self._root = root
        self._copy = copy
        names = _names_of(root, texts)
        names |= {name.replace(" ", "\\ ") for name in names}
        longest_first = sorted(names, key=len, reverse=True)
        self._any_name = re.compile(rf"(?<![\w./-])(?:{'|'.join(map(re.escape, longest_first))})(?![\w.-])")

    def to_copy(self, text: str) -> str:
        return self._any_name.sub(lambda _: self._copy, text)

    def to_project(self, text: str) -> str:
        return text.replace(self._copy, self._root)


def _names_of(root: str, texts: list[str]) -> set[str]:
    names = {root}
    home = os.path.realpath(paths.home())
    if root.startswith(home + os.sep):
        names.update(short + root.removeprefix(home) for short in ("~", "$HOME", "${HOME}"))

    absolute_paths = set()
    for text in texts:
        for pattern in _ABSOLUTE_PATHS:
            absolute_paths.update(pattern.findall(text))
    return names | {_root_as_written(path, root) for path in absolute_paths}


def _root_as_written(path: str, root: str) -> str:
    """The start of `path` that leads to `root`, perhaps through a link. If none does, `root` itself."""
    parts = path.split("/")
    for count in range(2, len(parts) + 1):
        start = "/".join(parts[:count])
        if os.path.realpath(start) == root:
            return start
    return root


def refuse_if_it_reaches_out(checks: list[Check]) -> None:
    for check in checks:
        found = _REACHES_OUT.search(check.command)
        if found:
            raise Error(f"the originals were not run, because `{found[0]}` would reach outside a copy of the project")


def environment(env: dict[str, str], root: str, checks: list[Check], changed: list[str]) -> dict[str, str]:
    """The variables for a run in a copy, before they are pointed at it."""
    env = env | _environment_by_path(checks, env)
    # uv would install the copy into the environment that this names. Without it, it makes one in the copy.
    if os.path.isabs(env.get("UV_PROJECT_ENVIRONMENT", "")):
        del env["UV_PROJECT_ENVIRONMENT"]
    # An editable install in an environment outside the project would import a package's tests from the real tree.
    import_roots = sorted({_import_root(root, name) for name in changed} - {""})
    if import_roots:
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [*import_roots, env.get("PYTHONPATH")]))
    return env


def _import_root(root: str, name: str) -> str:
    """The folder that holds the outermost Python package around a file. Empty if it is in none."""
    folder = root
    for part in name.split("/")[:-1]:
        if os.path.exists(os.path.join(folder, part, "__init__.py")):
            return folder
        folder = os.path.join(folder, part)
    return ""


def _environment_by_path(checks: list[Check], env: dict[str, str]) -> dict[str, str]:
    """What a copy needs to find the project's Python environment. A check that installs must make its own."""
    for check in checks:
        for tool, question in _ENVIRONMENT_OF.items():
            if f"{tool} run" not in check.command or re.search(rf"{tool} (?:install|sync)", check.command):
                continue
            answer = commands.run(question, check.cwd, time.monotonic() + _SECONDS_TO_ASK, env)
            folder = answer.output.rpartition("\n")[2]
            if answer.code == 0 and os.path.isdir(folder):
                return {"VIRTUAL_ENV": folder, "PATH": os.path.join(folder, "bin") + os.pathsep + env.get("PATH", "")}
    return {}
