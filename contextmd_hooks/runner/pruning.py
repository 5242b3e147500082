"""`handoff prune`: choosing the handoffs, snapshots and checkpoints that can go, and removing them."""

from __future__ import annotations

from typing import NamedTuple

from ..core import files, saved_refs, snapshot
from ..core.errors import Error
from ..core.git import Git
from ..core.saved_refs import Pruning, SavedRef
from ..session.handoff import chains, handoff_file
from ..session.handoff.chains import Chain, Listing
from .record import catalog
from .record.run_record import RunRecord

# The snapshots of worktrees that were removed by force. They have no handoff.
_OF_A_WORKTREE = f"{snapshot.REFS}issue-"


class Plan(NamedTuple):
    chains: list[Chain]
    files: list[str]
    refs: Pruning
    # About how much git will be able to free.
    size: int

    @property
    def snapshots(self) -> list[SavedRef]:
        """Those that go with their ref."""
        return [ref for ref in self.refs.deleted if ref.name.startswith(snapshot.REFS)]

    @property
    def earlier_snapshots(self) -> int:
        return sum(len(ref.earlier) for ref in self.refs.deleted + self.refs.shortened)

    @property
    def runs(self) -> list[str]:
        return list(_by_run(self.refs.deleted))

    @property
    def kept_snapshots(self) -> list[str]:
        """The ids of the handoffs that go, but whose snapshot stays."""
        staying = {ref.name for ref in self.refs.shortened + self.refs.untouched}
        ids = [handoff.id for chain in self.chains for handoff in chain.handoffs]
        return [handoff_id for handoff_id in ids if snapshot.REFS + handoff_id in staying]

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.refs.deleted or self.refs.shortened)


def plan(project: str, listing: Listing, before: float, only_in_git: bool) -> Plan:
    """What has been idle since the time `before`. `only_in_git` keeps the files, and takes earlier snapshots of any age."""
    at_work = _of_live_runs(project, listing)
    idle = [chain for chain in chains.idle(project, listing, before) if chain.latest.id not in at_work]
    old_chains = [] if only_in_git else idle
    old_files = [] if only_in_git else chains.files_to_remove(project, listing, idle, before)

    git = Git.find(project)
    if git is None:
        return Plan(old_chains, old_files, Pruning([], [], []), size=0)
    refs = saved_refs.read(git)
    doomed = _spent_snapshots(refs, listing, idle, only_in_git) | _of_old_runs(project, refs, before)
    doomed |= {ref.name for ref in refs if ref.name.startswith(_OF_A_WORKTREE) and ref.made_at < before}

    pruning = Pruning([], [], [])
    for ref in refs:
        if ref.name.removeprefix(snapshot.REFS) in at_work:
            pruning.untouched.append(ref)
        elif ref.name in doomed:
            pruning.deleted.append(ref)
        elif ref.earlier and (only_in_git or ref.made_at < before):
            pruning.shortened.append(ref)
        else:
            pruning.untouched.append(ref)
    return Plan(old_chains, old_files, pruning, saved_refs.freed_by(git, pruning))


def _of_live_runs(project: str, listing: Listing) -> set[str]:
    """The ids of all the handoffs in the chains that a live run has worked on."""
    live = [record for record in catalog.records(project) if record.is_live]
    sessions = {session.session_id for record in live for session in record.history.sessions.values()}
    ids: set[str] = set()
    for chain in listing.chains():
        if any(handoff.meta.get("session") in sessions for handoff in chain.handoffs):
            ids.update(handoff.id for handoff in chain.handoffs)
    return ids


def _spent_snapshots(refs: list[SavedRef], listing: Listing, idle: list[Chain], at_any_age: bool) -> set[str]:
    """The refs of work that is over, and those that a later context's snapshot has replaced."""
    names = {ref.name for ref in refs}
    idle_ids = {chain.latest.id for chain in idle}
    spent = set()
    for chain in listing.chains():
        is_idle = chain.latest.id in idle_ids
        if not is_idle and not at_any_age:
            continue
        later_places = set()
        for handoff in chain.handoffs:
            name = snapshot.REFS + handoff.id
            if name not in names:
                continue
            place = handoff.meta.get("worktree")
            is_unfinished = handoff.meta.get("status") == handoff_file.UNFINISHED
            is_replaced = place in later_places and handoff.meta.get("status") == handoff_file.RESUMED
            if is_replaced or (is_idle and chain.is_over and not is_unfinished):
                spent.add(name)
            later_places.add(place)
    return spent


def _of_old_runs(project: str, refs: list[SavedRef], before: float) -> set[str]:
    old: set[str] = set()
    for run_id, its_refs in _by_run(refs).items():
        record = catalog.open_record(project, run_id)
        last_activity = max(files.modified(record.path), *(ref.made_at for ref in its_refs))
        if last_activity < before and not _is_live(record):
            old.update(ref.name for ref in its_refs)
    return old


def _by_run(refs: list[SavedRef]) -> dict[str, list[SavedRef]]:
    found: dict[str, list[SavedRef]] = {}
    for ref in refs:
        if ref.name.startswith(saved_refs.RUNS):
            found.setdefault(ref.name.removeprefix(saved_refs.RUNS).partition("/")[0], []).append(ref)
    return found


def _is_live(record: RunRecord) -> bool:
    """A run's checkpoints can outlive its record."""
    return bool(record.history.invocations) and record.is_live


def carry_out(project: str, chosen: Plan) -> None:
    """The refs go first. If that fails, the handoffs that name them are still there for another try."""
    for run_id in chosen.runs:
        if _is_live(catalog.open_record(project, run_id)):
            raise Error(f"Nothing was removed, because run {run_id} has just been carried on.", "Run this again.")
    git = Git.find(project)
    if git:
        saved_refs.prune(git, chosen.refs)
    for path in chosen.files:
        files.remove(path)
