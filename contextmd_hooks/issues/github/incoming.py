"""Taking GitHub's issues into a draft of the store."""

from __future__ import annotations

from ..sharing import renumbering, three_way
from ..sharing.outcome import Disagreement, Outcome
from ..store import dependencies, store, transitions
from ..store.model import Conflict, GitHubLink, Issue, derived_id, type_of
from ..store.store import Draft
from . import data, incoming_dependencies
from .data import RemoteIssue, SharedFields
from .trust import Trust

# The audit log's action for a change to each of GitHub's states.
_ACTIONS = {"closed": "close", "open": "reopen"}


class Intake:
    """Merges the issues that GitHub lists into one draft, and keeps what happened in `outcome`."""

    def __init__(self, draft: Draft, trust: Trust) -> None:
        self._draft = draft
        self._trust = trust
        # Our issue's uid for each of GitHub's numbers.
        self._uids = {issue.github.number: issue.uid for issue in draft.all() if issue.github}
        # The uids of the issues whose body has come from GitHub, and whose dependencies are yet to be linked.
        self._rewritten: set[str] = set()
        self.outcome = Outcome()

    def linked_issue(self, github_number: int) -> Issue | None:
        return self._draft.by_uid(self._uids.get(github_number, ""))

    def take_issues(self, listed: list[RemoteIssue], only_ours: bool) -> None:
        """With `only_ours`, just those that have a change of ours to send."""
        new = []
        for remote in data.distinct_issues(listed):
            issue = self.linked_issue(remote.number) or self._sent_but_unlinked(remote)
            if issue is None:
                new.append(remote)
            elif not only_ours or data.has_unsent_fields(self._draft, issue):
                self.update(issue, remote)
        if new and not only_ours:
            highest_on_github = max(remote.number for remote in listed)
            self._import_all(new, free_number=max(self._draft.next_number(), highest_on_github + 1))
        self._take_pull_requests(listed)

    def _take_pull_requests(self, listed: list[RemoteIssue]) -> None:
        pulls = [remote for remote in listed if remote.pull_request]
        if pulls:
            self._record_merges(pulls)
        self.link_dependencies(closed_pulls={pull.number for pull in pulls if pull.state == "closed"})

    def _record_merges(self, pulls: list[RemoteIssue]) -> None:
        """After a squash that deleted its branch, only GitHub can say that the work was merged."""
        merge_times = {pull.number: pull.merged_at for pull in pulls}
        for issue in self._draft.all():
            link = issue.github
            if link and not link.merged_at and merge_times.get(link.pull_request):
                link.merged_at = merge_times[link.pull_request]
                self._draft.put(issue, "github", merged_at=link.merged_at)

    def _sent_but_unlinked(self, remote: RemoteIssue) -> Issue | None:
        """Our own issue, if we created it there and never heard the answer."""
        issue = self._draft.by_uid(remote.marker)
        if issue and not issue.github and self._trust.is_trusted(remote):
            return issue
        return None

    def update(self, issue: Issue, remote: RemoteIssue, sent: SharedFields | None = None) -> None:
        """Merge GitHub's copy into ours. `sent` is what we have just written there."""
        link = issue.github or GitHubLink(number=remote.number, node_id=remote.node_id)
        if remote.updated_at < link.updated_at:
            return  # another clone has seen a later copy

        ours = data.shared_fields(self._draft, issue)
        theirs = remote.shared_fields()
        base = sent or link.synced or theirs
        changes = _changes_to_take(base, ours, theirs)
        for name in ("title", "body"):
            both_changed_it = name in changes and ours[name] != base[name]
            if both_changed_it:
                self._record_conflict(issue, name, kept=theirs[name])
        link_is_current = link.synced == theirs and not link.gone
        if link_is_current and not changes:
            return

        updated = self._with_changes(issue, changes, remote)
        updated.github = link.model_copy(update={"synced": theirs, "updated_at": remote.updated_at, "gone": False})
        self._uids[remote.number] = issue.uid
        self._put(updated, changes, old_status=issue.status)

    def _put(self, issue: Issue, changes: SharedFields, old_status: str) -> None:
        if "state" in changes:
            action = _ACTIONS.get(changes["state"], "github")
            self._draft.put(issue, action, fields=sorted(changes), was=old_status)
        else:
            self._draft.put(issue, "github", fields=sorted(changes))

    def _record_conflict(self, issue: Issue, name: str, kept: object) -> None:
        ours = getattr(issue, name)
        issue.conflicts.append(Conflict(field=name, kept=kept, other=ours))
        self.outcome.conflicts.append(Disagreement(issue.number, name, kept, ours))

    def _with_changes(self, issue: Issue, changes: SharedFields, remote: RemoteIssue) -> Issue:
        """A copy of the issue with GitHub's changes made in it."""
        fields: dict[str, object] = {name: changes[name] for name in ("title", "body", "labels") if name in changes}
        if "labels" in changes:
            fields["type"] = type_of(changes["labels"])
        if "body" in changes:
            self._rewritten.add(issue.uid)
        if changes:
            fields["activity_at"] = max(issue.activity_at, remote.updated_at)
            self.outcome.github_pulled.append(issue.number)
        updated = issue.model_copy(update=fields)
        if changes.get("state") == "closed":
            transitions.close(updated, is_done=True, at=remote.closed_at or remote.updated_at)
        elif "state" in changes:
            transitions.apply(updated, transitions.REOPENED)
        return updated

    def _import_all(self, new: list[RemoteIssue], free_number: int) -> None:
        """Each keeps GitHub's number, unless an issue that is already shared has it. One that is not shared moves."""
        repo = self._draft.repo
        pushed = store.Snapshot(repo, repo.git.resolve(store.REMOTE_REF))
        displaced = []
        for remote in new:
            number = remote.number
            occupant = self._draft.find(number)
            if occupant and (occupant.github or pushed.counterpart(occupant)):
                number = free_number
                free_number += 1
            elif occupant:
                displaced.append(occupant)
            self._import(remote, number)
        renumbering.move(self._draft, displaced, free_number)

    def _import(self, remote: RemoteIssue, number: int) -> None:
        trusted = self._trust.is_trusted(remote)
        theirs = remote.shared_fields()
        # A marker that we do not know is another clone's issue, which will arrive under that uid.
        uid = ""
        if trusted and remote.marker and not self._draft.by_uid(remote.marker):
            uid = remote.marker
        link = GitHubLink(
            number=remote.number,
            node_id=remote.node_id,
            imported=not uid,
            synced=theirs,
            updated_at=remote.updated_at,
        )
        blank = Issue(
            uid=uid or derived_id("github", remote.node_id),
            number=number,
            title="",
            author=remote.author,
            outside=not trusted,
            created_at=remote.created_at,
            activity_at=remote.updated_at,
            github=link,
        )
        issue = self._with_changes(blank, theirs, remote)
        issue.branch = issue.branch_name()
        self._uids[remote.number] = issue.uid
        self._draft.put(issue, "import", type=issue.type, github=remote.number)

    def link_dependencies(self, closed_pulls: set[int]) -> None:
        for issue in incoming_dependencies.link(self._draft, self._rewritten, self._uids, closed_pulls):
            self.outcome.problems += dependencies.cycle_problems(self._draft, issue, dependencies.WOULD_FORM_CYCLE)
        self._rewritten.clear()


def _changes_to_take(base: SharedFields, ours: SharedFields, theirs: SharedFields) -> SharedFields:
    """The new value of each field that GitHub has changed. In a conflict, GitHub's value stands."""
    changes = {}
    for name in ("title", "body", "state"):
        if theirs[name] not in (base[name], ours[name]):
            changes[name] = theirs[name]
    labels = sorted(three_way.merge_sets(base["labels"], ours["labels"], theirs["labels"]))
    if labels != ours["labels"]:
        changes["labels"] = labels
    return changes
