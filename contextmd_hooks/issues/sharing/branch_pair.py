"""An issue's branch in this clone and on the remote, and which of the two may replace the other."""

from __future__ import annotations

from dataclasses import dataclass

from ...core import files, text
from ...core.git import Git, complaint
from ..store import branches
from ..store.checklist import Certificate
from ..store.model import Issue
from ..store.repo import Repo
from . import remote

_CHECKOUT_TIMEOUT = 600
_MAX_REASON_LENGTH = 300


@dataclass
class BranchPair:
    repo: Repo
    issue: Issue
    # The tips in this clone and on the remote. Either is "" if the branch does not exist on that side.
    ours: str
    theirs: str
    # Commits that are known to be the empty first commit of an issue's branch. Found in bulk, to spare processes.
    empty_commits: set[str]

    @property
    def name(self) -> str:
        return self.issue.branch

    def can_pull(self) -> bool:
        """Whether ours can be moved to theirs. One that was only ever pulled follows even a forced push."""
        if self._can_replace(old=self.ours, new=self.theirs):
            return True
        return bool(self.theirs) and self._was_only_pulled()

    def was_deleted_on_remote(self) -> bool:
        """Whether the remote had all that ours holds, and no longer has the branch."""
        if self.theirs:
            return False
        return (
            self._was_only_pulled()
            or self.ours == remote.last_pushed(self.repo, self.name)
            or self.ours == self._last_shared_commit()
        )

    def why_not_push(self) -> str:
        """Why a person must choose between the two tips; nothing if ours can replace theirs."""
        remote_branch = f"{self.repo.remote}/{self.name}"
        force_push = f"git push --force-with-lease {self.repo.remote} {self.name}"
        certificate = self.issue.certificate
        if certificate and self._base_lacks_merge(certificate):
            base = certificate.base
            return f"it was merged into {base}, but this clone's does not show that. Pull it, and sync again."
        if self._remote_dropped_commits():
            return (
                f"commits that it has were removed on {self.repo.remote}. To drop them too, on that branch: "
                f"git rebase --fork-point {remote_branch}; to put them back: {force_push}"
            )
        if self._can_replace(old=self.theirs, new=self.ours):
            return ""
        our_earlier_tips = self.repo.git.ask("reflog", "show", "--format=%H", f"refs/heads/{self.name}", "--").split()
        if self.theirs in our_earlier_tips:
            return f"you have rewritten it since it was pushed. To replace the remote's: {force_push}"
        return f"it has diverged. To join the two, on that branch: git merge {remote_branch}"

    def pull(self) -> str:
        """Move ours to theirs, along with its checkout if it has one. Returns why it could not be, or nothing."""
        checkout = ""
        if self.ours:
            checkout = self.repo.checkout_of(self.name)
        if not checkout:
            ref = f"refs/heads/{self.name}"
            done = self.repo.git.run(
                "update-ref", "--create-reflog", "-m", "contextmd: sync", ref, self.theirs, self.ours
            )
        elif Git(checkout).changes():
            return f"it is checked out in {checkout} with uncommitted work"
        else:
            git = Git(checkout, _CHECKOUT_TIMEOUT)
            done = git.run("checkout", "--quiet", "--no-overwrite-ignore", "-B", self.name, self.theirs)
        if done.returncode:
            return text.line(complaint(done), _MAX_REASON_LENGTH)
        if not self._theirs_builds_on_ours() or self._was_only_pulled():
            files.write_atomic(self._pulled_path(), self.theirs.encode(), durable=False)
        return ""

    def _can_replace(self, old: str, new: str) -> bool:
        """Whether nothing is lost by moving the branch from `old` to `new`."""
        if not old:
            return True
        if not new:
            return False
        if self.repo.git.is_ancestor(old, new):
            return True
        if old in self.empty_commits:
            # A branch that was started afresh after its merge must not go back to the work that was merged.
            certificate = self.issue.certificate
            return certificate is None or certificate.commit != new
        # A merged commit is not lost, as the base has its work.
        return branches.is_merged(self.repo, self.issue, old) and not self.repo.git.is_ancestor(new, old)

    def _base_lacks_merge(self, certificate: Certificate) -> bool:
        """Whether ours was merged elsewhere and theirs has moved on, while this clone's base lacks that merge."""
        if certificate.commit != self.ours or branches.is_merged(self.repo, self.issue, self.ours):
            return False
        return bool(self.theirs) and not self.repo.git.is_ancestor(self.theirs, self.ours)

    def _remote_dropped_commits(self) -> bool:
        if not self.theirs:
            return False
        shared = self._last_shared_commit()
        if not shared or self.repo.git.is_ancestor(shared, self.theirs):
            return False
        return not branches.untouched(self.repo, [shared])

    def _last_shared_commit(self) -> str:
        """The latest commit of ours that the remote's branch is known to have been at."""
        tracking_ref = f"refs/remotes/{self.repo.remote}/{self.name}"
        return self.repo.git.ask("merge-base", "--fork-point", tracking_ref, self.ours)

    def _theirs_builds_on_ours(self) -> bool:
        if not self.ours or not self.repo.git.is_ancestor(self.ours, self.theirs):
            return False
        return not branches.untouched(self.repo, [self.ours])

    def _pulled_path(self) -> str:
        """The file that names the branch's tip for as long as the branch holds no work of this clone's."""
        return self.repo.private("pulled", self.name)

    def _was_only_pulled(self) -> bool:
        return self.ours == files.read_text(self._pulled_path())
