"""A project's runs: where their records are, and which one the user means."""

from __future__ import annotations

import os
import re
import time

from ...checks import project_files
from ...core import files, paths, text
from ...core.errors import Error
from .run_record import RunRecord

_LOOKED_AT_FOR_THE_LATEST = 10


def new_id() -> str:
    """As in 20261231-2330-a3f9, by the local clock. The last part is enough to name the run."""
    return f"{time.strftime('%Y%m%d-%H%M')}-{os.urandom(2).hex()}"


def looks_like_an_id(word: str) -> bool:
    return bool(re.fullmatch(r"(\d{8}-\d{4}-)?[0-9a-f]{4}", word))


def open_record(project: str, run_id: str) -> RunRecord:
    return RunRecord(os.path.join(_folder(project), run_id))


def records(project: str, changed_since: float = 0, most: int | None = None) -> list[RunRecord]:
    """The one that was last started or carried on comes first. `most` leaves out those that changed longest ago."""
    folder = _folder(project)
    run_folders = [os.path.join(folder, name) for name in paths.entries(folder)]
    run_folders.sort(key=_last_change, reverse=True)
    found = [RunRecord(path) for path in run_folders[:most] if _last_change(path) >= changed_since]
    started = [record for record in found if record.history.invocations]
    return sorted(started, key=lambda record: record.history.latest.started, reverse=True)


def find(project: str, name: str) -> RunRecord:
    """With no name it is the latest. A live run comes before that, and one in this work tree before another's."""
    if name:
        return _named(project, name)
    found = records(project, most=_LOOKED_AT_FOR_THE_LATEST)
    if not found:
        raise Error("This project has had no run.", 'context-md run "TASK"')
    return max(found, key=lambda record: (paths.inside(project, record.history.latest.worktree), record.is_live))


def _named(project: str, name: str) -> RunRecord:
    ids = [run_id for run_id in paths.entries(_folder(project)) if name in (run_id, run_id.rpartition("-")[2])]
    if len(ids) > 1:
        raise Error(f"{name} is the end of more than one run's ID: {', '.join(ids)}.", "Give the whole ID.")
    record = open_record(project, ids[0]) if ids else None
    if record is None or not record.history.invocations:
        raise Error(f'This project has no run "{text.line(name, 40)}".', "context-md runs list")
    return record


def _last_change(run_folder: str) -> float:
    return max((files.modified(os.path.join(run_folder, name)) for name in paths.entries(run_folder)), default=0)


def _folder(project: str) -> str:
    """All the work trees of a repository share one."""
    repository = paths.common_git_dir(project_files.around(project).root)
    return paths.state_dir(".records", paths.key(os.path.realpath(repository)))
