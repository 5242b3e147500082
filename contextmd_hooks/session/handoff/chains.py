"""A project's handoffs by chain, which is all the contexts of one piece of work, and finding old chains."""

from __future__ import annotations

import os
from typing import NamedTuple

from ...core import files
from ...core.errors import Error
from . import folders, handoff_file, headings, journal, notes_file, resuming
from .handoff_file import Handoff


class Chain(NamedTuple):
    # The latest first.
    handoffs: list[Handoff]

    @property
    def latest(self) -> Handoff:
        return self.handoffs[0]

    @property
    def is_over(self) -> bool:
        return self.latest.meta.get("status") in (handoff_file.FINISHED, handoff_file.DISCARDED)

    @property
    def next_step(self) -> str:
        if self.is_over:
            return ""
        notes = self.latest.quoted(handoff_file.NOTES)
        return next(iter(headings.items(headings.split(notes), headings.NEXT)), "")


class Listing(NamedTuple):
    # The most recently saved first.
    handoffs: list[Handoff]
    # About the handoffs that could not be read.
    problems: list[str]

    def chains(self) -> list[Chain]:
        by_chain: dict[str, list[Handoff]] = {}
        for handoff in self.handoffs:
            by_chain.setdefault(handoff.chain, []).append(handoff)
        return [Chain(_latest_first(members)) for members in by_chain.values()]


def read_all(project: str, most: int | None = None) -> Listing:
    listing = Listing([], [])
    for path in folders.all_handoffs(project)[:most]:
        try:
            listing.handoffs.append(handoff_file.read(path))
        except Error as error:
            listing.problems.append(error.fact)
    return listing


def _latest_first(members: list[Handoff]) -> list[Handoff]:
    """A handoff that another follows is not the latest, even if someone has just edited it."""
    followed = {handoff.meta.get("previous") for handoff in members}
    return sorted(members, key=lambda handoff: handoff.id in followed)


def idle(project: str, listing: Listing, before: float) -> list[Chain]:
    """The chains in which nothing has happened since the time `before`."""
    ours = [chain for chain in listing.chains() if all("session" in handoff.meta for handoff in chain.handoffs)]
    return [chain for chain in ours if _last_activity(project, chain) < before]


def files_to_remove(project: str, listing: Listing, old: list[Chain], before: float) -> list[str]:
    """The files of the `old` chains, and the notes that no other has used since the time `before`."""
    ids = {handoff.id for chain in old for handoff in chain.handoffs}
    notes_in_use = {handoff.notes_name for handoff in listing.handoffs if handoff.id not in ids}

    doomed: list[str] = []
    for folder in folders.of_repository(project):
        for handoff_id in sorted(ids):
            path = os.path.join(folder, f"{handoff_id}.md")
            doomed += filter(os.path.lexists, (path, journal.path_for(path), journal.earlier_path_for(path)))
        # A handoff that cannot be read may be using any of the notes.
        notes = [] if listing.problems else folders.files_in([os.path.join(folder, folders.NOTES)], ".md")
        unused = [path for path in notes if handoff_file.id_of(path) not in notes_in_use]
        doomed += [path for path in unused if files.modified(path) < before and notes_file.is_ours(path)]
    return doomed


def _last_activity(project: str, chain: Chain) -> float:
    """An edit of its notes counts, and so does a session that works on without having saved a handoff."""
    latest = chain.latest
    touched = [handoff.path for handoff in chain.handoffs]
    if latest.notes_name == latest.chain:  # a run's notes are also written by its other items
        touched.append(folders.notes_path(os.path.dirname(latest.path), latest.notes_name))
    session = resuming.stored_session(latest.meta.get("resumed_by") or latest.meta.get("session", ""), project)
    if session:
        touched.append(session.transcript)
    return max(map(files.modified, touched))
