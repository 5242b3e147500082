"""Who has write access. If GitHub will not say, the answer is no."""

from __future__ import annotations

from urllib.parse import quote

from .api import GitHub, Refused
from .data import Written

_WORKFLOWS = "github-actions[bot]"


class Trust:
    def __init__(self, github: GitHub) -> None:
        self._github = github
        self._known: dict[str, bool] = {}

    def __call__(self, written: Written) -> bool:
        # A workflow's own comments may quote an outsider. Only what it copied from the store has a marker.
        if written.author == _WORKFLOWS:
            return bool(written.marker)
        if written.author not in self._known:
            self._known[written.author] = written.author_association == "OWNER" or self._can_write(written.author)
        return self._known[written.author]

    def _can_write(self, login: str) -> bool:
        """The association is no guide: a member or collaborator may only be able to read."""
        try:
            return self._github.get(f"collaborators/{quote(login, safe='')}/permission")["permission"] in (
                "admin",
                "write",
            )
        except Refused:
            return False
