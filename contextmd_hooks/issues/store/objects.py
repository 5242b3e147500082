"""Reading and writing git objects in bulk, with no index, identity or work tree."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator

from ...core import files
from ...core.errors import Error
from ...core.git import STALE_LOCK_SECONDS, complaint
from .repo import Repo

_MAX_REFLOG_BYTES = 2**30


def read_blobs(repo: Repo, blobs: list[str]) -> Iterator[bytes]:
    request = "".join(f"{blob}\n" for blob in blobs).encode()
    # For each blob, git prints a line that ends in its size or in "missing", then its content and a newline.
    output = repo.git.raw("cat-file", "--batch", "--buffer", stdin=request)
    position = 0
    for blob in blobs:
        start = output.index(b"\n", position) + 1
        size = output[position:start].split()[-1]
        if not size.isdigit():
            raise Error(f"The issue store's object {blob} is missing.", "git fsck")
        end = start + int(size)
        yield output[start:end]
        position = end + 1


def commit_header(ref: str, message: bytes) -> bytes:
    committer = f"committer contextmd <contextmd@localhost> {int(time.time())} +0000"
    return f"commit {ref}\n{committer}\ndata {len(message)}\n".encode() + message + b"\n"


def fast_import(repo: Repo, ref: str, stream: bytes, force: bool) -> bool:
    """False if the ref has moved to a commit that the new one lacks, or was locked."""
    # `--done` makes a cut-off stream write nothing.
    command = ["fast-import", "--quiet", "--done"]
    if force:
        command.append("--force")
    else:
        # A ref that is never forced gets a reflog, by which `audit verify` notices a rewritten history.
        command = ["-c", "core.logAllRefUpdates=always", *command]
    done = repo.git.using(LC_ALL="C").run(*command, stdin=stream + b"\ndone\n")
    if not done.returncode:
        return True
    if b".lock': File exists" in done.stderr:
        _clear_stale_lock(repo, ref)
        return False
    ref_has_moved = b"does not contain" in done.stderr or b"but expected" in done.stderr
    if ref_has_moved:
        return False
    raise Error(f"The issue store could not be written: {complaint(done).splitlines()[0]}")


def unfinished_update(repo: Repo, ref: str) -> str:
    """The commit that git has written to a ref's log without having moved the ref to it yet, as after a kill."""
    commit = (files.read_text(_lock_path(repo, ref)) or "").strip()
    if commit and commit == _last_logged(repo, ref):
        return commit
    return ""


def _lock_path(repo: Repo, ref: str) -> str:
    return f"{repo.common}/{ref}.lock"


def _last_logged(repo: Repo, ref: str) -> str:
    log = os.fsdecode(files.read_bytes(f"{repo.common}/logs/{ref}", _MAX_REFLOG_BYTES) or b"")
    # Each line begins with the old commit and the new one.
    fields = log.rstrip().rpartition("\n")[2].split()
    if len(fields) < 2:
        return ""
    return fields[1]


def _clear_stale_lock(repo: Repo, ref: str) -> None:
    path = _lock_path(repo, ref)
    modified = files.modified(path)
    time.sleep(STALE_LOCK_SECONDS)
    if not modified or modified != files.modified(path):
        return
    if unfinished_update(repo, ref):
        # Finish it as git would have. Otherwise the log would name a commit that the history lacks.
        os.replace(path, f"{repo.common}/{ref}")
    else:
        files.remove(path)
