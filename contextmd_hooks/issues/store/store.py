"""The record of all issues: a tree of JSON files under one ref, whose history is the audit log.

Notes on branch tips cannot be the record, since an amend, a rebase or two parallel
writers lose them. A write here is one `git fast-import`, which needs no index or identity
and refuses if another writer came first.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import orjson
from pydantic import ValidationError

from ...checks.issue_progress import Standing
from ...core import clock
from ...core.errors import Error
from .model import CLOSED, OPEN, VERSION, Issue
from .objects import commit_header, fast_import, read_blobs
from .repo import Repo

REF = "refs/context/store"
REMOTE_REF = "refs/context/remote"
MAX_ISSUE_BYTES = 4 * 1024 * 1024
T = TypeVar("T")


def path_of(number: int) -> str:
    return f"issues/{number // 100}/{number}.json"


def number_of(path: str) -> int | None:
    name = path.rpartition("/")[2].removesuffix(".json")
    return int(name) if name.isdecimal() and path == path_of(int(name)) else None


def encode(issue: Issue) -> bytes:
    try:
        data = orjson.dumps(issue.model_dump(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    except TypeError:
        raise Error(f"Issue {issue.number} holds text that is not valid Unicode.") from None
    if len(data) > MAX_ISSUE_BYTES:
        raise Error(f"Issue {issue.number} would pass the limit of {MAX_ISSUE_BYTES // 2**20} MB, comments included.")
    return data


def _decode(data: bytes, number: int) -> Issue:
    try:
        fields = orjson.loads(data)
        if isinstance(fields, dict) and isinstance(fields.get("version"), int) and fields["version"] > VERSION:
            raise Error(f"Issue {number} was written by a newer contextmd.", "Update the plugin.")
        return Issue.model_validate(fields)
    except (orjson.JSONDecodeError, ValidationError) as error:
        cause = str(error).split("\n    For further")[0]
        raise Error(
            f"Issue {number} in the store is corrupt: {cause}", f"git log -p {REF} -- {path_of(number)}"
        ) from None


class Snapshot:
    """The issues at one commit of the store. Each is read when it is first needed."""

    def __init__(self, repo: Repo, tip: str) -> None:
        self.repo, self.tip = repo, tip
        self.blobs: dict[int, str] = {}
        self._issues: dict[int, Issue] = {}
        self._by_uid: dict[str, Issue] | None = None
        for line in repo.git("ls-tree", "-r", "--full-tree", tip).splitlines() if tip else ():
            meta, _, path = line.partition("\t")
            if (number := number_of(path)) is not None:
                self.blobs[number] = meta.split()[2]

    def load(self, numbers: Iterable[int]) -> list[Issue]:
        numbers = list(numbers)
        if missing := [number for number in numbers if number not in self._issues]:
            for number, data in zip(missing, read_blobs(self.repo, [self.blobs[number] for number in missing])):
                self._issues[number] = _decode(data, number)
        return [self._issues[number] for number in numbers]

    def numbers(self) -> list[int]:
        return sorted(self.blobs.keys() | self._issues.keys())

    def all(self) -> list[Issue]:
        return self.load(self.numbers())

    def find(self, number: int) -> Issue | None:
        return self.load([number])[0] if number in self.blobs or number in self._issues else None

    def get(self, number: int) -> Issue:
        if issue := self.find(number):
            return issue
        raise Error(f"There is no issue {number}.", "context-md issue list")

    def by_uid(self, uid: str) -> Issue | None:
        if not uid:
            return None
        if self._by_uid is None:
            self._by_uid = {issue.uid: issue for issue in self.all()}
        return self._by_uid.get(uid)

    def same(self, issue: Issue) -> Issue:
        """This snapshot's copy of an issue, whatever its number has become."""
        if (found := self.counterpart(issue)) is None:
            raise Error(f"Issue {issue.number} is no longer in the store.")
        return found

    def counterpart(self, issue: Issue) -> Issue | None:
        found = self.find(issue.number)
        return found if found and found.uid == issue.uid else self.by_uid(issue.uid)

    def has(self, number: int, blob: str) -> bool:
        return self.blobs.get(number) == blob

    def waiting_on(self, issue: Issue) -> list[int]:
        """The numbers of its dependencies that are not closed, or do not exist."""
        pairs = ((self.by_uid(dependency.uid), dependency.written) for dependency in issue.dependencies)
        return [found.number if found else written for found, written in pairs if not found or found.status != CLOSED]

    def standings(self) -> list[Standing]:
        return [
            Standing(issue.number, issue.status, self.is_ready(issue), self.waiting_on(issue), issue.is_checked)
            for issue in self.all()
        ]

    def is_ready(self, issue: Issue) -> bool:
        """An escalation is for a person, and an outsider's text is for a maintainer to read first."""
        free = issue.status == OPEN and issue.claim is None and not issue.escalates
        return free and issue.vetted and not self.waiting_on(issue)


