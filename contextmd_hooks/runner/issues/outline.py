"""What `run --issues` is about to do."""

from __future__ import annotations

from ...checks.issue_progress import numbered
from ...core import text
from ...issues.gate import project_checks
from ...issues.lifecycle import base_branch
from ...issues.reports import needs
from ...issues.store import store
from ...issues.store.model import REVIEW, Issue
from ...issues.store.repo import Repo
from ...issues.store.store import Snapshot
from ..preflight import Outline
from ..run import Run
from .selection import Selection, label


def waiting(run: Run) -> list[str]:
    """One that has asked a question counts, because the answer may be in the run's record."""
    snapshot = store.read(Repo(run.start_dir))
    selection = Selection(snapshot, run.options)
    asking = [issue for issue in snapshot.all() if issue.open_question and selection.includes(issue)]
    return [label(issue) for issue in selection.unmerged(snapshot) + selection.claimable(snapshot) + asking]


def outline(run: Run) -> Outline:
    repo = Repo(run.start_dir)
    snapshot = store.read(repo)
    selection = Selection(snapshot, run.options)
    to_merge = selection.unmerged(snapshot)
    reached = selection.within_reach(snapshot)

    work = [f"merge {label(issue)}" for issue in to_merge]
    work += [_about(snapshot, issue) for issue in reached]
    if not work:
        work.append("no issue is ready")
    work += _left_out(snapshot, selection, to_merge + reached)
    if run.options.merge:
        work += _not_to_be_merged(snapshot, to_merge)
    if repo.remote:
        shared = "claims, branches and merges" if run.options.merge else "claims and branches"
        work.append(f"(and what is ready on {repo.remote}; the issues, {shared} are pushed there)")

    commands = [run.settings[f"checks.{name}"] for name in project_checks.COMMANDS]
    return Outline(work, [command for command in commands if command])


def _about(snapshot: Snapshot, issue: Issue) -> str:
    remarks = []
    waits_for = snapshot.waiting_on(issue)
    if waits_for:
        remarks.append(f"after {numbered(waits_for)}")
    dropped = snapshot.dropped_dependencies(issue)
    if dropped:
        remarks.append(f"left for you to merge, as {numbered(dropped)} was not done")
    if issue.effective_role in issue.roles[:-1]:
        remarks.append(", then ".join(issue.roles[issue.roles.index(issue.effective_role) :]))
    if issue.type == "epic":
        remarks.append("and the issues that its pm files")
    return f"{label(issue)} ({'; '.join(remarks)})" if remarks else label(issue)


def _left_out(snapshot: Snapshot, selection: Selection, reached: list[Issue]) -> list[str]:
    """The issues that the user would expect here: those that they named, and those that wait for an answer."""
    reached_uids = {issue.uid for issue in reached}
    remarks = []
    for issue in snapshot.all():
        if issue.uid in reached_uids or not selection.includes(issue):
            continue
        if selection.named or issue.open_question:
            remarks.append(f"(not #{issue.number}: {needs.status_in_words(snapshot, issue)})")
    return remarks


def _not_to_be_merged(snapshot: Snapshot, to_merge: list[Issue]) -> list[str]:
    remarks = []
    in_review = sum(issue.status == REVIEW for issue in snapshot.all())
    if in_review > len(to_merge):
        others = text.plural(in_review - len(to_merge), "issue")
        remarks.append(f"({others} in review, left for you: context-md issue merge N)")
    if base_branch.uncommitted(snapshot.repo.here.folder):
        remarks.append("(nothing is merged while this checkout has uncommitted work)")
    return remarks
