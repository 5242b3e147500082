"""What each git hook does once its shim has seen that an issue is involved. Each returns whether git may go on."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import NamedTuple

from ...checks import running
from ...core import added_secrets, files
from ...core.git import Git
from ..briefing import context_file
from ..gate import gate, inspection
from ..store import branches, notes, store
from ..store.checklist import FAILED, Gate
from ..store.model import BRANCH, CLOSED, Issue
from ..store.repo import Repo
from . import commit_message, detect_merge
from .sync import Say


class Call(NamedTuple):
    """One run of a hook, with what git passed to it."""

    repo: Repo
    arguments: tuple[str, ...]
    stdin: str
    say: Say


class _Push(NamedTuple):
    """One line of pre-push's standard input."""

    local_ref: str
    commit: str
    remote_ref: str


def prepare_commit_msg(call: Call) -> bool:
    issue = _current_issue(call.repo)
    path = call.arguments[0]
    source = call.arguments[1] if len(call.arguments) > 1 else ""
    # An untouched template aborts the commit, as an empty message does, so neither is changed.
    if issue is None or source in ("merge", "template"):
        return True

    number = issue.github.number if issue.github else issue.number
    comment_mark = _comment_mark(call.repo.here)
    # With -m and no editor, a line that starts with the comment character is part of the message.
    keeps_comments = source == "message" and os.environ.get("GIT_EDITOR") == ":"

    message = files.read_bytes(path) or b""
    numbered = commit_message.with_issue_number(message, number, comment_mark, keeps_comments)
    if numbered != message:
        files.write_atomic(os.path.abspath(path), numbered, durable=False)
    return True


def _comment_mark(git: Git) -> bytes:
    mark = git.ask("config", "core.commentChar").replace("auto", "")
    return os.fsencode(mark or "#")


def pre_commit(call: Call) -> bool:
    issue = _current_issue(call.repo)
    if issue is None:
        return True

    leaks = _staged_secrets(call.repo.here)
    if leaks:
        call.say(f"this commit adds a secret: {', '.join(leaks[:10])}\n{added_secrets.REMEDY}")
        return False

    failure = _lint_failure(call.repo, issue)
    if failure:
        call.say(f"{failure.summary}\n{failure.output}")
        return False

    _generate_missing_context(call, issue)
    return True


def _staged_secrets(git: Git) -> list[str]:
    merge_head = git.resolve("MERGE_HEAD")
    # Under `commit -a`, only the index that git names here holds what is about to be committed.
    index = os.environ.get("GIT_INDEX_FILE")
    if index:
        git = git.using(GIT_INDEX_FILE=os.path.abspath(index))

    leaks = added_secrets.added(git, "--cached")
    if not leaks or not merge_head:
        return leaks
    # In a merge, a secret that the other side has already committed is not added by this commit.
    new_to_other_side = added_secrets.added(git, "--cached", merge_head)
    return [leak for leak in leaks if leak in new_to_other_side]


def _lint_failure(repo: Repo, issue: Issue) -> running.Result | None:
    settings = repo.settings_of(issue)
    command = settings["checks.lint"]
    if not command.strip():
        return None
    check = running.Check("lint", command, repo.here.folder)
    in_words = {check.name: lambda printed: inspection.in_words(printed, check.cwd)}
    result = next(running.run([check], settings["checks.timeout"], stdout_filters=in_words))
    return None if result.passed else result


def _generate_missing_context(call: Call, issue: Issue) -> None:
    repo = call.repo
    for folder in (repo.here.folder, repo.root):
        if os.path.exists(context_file.path_of(folder, issue)):
            return
    generated = context_file.generate(repo, store.read(repo), issue)
    call.say(f"issue {issue.number} had no context file, so it was generated: {generated.path}")


def post_commit(call: Call) -> bool:
    issue = _current_issue(call.repo)
    if issue is None:
        return post_merge(call)  # the shim saw that this commit concludes a merge, a squash or a cherry-pick

    if issue.status != CLOSED:
        head = call.repo.here.resolve("HEAD")
        store.update(call.repo, issue, "commit", {"head": head}, commit=head)
    notes.refresh(call.repo)
    return True


def post_merge(call: Call) -> bool:
    for merged in detect_merge.notice(call.repo, store.read(call.repo), call.repo.branches()):
        call.say(f"issue {merged.issue.number} {detect_merge.in_words(merged.issue)}")
        warning = detect_merge.doubt(merged.issue)
        if warning:
            call.say(warning)
        if merged.removal and not merged.removal.removed:
            call.say(f"{merged.removal.path} is kept: {merged.removal.reason}")
    notes.refresh(call.repo)
    return True


def pre_push(call: Call) -> bool:
    allowed = True
    for push in _pushes(call.stdin):
        issue = _pushed_issue(call.repo, push)
        if issue is None or issue.status == CLOSED:
            continue
        if branches.untouched(call.repo, [push.commit]):
            continue

        result = gate.run(call.repo, issue, commit=push.commit)
        if not result.passed:
            allowed = False
            call.say(f"issue {issue.number} fails its gate at {push.commit[:12]}, so the push is refused.")
            _say_failures(call, result)
    return allowed


def _pushes(stdin: str) -> list[_Push]:
    """What is being pushed, other than deletions."""
    pushes = []
    for line in stdin.splitlines():
        # The local ref can be any revision, spaces included, so the line is split from the right.
        fields = line.rsplit(" ", 3)
        if len(fields) < 4:
            continue
        local_ref, commit, remote_ref, _ = fields
        is_deletion = not commit.strip("0")
        if not is_deletion:
            pushes.append(_Push(local_ref, commit, remote_ref))
    return pushes


def _pushed_issue(repo: Repo, push: _Push) -> Issue | None:
    """The issue whose branch is pushed to, or else the one whose branch is pushed to some other branch."""
    local_ref = repo.here.branch() if push.local_ref == "HEAD" else push.local_ref
    issue = _issue_of(repo, push.remote_ref)
    if issue is None and push.remote_ref.startswith("refs/heads/"):
        return _issue_of(repo, local_ref)
    return issue


def _say_failures(call: Call, result: Gate) -> None:
    for item in result.items:
        if item.state == FAILED:
            parts = (f"{item.name}: {item.detail}", item.output, item.remedy)
            call.say("\n".join(part for part in parts if part))


def _current_issue(repo: Repo) -> Issue | None:
    return _issue_of(repo, repo.here.branch())


def _issue_of(repo: Repo, branch: str) -> Issue | None:
    match = BRANCH.match(branch.removeprefix("refs/heads/"))
    if match is None:
        return None
    return store.read(repo).find(int(match[1]))


# Shims that are already installed pass these names, so they must not change.
BY_NAME: dict[str, Callable[[Call], bool]] = {
    "prepare-commit-msg": prepare_commit_msg,
    "pre-commit": pre_commit,
    "post-commit": post_commit,
    "post-merge": post_merge,
    "pre-push": pre_push,
}
