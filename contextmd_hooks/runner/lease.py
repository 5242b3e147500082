"""Keeping a worker's claim on an issue alive while it works."""

from __future__ import annotations

import threading

from ..core.errors import Error
from ..issues.sharing import claims
from ..issues.store.model import Issue
from ..issues.store.repo import Repo


class Lease:
    def __init__(self, repo: Repo, issue: Issue) -> None:
        self._repo, self._issue = repo, issue
        self._lost = ""
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._keep, daemon=True)

    def __enter__(self) -> Lease:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()

    def stop_reason(self) -> str:
        """Why the work must stop; nothing while the lease is held."""
        return self._lost

    def _keep(self) -> None:
        while not self._lost and not self._over.wait(self._repo.settings["run.lease_seconds"] / 3):
            try:
                if not claims.renew(self._repo, self._issue).vetted:
                    self._lost = "Its author has changed the text since it was approved."
            except claims.Taken as taken:
                self._lost = taken.fact
            except (Error, OSError):
                continue  # the work can go on offline; completing it will show whether the lease is still ours
