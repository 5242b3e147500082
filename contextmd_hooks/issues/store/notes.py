"""`refs/notes/context`: a local view of the store, from each issue branch's tip to its issue."""

from __future__ import annotations

from ...core import files
from ...core.errors import Error
from . import objects, store
from .model import BRANCH, CLOSED, OPEN
from .repo import Repo

REF = "refs/notes/context"


def refresh(repo: Repo, snapshot: store.Snapshot | None = None, branches: dict[str, str] | None = None) -> None:
    """Rebuild the view if it is out of date. A reset or `branch -f` fires no hook, so every command calls this."""
    snapshot = snapshot or store.read(repo)
    tips = {name: tip for name, tip in (branches or repo.branches()).items() if BRANCH.match(name)}
    named = {int(match[1]) for name in tips if (match := BRANCH.match(name))}
    issues = [issue for issue in snapshot.load(sorted(named & snapshot.blobs.keys())) if issue.branch in tips]
    wanted = {tips[issue.branch]: snapshot.blobs[issue.number] for issue in issues}
    listing = (line.split() for line in repo.git.ask("ls-tree", "-r", "--full-tree", REF).splitlines())
    try:
        if wanted != {fields[3].replace("/", ""): fields[2] for fields in listing}:
            entries = "".join(f"M 100644 {blob} {tip[:2]}/{tip[2:]}\n" for tip, blob in wanted.items())
            objects.fast_import(
                repo, REF, objects.commit_header(REF, b"View of the issue store") + entries.encode(), True
            )
        # The post-merge shim looks for this file, and does not start Python without it.
        if any(i.status != CLOSED and (i.status != OPEN or tips[i.branch] != i.start) for i in issues):
            open(repo.private("work-in-flight"), "a").close()
        else:
            files.remove(repo.private("work-in-flight"))
    except (OSError, Error):
        pass  # a repository that cannot be written can still be read
