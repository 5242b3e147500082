"""Keeping a worker's claim on an issue alive while it works."""

from __future__ import annotations

import threading

from ...core.errors import Error
from ...issues.sharing import claims
from ...issues.store.model import Issue
from ...issues.store.repo import Repo

_RENEWALS_PER_LEASE = 3


class Lease:
    """Renews the claim from a thread for as long as the `with` block lasts."""

    def __init__(self, repo: Repo, issue: Issue) -> None:
        self._repo = repo
        self._issue = issue
        self._stop_reason = ""
        self._work_is_over = threading.Event()
        self._thread = threading.Thread(target=self._keep_renewing, daemon=True)

    def __enter__(self) -> Lease:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._work_is_over.set()
        self._thread.join()

    def stop_reason(self) -> str:
        """Why the work must stop; nothing while the lease is held."""
        return self._stop_reason

    def _keep_renewing(self) -> None:
        while not self._stop_reason:
            interval = self._repo.settings["run.lease_seconds"] / _RENEWALS_PER_LEASE
            if self._work_is_over.wait(interval):
                return
            self._renew()

    def _renew(self) -> None:
        try:
            renewed = claims.renew(self._repo, self._issue)
        except claims.Taken as taken:
            self._stop_reason = taken.fact
            return
        except (Error, OSError):
            return  # the work can go on offline; completing it will show whether the lease is still ours
        if not renewed.vetted:
            self._stop_reason = "Its author has changed the text since it was approved."
