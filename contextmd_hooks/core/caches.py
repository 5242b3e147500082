"""The files that tools install or leave behind, which are nobody's work."""

from __future__ import annotations

import fnmatch
import re

DEPENDENCY_FOLDERS = ("node_modules", ".venv", "venv", "site-packages")
# fmt: off
_CACHES = (
    "__pycache__", "*.pyc", "*.egg-info", ".tox", ".nox",
    ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".cache", ".gradle",
    ".next", ".nuxt", ".turbo", ".parcel-cache", ".eslintcache", "*.tsbuildinfo", ".nyc_output",
    ".coverage", ".coverage.*", "coverage.xml", "lcov.info", "htmlcov", ".DS_Store",
)
# fmt: on
_NAME = re.compile("|".join(map(fnmatch.translate, DEPENDENCY_FOLDERS + _CACHES)))
_FOLDERS = frozenset(DEPENDENCY_FOLDERS + _CACHES)


def holds(path: str) -> bool:
    """Whether a path, as git writes it, is a cache or a dependency, or is inside one."""
    *parents, name = path.rstrip("/").split("/")
    if _NAME.match(name) or not _FOLDERS.isdisjoint(parents):
        return True
    return ".egg-info/" in path
