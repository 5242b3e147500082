"""A run's report as one page, which holds no script and loads nothing."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ...core import clock, files, redact, secret_files
from ...core.errors import Error
from ...core.git import Git
from ...issues.rendering import GENERATOR_TAG, render
from ..checkpoints import diffs, pruned
from ..record.entries import SessionEntry
from ..record.run_record import RunRecord
from . import facts, phrases

# In characters of diff.
_MOST_FOR_A_FILE = 60_000
_MOST_FOR_A_SESSION = 300_000
_MOST_FOR_THE_PAGE = 10_000_000
_START_OF_A_FILE = re.compile(r"^(?=diff --git )", re.MULTILINE)
_NAME_LINE = re.compile(r'^(?:rename to |\+\+\+ "?b/|--- "?a/)(.*?)"?\t?$', re.MULTILINE)
_LINE_KINDS = {"+": "added", "-": "removed", "@": "place"}


class FileDiff(NamedTuple):
    name: str
    # Each has its kind, which is a CSS class, and its text.
    lines: list[tuple[str, str]]
    # Why some or all of it is not shown.
    remark: str


def write(record: RunRecord, path: str) -> str:
    """Returns the path in full."""
    existing = files.read_bytes(path, limit=2**30) if os.path.lexists(path) else None
    if existing and GENERATOR_TAG not in existing:
        raise Error(f"{path} was not written by contextmd, so it is not replaced.", "Choose another name.")

    history = record.history
    git = Git(history.latest.worktree)
    room = min(_MOST_FOR_A_SESSION, _MOST_FOR_THE_PAGE // max(len(history.sessions), 1))
    run = facts.whole(record)
    run["carry_on_command"] = redact.redact(run["carry_on_command"] or "")
    gone = pruned.sessions(record)
    page = render(
        "site/run.html",
        run=run,
        project=os.path.basename(history.latest.project),
        diffs={number: _diff_of(git, session, room, number in gone) for number, session in history.sessions.items()},
        phrases=phrases,
        length=clock.length,
        now=clock.stamp(),
    )
    return files.export(path, page.encode("utf-8", "replace"))


def _diff_of(git: Git, session: SessionEntry, room: int, is_pruned: bool) -> list[FileDiff]:
    if not session.changes.get("files_changed"):
        return []
    if is_pruned:
        return [FileDiff("", [], "Its checkpoint was pruned, and is no longer in the repository.")]
    try:
        patch = diffs.patch(git.using(GIT_CONFIG_PARAMETERS="'core.quotePath=false'"), diffs.spans(git, [session]))
    except Error:
        return [FileDiff("", [], "Its checkpoint is no longer in the repository.")]

    found: list[FileDiff] = []
    for piece in filter(None, _START_OF_A_FILE.split(patch.decode("utf-8", "replace"))):
        if room <= 0:
            return [*found, FileDiff("", [], "More files are left out here.")]
        found.append(_file_diff(piece, min(room, _MOST_FOR_A_FILE)))
        room -= min(len(piece), _MOST_FOR_A_FILE)
    return found


def _file_diff(piece: str, room: int) -> FileDiff:
    header, mark, rest = piece.partition("\n@@")
    names = _NAME_LINE.findall(header) or [header.partition("\n")[0].rpartition(" b/")[2]]
    name = names[-1]
    if any(map(secret_files.named_as_secret, names)):
        return FileDiff(name, [], "It may hold secrets, so it is not shown.")
    if not mark:
        return FileDiff(name, [], header.strip().rpartition("\n")[2])

    body = redact.redact(f"@@{rest}")  # before a secret can be cut in two
    lines = [(_LINE_KINDS.get(line[:1], ""), line) for line in body[:room].rstrip("\n").split("\n")]
    return FileDiff(name, lines, "The rest is left out here." if len(body) > room else "")
