"""Keeping uncommitted work in a git ref, and bringing it back. Neither touches the index."""

from __future__ import annotations

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from . import paths, redact
from .errors import Error
from .git import OWN_IDENTITY, Git, nul_separated

REFS = "refs/context/snapshots/"
_MAX_FILE_BYTES = 5 * 1024 * 1024
_MAX_TOTAL_BYTES = 50 * 1024 * 1024
_MAX_FILES = 5_000


@dataclass
class Snapshot:
    commit: str = ""
    left_out: list[str] = field(default_factory=list)


@dataclass
class Restored:
    restored: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    kept_newer: list[str] = field(default_factory=list)


def take(git: Git, name: str, changes: list[tuple[str, str]]) -> Snapshot:
    """Commit `changes` on top of HEAD, to the ref for `name`. Its reflog keeps earlier snapshots."""
    snapshot = Snapshot()
    chosen: dict[str, None] = {}
    total = 0
    # Tracked files first, so that an unignored dependency folder cannot crowd them out.
    for _, path in sorted(changes, key=lambda change: change[0] == "??"):
        size, reason = _size_or_reason(git.folder, path)
        if not reason and (len(chosen) >= _MAX_FILES or total + size > _MAX_TOTAL_BYTES):
            reason = "over the snapshot's total limit"
        if reason:
            snapshot.left_out.append(f"{path} ({reason})")
        else:
            chosen[path] = None
            total += size
    if not chosen:
        return snapshot
    head = git.resolve("HEAD")
    with scratch_index(git, head) as scratch:
        listing = nul_separated(list(chosen))
        scratch("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listing)
        tree = scratch("write-tree")
    ref = REFS + name
    if git.resolve(ref + "^{tree}") == tree and git.resolve(ref + "^") == head:
        snapshot.commit = git.resolve(ref)
        return snapshot
    own = git.using(**OWN_IDENTITY)
    parent = ["-p", head] if head else []
    snapshot.commit = own("commit-tree", "--no-gpg-sign", *parent, "-m", f"Snapshot for handoff {name}", tree)
    own("update-ref", "--create-reflog", ref, snapshot.commit)
    return snapshot


def _size_or_reason(root: str, path: str) -> tuple[int, str]:
    full = os.path.join(root, path)
    if not os.path.lexists(full):
        return 0, ""
    info = os.lstat(full)
    if stat.S_ISDIR(info.st_mode):  # otherwise a folder has taken a tracked file's place
        return 0, "a repository of its own" if os.path.lexists(os.path.join(full, ".git")) else ""
    if redact.secret_file(path):
        return 0, "may hold secrets"
    if info.st_size > _MAX_FILE_BYTES:
        return 0, f"over {_MAX_FILE_BYTES // 2**20} MB"
    if not stat.S_ISLNK(info.st_mode) and not (stat.S_ISREG(info.st_mode) and os.access(full, os.R_OK)):
        return 0, "cannot be read"
    return info.st_size, ""


@contextmanager
def scratch_index(git: Git, commit: str) -> Iterator[Git]:
    with tempfile.TemporaryDirectory(prefix="contextmd-") as folder:
        scratch = git.using(
            GIT_INDEX_FILE=os.path.join(folder, "index"),
            GIT_CONFIG_PARAMETERS="'core.splitIndex=false' 'core.sparseCheckout=false' 'core.safecrlf=false'",
        )
        scratch("read-tree", commit or "--empty")
        yield scratch


def history(git: Git, name: str) -> list[str]:
    """Every snapshot that was taken for a handoff, newest first."""
    return git.ask("reflog", "show", "--format=%H", REFS + name, "--").split()


def restore(git: Git, commit: str) -> Restored:
    """Put back each snapshotted file that is still as it was in the commit beneath the snapshot."""
    if not git.resolve(commit + "^{commit}"):
        raise Error(f"The snapshot {commit[:12]} is not in this repository.")
    fields = git("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--no-renames", commit).split("\0")
    entries = [(*fields[i].split()[2:4], fields[i + 1]) for i in range(0, len(fields) - 1, 2)]
    result = Restored()
    # After a later commit, a file that is back is more likely wanted than left over.
    may_delete = git.resolve(commit + "^") == git.resolve("HEAD")
    # Deletions first: they may clear the way for a folder or file of the same name.
    for before, saved, path in sorted(entries, key=lambda entry: bool(entry[1].strip("0"))):
        now = _blob_now(git, path, absent="0" * len(saved))
        if now == saved:
            result.unchanged.append(path)
        elif now != before or not (saved.strip("0") or may_delete):
            result.kept_newer.append(path)
        elif saved.strip("0"):
            result.restored.append(path)
        else:
            result.deleted.append(path)
            os.unlink(os.path.join(git.folder, path))
    with scratch_index(git, commit) as scratch:
        scratch("checkout-index", "--force", "-z", "--stdin", stdin=nul_separated(result.restored))
    return result


def _blob_now(git: Git, path: str, absent: str) -> str:
    """The id that a file would have in git; "other" if writing it would replace something else."""
    full = os.path.join(git.folder, path)
    parent = os.path.dirname(full)
    while parent != git.folder and paths.inside(os.path.dirname(parent), git.folder):
        if os.path.islink(parent) or os.path.isfile(parent):
            return "other"
        parent = os.path.dirname(parent)
    if os.path.islink(full):
        return git("hash-object", "--stdin", stdin=os.fsencode(os.readlink(full)))
    if not os.path.exists(full):
        return absent
    return git("hash-object", "--", path) if os.path.isfile(full) else "other"
