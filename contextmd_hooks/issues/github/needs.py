"""Dependencies in text that was written on GitHub, where a number may also be a pull request's."""

from __future__ import annotations

from ..store import body, tracker
from ..store.model import Dependency, Issue
from ..store.store import Draft, Snapshot
from .api import GitHub, Refused
from .data import RemoteIssue


def unlisted(github: GitHub, snapshot: Snapshot, listed: list[RemoteIssue]) -> list[RemoteIssue]:
    """What the listed issues depend on, if it is neither in the list nor here: an old pull request, as a rule."""
    known = {remote.number for remote in listed}
    known |= {n for i in snapshot.all() if i.github for n in (i.github.number, *i.github.closed_pulls)}
    texts = [remote.text for remote in listed if remote.state == "open" and not remote.pull_request]
    found = []
    for number in sorted({n for text in texts if "#" in text for n in body.parse(text).dependencies()} - known)[:100]:
        try:
            found.append(RemoteIssue.model_validate(github.get(f"issues/{number}")))
        except Refused:
            continue  # it does not exist, and is waited for
    return [remote for remote in found if remote.pull_request]


def tie(draft: Draft, rewritten: set[str], uids: dict[int, str], closed_pulls: set[int]) -> list[Issue]:
    """Tie the bodies that have just come from GitHub, and whatever was waiting for news. Returns those issues."""
    closed_pulls = closed_pulls | {n for i in draft.all() if i.github for n in i.github.closed_pulls}
    tied = []
    for issue in draft.all():
        before = issue.dependencies
        if issue.uid in rewritten:
            issue.dependencies = [Dependency(written=n, on_github=True) for n in tracker.named_dependencies(issue)]
        waiting = {d.written for d in issue.dependencies if d.on_github}
        if issue.github and (issue.uid in rewritten or any(n in uids or n in closed_pulls for n in waiting)):
            issue.github.closed_pulls = sorted({*issue.github.closed_pulls, *(waiting & closed_pulls)})
            issue.dependencies = [
                Dependency(written=d.written, uid=uids[d.written]) if d.on_github and d.written in uids else d
                for d in issue.dependencies
                if not (d.on_github and d.written in closed_pulls)
            ]
            if issue.uid not in rewritten and issue.dependencies != before:  # the draft already holds the others
                draft.put(issue, "link")
            tied.append(issue)
    return tied
