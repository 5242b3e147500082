"""Taking GitHub's issues and comments into a draft of the store."""

from __future__ import annotations

from collections.abc import Callable

from ...core.errors import Error
from ..sharing import renumbering, three_way
from ..sharing.outcome import Disagreement, Outcome
from ..store import store, tracker
from ..store.model import OPEN, Comment, Conflict, GitHubLink, Issue, derived_id, type_of
from ..store.store import Draft
from . import data, needs
from .data import RemoteComment, RemoteIssue, Shared, Written

# In characters for each issue. Outsiders have an allowance of their own, so they cannot use up the team's.
_ROOM, _OUTSIDERS_ROOM, _PER_COMMENT = 500_000, 100_000, 200


def _has_room(issue: Issue, text: str, trusted: bool, without: Comment | None = None) -> bool:
    used = sum(len(c.body) + _PER_COMMENT for c in issue.comments if c.trusted == trusted and c is not without)
    return used + len(text) <= (_ROOM if trusted else _OUTSIDERS_ROOM)


class Intake:
    def __init__(self, draft: Draft, trusted: Callable[[Written], bool]) -> None:
        self._draft, self._trusted = draft, trusted
        self._uids = {issue.github.number: issue.uid for issue in draft.all() if issue.github}
        self._rewritten: set[str] = set()
        self.outcome = Outcome()

    def issues(self, listed: list[RemoteIssue], only_ours: bool = False) -> None:
        """With `only_ours`, just those that have a change of ours to send."""
        new = []
        for remote in {remote.number: remote for remote in listed if not remote.pull_request}.values():
            issue = self._draft.by_uid(self._uids.get(remote.number, "")) or self._recognised(remote)
            if issue is None:
                new += [] if only_ours else [remote]
            elif not only_ours or not issue.github or issue.github.synced != data.shared(self._draft, issue):
                self.update(issue, remote)
        if new:
            self._import(new, max(self._draft.next_number(), max(remote.number for remote in listed) + 1))
        pulls = [remote for remote in listed if remote.pull_request]
        self._merges(pulls)
        self.tie_dependencies({remote.number for remote in pulls if remote.state == "closed"})

    def _merges(self, pulls: list[RemoteIssue]) -> None:
        """After a squash that deleted its branch, only GitHub can say that the work was merged."""
        times = {remote.number: (remote.pull_request or {}).get("merged_at") for remote in pulls}
        for issue in self._draft.all() if times else ():
            if (link := issue.github) and not link.merged_at and (at := times.get(link.pull_request)):
                link.merged_at = str(at)
                self._draft.put(issue, "github", merged_at=link.merged_at)

    def _recognised(self, remote: RemoteIssue) -> Issue | None:
        """Our own issue, if we created it there and never heard the answer."""
        issue = self._draft.by_uid(remote.marker)
        return issue if issue and not issue.github and self._trusted(remote) else None

    def update(self, issue: Issue, remote: RemoteIssue, sent: Shared | None = None) -> None:
        """Merge GitHub's copy into ours. `sent` is what we have just written there."""
        link = issue.github or GitHubLink(number=remote.number, node_id=remote.node_id)
        if remote.updated_at < link.updated_at:
            return  # another clone has seen a later copy
        ours, theirs, before = data.shared(self._draft, issue), remote.shared(), issue.model_copy(deep=True)
        base = sent or link.synced or theirs
        wanted = {
            name: theirs[name] for name in ("title", "body", "state") if theirs[name] not in (base[name], ours[name])
        }
        if (labels := sorted(three_way.sets(base["labels"], ours["labels"], theirs["labels"]))) != ours["labels"]:
            wanted["labels"] = labels
        for name in ("title", "body"):
            if name in wanted and ours[name] != base[name]:
                issue.conflicts.append(Conflict(field=name, kept=theirs[name], other=getattr(issue, name)))
                self.outcome.conflicts.append(Disagreement(issue.number, name, theirs[name], getattr(issue, name)))
        issue = self._changed(issue, wanted, remote)
        if wanted or link.synced != theirs or link.gone:
            issue.github = link.model_copy(update={"synced": theirs, "updated_at": remote.updated_at, "gone": False})
            self._uids[remote.number] = issue.uid
            action = {"closed": "close", "open": "reopen"}.get(wanted.get("state", ""), "github")
            self._draft.put(
                issue, action, fields=sorted(wanted), **({"was": before.status} if "state" in wanted else {})
            )

    def _changed(self, issue: Issue, wanted: Shared, remote: RemoteIssue) -> Issue:
        fields: Shared = {name: wanted[name] for name in ("title", "body", "labels") if name in wanted}
        if "labels" in wanted:
            fields["type"] = type_of(wanted["labels"])
        if wanted.get("state") == "closed":
            fields |= tracker.closing() | {"closed_at": remote.closed_at or remote.updated_at}
        elif "state" in wanted:
            fields |= {"status": OPEN, "closed_at": ""}
        if "body" in wanted:
            self._rewritten.add(issue.uid)
        if wanted:
            fields["activity_at"] = max(issue.activity_at, remote.updated_at)
            self.outcome.github_pulled.append(issue.number)
        return issue.model_copy(update=fields)

    def _import(self, new: list[RemoteIssue], free: int) -> None:
        """Each keeps its number, unless an issue that others may know by that number has it."""
        draft, displaced = self._draft, []
        published = store.Snapshot(draft.repo, draft.repo.git.resolve(store.REMOTE_REF))
        for remote in new:
            number, occupant = remote.number, draft.find(remote.number)
            if occupant and not occupant.github and not published.counterpart(occupant):
                displaced.append(occupant)
            elif occupant:
                number, free = free, free + 1
            trusted, theirs = self._trusted(remote), remote.shared()
            # A marker that we do not know is another clone's issue, which will arrive under that uid.
            uid = remote.marker if trusted and remote.marker and not draft.by_uid(remote.marker) else ""
            issue = Issue(
                uid=uid or derived_id("github", remote.node_id),
                number=number,
                title="",
                author=remote.author,
                outside=not trusted,
                created_at=remote.created_at,
                activity_at=remote.updated_at,
                github=GitHubLink(
                    number=remote.number,
                    node_id=remote.node_id,
                    imported=not uid,
                    synced=theirs,
                    updated_at=remote.updated_at,
                ),
            )
            issue = self._changed(issue, theirs, remote)
            issue.branch, self._uids[remote.number] = issue.branch_name(), issue.uid
            draft.put(issue, "import", type=issue.type, github=remote.number)
        renumbering.move(draft, displaced, free)

    def tie_dependencies(self, closed_pulls: set[int]) -> None:
        for issue in needs.tie(self._draft, self._rewritten, self._uids, closed_pulls):
            try:
                tracker.refuse_cycle(self._draft, issue)
            except Error as error:
                self.outcome.problems.append(f"issue {issue.number} can never be ready. {error.fact}")
        self._rewritten.clear()

    def comments(self, listed: list[RemoteComment], only_ours: bool = False) -> None:
        for remote in listed:
            if (issue := self._draft.by_uid(self._uids.get(remote.issue_number, ""))) is None:
                continue  # it is on a pull request
            known = next((c for c in issue.comments if c.github_id == remote.id), None)
            marker = remote.marker if remote.marker and self._trusted(remote) else ""
            if ours := next((c for c in issue.comments if not known and not c.github_id and c.id == marker), None):
                ours.github_id = remote.id
                self._draft.put(issue, "github", fields=["comments"])
            elif not only_ours and (not known or known.body.strip() != remote.text):
                self._comment(issue, remote, known, marker)

    def _comment(self, issue: Issue, remote: RemoteComment, known: Comment | None, marker: str) -> None:
        if known and not known.trusted and not _has_room(issue, remote.text, False, without=known):
            return
        if known:
            known.body = remote.text
        elif not _has_room(issue, remote.text, self._trusted(remote)):
            if self._trusted(remote):  # an outsider must not be able to make a sync fail
                self.outcome.problems.append(f"issue {issue.number} has too many comments to take in more")
            return
        else:
            taken = any(comment.id == marker for comment in issue.comments)
            identity = marker if marker and not taken else derived_id("github", remote.node_id)
            said = Comment(
                id=identity, author=remote.author, at=remote.created_at, body=remote.text, github_id=remote.id
            )
            said.trusted = self._trusted(remote)
            issue.comments = sorted([*issue.comments, said], key=lambda comment: comment.at)
            if said.trusted:  # an outsider cannot make stuck work look alive
                issue.activity_at = max(issue.activity_at, remote.created_at)
        self.outcome.github_pulled.append(issue.number)
        self._draft.put(issue, "comment", github=remote.id)
