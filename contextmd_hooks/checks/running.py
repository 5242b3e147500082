"""The project's checks: running them, and guessing them for a project that has set none."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator

from ..core import commands, files
from ..core.errors import Error
from ..core.fastjson import mapping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def run(
    checks: list[dict[str, str]], timeout: float, env: dict[str, str] | None = None, give_up: Callable[[], bool] = bool
) -> Iterator[dict[str, Any]]:
    """Run each check (`name`, `command`, `cwd`) under one shared deadline. Running out is a failure."""
    deadline = time.monotonic() + timeout
    for check in checks:
        result = commands.run(check["command"], check["cwd"], deadline, env, give_up)
        ending = (
            f"ran out of time (checks.timeout is {timeout:g} s)" if result.code is None else f"exited {result.code}"
        )
        yield {
            "name": check["name"],
            "command": check["command"],
            "passed": result.code == 0,
            "exitCode": result.code,
            "seconds": round(result.seconds, 2),
            "summary": f"`{check['command']}` {ending}",
            "output": result.output[-4000:],
        }


def suggest(project: str) -> dict[str, str]:
    """The `checks.*` commands that the project's files point to."""

    def has(*names: str) -> bool:
        return any(os.path.exists(os.path.join(project, name)) for name in names)

    def content(name: str) -> str:
        try:
            return files.read_text(os.path.join(project, name)) or ""
        except (Error, OSError):
            return ""

    found: dict[str, str] = {}
    if has("Cargo.toml"):
        found = {"build": "cargo build", "test": "cargo test", "lint": "cargo clippy"}
    elif has("go.mod"):
        found = {"build": "go build ./...", "test": "go test ./...", "lint": "go vet ./..."}
    elif has("pom.xml"):
        found = {"test": "mvn -q test"}
    elif has("gradlew"):
        found = {"test": "./gradlew test"}
    elif has("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py"):
        prefix = "uv run " if has("uv.lock") else "poetry run " if has("poetry.lock") else ""
        found = {"test": f"{prefix}pytest -q"}
        if has("ruff.toml", ".ruff.toml") or "[tool.ruff" in content("pyproject.toml"):
            found["lint"] = f"{prefix}ruff check"
    elif has("package.json"):
        try:
            scripts = mapping(files.read_object(os.path.join(project, "package.json")).get("scripts"))
        except (Error, OSError):
            scripts = {}
        tool = package_manager(project)
        named = [name for name in ("build", "test", "lint") if "no test specified" not in str(scripts.get(name))]
        found = {n: "npm test" if (tool, n) == ("npm", "test") else f"{tool} run {n}" for n in named if n in scripts}
    makefile = "\n" + content("Makefile")
    return found | {name: f"make {name}" for name in ("build", "test", "lint") if f"\n{name}:" in makefile}


def package_manager(project: str) -> str:
    locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
    return next((tool for name, tool in locks.items() if os.path.exists(os.path.join(project, name))), "npm")
