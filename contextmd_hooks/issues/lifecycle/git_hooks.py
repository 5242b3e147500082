"""What each git hook does once its shim has seen that an issue is involved."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from ...checks import running
from ...core import files
from ..gate import gate, secrets
from ..store import branches, notes, store
from ..store.model import BRANCH, CLOSED, FAILED, Issue
from ..store.repo import Repo
from . import detect_merge

Say = Callable[[str], None]


class Call(NamedTuple):
    repo: Repo
    arguments: tuple[str, ...]
    stdin: str
    say: Say

    def issue(self, branch: str) -> Issue | None:
        match = BRANCH.match(branch.removeprefix("refs/heads/"))
        return store.read(self.repo).find(int(match[1])) if match else None


def prepare_commit_msg(call: Call) -> bool:
    issue, (path, source, *_) = call.issue(call.repo.here.branch()), (*call.arguments, "")
    # An untouched template aborts the commit, as an empty message does, so neither is changed.
    if issue is None or source in ("merge", "template"):
        return True
    number = issue.github.number if issue.github else issue.number
    comment = os.fsencode(call.repo.here.ask("config", "core.commentChar").replace("auto", "") or "#")
    lines = (files.read_bytes(path) or b"").splitlines(keepends=True)
    end = next((i for i, line in enumerate(lines) if line.startswith(comment) and b" >8 " in line), len(lines))
    # With -m, a line that starts with the comment character is part of the message.
    typed = source == "message" and os.environ.get("GIT_EDITOR") == ":"
    message = [i for i in range(end) if lines[i].strip() and (typed or not lines[i].startswith(comment))]
    if not message or lines[message[0]].startswith((b"fixup!", b"squash!", b"amend!", b"Signed-off-by:")):
        return True
    if not any(re.search(rb"#%d(?!\d)" % number, lines[i]) for i in message):
        subject = lines[message[0]].rstrip()
        lines[message[0]] = subject + b" (#%d)" % number + (b"\r\n" if lines[message[0]].endswith(b"\r\n") else b"\n")
        files.write_atomic(os.path.abspath(path), b"".join(lines), durable=False)
    return True


def pre_commit(call: Call) -> bool:
    from ..briefing import context_file

    repo = call.repo
    if (issue := call.issue(repo.here.branch())) is None:
        return True
    # Under `commit -a`, only this index holds what is about to be committed.
    index = {"GIT_INDEX_FILE": os.path.abspath(name)} if (name := os.environ.get("GIT_INDEX_FILE")) else {}
    merging = repo.here.resolve("MERGE_HEAD")
    leaks = secrets.added(repo.here.using(**index), "--cached")
    if merging and leaks:  # what the other side has already committed is not this commit's doing
        new_to_them = secrets.added(repo.here.using(**index), "--cached", merging)
        leaks = [leak for leak in leaks if leak in new_to_them]
    if leaks:
        call.say(f"this commit adds a secret: {', '.join(leaks[:10])}\n{secrets.REMEDY}")
        return False
    settings = repo.settings_of(issue)
    lint = [running.Check("lint", settings["checks.lint"], repo.here.folder)]
    for result in running.run(lint if settings["checks.lint"].strip() else [], settings["checks.timeout"]):
        if not result.passed:
            call.say(f"{result.summary}\n{result.output}")
            return False
    if not any(os.path.exists(context_file.path_of(folder, issue)) for folder in (repo.here.folder, repo.root)):
        written = context_file.generate(repo, store.read(repo), issue).path
        call.say(f"issue {issue.number} had no context file, so it was generated: {written}")
    return True


def post_commit(call: Call) -> bool:
    issue = call.issue(call.repo.here.branch())
    if issue is None:
        return post_merge(call)  # the shim saw that this commit concludes a merge, a squash or a pick
    if issue.status != CLOSED:
        head = call.repo.here.resolve("HEAD")
        store.update(call.repo, issue, "commit", {"head": head}, commit=head)
    notes.refresh(call.repo)
    return True


def post_merge(call: Call) -> bool:
    for issue, removal in detect_merge.notice(call.repo, store.read(call.repo), call.repo.branches()):
        call.say(f"issue {issue.number} is merged, and now closed.")
        if doubt := detect_merge.doubt(issue):
            call.say(doubt)
        if removal and not removal.removed:
            call.say(f"{removal.path} is kept: {removal.reason}")
    notes.refresh(call.repo)
    return True


def pre_push(call: Call) -> bool:
    allowed = True
    for line in call.stdin.splitlines():
        # The local ref can be any revision, spaces included, so the line is split from the right.
        if len(fields := line.rsplit(" ", 3)) < 4 or not fields[1].strip("0"):
            continue
        local, commit, remote, _ = fields
        local = call.repo.here.branch() if local == "HEAD" else local
        issue = call.issue(remote) or (call.issue(local) if remote.startswith("refs/heads/") else None)
        if issue is None or issue.status == CLOSED or branches.untouched(call.repo, [commit]):
            continue
        result = gate.run(call.repo, issue, commit=commit)
        if not result.passed:
            allowed = False
            call.say(f"issue {issue.number} fails its gate at {commit[:12]}, so the push is refused.")
            for item in (item for item in result.items if item.state == FAILED):
                call.say("\n".join(filter(None, (f"{item.name}: {item.detail}", item.output, item.remedy))))
    return allowed


BY_NAME: dict[str, Callable[[Call], bool]] = {
    "prepare-commit-msg": prepare_commit_msg,
    "pre-commit": pre_commit,
    "post-commit": post_commit,
    "post-merge": post_merge,
    "pre-push": pre_push,
}
