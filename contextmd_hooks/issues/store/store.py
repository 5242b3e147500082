"""The record of all issues: a tree of JSON files under one ref, whose history is the audit log.

Notes on branch tips cannot be the record, since an amend, a rebase or two parallel
writers lose them. A write here is one `git fast-import`, which needs no index or identity
and refuses if another writer came first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import orjson

from ...checks.issue_progress import Standing
from ...core import clock
from ...core.errors import Error
from . import blockers, issue_files
from .model import BRANCH, CLOSED, GROUP_LABEL, OPEN, OPTIONAL_LABEL, Dependency, Issue
from .objects import commit_header, fast_import, read_blobs
from .repo import Repo

REF = "refs/context/store"
# The remote's store, as it was last fetched or pushed.
REMOTE_REF = "refs/context/remote"
_WRITE_TRIES = 20
T = TypeVar("T")


class Snapshot:
    """The issues at one commit of the store. Each is read when it is first needed."""

    def __init__(self, repo: Repo, tip: str) -> None:
        self.repo = repo
        self.tip = tip
        self.blobs = _list_blobs(repo, tip)
        self._issues: dict[int, Issue] = {}
        self._by_uid: dict[str, Issue] | None = None
        self._children: dict[str, list[Issue]] | None = None

    def load(self, numbers: Iterable[int]) -> list[Issue]:
        """These issues, of which those not yet read are read in one git process."""
        numbers = list(numbers)
        missing = [number for number in numbers if number not in self._issues]
        if missing:
            contents = read_blobs(self.repo, [self.blobs[number] for number in missing])
            for number, data in zip(missing, contents):
                self._issues[number] = issue_files.decode(data, number, REF)
        return [self._issues[number] for number in numbers]

    def numbers(self) -> list[int]:
        return sorted(self.blobs.keys() | self._issues.keys())

    def all(self) -> list[Issue]:
        return self.load(self.numbers())

    def named_by(self, branches: Iterable[str]) -> list[Issue]:
        """The issues whose numbers are in these branch names."""
        numbers = set()
        for name in branches:
            match = BRANCH.match(name)
            if match:
                numbers.add(int(match[1]))
        return self.load(sorted(numbers & self.blobs.keys()))

    def find(self, number: int) -> Issue | None:
        if number in self.blobs or number in self._issues:
            return self.load([number])[0]
        return None

    def get(self, number: int) -> Issue:
        issue = self.find(number)
        if issue is None:
            raise Error(f"There is no issue {number}.", "context-md issue list")
        return issue

    def by_uid(self, uid: str) -> Issue | None:
        if not uid:
            return None
        if self._by_uid is None:
            self._by_uid = {issue.uid: issue for issue in self.all()}
        return self._by_uid.get(uid)

    def same(self, issue: Issue) -> Issue:
        """This snapshot's copy of an issue, whatever its number has become."""
        found = self.counterpart(issue)
        if found is None:
            raise Error(f"Issue {issue.number} is no longer in the store.")
        return found

    def counterpart(self, issue: Issue) -> Issue | None:
        """Like `same`, but None if there is no copy. The number is tried first, as a search by uid reads every issue."""
        found = self.find(issue.number)
        if found and found.uid == issue.uid:
            return found
        return self.by_uid(issue.uid)

    def has(self, number: int, blob: str) -> bool:
        return self.blobs.get(number) == blob

    def number_of(self, dependency: Dependency) -> int:
        """The present number of the issue that it means."""
        needed = self.by_uid(dependency.uid)
        return needed.number if needed else dependency.written

    def children(self, issue: Issue) -> list[Issue]:
        """Those that it needs, which an optional one is not."""
        if self._children is None:
            self._children = {}
            for other in self.all():
                if other.parent and OPTIONAL_LABEL not in other.labels:
                    self._children.setdefault(other.parent, []).append(other)
        return self._children.get(issue.uid, [])

    def has_open_children(self, issue: Issue) -> bool:
        return any(child.status != CLOSED for child in self.children(issue))

    def waiting_on(self, issue: Issue) -> list[int]:
        """The numbers of its dependencies that are not closed, or do not exist."""
        numbers = []
        for dependency in issue.dependencies:
            needed = self.by_uid(dependency.uid)
            if needed is None:
                numbers.append(dependency.written)
            elif needed.status != CLOSED:
                numbers.append(needed.number)
        epic = self.unmerged_epic(issue)
        if epic and epic.number not in numbers:
            numbers.append(epic.number)
        return numbers

    def unmerged_epic(self, issue: Issue) -> Issue | None:
        """The children that a pm files are part of its work, which may yet be turned down."""
        parent = self.by_uid(issue.parent) if issue.is_part_of_plan else None
        if parent is None or parent.is_merged:
            return None
        return parent if parent.status != CLOSED or parent.is_dropped else None

    def dropped_dependencies(self, issue: Issue) -> list[int]:
        """Those that were closed without their work. It may begin, but no run merges it."""
        waited_for = [self.by_uid(dependency.uid) for dependency in issue.dependencies] + [self.unmerged_epic(issue)]
        return [needed.number for needed in waited_for if needed and needed.is_dropped]

    def is_left_to_its_children(self, issue: Issue) -> bool:
        """Whether it is an epic that has no work of its own left."""
        if GROUP_LABEL in issue.labels:
            return True
        is_planned = issue.type == "epic" and issue.is_merged
        return is_planned and self.has_open_children(issue)

    def standings(self) -> list[Standing]:
        return [
            Standing(issue.number, issue.status, self.is_ready(issue), self.waiting_on(issue), issue.is_checked)
            for issue in self.all()
        ]

    def is_ready(self, issue: Issue) -> bool:
        return self.is_free(issue) and not self.waiting_on(issue)

    def is_free(self, issue: Issue) -> bool:
        """Whether it is ready, but for its dependencies."""
        if issue.status != OPEN or issue.claim is not None:
            return False
        if OPTIONAL_LABEL in issue.labels or self.is_left_to_its_children(issue):
            return False
        # An escalation is for a person to deal with, and an outsider's text needs a maintainer's approval.
        if issue.escalates or not issue.vetted:
            return False
        return not issue.open_question and not blockers.of(issue)


