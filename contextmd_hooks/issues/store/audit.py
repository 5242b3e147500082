"""The store's history as an audit log. Git's parent links are its hash chain."""

from __future__ import annotations

from typing import Any, NamedTuple

import orjson

from ...core.git import complaint
from . import issue_files, objects, store
from .repo import Repo

# One line of JSON in a commit's message. Besides the required keys, each action has facts of its own.
Entry = dict[str, Any]
_REQUIRED_KEYS = {"at", "action", "issue", "uid"}
# The user's git configuration can add these to a log's output.
_PLAIN_LOG = ("--no-notes", "--no-show-signature")


class _FileChange(NamedTuple):
    """A file that a commit wrote or deleted, with all of that commit's entries."""

    commit: str
    entries: list[Entry]
    path: str
    blob: str

    @property
    def is_deletion(self) -> bool:
        """Git gives a deleted file an id of all zeros."""
        return not self.blob.strip("0")

    def is_renumbering(self) -> bool:
        number = issue_files.number_of(self.path)
        return any(entry.get("was") == number for entry in self.entries)

    def logged_digests(self) -> set[str]:
        number = issue_files.number_of(self.path)
        return {str(entry.get("digest")) for entry in self.entries if entry["issue"] == number}


def _entries(message: str) -> list[Entry]:
    entries = []
    for line in message.split("\n"):
        if not line.startswith("{"):
            continue
        try:
            entry = orjson.loads(line)
        except orjson.JSONDecodeError:
            continue  # `verify` reports the change that this entry should have described
        if entry.keys() >= _REQUIRED_KEYS:
            entries.append(entry)
    return entries


def events(repo: Repo) -> list[Entry]:
    """Every change, oldest first, each with the id of the commit that made it."""
    if not repo.git.resolve(store.REF):
        return []
    log = repo.git("log", "--reverse", "--date-order", *_PLAIN_LOG, "-z", "--format=%H%n%b", store.REF, "--")
    found = []
    for record in log.split("\0"):
        commit, _, message = record.partition("\n")
        for entry in _entries(message):
            found.append(entry | {"id": commit})
    return found


def verify(repo: Repo) -> list[str]:
    """What is wrong with the log: damaged objects, a rewritten history, or changes that it does not describe."""
    earlier_tips = _earlier_tips(repo)
    tip = repo.git.resolve(store.REF)  # read after the reflog, so that it holds whatever a concurrent write has logged
    if not tip:
        return []
    checked = repo.git.run("rev-list", "--quiet", "--objects", "--verify-objects", tip)
    if checked.returncode:
        return [f"git's objects do not match their hashes: {complaint(checked)}"]
    return _rewritten_history(repo, earlier_tips, tip) + _undescribed_changes(repo, tip)


def _earlier_tips(repo: Repo) -> list[str]:
    """The commits that the store has been at, latest first."""
    tips = repo.git.ask("reflog", "show", "--format=%H", store.REF, "--").split()
    if tips and tips[0] == objects.unfinished_update(repo, store.REF):
        del tips[0]
    return tips


def _rewritten_history(repo: Repo, earlier_tips: list[str], tip: str) -> list[str]:
    revisions = "\n".join([*earlier_tips, f"^{tip}", ""])
    lost = repo.git("rev-list", "--stdin", stdin=revisions.encode()).split()
    if not lost:
        return []
    return [f"the history was rewritten: {len(lost)} commits are no longer in it, such as {lost[0][:12]}"]


def _undescribed_changes(repo: Repo, tip: str) -> list[str]:
    problems = []
    writes = []
    for change in _file_changes(repo, tip):
        if not change.is_deletion:
            writes.append(change)
        elif not change.is_renumbering():
            problems.append(f"{change.commit[:12]} deletes {change.path}")
    contents = objects.read_blobs(repo, [change.blob for change in writes])
    for change, data in zip(writes, contents):
        if issue_files.digest(data) not in change.logged_digests():
            problems.append(f"{change.commit[:12]} changes an issue in a way that its entry does not describe")
    return problems


def _file_changes(repo: Repo, tip: str) -> list[_FileChange]:
    options = (*_PLAIN_LOG, "--raw", "--no-abbrev", "--no-renames", "--root", "-c")
    # The format puts a NUL on each side of a commit's header, so headers and lists of files alternate.
    parts = repo.git("log", *options, "--format=%x00%H %P%n%b%x00", tip, "--").split("\0")[1:]
    changes = []
    for header, listing in zip(parts[::2], parts[1::2]):
        commit = header.split(maxsplit=1)[0]
        entries = _entries(header)
        for line in listing.split("\n"):
            if line.startswith(":"):
                details, _, path = line.partition("\t")
                new_blob = details.split()[-2]  # the last field is the status
                changes.append(_FileChange(commit, entries, path, new_blob))
    return changes
