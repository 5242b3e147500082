"""The refs in which snapshots and checkpoints are saved: what they hold, how much room it takes, and deleting them."""

from __future__ import annotations

from typing import NamedTuple

from . import snapshot
from .git import OWN_IDENTITY, Git

RUNS = "refs/context/runs/"
PLANS = "refs/context/plans/"


class SavedRef(NamedTuple):
    name: str
    commit: str
    # When that was made, in seconds since the epoch.
    made_at: float
    # The commits in its reflog, other than the newest.
    earlier: list[str]


class Pruning(NamedTuple):
    deleted: list[SavedRef]
    # These keep their newest commit, and lose the earlier ones.
    shortened: list[SavedRef]
    untouched: list[SavedRef]


def read(git: Git) -> list[SavedRef]:
    listing = git("for-each-ref", "--format=%(refname) %(objectname) %(committerdate:unix)", snapshot.REFS, RUNS, PLANS)
    rows = [line.split(" ") for line in listing.splitlines()]
    logs = _reflogs(git, [name for name, _, _ in rows if name.startswith(snapshot.REFS)])
    return [SavedRef(name, commit, float(made_at or 0), logs.get(name, [])[1:]) for name, commit, made_at in rows]


def _reflogs(git: Git, names: list[str]) -> dict[str, list[str]]:
    """The commits of each, newest first."""
    if not names:  # git would show HEAD's
        return {}
    listing = git("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gD", "--stdin", stdin=_lines(names))
    logs: dict[str, list[str]] = {}
    for line in listing.splitlines():
        commit, _, entry = line.partition(" ")
        logs.setdefault(entry.rpartition("@{")[0], []).append(commit)
    return logs


def size(git: Git, refs: list[SavedRef]) -> int:
    """About how many bytes git keeps for these alone."""
    return freed_by(git, Pruning(deleted=refs, shortened=[], untouched=[]))


def freed_by(git: Git, pruning: Pruning) -> int:
    """In bytes. It is a little too high if files that only an old commit of a branch has are among them."""
    going = [ref.commit for ref in pruning.deleted]
    going += [commit for ref in pruning.deleted + pruning.shortened for commit in ref.earlier]
    if not going:
        return 0
    staying = [ref.commit for ref in pruning.shortened + pruning.untouched]
    staying += [commit for ref in pruning.untouched for commit in ref.earlier]
    staying += filter(None, [git.resolve("HEAD")])

    # Unless its tree is named too, git looks at the files of an excluded commit only if it is a parent.
    excluded = [f"^{commit}{suffix}" for commit in staying for suffix in ("", "^{tree}")]
    options = ("--objects", "--disk-usage", "--missing=allow-any", "--stdin")  # a partial clone must fetch nothing
    return int(git("rev-list", *options, "--not", "--branches", "--tags", "--remotes", stdin=_lines(going + excluded)))


def prune(git: Git, pruning: Pruning) -> None:
    """If a ref that is to be deleted has moved since it was read, git refuses and nothing is changed."""
    git = git.using(**OWN_IDENTITY)
    git("update-ref", "--stdin", stdin=_lines([f"delete {ref.name} {ref.commit}" for ref in pruning.deleted]))

    for ref in pruning.shortened:
        _keep_only_the_newest(git, ref)


def _keep_only_the_newest(git: Git, ref: SavedRef) -> None:
    """Its own entry in the reflog must go too, as that names the commit before it, which git would keep.

    Without an entry it would be lost from sight at the next snapshot. Git logs only a move, so the ref moves to a copy.
    """
    git("reflog", "expire", "--expire=all", ref.name)
    copy = git("hash-object", "-w", "-t", "commit", "--stdin", stdin=git.raw("cat-file", "commit", ref.commit) + b"\n")
    git.run("update-ref", "--create-reflog", ref.name, copy, ref.commit)  # refused if a session has just moved it


def _lines(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode("utf-8", "surrogateescape")
