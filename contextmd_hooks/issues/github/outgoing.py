"""Sending our changes to GitHub. Each is recorded as soon as it is made, so a sync can stop anywhere."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus

from ...core.redact import MARK
from ..sharing import branch_sync
from ..sharing.outcome import Outcome
from ..store import store, texts
from ..store.comments import Comment
from ..store.model import REVIEW, GitHubLink, Issue
from ..store.repo import Repo
from ..store.store import Draft, Snapshot
from . import assignees, data, labels, originals, pull_request_text
from .api import GitHub, Refused
from .data import RemoteIssue, RemotePull, SharedFields
from .incoming import Intake
from .trust import Trust

_LONGEST_COMMENT = 65_536
_KEPT = "The change is kept here. To send it again: context-md sync --all"


def pending(snapshot: Snapshot) -> list[Issue]:
    """The issues that have something to send."""
    return [issue for issue in snapshot.all() if _is_pending(snapshot, issue)]


def _is_pending(snapshot: Snapshot, issue: Issue) -> bool:
    if issue.github and issue.github.gone:
        return False
    return data.has_unsent_fields(snapshot, issue) or any(comment.unsent for comment in issue.comments)


def update_link(repo: Repo, issue: Issue, **fields: object) -> None:
    """Set some fields of the issue's `GitHubLink` in the store."""

    def edit(draft: Draft) -> None:
        latest = draft.same(issue)
        if latest.github:
            latest.github = latest.github.model_copy(update=fields)
            draft.put(latest, "github", **fields)

    store.change(repo, edit)


def forget_what_was_dropped(draft: Draft) -> None:
    """Have the labels and assignees that GitHub dropped sent again, as this user may have more access."""
    for issue in draft.all():
        link = issue.github
        if link is None:
            continue
        assignee_was_dropped = bool(link.assignee) and not assignees.is_among(link.assignee, link.assignees)
        if assignee_was_dropped:
            link.assignee = ""
        if assignee_was_dropped or link.dropped_labels:
            link.dropped_labels = []
            draft.put(issue, "github", fields=["dropped"])


def _update_comment(repo: Repo, issue: Issue, comment: Comment, **fields: object) -> None:
    def edit(draft: Draft) -> None:
        latest = draft.same(issue)
        for index, stored in enumerate(latest.comments):
            if stored.id == comment.id:
                latest.comments[index] = stored.model_copy(update=fields)
        draft.put(latest, "github", fields=["comments"])

    store.change(repo, edit)


