"""The store's history as an audit log. Git's parent links are its hash chain."""

from __future__ import annotations

from typing import Any

import orjson

from ...core.git import complaint
from . import objects, store
from .repo import Repo


def _entries(message: str) -> list[dict[str, Any]]:
    found = []
    for line in message.split("\n"):
        try:
            if line.startswith("{") and {"at", "action", "issue", "uid"} <= (entry := orjson.loads(line)).keys():
                found.append(entry)
        except orjson.JSONDecodeError:
            continue  # `verify` reports the change that this entry should have described
    return found


def events(repo: Repo) -> list[dict[str, Any]]:
    """Every change, oldest first, each with the id of the commit that made it."""
    if not repo.git.resolve(store.REF):
        return []
    log = repo.git(
        "log",
        "--reverse",
        "--date-order",
        "--no-notes",
        "--no-show-signature",
        "-z",
        "--format=%H%n%b",
        store.REF,
        "--",
    )
    records = (record.partition("\n") for record in log.split("\0"))
    return [entry | {"id": commit} for commit, _, message in records for entry in _entries(message)]


def verify(repo: Repo) -> list[str]:
    """What is wrong with the log: damaged objects, a rewritten history, or changes that it does not describe."""
    earlier = repo.git.ask("reflog", "show", "--format=%H", store.REF, "--").split()
    if earlier[:1] == [objects.half_made(repo, store.REF)]:
        del earlier[0]
    tip = repo.git.resolve(store.REF)  # read last, so that it holds whatever a concurrent write has logged
    if not tip:
        return []
    checked = repo.git.run("rev-list", "--quiet", "--objects", "--verify-objects", tip)
    if checked.returncode:
        return [f"git's objects do not match their hashes: {complaint(checked)}"]
    lost = repo.git("rev-list", "--stdin", stdin="\n".join([*earlier, f"^{tip}", ""]).encode()).split()
    problems = (
        [f"the history was rewritten: {len(lost)} commits are no longer in it, such as {lost[0][:12]}"] if lost else []
    )

    options = ("--no-notes", "--no-show-signature", "--raw", "--no-abbrev", "--no-renames", "--root", "-c")
    log = repo.git("log", *options, "--format=%x00%H %P%n%b%x00", tip, "--").split("\0")[1:]
    claimed: list[tuple[str, str, set[str]]] = []
    for head, changes in zip(log[::2], log[1::2]):
        commit, entries = head.split(maxsplit=1)[0], _entries(head)
        for meta, _, path in (line.partition("\t") for line in changes.split("\n") if line.startswith(":")):
            blob, number = meta.split()[-2], store.number_of(path)
            if blob.strip("0"):
                claimed.append((commit, blob, {str(e.get("digest")) for e in entries if e["issue"] == number}))
            elif not any(entry.get("was") == number for entry in entries):
                problems.append(f"{commit[:12]} deletes {path}")
    contents = objects.read_blobs(repo, [blob for _, blob, _ in claimed])
    for (commit, _, digests), data in zip(claimed, contents):
        if store.digest(data) not in digests:
            problems.append(f"{commit[:12]} changes an issue in a way that its entry does not describe")
    return problems
