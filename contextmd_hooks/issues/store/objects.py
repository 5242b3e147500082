"""Reading and writing git objects in bulk, with no index, identity or work tree."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator

from ...core import files
from ...core.errors import Error
from ...core.git import complaint
from .repo import Repo


def read_blobs(repo: Repo, blobs: list[str]) -> Iterator[bytes]:
    data, at = repo.git.raw("cat-file", "--batch", "--buffer", stdin="".join(f"{blob}\n" for blob in blobs).encode()), 0
    for blob in blobs:
        start = data.index(b"\n", at) + 1
        if not (size := data[at:start].split()[-1]).isdigit():
            raise Error(f"The issue store's object {blob} is missing.", "git fsck")
        yield data[start : start + int(size)]
        at = start + int(size) + 1


def commit_header(ref: str, message: bytes) -> bytes:
    committer = f"committer contextmd <contextmd@localhost> {int(time.time())} +0000"
    return f"commit {ref}\n{committer}\ndata {len(message)}\n".encode() + message + b"\n"


def fast_import(repo: Repo, ref: str, stream: bytes, force: bool) -> bool:
    """False if the ref has moved to a commit that the new one lacks, or was locked."""
    # A ref that is never forced gets a reflog, by which `audit verify` notices a rewritten history.
    reflog = () if force else ("-c", "core.logAllRefUpdates=always")
    # `--done` makes a cut-off stream write nothing.
    command = (*reflog, "fast-import", "--quiet", "--done", *(["--force"] if force else []))
    done = repo.git.using(LC_ALL="C").run(*command, stdin=stream + b"\ndone\n")
    if done.returncode and b".lock': File exists" in done.stderr:
        _clear_stale_lock(repo, ref)
    elif done.returncode and b"does not contain" not in done.stderr and b"but expected" not in done.stderr:
        raise Error(f"The issue store could not be written: {complaint(done).splitlines()[0]}")
    return not done.returncode


def half_made(repo: Repo, ref: str) -> str:
    """The commit that git has logged for a ref and has yet to move it to. A kill can leave it so."""
    waiting = (files.read_text(f"{repo.common}/{ref}.lock") or "").strip()
    log = files.read_text(f"{repo.common}/logs/{ref}", 2**30) if waiting else None
    return waiting if log and log.rstrip().rpartition("\n")[2].split()[1:2] == [waiting] else ""


def _clear_stale_lock(repo: Repo, ref: str) -> None:
    """Git holds a ref's lock for an instant, so one that stays was left by a process that was killed."""
    before = files.modified(path := f"{repo.common}/{ref}.lock")
    time.sleep(1)
    if not before or before != files.modified(path):
        return
    if half_made(repo, ref):  # finish it as git would have, or the log would show a commit that was taken back
        os.replace(path, f"{repo.common}/{ref}")
    else:
        files.remove(path)
