"""Taking GitHub's issues into a draft of the store."""

from __future__ import annotations

from ..sharing import renumbering
from ..sharing.outcome import Disagreement, Outcome
from ..store import dependencies, store, texts, transitions
from ..store.model import CLOSED, REVIEW, Conflict, GitHubLink, Issue, type_of
from ..store.store import Draft
from ..store.stored import derived_id
from . import assignees, data, incoming_dependencies, labels
from .data import RemoteIssue, RemotePull, SharedFields
from .trust import Trust

# The audit log's action for a change to each of GitHub's states.
_ACTIONS = {"closed": "close", "open": "reopen"}
_REASONS_FOR_NOT_DONE = ("not_planned", "duplicate")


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
        pulls = [remote for remote in listed if remote.pull_request]
        self._take_merges(pulls)  # first, as they decide whether an issue that was closed is done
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
        self.link_dependencies(closed_pulls={pull.number for pull in pulls if pull.state == "closed"})

    def take_found_pulls(self, pulls: dict[str, RemotePull]) -> None:
        """`pulls` has, by an issue's uid, a pull request of its branch that its link does not name."""
        for uid, pull in pulls.items():
            issue = self._draft.by_uid(uid)
            if issue and issue.github and pull.merged_at:
                issue.github.pull_request = pull.number
                self._record_merge(issue, issue.github, pull.merged_at)

    def _take_merges(self, pulls: list[RemoteIssue]) -> None:
        merge_times = {pull.number: pull.merged_at for pull in pulls}
        for issue in self._draft.all():
            if issue.github:
                self._record_merge(issue, issue.github, merge_times.get(issue.github.pull_request, ""))

    def _record_merge(self, issue: Issue, link: GitHubLink, merged_at: str) -> None:
        """After a squash that deleted its branch, only GitHub can say that the work was merged."""
        if merged_at <= link.merged_at:
            return
        link.merged_at = merged_at
        if issue.is_dropped:
            transitions.close(issue, is_done=True)
            self.outcome.github_pulled.append(issue.number)
        self._draft.put(issue, "github", merged_at=merged_at)

    def _sent_but_unlinked(self, remote: RemoteIssue) -> Issue | None:
        """Our own issue, if we created it there and never heard the answer."""
        issue = self._draft.by_uid(remote.marker)
        if issue and not issue.github and self._trust.is_trusted(remote):
            return issue
        return None

    def update(self, issue: Issue, remote: RemoteIssue, sent: SharedFields | None = None) -> None:
        """Merge GitHub's copy into ours. `sent` is what it should have after a write that we have just made."""
        link = issue.github or GitHubLink(number=remote.number, node_id=remote.node_id)
        if remote.updated_at < link.updated_at:
            return  # another clone has seen a later copy

        ours = data.shared_fields(self._draft, issue)
        theirs = remote.shared_fields()
        base = _redacted_alike(sent or link.synced or theirs, ours, theirs)
        changes = _changes_to_take(base, ours, theirs)
        for name in data.TEXT_FIELDS:
            both_changed_it = name in changes and ours[name] != base[name]
            if both_changed_it:
                self._record_conflict(issue, name, kept=theirs[name])
        assignee = self._take_assignee(issue, link, remote, changes)
        if _has_new_reason(issue, link, remote):
            changes["state"] = remote.state

        updated = self._with_changes(issue, changes, remote)
        label_changes = labels.changes(theirs["labels"], data.shared_fields(self._draft, updated)["labels"])
        new_link = link.model_copy(update=_as_seen(remote))
        new_link.assignee = assignee
        new_link.dropped_labels = [change for change in link.dropped_labels if change in label_changes]
        if new_link == link and not changes:
            return

        new_link.updated_at = remote.updated_at
        updated.github = new_link
        self._uids[remote.number] = issue.uid
        self._put(updated, changes, old_status=issue.status)

    def _take_assignee(self, issue: Issue, link: GitHubLink, remote: RemoteIssue, changes: SharedFields) -> str:
        """Add GitHub's change of assignee to `changes`, if it stands. Returns the new value of `link.assignee`."""
        theirs = assignees.after_their_change(link, remote.logins)
        if theirs == link.assignee:
            return theirs
        ours = assignees.login_of(issue)
        if assignees.is_among(ours, remote.logins):
            return ours
        we_chose_another = bool(issue.assignee) and assignees.is_unsent(issue)
        if we_chose_another and not theirs:
            return ""  # both sides took the old one off, so ours is still to be sent
        if we_chose_another:
            self._record_conflict(issue, "assignee", kept=theirs)
        if theirs != issue.assignee:
            changes["assignee"] = theirs
        return theirs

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
        fields = {name: value for name, value in changes.items() if name != "state"}
        if "labels" in changes:
            fields["type"] = type_of(changes["labels"])
        if "body" in changes:
            self._rewritten.add(issue.uid)
        for name in data.TEXT_FIELDS:
            if name in changes:
                what = f"the {name} of issue {issue.number}"
                self.outcome.secrets += data.about_secrets(remote.original(name), what)
        if changes:
            fields["activity_at"] = max(issue.activity_at, remote.updated_at)
            self.outcome.github_pulled.append(issue.number)
        updated = issue.model_copy(update=fields)
        if changes.get("state") == "closed":
            _close(updated, remote)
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
        assignee = remote.logins[0] if remote.logins else ""
        link = GitHubLink(
            number=remote.number,
            node_id=remote.node_id,
            imported=not uid,
            updated_at=remote.updated_at,
            assignee=assignee,
            **_as_seen(remote),
        )
        blank = Issue(
            uid=uid or derived_id("github", remote.node_id),
            number=number,
            title="",
            author=remote.author,
            assignee=assignee,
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


def _as_seen(remote: RemoteIssue) -> SharedFields:
    """The fields of a link that say what GitHub has."""
    return {
        "synced": remote.shared_fields(),
        "state_reason": remote.state_reason or "",
        "assignees": remote.logins,
        "gone": False,
    }


def _close(issue: Issue, remote: RemoteIssue) -> None:
    is_done = _counts_as_done(issue, remote)
    if issue.status == CLOSED:  # only its reason has changed, and no trigger drops a closed issue
        transitions.apply(issue, transitions.REOPENED)
    transitions.close(issue, is_done=is_done, at=remote.closed_at or remote.updated_at)


def _counts_as_done(issue: Issue, remote: RemoteIssue) -> bool:
    """GitHub's button closes as completed by default, so that reason does not show that the work was merged."""
    if remote.state_reason in _REASONS_FOR_NOT_DONE:
        return False
    if issue.github and issue.github.merged_at:
        return True
    has_unmerged_work = issue.status == REVIEW or (bool(issue.hand_ins) and not issue.is_merged)
    return not has_unmerged_work


def _has_new_reason(issue: Issue, link: GitHubLink, remote: RemoteIssue) -> bool:
    """Whether a closed issue has since been closed in another way there, which changes whether it is done."""
    stayed_closed = issue.status == CLOSED and link.synced.get("state") == remote.state == "closed"
    if not stayed_closed or link.state_reason in ("", remote.state_reason):
        return False
    return _counts_as_done(issue, remote) == issue.is_dropped


def _redacted_alike(base: SharedFields, ours: SharedFields, theirs: SharedFields) -> SharedFields:
    """Release 0.1.0 redacted less. That is no change of GitHub's, which an edit of ours would conflict with."""
    alike = dict(base)
    for name in data.TEXT_FIELDS:
        if ours[name] != base[name] and texts.cleaned_everywhere(base[name]) == theirs[name]:
            alike[name] = theirs[name]
    return alike


def _changes_to_take(base: SharedFields, ours: SharedFields, theirs: SharedFields) -> SharedFields:
    """The new value of each field that GitHub has changed. In a conflict, GitHub's value stands."""
    changes = {}
    for name in ("title", "body", "state"):
        if theirs[name] not in (base[name], ours[name]):
            changes[name] = theirs[name]
    merged_labels = labels.merge(base["labels"], ours["labels"], theirs["labels"])
    if merged_labels != ours["labels"]:
        changes["labels"] = merged_labels
    return changes
