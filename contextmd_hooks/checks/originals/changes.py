"""What the work did to the tests and to what runs them. It does no I/O."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from typing import NamedTuple

from .patterns import Kind, Patterns

# The protected files, each with anything that changes when its content does.
Digests = dict[str, str]
# A digest ends with one of these if the file can be run, or if a commit holds it as a link.
EXECUTABLE = " x"
LINK = " link"


class Changes(NamedTuple):
    # Files that were there at the start, and are changed or deleted.
    to_put_back: list[str]
    # Among them are new tests that focus, since those too choose which tests run.
    new_settings: list[str]
    # These cost no second run. They are left out of one, because they may need the new settings or repeat a moved test.
    new_tests: list[str]
    # The project had none, and they cannot run without their new settings.
    has_its_first_tests: bool = False

    @property
    def files(self) -> list[str]:
        """The reasons for a second run."""
        return sorted(self.to_put_back + self.new_settings)


def differing(before: Digests, after: Digests) -> set[str]:
    """The files that are changed, new or deleted."""
    return {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}


def between(
    before: Digests, after: Digests, patterns: Patterns, focuses: Callable[[str], bool] = lambda _: False
) -> Changes:
    """`focuses` says whether a new test file makes its runner leave out the others."""
    to_put_back = [path for path, digest in before.items() if after.get(path) != digest]
    tests = [path for path in before if patterns.kind(path) is Kind.TEST]
    new = [path for path in after if path not in before]
    new_tests = [path for path in new if patterns.kind(path) is Kind.TEST]
    if not tests and any(not path.endswith("__init__.py") for path in new_tests):
        return Changes(to_put_back, [], [], has_its_first_tests=True)

    new_settings = [path for path in new if _could_change_old_tests(path, patterns.kind(path), tests)]
    new_settings += filter(focuses, new_tests)
    new_tests = [path for path in new_tests if path not in new_settings]
    # The check cannot run without a file that it names, and a new test that it names may need its new data and helpers.
    if patterns.named.intersection(new_tests):
        new_tests = [path for path in new_tests if patterns.kind(path, by_folder=False)]
    return Changes(
        to_put_back,
        new_settings=[path for path in new_settings if path not in patterns.named],
        new_tests=[path for path in new_tests if path not in patterns.named],
    )


def _could_change_old_tests(path: str, kind: Kind | None, tests: list[str]) -> bool:
    if kind is not Kind.MANIFEST:
        return kind is Kind.SETTINGS
    folder = posixpath.dirname(path)
    return not folder or any(test.startswith(folder + "/") for test in tests)
