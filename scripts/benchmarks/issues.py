"""The issue commands on a large store, and what the git hooks add to unrelated work."""

from __future__ import annotations

import os
import shutil
import subprocess

from contextmd_hooks.issues.store import branches, objects, store
from contextmd_hooks.issues.store.model import Dependency, Issue
from contextmd_hooks.issues.store.repo import Repo

from .measure import CLI, Case, Report, Scratch

_COMMANDS = {"issue list --json": '"number"', "status": "Issues:"}


def grow(scratch: Scratch, total: int) -> None:
    """Add issues up to `total`. Each has a branch, every third a dependency, and every fiftieth a commit."""
    repo = Repo(str(scratch.project))
    draft, main = store.Draft(repo, repo.git.resolve(store.REF)), repo.git.resolve("main")
    added = []
    for number in range(draft.next_number(), total + 1):
        issue = Issue(number=number, title=f"Issue number {number}", body="A line of the body.\n" * 30, base="main")
        issue.branch = issue.branch_name()
        if number % 3 == 0:
            issue.dependencies = [Dependency(written=number - 1, uid=draft.get(number - 1).uid)]
        added.append(draft.put(issue, "create"))
    stream = b""
    for issue in added:
        message = branches.first_message(issue)
        stream += objects.commit_header(f"refs/heads/{issue.branch}", message) + f"from {main}\n".encode()
        stream += b"M 100644 inline work\ndata 1\nx\n" * (issue.number % 50 == 0)
    repo.git.raw("fast-import", "--quiet", stdin=stream)
    tips = repo.branches()
    for issue in added:
        issue.start = main if issue.number % 50 == 0 else tips[issue.branch]
    draft.commit()


def _git_processes(scratch: Scratch, case: Case) -> int:
    folder, log = scratch.folder / "counting", scratch.folder / "git-calls"
    folder.mkdir(exist_ok=True)
    (folder / "git").write_text(f'#!/bin/sh\necho >> "{log}"\nexec "{shutil.which("git")}" "$@"\n')
    (folder / "git").chmod(0o755)
    log.write_text("")
    scratch.run(Case(case.argv, env={"PATH": f"{folder}{os.pathsep}{scratch.env['PATH']}"}, expect=case.expect))
    return len(log.read_text())


def at_scale(scratch: Scratch, report: Report) -> None:
    scratch.build_environment()
    cases = {name: Case([CLI, *name.split()], expect=expect) for name, expect in _COMMANDS.items()}
    seconds, processes = {}, {}
    for total in (500, 5000):
        grow(scratch, total)
        seconds[total] = scratch.times(cases, 7)
        processes[total] = {name: _git_processes(scratch, case) for name, case in cases.items()}
    for name in cases:
        report.row(f"{name}, 5,000 issues", seconds[5000][name], "s", 1)
        report.row(f"{name}, 5,000 against 500", seconds[5000][name] / seconds[500][name], "x", 12)
        report.row(f"{name}, git processes, 5,000 against 500", processes[5000][name], "", processes[500][name])


def git_hooks(scratch: Scratch, report: Report) -> None:
    scratch.build_environment()
    for arguments in (["init"], ["issue", "create", "--title", "x"], ["subagent", "spawn", "1"]):
        subprocess.run([CLI, *arguments], cwd=scratch.project, env=scratch.env, check=True, capture_output=True)
    commit = ["commit", "-q", "--allow-empty", "-m", "x"]
    cases = {"with": Case(["git", *commit]), "without": Case(["git", "-c", "core.hooksPath=/dev/null", *commit])}
    times = scratch.times(cases)
    report.row("added to a commit that involves no issue", (times["with"] - times["without"]) * 1000, "ms", 30)


def unchanged_sync(scratch: Scratch, report: Report) -> None:
    scratch.build_environment()
    grow(scratch, 5000)
    scratch.git("init", "-q", "--bare", "../remote.git")
    scratch.git("remote", "add", "origin", "../remote.git")
    scratch.run(Case([CLI, "sync"], expect="Pushed 5,000 issues"))
    scratch.git("clone", "-q", "../remote.git", "../clone")
    clone = ["/bin/sh", "-c", 'cd ../clone && exec "$0" sync', CLI]
    scratch.run(Case(clone, expect="Pulled 5,000 issues"))
    cases = {"with a branch for each": [CLI, "sync"], "in a clone": clone}
    times = scratch.times(
        {"bare": scratch.bare, **{name: Case(argv, expect="in sync") for name, argv in cases.items()}}, 7
    )
    for name in cases:
        report.row(
            f"5,000 unchanged issues, {name}", times[name], "s", 1, note=f"{times[name] / times['bare']:.0f} x bare"
        )