class Sender:
    def __init__(self, repo: Repo, github: GitHub, outcome: Outcome, trust: Trust, say: Callable[[str], None]) -> None:
        self._repo = repo
        self._github = github
        self._outcome = outcome
        self._trust = trust
        self._say = say

    @contextmanager
    def _reporting(self, issue: Issue) -> Iterator[None]:
        """Count the issue as pushed, or report GitHub's refusal and let the sync go on."""
        try:
            yield
            self._outcome.github_pushed.append(issue.number)
        except Refused as refusal:
            if refusal.status == HTTPStatus.GONE and issue.github:
                update_link(self._repo, issue, gone=True)
                what = "is gone from GitHub, and is kept here"
            else:
                what = "was not synced"
            self._outcome.problems.append(f"issue {issue.number} {what}. {refusal.fact}")

    def send_changes(self) -> None:
        """New issues go first, since the others may depend on them and need GitHub's numbers for them."""
        snapshot = store.read(self._repo)
        for issue in pending(snapshot):
            if not issue.github:
                with self._reporting(issue):
                    self._create(snapshot, issue)
        snapshot = store.read(self._repo)
        for issue in pending(snapshot):
            if issue.github:
                with self._reporting(issue):
                    self._update(snapshot, issue, issue.github)

    def _create(self, snapshot: Snapshot, issue: Issue) -> None:
        """GitHub creates every issue open, so one that is closed here is closed there by the update that follows."""
        ours = data.shared_fields(snapshot, issue) | {"state": "open"}
        fields = {name: value for name, value in ours.items() if name != "state"}
        self._send_fields(issue, "POST", "issues", ours, fields)

    def _update(self, snapshot: Snapshot, issue: Issue, link: GitHubLink) -> None:
        ours = data.shared_fields(snapshot, issue)
        fields = data.unsent_fields(ours, link)
        if fields.get("state") == "closed":
            fields["state_reason"] = "not_planned" if issue.is_dropped else "completed"
        if fields:
            issue = self._send_fields(issue, "PATCH", f"issues/{link.number}", ours, fields)
        if issue.github and assignees.is_unsent(issue):
            self._send_assignee(issue, issue.github)
        for comment in issue.comments:
            if comment.unsent:
                self._send_comment(issue, link, comment)

    def _send_fields(self, issue: Issue, method: str, path: str, ours: SharedFields, fields: SharedFields) -> Issue:
        """Send `fields`, which are some of `ours`. Returns the issue with GitHub's answer merged in."""
        fields |= self._texts_to_send(issue, fields)
        was_imported = issue.github is not None and issue.github.imported
        if "body" in fields and not was_imported:
            fields["body"] = data.with_marker(fields["body"], issue.uid)
        answer = RemoteIssue.model_validate(self._github.send(method, path, fields))

        if "labels" in fields and labels.were_taken(ours["labels"], answer.shared_fields()["labels"]):
            return self._take_answer(issue, answer, ours)

        # Our labels did not get there, so their absence is no removal by anyone.
        earlier_labels = issue.github.synced.get("labels", []) if issue.github else []
        issue = self._take_answer(issue, answer, ours | {"labels": earlier_labels})
        if "labels" in fields:
            update_link(self._repo, issue, dropped_labels=labels.changes(earlier_labels, ours["labels"]))
            self._say(f"GitHub dropped the labels of issue {issue.number}, as it does without push access. {_KEPT}")
        return issue

    def _texts_to_send(self, issue: Issue, fields: SharedFields) -> SharedFields:
        """With no secret of ours, and with all that our copy hides of theirs."""
        names = [name for name in data.TEXT_FIELDS if name in fields]
        to_send = {name: self._protected(fields[name], f"the {name} of issue {issue.number}") for name in names}
        with_a_mark = [name for name in names if MARK in to_send[name]]
        if issue.github and with_a_mark:
            remote = RemoteIssue.model_validate(self._github.get(f"issues/{issue.github.number}"))
            for name in with_a_mark:
                to_send[name] = originals.restored(to_send[name], remote.original(name))
        return to_send

    def _protected(self, text: str, what: str) -> str:
        """Release 0.1.0 shares the store, and lets more into it."""
        self._outcome.secrets += texts.about_secrets(text, what, with_environment=False)
        return texts.cleaned_everywhere(text)

    def _take_answer(self, issue: Issue, answer: RemoteIssue, sent: SharedFields | None = None) -> Issue:
        def edit(draft: Draft) -> Issue:
            intake = Intake(draft, self._trust)
            intake.update(draft.same(issue), answer, sent)
            intake.link_dependencies(closed_pulls=set())
            return draft.same(issue)

        return store.change(self._repo, edit)

    def _send_assignee(self, issue: Issue, link: GitHubLink) -> None:
        """Not with the other fields: there the list would replace everyone, and a bad name would fail the rest."""
        login = assignees.login_of(issue)
        answer = None
        if assignees.is_among(link.assignee, link.assignees):
            answer = self._change_assignees("DELETE", link, link.assignee)
        if login and not assignees.is_among(login, link.assignees):
            answer = self._change_assignees("POST", link, login) or answer

        update_link(self._repo, issue, assignee=login)
        if answer:
            self._take_answer(issue, answer)
        theirs = answer.logins if answer else link.assignees
        if login and not assignees.is_among(login, theirs):
            self._say(f"GitHub did not assign issue {issue.number} to {login}. {_KEPT}")

    def _change_assignees(self, method: str, link: GitHubLink, login: str) -> RemoteIssue | None:
        """None if GitHub refuses."""
        try:
            answer = self._github.send(method, f"issues/{link.number}/assignees", {"assignees": [login]})
        except Refused as refusal:
            if refusal.status == HTTPStatus.GONE:
                raise
            return None
        return RemoteIssue.model_validate(answer)

    def _send_comment(self, issue: Issue, link: GitHubLink, comment: Comment) -> None:
        body = data.with_marker(self._protected(comment.body.strip(), f"a comment on issue {issue.number}"), comment.id)
        try:
            answer = self._github.send("POST", f"issues/{link.number}/comments", {"body": body})
        except Refused as refusal:
            # The same status also turns away a burst of comments, and those can be sent later.
            is_too_long = refusal.status == HTTPStatus.UNPROCESSABLE_ENTITY and len(body) > _LONGEST_COMMENT
            if not is_too_long:
                raise
            self._outcome.problems.append(f"issue {issue.number} has a comment that stays here. {refusal.fact}")
            _update_comment(self._repo, issue, comment, refused=True)
        else:
            _update_comment(self._repo, issue, comment, github_id=answer["id"])

    def open_pull_requests(self) -> None:
        """One for each issue that is in review and not about to be merged by a run."""
        for issue in store.read(self._repo).all():
            if issue.status != REVIEW or issue.awaiting_merge:
                continue
            link = issue.github
            if link and not link.pull_request and not link.gone:
                with self._reporting(issue):
                    self._open_pull_request(issue, link)

    def _open_pull_request(self, issue: Issue, link: GitHubLink) -> None:
        existing = self._github.get("pulls", head=f"{self._github.owner}:{issue.branch}", state="open")
        description = pull_request_text.of(issue, link.number)
        if existing:
            pull = RemotePull.model_validate(existing[0])
            if pull.body != description and pull_request_text.is_as_we_wrote_it(pull):
                self._github.send("PATCH", f"pulls/{pull.number}", {"body": description})
        else:
            refusal = branch_sync.publish_handed_in(self._repo, issue)
            if refusal:
                self._outcome.problems.append(f"issue {issue.number} has no pull request yet: {refusal}")
                return
            base = issue.base or self._repo.default_branch
            fields = {
                "title": texts.cleaned_everywhere(issue.title),
                "head": issue.branch,
                "base": base,
                "body": description,
            }
            pull = RemotePull.model_validate(self._github.send("POST", "pulls", fields))
        update_link(self._repo, issue, pull_request=pull.number)
        self._outcome.pull_requests.append(pull.html_url)
