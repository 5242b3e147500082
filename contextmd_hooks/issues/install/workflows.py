"""Writing a repository's GitHub issue forms and Actions workflows."""

from __future__ import annotations

import os
from typing import NamedTuple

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


class Result(NamedTuple):
    written: list[str]
    # The files that differ from ours, and were left alone.
    kept: list[str]


def write(repo: Repo, pages: bool, replace: bool) -> Result:
    result = Result(written=[], kept=[])
    for name, content in _wanted_files(pages).items():
        path = os.path.join(repo.here.folder, name)
        existing = files.read_text(path)
        if existing == content:
            continue
        if existing is not None and not replace:
            result.kept.append(name)
            continue

        os.makedirs(os.path.dirname(path), exist_ok=True)
        files.write_atomic(path, content.encode())
        result.written.append(name)
    return result


def _wanted_files(pages: bool) -> dict[str, str]:
    """The content of each file, by its path in the repository."""
    wanted = {}
    for issue_type, description in _FORMS.items():
        form = render_for_github("issue-form.yml", type=issue_type, description=description, hours=HOURS[issue_type])
        wanted[f".github/ISSUE_TEMPLATE/{issue_type}.yml"] = form

    names = list(_WORKFLOWS)
    if pages:
        names.append("pages")
    for name in names:
        wanted[f".github/workflows/contextmd-{name}.yml"] = render_for_github(f"workflows/{name}.yml")
    return wanted
