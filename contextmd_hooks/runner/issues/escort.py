"""What passes between an issue and the sessions that work on it."""

from __future__ import annotations

from ...core import text
from ...issues.briefing import context_file, news
from ...issues.gate import analysis
from ...issues.lifecycle.completion import Account
from ...issues.store import branches, notices, roles, store, texts
from ...issues.store.hand_ins import Criterion, Review
from ...issues.store.model import REVIEWER, Issue
from ...issues.store.repo import Repo
from ...issues.worktrees import base_merge
from ...session.state.records import Loop, Work
from ..assignment import Escort
from ..record import entries
from ..record.entries import SessionEntry
from ..results import Ending
from ..review_verdict import Verdict
from ..run import Run

_LONGEST_CRITERION = 300
_LONGEST_FINDINGS = 20_000


class IssueEscort(Escort):
    def __init__(self, run: Run, repo: Repo, issue: Issue, folder: str) -> None:
        self._run = run
        self._repo = repo
        self._issue = issue
        self._folder = folder
        self._first_session = run.record.history.next_number()
        self._comments_seen = issue.comments_by_the_team
        self._review: Review | None = None
        self._test_reasons = ""

    def news(self) -> str:
        latest = store.read(self._repo).same(self._issue)
        parts = [news.for_the_worker(latest), base_merge.begin(self._repo, latest, self._folder)]
        return "\n\n".join(filter(None, parts))

    def inspection(self) -> str:
        return analysis.in_words(self._repo, self._issue, branches.tip(self._repo, self._issue))

    def reviewed(self, verdict: Verdict) -> None:
        if verdict.findings:
            self._record_rejection(verdict.findings)
            return
        criteria = [
            Criterion(text=_in_short(each.criterion), met=each.met, evidence=_in_short(each.evidence))
            for each in verdict.criteria
        ]
        self._review = Review(approved=verdict.approved, criteria=criteria, problem=_in_short(verdict.problem))

    def _record_rejection(self, findings: list[str]) -> None:
        commit = branches.tip(self._repo, self._issue)
        feedback = texts.as_unicode(text.clip("\n".join(f"- {finding}" for finding in findings), _LONGEST_FINDINGS))

        def edit(draft: store.Draft) -> Issue:
            latest = draft.same(self._issue)
            return notices.record_rejection(draft, latest, notices.rejection(draft, latest, commit, feedback, REVIEWER))

        rejected = store.change(self._repo, edit)
        context_file.generate(self._repo, store.read(self._repo), rejected)

    def hand_in(self, ending: Ending, loop: Loop) -> None:
        work = Work(**loop.work)
        self._test_reasons = work.reasons if work.doubt else ""

    def account(self) -> Account:
        """A session that mends findings tells only of that, so the summary is that of each which finished the work."""
        notes = [session.note for session in self._sessions() if session.outcome == entries.DONE]
        review = self._review
        is_the_last_role = not roles.after(store.read(self._repo).same(self._issue), self._issue.effective_role)
        if review is None and self._run.options.review and is_the_last_role:
            review = Review(approved=False, problem="its roles changed during the work, so no review followed")
        return Account(self._run.options.merge, "\n\n".join(dict.fromkeys(notes)), self._test_reasons, review)

    def post_question(self) -> bool:
        """Returns whether there was one. Being denied a tool is for the run's owner, and no comment would mend it."""
        sessions = self._sessions()
        if not sessions or not sessions[-1].asks or sessions[-1].denied:
            return False
        question = texts.as_unicode(sessions[-1].note)
        store.change(
            self._repo, lambda draft: notices.ask(draft, draft.same(self._issue), question, self._comments_seen)
        )
        return True

    def _sessions(self) -> list[SessionEntry]:
        """Those of this turn. If it needed none, that is the one which a killed runner left."""
        with self._run.record.lock:
            own = [each for each in self._run.record.history.standing() if each.subject.issue_uid == self._issue.uid]
        return [session for session in own if session.number >= self._first_session] or own[-1:]


def _in_short(words: str) -> str:
    return text.line(texts.cleaned(words), _LONGEST_CRITERION)
