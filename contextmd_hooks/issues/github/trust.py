"""Who has write access. If GitHub will not say, the answer is no."""

from __future__ import annotations

from urllib.parse import quote

from .api import GitHub, Refused
from .data import Written

_WORKFLOW_LOGIN = "github-actions[bot]"
_WRITE_PERMISSIONS = ("admin", "write")


class Trust:
    def __init__(self, github: GitHub) -> None:
        self._github = github
        self._known: dict[str, bool] = {}

    def is_trusted(self, written: Written) -> bool:
        """Whether its author has write access. GitHub is asked once for each author."""
        # A workflow's own comments may quote an outsider. Only what it copied from the store has a marker.
        if written.author == _WORKFLOW_LOGIN:
            return bool(written.marker)
        if written.author not in self._known:
            self._known[written.author] = written.author_association == "OWNER" or self._can_write(written.author)
        return self._known[written.author]

    def _can_write(self, login: str) -> bool:
        """Only an owner can be told by `author_association`: a member or collaborator may have read access alone."""
        try:
            answer = self._github.get(f"collaborators/{quote(login, safe='')}/permission")
        except Refused:
            return False
        return answer["permission"] in _WRITE_PERMISSIONS
