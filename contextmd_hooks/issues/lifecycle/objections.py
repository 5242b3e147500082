"""What stands against merging an issue that is in review. Each function returns that in words, or nothing."""

from __future__ import annotations

from ..gate import rejections
from ..store import blockers, notices, roles, store, transitions
from ..store.comments import REJECTION
from ..store.model import Issue
from ..store.repo import Repo
from ..store.store import Draft, Snapshot


def apply_rejection(repo: Repo, issue: Issue) -> str:
    """Open the issue again if it is in review in spite of a rejection.

    Release 0.1.0 may have handed it in unchanged, or a sync may have brought a rejection that the hand-in crossed.
    """
    of_this_work = next(reversed(rejections.of_work(repo, issue, issue.head)), None)
    # Only this release records a hand-in, and so which rejections it has settled.
    is_recorded = issue.hand_in_of(issue.head) is not None
    unsettled = issue.standing(REJECTION)
    rejection = of_this_work or (unsettled if is_recorded else None)
    if rejection is None:
        return ""

    def edit(draft: Draft) -> None:
        latest = draft.same(issue)
        if unsettled:
            transitions.apply(latest, transitions.REJECTED, roles.owing(latest) or roles.author_of(latest, issue.head))
            draft.put(latest, "send back")
        else:
            words = f"It has not changed since {rejection.signature} wrote:\n\n{rejection.words}"
            notices.reject(draft, latest, notices.rejection(draft, latest, issue.head, words))

    store.change(repo, edit)
    return f"{rejection.signature} has rejected this work, so it is open again"


def other_than_rejection(snapshot: Snapshot, issue: Issue, is_attended: bool) -> str:
    blocking = blockers.of(issue)
    if blocking:
        return f"it has {blocking[0]}"
    if not issue.vetted:
        return "its text is by someone without write access, and is not approved as it stands"
    return _rejected_work_of_others(snapshot, issue, is_attended)


def _rejected_work_of_others(snapshot: Snapshot, issue: Issue, is_attended: bool) -> str:
    """A worker may have merged a dependency's branch into its own. A person may take over that of a closed issue."""
    others = [other for other in snapshot.all() if other.uid != issue.uid and not (is_attended and other.is_dropped)]
    rejected = {comment.commit: other for other in others for comment in other.rejections}
    if not rejected:
        return ""
    git = snapshot.repo.git
    for commit in git("rev-list", issue.head, f"^{snapshot.repo.base_of(issue).tip}", "--").split():
        other = rejected.get(commit)
        if other and not (other.certificate and git.is_ancestor(commit, other.certificate.commit)):
            return f"it holds work of #{other.number} that was rejected"
    return ""
