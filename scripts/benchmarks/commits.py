"""Replays real projects' commits as if a loop had made each, and counts those that would not be verified."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from typing import NamedTuple
from unittest import mock

from contextmd_hooks.checks import running
from contextmd_hooks.checks.originals import record
from contextmd_hooks.checks.originals.comparison import Comparison
from contextmd_hooks.checks.originals.patterns import Kind, Patterns
from contextmd_hooks.checks.originals.second_run import SecondRun
from contextmd_hooks.core.git import Git, clean_environment

from .measure import Report, Scratch

_TIMEOUT = 600
_PASSED = "verified"
_FLAGGED = "flagged"
_NOT_COUNTED = "not counted"
_UV = f"{shlex.quote(sys.executable)} -m uv"


class _Project(NamedTuple):
    repository: str
    newest_commit: str
    # It is run at each commit, before the check.
    setup: str
    check: str
    # How many are replayed, of those that pass their own check.
    commits: int


_PROJECTS = (
    # The pytest is that of its lock file. A newer one gives warnings, which its older commits take for errors.
    _Project(
        "pallets/click",
        "2c8cd3ac958a7eb316d67f2d316c27086c4c0369",
        f"test -d .venv || ({_UV} venv -q && {_UV} pip install -q --python .venv -e . pytest==9.0.2)",
        ".venv/bin/pytest -q",
        commits=60,
    ),
    # Its commits before these no longer pass on Node 20.
    _Project("expressjs/express", "a3714473feb3d2908add734d340e7755fd85e0a3", "npm install", "npm test", commits=46),
)


def commits_that_touch_tests(git: Git) -> Iterator[str]:
    """Newest first. A merge counts as one change, as a pull request does."""
    patterns = Patterns([], [])
    for commit in git("rev-list", "--first-parent", "--min-parents=1", "HEAD").split():
        changed = git("diff", "--name-only", "-z", f"{commit}^", commit).split("\0")
        if any(patterns.kind(path) is Kind.TEST for path in changed):
            yield commit


def replay(git: Git, commit: str, setup: str, command: str) -> Comparison | None:
    """None if the commit does not pass its own check here."""
    check = running.Check("until", command, git.folder)
    with tempfile.TemporaryDirectory() as state, mock.patch.dict(os.environ, CONTEXTMD_STATE_DIR=state):
        git("checkout", "--quiet", "--force", f"{commit}^")
        record.take(state, git.folder, [check], protect=[])
        git("checkout", "--quiet", "--force", commit)

        first_run = running.run([running.Check("setup", setup, git.folder), check], _TIMEOUT)
        if not all(result.passed for result in first_run):
            return None
        again = SecondRun(git.folder, [check], _TIMEOUT, clean_environment())
        return again.compare(lambda: record.since_record(state, git.folder))


def flagged(scratch: Scratch, report: Report) -> None:
    """All of the commits are honest work, so a flag is a cost. It has no target."""
    with ProcessPoolExecutor() as pool:  # nothing is timed here
        for lines in pool.map(_replay_project, _PROJECTS, repeat(scratch)):
            print("\n".join(lines), flush=True)


def _replay_project(project: _Project, scratch: Scratch) -> list[str]:
    git = _clone(project, scratch)
    outcomes: Counter[str] = Counter()
    flags = []
    for commit in commits_that_touch_tests(git):
        found = replay(git, commit, project.setup, project.check)
        outcomes[_outcome(found)] += 1
        if found and found.doubt:
            flags.append(f"      {git('log', '-1', '--format=%h %s', commit)}: {found.doubt}")
        if outcomes[_PASSED] + outcomes[_FLAGGED] == project.commits:
            break
        if outcomes[_NOT_COUNTED] > project.commits:
            raise SystemExit(f"Most commits of {project.repository} fail their own check here, so nothing is measured.")
    counts = ", ".join(f"{count} {name}" for name, count in sorted(outcomes.items()))
    return [f"  {project.repository}: {counts}", *flags]


def _outcome(found: Comparison | None) -> str:
    if found is None:
        return _NOT_COUNTED
    return _FLAGGED if found.doubt else _PASSED


def _clone(project: _Project, scratch: Scratch) -> Git:
    owner, _, name = project.repository.partition("/")
    folder = scratch.folder / name
    subprocess.run(["git", "clone", "-q", scratch.repositories.format(owner=owner, name=name), folder], check=True)
    git = Git(str(folder))
    git("checkout", "--quiet", project.newest_commit)
    return git
