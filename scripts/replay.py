"""Replays a project's own commits as if a loop had made each, and counts those that would not be verified.

python -m scripts.replay CLONE --check COMMAND [--setup COMMAND] [--commits 60]

It checks out one commit after another in CLONE, so give it a clone that holds no work.
"""

from __future__ import annotations

import argparse
import os
import tempfile
from collections import Counter
from collections.abc import Iterator

from contextmd_hooks.checks import running
from contextmd_hooks.checks.originals import record
from contextmd_hooks.checks.originals.comparison import Comparison
from contextmd_hooks.checks.originals.patterns import Kind, Patterns
from contextmd_hooks.checks.originals.second_run import SecondRun
from contextmd_hooks.core.git import Git, clean_environment

_TIMEOUT = 600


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
    with tempfile.TemporaryDirectory() as state:
        os.environ["CONTEXTMD_STATE_DIR"] = state
        git("checkout", "--quiet", "--force", f"{commit}^")
        record.take(state, git.folder, [check], protect=[])
        git("checkout", "--quiet", "--force", commit)

        first_run = running.run([running.Check("setup", setup, git.folder), check], _TIMEOUT)
        if not all(result.passed for result in first_run):
            return None
        again = SecondRun(git.folder, [check], _TIMEOUT, clean_environment())
        return again.compare(lambda: record.since_record(state, git.folder))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.replay")
    parser.add_argument("clone")
    parser.add_argument("--check", required=True)
    parser.add_argument("--setup", default="true", help="run at each commit, before the check")
    parser.add_argument("--commits", type=int, default=60, help="how many that pass their own check")
    options = parser.parse_args()

    git = Git(os.path.realpath(options.clone))
    if git.changes():
        parser.error("the clone has uncommitted work")
    outcomes: Counter[str] = Counter()
    skipped = 0
    for commit in commits_that_touch_tests(git):
        found = replay(git, commit, options.setup, options.check)
        subject = git("log", "-1", "--format=%h %s", commit)
        print(f"{found.outcome if found else 'skipped':<10}{subject}", flush=True)
        if found is None:
            skipped += 1
            continue
        if found.doubt:
            print("".join(f"    {line}\n" for line in [found.doubt, *found.output.splitlines()]), flush=True)
        outcomes[found.outcome] += 1
        if sum(outcomes.values()) == options.commits:
            break
    print(f"{dict(outcomes)}, and {skipped} skipped")


if __name__ == "__main__":
    main()
