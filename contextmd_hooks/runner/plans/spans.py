"""Telling an item's changes from the user's: they are what differs between the checkpoints around its sessions."""

from __future__ import annotations

from ...core import paths, saved_refs
from ...core.git import OWN_IDENTITY, Git
from ...planning.plans.ledger import Ledger
from ..checkpoints import checkpoint
from ..checkpoints.checkpoint import FileChange

# The owner of changes that go with whichever commit is next.
NOBODY = ""


class Spans:
    """It changes the ledger, and the caller saves that."""

    def __init__(self, git: Git, ledger: Ledger, plan: str) -> None:
        self.git = git
        self._ledger = ledger
        self._ref = saved_refs.PLANS + paths.key(plan)

    def drop_if_discarded(self) -> None:
        """Their repository may have been made anew."""
        if self._ledger.checkpoint and not self.git.has_commit(self._ledger.checkpoint):
            self._ledger.spans = []
            self._ledger.checkpoint = ""
            self._ledger.is_in_a_span = False

    def begin(self, owner: str) -> None:
        """What has changed since the last span is the user's."""
        ledger = self._ledger
        earlier = ledger.checkpoint
        ledger.checkpoint = checkpoint.take(self.git, self._ref, earlier)
        users = {change.path for change in self.git.changes()}
        if earlier:
            users &= self._changed_between(earlier, ledger.checkpoint).union(ledger.users_files)
            # A model may have stashed the user's changes, and bring them back later.
            users |= {change.path for change in self.changes(ledger.spans)}.intersection(ledger.users_files)
        ledger.users_files = sorted(users)
        self.go_on(owner)

    def _changed_between(self, old: str, new: str) -> set[str]:
        """In the files, or in HEAD, as after `git reset`."""
        heads = [checkpoint.about(self.git, each).head or self.git("mktree") for each in (old, new)]
        return {change.path for pair in ((old, new), heads) for change in checkpoint.between_trees(self.git, *pair)}

    def go_on(self, owner: str) -> None:
        """Begin a span where the last one ended."""
        self._ledger.is_in_a_span = True
        self._ledger.span_owner = owner

    def end(self, at: float = 0) -> None:
        """With `at`, a file that was written since then is the user's."""
        ledger = self._ledger
        if not ledger.is_in_a_span:
            return
        before = ledger.checkpoint
        ledger.checkpoint = checkpoint.take(self.git, self._ref, before, ends_at=at, doubts_deletions=True)
        ledger.is_in_a_span = False
        ledger.spans.append({"owner": ledger.span_owner, "before": before, "after": ledger.checkpoint})
        if at:
            ledger.users_files = sorted({*ledger.users_files, *checkpoint.about(self.git, ledger.checkpoint).left_out})

    def changes(self, spans: list[dict[str, str]]) -> list[FileChange]:
        """In the order in which they were made."""
        return [change for span in spans for change in checkpoint.between(self.git, span["before"], span["after"])]

    def of(self, *owners: str) -> list[dict[str, str]]:
        return [span for span in self._ledger.spans if span["owner"] in owners]

    def of_others(self, *owners: str) -> list[dict[str, str]]:
        return [span for span in self._ledger.spans if span["owner"] not in owners]

    def left_out(self, spans: list[dict[str, str]]) -> dict[str, str]:
        """The reason for each file that has changed in them, but that a checkpoint cannot hold."""
        reasons: dict[str, str] = {}
        for span in spans:
            at_first = checkpoint.about(self.git, span["before"]).left_out
            at_last = checkpoint.about(self.git, span["after"]).left_out
            reasons |= {path: reason for path, reason in at_last.items() if path not in at_first}
        return reasons

    def moved_from(self, spans: list[dict[str, str]], sources: set[str]) -> set[str]:
        """The files that these spans have made by renaming one of `sources`."""
        moved: set[str] = set()
        for span in spans if sources else []:
            renames = checkpoint.renames(self.git, span["before"], span["after"])
            moved.update(new for old, new in renames.items() if old in sources or old in moved)
        return moved

    def pass_on(self, owner: str, heir: str) -> None:
        for span in self.of(owner):
            span["owner"] = heir

    def disown(self, owner: str, what: str) -> None:
        self.pass_on(owner, NOBODY)
        if what and what not in self._ledger.unowned:
            self._ledger.unowned.append(what)

    def settle(self, *owners: str) -> list[str]:
        """Whatever of their work is uncommitted now is the user's to commit. Returns those files."""
        ledger = self._ledger
        their_paths = {change.path for change in self.changes(self.of(*owners))}
        ledger.spans = self.of_others(*owners)
        still_in_hand = {change.path for change in self.changes(ledger.spans)}
        left = {change.path for change in self.git.changes()} & their_paths - still_in_hand
        ledger.users_files = sorted(left.union(ledger.users_files))
        if NOBODY in owners:
            ledger.unowned = []
        return sorted(left)

    def forget(self) -> None:
        self.git.using(**OWN_IDENTITY).run("update-ref", "-d", self._ref)
