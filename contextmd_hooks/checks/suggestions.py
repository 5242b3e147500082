"""Guessing the checks and the set-up of a project that has set none."""

from __future__ import annotations

import os

from ..core import fastjson, files, paths
from ..core.errors import Error

_CHECK_NAMES = ("build", "test", "lint")
_PYTHON_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py")

# In each of these tables, the first file that the project has decides.
_PYTHON_PREFIXES = {"uv.lock": "uv run ", "poetry.lock": "poetry run "}
_PACKAGE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_SETUP_COMMANDS = {
    "uv.lock": "uv sync",
    "poetry.lock": "poetry install",
    "Gemfile.lock": "bundle install",
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install",
    "package-lock.json": "npm ci",
    "package.json": "npm install --no-package-lock",
}


def suggest(project: str) -> dict[str, str]:
    """The `checks.*` commands that the project's files point to. A Makefile's targets win over the language's tools."""
    return _language_checks(project) | _make_checks(project)


def setup_command(project: str) -> str:
    """The command that installs the project's dependencies. Empty if its files point to none."""
    return _first_match(project, _SETUP_COMMANDS)


def _language_checks(project: str) -> dict[str, str]:
    if _has(project, "Cargo.toml"):
        return {"build": "cargo build", "test": "cargo test", "lint": "cargo clippy"}
    if _has(project, "go.mod"):
        return {"build": "go build ./...", "test": "go test ./...", "lint": "go vet ./..."}
    if _has(project, "pom.xml"):
        return {"test": "mvn -q test"}
    if _has(project, "gradlew"):
        return {"test": "./gradlew test"}
    if _has(project, *_PYTHON_FILES):
        return _python_checks(project)
    if _has(project, "package.json"):
        return _node_checks(project)
    if any(_has_python_tests(os.path.join(project, folder)) for folder in ("", "tests")):
        return _python_checks(project)
    return {}


def _has_python_tests(folder: str) -> bool:
    return any(name.startswith("test_") and name.endswith(".py") for name in paths.entries(folder))


def _python_checks(project: str) -> dict[str, str]:
    prefix = _first_match(project, _PYTHON_PREFIXES)
    checks = {"test": f"{prefix}pytest -q"}
    if _has(project, "ruff.toml", ".ruff.toml") or "[tool.ruff" in _read(project, "pyproject.toml"):
        checks["lint"] = f"{prefix}ruff check"
    return checks


def _node_checks(project: str) -> dict[str, str]:
    try:
        package = files.read_object(os.path.join(project, "package.json"))
    except (Error, OSError):
        return {}
    scripts = fastjson.mapping(package.get("scripts"))
    manager = _first_match(project, _PACKAGE_MANAGERS) or "npm"

    checks = {}
    for name in _CHECK_NAMES:
        # `npm init` writes a test script that only prints these words and fails.
        if name not in scripts or "no test specified" in str(scripts[name]):
            continue
        if manager == "npm" and name == "test":
            checks[name] = "npm test"
        else:
            checks[name] = f"{manager} run {name}"
    return checks


def _make_checks(project: str) -> dict[str, str]:
    makefile = "\n" + _read(project, "Makefile")
    return {name: f"make {name}" for name in _CHECK_NAMES if f"\n{name}:" in makefile}


def _first_match(project: str, by_file: dict[str, str]) -> str:
    for name, value in by_file.items():
        if _has(project, name):
            return value
    return ""


def _has(project: str, *names: str) -> bool:
    """Whether the project has any of these files."""
    return any(os.path.exists(os.path.join(project, name)) for name in names)


def _read(project: str, name: str) -> str:
    try:
        return files.read_text(os.path.join(project, name)) or ""
    except (Error, OSError):
        return ""
