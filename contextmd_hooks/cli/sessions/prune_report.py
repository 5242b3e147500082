"""What `handoff prune` would remove, and what it has freed."""

from __future__ import annotations

import os

from ...core import paths, snapshot, text
from ...runner.pruning import Plan
from ...session.handoff import folders
from ..output import project, say, show


def show_plan(plan: Plan) -> None:
    for path in plan.files:
        if os.path.basename(os.path.dirname(path)) == folders.NOTES:
            show(f"Notes: {paths.shown(path, project())}")
    snapshots = len(plan.snapshots) + plan.earlier_snapshots
    counts = [(len(plan.chains), "chain"), (len(plan.files), "file"), (snapshots, "snapshot")]
    parts = [text.plural(count, noun) for count, noun in counts if count]
    if plan.runs:
        parts.append(f"the checkpoints of {text.plural(len(plan.runs), 'run')}")
    in_git = f" ({text.size(plan.size)} in git)" if plan.size else ""
    show(f"To go: {', '.join(parts)}{in_git}.")

    if snapshots:
        show("A snapshot may be the only copy of work that was never committed.")
    if plan.runs:
        show(f"These runs will have no diff and no undo: {text.line(', '.join(plan.runs), 300)}")
    for handoff_id in plan.kept_snapshots:
        show(f"The newest snapshot of unfinished work stays. To drop it: git update-ref -d {snapshot.REFS}{handoff_id}")


def show_done(plan: Plan) -> None:
    say("Removed.")
    if plan.size:
        say(f"That frees about {text.size(plan.size)}, at the first `git gc` after that data is two weeks old.")
        say("To have the space now, when no run or git command is at work here: git gc --prune=now")