class Draft(Snapshot):
    """A snapshot being changed. Each change is an entry in the audit log."""

    def __init__(self, repo: Repo, tip: str) -> None:
        super().__init__(repo, tip)
        self._changed: dict[int, Issue] = {}
        self._entries: list[dict[str, Any]] = []
        self._kept: set[int] = set()

    def next_number(self) -> int:
        return max(self.blobs.keys() | self._issues.keys(), default=0) + 1

    def put(self, issue: Issue, action: str, **facts: object) -> Issue:
        self._issues[issue.number] = self._changed[issue.number] = issue
        if self._by_uid is not None:
            self._by_uid[issue.uid] = issue
        entry = {"at": clock.stamp(), "action": action, "issue": issue.number, "uid": issue.uid, "by": self.repo.user}
        self._entries.append(entry | facts)
        return issue

    def keep(self, issue: Issue, blob: str) -> None:
        """Take an issue as it is from the store being merged in, whose own history describes it."""
        self._issues[issue.number], self.blobs[issue.number], self._by_uid = issue, blob, None
        self._kept.add(issue.number)

    @property
    def changed(self) -> bool:
        return bool(self._entries)

    def commit(self, ref: str = REF, merge: str = "") -> bool:
        """Write the changes as a child of `tip`. False if another writer has moved the ref."""
        contents = {number: encode(issue) for number, issue in self._changed.items()}
        entries = [
            entry | {"digest": digest(contents[entry["issue"]])}
            for entry in self._entries
            if entry["issue"] in contents
        ]
        subject = f"{entries[0]['action']} #{entries[0]['issue']}" if len(entries) == 1 else f"{len(entries)} changes"
        message = subject.encode() + b"\n\n" + b"".join(orjson.dumps(entry) + b"\n" for entry in entries)
        stream = [commit_header(ref, message)]
        stream += [f"{word} {parent}\n".encode() for word, parent in (("from", self.tip), ("merge", merge)) if parent]
        stream += [f"M 100644 {self.blobs[n]} {path_of(n)}\n".encode() for n in self._kept - contents.keys()]
        for number, data in contents.items():
            stream.append(f"M 100644 inline {path_of(number)}\ndata {len(data)}\n".encode() + data)
        return fast_import(self.repo, ref, b"".join(stream), force=ref != REF)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def advance(repo: Repo, old: str, new: str) -> None:
    """Move the store forward to a commit that holds all of it. The caller has the store's lock."""
    if not any(fast_import(repo, REF, f"reset {REF}\nfrom {new}\n".encode(), force=False) for _ in range(2)):
        raise Error(f"The issue store moved on from {old[:12]} during the sync.", "Try again.")


def read(repo: Repo) -> Snapshot:
    return Snapshot(repo, repo.git.resolve(REF))


def read_all(repo: Repo) -> tuple[Snapshot, dict[str, str]]:
    """Every issue and every branch. With thousands of each, the two readings are worth overlapping."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        branches = pool.submit(repo.branches)
        snapshot = read(repo)
        snapshot.all()
        return snapshot, branches.result()


def change(repo: Repo, edit: Callable[[Draft], T]) -> T:
    """Apply `edit` to the latest issues and store the result. It is called again if another writer comes first."""
    with repo.lock("store"):
        for _ in range(20):
            draft = Draft(repo, repo.git.resolve(REF))
            result = edit(draft)
            if not draft.changed or draft.commit():
                return result
    raise Error("The issue store kept changing under this write, so nothing was written.", "Try again.")


def update(repo: Repo, issue: Issue, action: str, fields: dict[str, object], **facts: object) -> Issue:
    """Set some fields of one issue, and count that as activity."""

    def edit(draft: Draft) -> Issue:
        return draft.put(draft.same(issue).model_copy(update={"activity_at": clock.stamp(), **fields}), action, **facts)

    return change(repo, edit)


def create_empty(repo: Repo) -> None:
    with repo.lock("store"):
        if not repo.git.resolve(REF):
            Draft(repo, "").commit()
