"""Running a check that has passed once more, on the final code with the tests as they were."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ...core import files, paths
from ...core.errors import Error, fact_of
from .. import project_files, running
from ..project_files import Project
from ..running import Check, Result
from . import comparison, manifests, redirection, scratch_copy
from .comparison import Comparison
from .record import Originals
from .redirection import Redirection
from .scratch_copy import Copy

# A linter's opinion of the old tests says nothing about the code.
_NOT_REPEATED = ("lint", "docs", "security")


def checks_to_repeat(checks: list[Check]) -> list[Check]:
    """Empty if they only build, as then no test has a say in the result."""
    repeated = [check for check in checks if check.name not in _NOT_REPEATED]
    if all(check.name == "build" for check in repeated):
        return []
    return repeated


@dataclass
class SecondRun:
    # Where the checks have passed.
    folder: str
    checks: list[Check]
    # For each run, in seconds.
    timeout: float
    env: dict[str, str]
    is_cancelled: Callable[[], bool] = bool

    def compare(self, find_originals: Callable[[], Originals]) -> Comparison:
        """Whatever goes wrong here leaves the question open. It never counts for the work or against it."""
        changed: list[str] = []
        try:
            originals = find_originals()
            changed = originals.changes.files
            if not changed:
                return Comparison(comparison.UNCHANGED)
            return self._judge(originals)
        except (Error, OSError) as error:
            return Comparison(comparison.UNKNOWN, changed, fact_of(error))

    def _judge(self, originals: Originals) -> Comparison:
        changed = originals.changes.files
        project = project_files.around(self.folder)
        redirection.refuse_if_it_reaches_out(self.checks)
        env = redirection.environment(self.env, project.root, self.checks, changed)

        with self._copy(project, env, changed) as copy:
            _put_back(originals, copy.folder)
            failure = self._first_failure(copy.redirection, env)
        if failure is None:
            return Comparison(comparison.PASSED, changed)

        # The control has a copy of its own, so that nothing that the first run left can decide it.
        with self._copy(project, env, changed) as control:
            control_failure = self._first_failure(control.redirection, env)
        if control_failure is None:
            return Comparison(comparison.FAILED, changed, failure.summary, failure.output)

        why = f"a copy of the project proves nothing, since {control_failure.summary} there with the current tests too"
        if control.left_out:
            why += f" (it lacks {comparison.listed(control.left_out)}, which is too large)"
        return Comparison(comparison.UNKNOWN, changed, why, control_failure.output)

    @contextmanager
    def _copy(self, project: Project, env: dict[str, str], changed: list[str]) -> Iterator[Copy]:
        texts = [*env.values(), *(check.command for check in self.checks)]
        with scratch_copy.of(project, texts, self.is_cancelled) as copy:
            if any(name.lower().endswith("makefile") for name in changed):
                copy.outdate_build_products()
            yield copy

    def _first_failure(self, redirect: Redirection, env: dict[str, str]) -> Result | None:
        """The failure is reported as if it came from the project, which is where the model must mend it."""
        env = {name: redirect.to_copy(value) for name, value in env.items()}
        moved = [
            Check(check.name, redirect.to_copy(check.command), redirect.to_copy(os.path.realpath(check.cwd)))
            for check in self.checks
        ]
        for result in running.run(moved, self.timeout, env, self.is_cancelled):
            if not result.passed:
                summary = redirect.to_project(result.summary)
                return result._replace(summary=summary, output=redirect.to_project(result.output))
        return None


def _put_back(originals: Originals, folder: str) -> None:
    changes = originals.changes
    for name in changes.new_settings + changes.new_tests:
        files.remove(_inside(folder, name))

    for name in changes.to_put_back:
        path = _inside(folder, name)
        is_regular = os.path.isfile(path) and not os.path.islink(path)
        current = files.read_bytes(path, files.size(path)) if is_regular else None
        content = manifests.restored(name, originals.read(name), current or b"", changes.has_its_first_tests)

        files.remove(path)  # it may be a link to a file outside the copy
        os.makedirs(os.path.dirname(path), exist_ok=True)
        files.write_atomic(path, content, mode=0o777 if originals.was_executable(name) else 0o666, durable=False)


def _inside(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    if not paths.inside(os.path.dirname(path), folder):
        raise Error(f"{name} is behind a link that leaves the project")
    return path
