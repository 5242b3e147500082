"""Guessing the checks of a project that has set none."""

from __future__ import annotations

import os

from ..core import files
from ..core.errors import Error
from ..core.fastjson import mapping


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
