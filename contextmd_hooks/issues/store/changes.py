"""What an issue's work changes: its commits, files and lines."""

from __future__ import annotations

import os

from ...core import text
from . import branches, texts
from .hand_ins import Change, ChangedFile, Commit
from .model import REVIEWER, Issue
from .repo import Repo

# Each listing of issues reads what is stored, so the lists are kept short. `issue diff` has the whole.
_MOST_COMMITS = 20
_MOST_FILES = 30


def of(repo: Repo, issue: Issue) -> Change | None:
    """Its latest work, merged or not. None if there is none, or this clone knows nothing of it."""
    commit = _latest_commit(repo, issue)
    if issue.change and commit in ("", issue.change.commit):
        return issue.change
    if not commit or not repo.git.has_commit(commit):
        return issue.change
    return measure(repo, issue, commit)


def _latest_commit(repo: Repo, issue: Issue) -> str:
    tip = branches.tip(repo, issue)
    is_behind = bool(tip and issue.change) and _is_behind_the_hand_in(repo, issue, tip)
    unmerged = branches.unmerged_work(repo, issue) if tip and not is_behind else ""
    return unmerged or (issue.certificate.commit if issue.certificate else "")


def _is_behind_the_hand_in(repo: Repo, issue: Issue, tip: str) -> bool:
    """Another clone has handed in later work."""
    head = issue.head
    return head != tip and (not repo.git.has_commit(head) or repo.git.is_ancestor(tip, head))


def measure(repo: Repo, issue: Issue, commit: str) -> Change:
    start = repo.git.ask("merge-base", repo.base_of(issue).tip, commit)
    if start in ("", commit):  # the base has all of it by now
        start = branches.start_in(repo, issue, commit) or commit

    files = [
        ChangedFile(path=texts.as_unicode(count.path), added=count.added, removed=count.removed)
        for count in repo.git.line_counts(start, commit)
    ]
    commits = _commits(repo, start, commit)
    return Change(
        start=start,
        commit=commit,
        commit_count=len(commits),
        file_count=len(files),
        added=sum(file.added for file in files),
        removed=sum(file.removed for file in files),
        commits=commits[-_MOST_COMMITS:],
        files=files[:_MOST_FILES],
    )


def _commits(repo: Repo, start: str, commit: str) -> list[Commit]:
    """Oldest first. The path leaves out the branch's empty first commit."""
    options = ("--reverse", "--no-merges", "--full-history", "--no-commit-header", "--format=%H %s")
    commits = []
    for line in repo.git("rev-list", *options, f"{start}..{commit}", "--", ".").split("\n"):
        commit_id, _, subject = line.partition(" ")
        if commit_id:
            commits.append(Commit(id=commit_id, subject=text.line(texts.cleaned(subject))))
    return commits


def patch_id(repo: Repo, issue: Issue, commit: str) -> str:
    """Empty if the commit is not here, or adds nothing."""
    start = repo.git.ask("merge-base", repo.base_of(issue).tip, commit)
    if not start:
        return ""
    patch = repo.git.raw("diff-tree", "-r", "--patch", "--full-index", start, commit, "--", *_without_reviews(issue))
    return repo.git("patch-id", "--verbatim", stdin=patch).partition(" ")[0]


def between(repo: Repo, issue: Issue, old: str, new: str) -> list[str] | None:
    """The files in which the base would differ after merging the one or the other. None if this clone lacks either."""
    base_tip = repo.base_of(issue).tip
    trees = [branches.merge_of(repo, base_tip, commit).tree or commit for commit in (old, new)]
    done = repo.git.run("diff-tree", "-r", "--name-only", "-z", *trees, "--", *_without_reviews(issue))
    if done.returncode:
        return None
    return [path for path in os.fsdecode(done.stdout).split("\0") if path]


def _without_reviews(issue: Issue) -> list[str]:
    """A review on the branch is about the work and no part of it, unless it is the whole task."""
    return [] if issue.roles == (REVIEWER,) else [":(exclude)docs/reviews/REVIEW-*.md"]


def in_words(change: Change) -> str:
    commits = text.plural(change.commit_count, "commit")
    return f"{commits}, {text.plural(change.file_count, 'file')}, +{change.added:,} -{change.removed:,}"