def _list_blobs(repo: Repo, tip: str) -> dict[int, str]:
    """The blob of each issue number. With no tip, the store is empty."""
    if not tip:
        return {}
    blobs = {}
    for line in repo.git("ls-tree", "-r", "--full-tree", tip).splitlines():
        details, _, path = line.partition("\t")
        number = issue_files.number_of(path)
        if number is not None:
            _mode, _kind, blob = details.split()
            blobs[number] = blob
    return blobs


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
        self._issues[issue.number] = issue
        self._changed[issue.number] = issue
        self._children = None
        if self._by_uid is not None:
            self._by_uid[issue.uid] = issue
        entry = {"at": clock.stamp(), "action": action, "issue": issue.number, "uid": issue.uid, "by": self.repo.user}
        self._entries.append(entry | {"agent": self.repo.agent} | facts)
        return issue

    def keep(self, issue: Issue, blob: str) -> None:
        """Take an issue as it is from the store being merged in. It needs no entry, as that store's history has one."""
        self._issues[issue.number] = issue
        self.blobs[issue.number] = blob
        self._by_uid = None
        self._children = None
        self._kept.add(issue.number)

    @property
    def changed(self) -> bool:
        return bool(self._entries)

    def commit(self, ref: str = REF, merge: str = "") -> bool:
        """Write the changes as a child of `tip`, and of `merge` if given. False if another writer has moved the ref."""
        contents = {number: issue_files.encode(issue) for number, issue in self._changed.items()}
        stream = [commit_header(ref, self._message(contents))]
        if self.tip:
            stream.append(f"from {self.tip}\n".encode())
        if merge:
            stream.append(f"merge {merge}\n".encode())
        for number in self._kept - contents.keys():
            stream.append(f"M 100644 {self.blobs[number]} {issue_files.path_of(number)}\n".encode())
        for number, data in contents.items():
            stream.append(f"M 100644 inline {issue_files.path_of(number)}\ndata {len(data)}\n".encode() + data)
        return fast_import(self.repo, ref, b"".join(stream), force=ref != REF)

    def _message(self, contents: dict[int, bytes]) -> bytes:
        """A subject, then each entry as a line of JSON with the digest of its issue's file."""
        entries = [
            entry | {"digest": issue_files.digest(contents[entry["issue"]])}
            for entry in self._entries
            if entry["issue"] in contents
        ]
        subject = f"{len(entries)} changes"
        if len(entries) == 1:
            subject = f"{entries[0]['action']} #{entries[0]['issue']}"
        lines = b"".join(orjson.dumps(entry) + b"\n" for entry in entries)
        return subject.encode() + b"\n\n" + lines


def advance(repo: Repo, old: str, new: str) -> None:
    """Move the store forward to a commit that holds all of it. The caller has the store's lock."""
    stream = f"reset {REF}\nfrom {new}\n".encode()
    for _ in range(2):  # the first try may only clear a stale lock
        if fast_import(repo, REF, stream, force=False):
            return
    raise Error(f"The issue store moved on from {old[:12]} during the sync.", "Try again.")


def read(repo: Repo) -> Snapshot:
    return Snapshot(repo, repo.git.resolve(REF))


def read_all(repo: Repo) -> tuple[Snapshot, dict[str, str]]:
    """Every issue, and every branch's tip. They are read at the same time, which pays with thousands of each."""
    from concurrent.futures import ThreadPoolExecutor  # slow to import, and only the listings need it

    with ThreadPoolExecutor(1) as pool:
        branches = pool.submit(repo.branches)
        snapshot = read(repo)
        snapshot.all()
        return snapshot, branches.result()


def change(repo: Repo, edit: Callable[[Draft], T]) -> T:
    """Apply `edit` to the latest issues and store the result. It is called again if another writer comes first."""
    with repo.lock("store"):
        for _ in range(_WRITE_TRIES):
            draft = Draft(repo, repo.git.resolve(REF))
            result = edit(draft)
            if not draft.changed or draft.commit():
                return result
    raise Error("The issue store kept changing under this write, so nothing was written.", "Try again.")


def update(repo: Repo, issue: Issue, action: str, fields: dict[str, object], **facts: object) -> Issue:
    """Set some fields of one issue, and count that as activity."""

    def edit(draft: Draft) -> Issue:
        latest = draft.same(issue)
        updated = latest.model_copy(update={"activity_at": clock.stamp(), **fields})
        return draft.put(updated, action, **facts)

    return change(repo, edit)


def create_empty(repo: Repo) -> None:
    with repo.lock("store"):
        if not repo.git.resolve(REF):
            Draft(repo, "").commit()
