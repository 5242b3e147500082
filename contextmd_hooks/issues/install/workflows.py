"""Writing a repository's GitHub issue forms and Actions workflows."""

from __future__ import annotations

import os

from ...core import files
from ..rendering import render_for_github
from ..reports.stuck import HOURS
from ..store.repo import Repo

_WORKFLOWS = ("task-check", "gate", "stuck", "recover", "metrics", "learn", "workers")
_FORMS = {
    "story": "A change that one person can finish",
    "bug": "Something that does not work as it should",
    "feature": "A capability that needs a design first",
    "epic": "A goal that is to be split into issues",
}


def write(repo: Repo, pages: bool, replace: bool) -> tuple[list[str], list[str]]:
    """Returns the files written, and those left alone because they differ from ours."""
    wanted = {
        f".github/ISSUE_TEMPLATE/{kind}.yml": render_for_github(
            "issue-form.yml", type=kind, description=words, hours=HOURS[kind]
        )
        for kind, words in _FORMS.items()
    }
    for name in (*_WORKFLOWS, *["pages"] * pages):
        wanted[f".github/workflows/contextmd-{name}.yml"] = render_for_github(f"workflows/{name}.yml")
    written, kept = [], []
    for name, content in wanted.items():
        path = os.path.join(repo.here.folder, name)
        if (before := files.read_text(path)) == content:
            continue
        if before is not None and not replace:
            kept.append(name)
            continue
        os.makedirs(os.path.dirname(path), exist_ok=True)
        files.write_atomic(path, content.encode())
        written.append(name)
    return written, kept
