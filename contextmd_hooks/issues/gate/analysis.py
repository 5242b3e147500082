"""The findings on the lines that a branch changes: `.agent-context/analysis-N.json`, and the gate's item for it."""

from __future__ import annotations

import os
from typing import Any

from ...core import fastjson, files, paths, text
from ...core.record import Record
from ..briefing import context_file
from ..store.checklist import WARNING, Item
from ..store.model import Issue
from ..store.repo import Repo
from .sarif import Finding

_ITEM = "analysis"
_MAX_STORED = 1000
_MAX_LISTED = 30
_MAX_LISTING_LENGTH = 4000
_MAX_PROBLEMS = 3
_GRAVEST_FIRST = {"error": 0, "warning": 1}


class Analysis(Record):
    commit = ""
    # How many findings there are. Only the first thousand are stored.
    total = 0
    findings: list[dict[str, Any]] = []
    # The reports that could not be read, each with the cause.
    problems: list[str] = []

    def in_words(self) -> str:
        shown = [Finding._make(fields[name] for name in Finding._fields) for fields in self.findings]
        return listed(shown, self.total)


def of(findings: list[Finding], problems: list[str]) -> Analysis:
    ordered = in_order(findings)
    stored = [finding._asdict() for finding in ordered[:_MAX_STORED]]
    return Analysis(total=len(ordered), findings=stored, problems=problems)


def in_order(findings: list[Finding]) -> list[Finding]:
    """Each once, because a tool may both print its report and write it."""
    return sorted(set(findings), key=lambda finding: (_GRAVEST_FIRST.get(finding.level, 2), finding))


def listed(findings: list[Finding], total: int) -> str:
    """One to a line, as many as fit in a prompt."""
    lines: list[str] = []
    room = _MAX_LISTING_LENGTH
    for finding in findings[:_MAX_LISTED]:
        line = finding.in_words()
        room -= len(line) + 1
        if room < 0:
            break
        lines.append(line)
    if total > len(lines):
        lines.append(f"… and {total - len(lines):,} more")
    return "\n".join(lines)


def items(issue: Issue, found: Analysis | None) -> list[Item]:
    """A warning, or nothing. An item that passed would count as a check that verifies the work."""
    if found is None or not (found.total or found.problems):
        return []
    details = []
    remedies = []
    if found.total:
        details.append(f"{text.plural(found.total, 'finding')} on changed lines")
        remedies.append(f"Mend those that are real. They are in {_path('', issue)}.")
    if found.problems:
        details += [f"cannot read {problem}" for problem in found.problems[:_MAX_PROBLEMS]]
        remedies.append("Have the check write SARIF 2.1.")
    detail = "; ".join(details)
    return [Item(name=_ITEM, state=WARNING, detail=detail, output=found.in_words(), remedy="\n".join(remedies))]


def publish(repo: Repo, issue: Issue, commit: str, found: Analysis | None) -> None:
    """Write the file wherever the issue's context file goes. With no analysis, remove that of an earlier gate."""
    for folder in context_file.folders_for(repo, issue):
        path = _path(folder, issue)
        if found is None:
            files.remove(path)
            continue
        paths.agent_context(folder)  # creates the folder
        fields = {"version": Analysis.version, "commit": commit, **vars(found)}
        files.write_atomic(path, fastjson.pretty(fields), durable=False)


def in_words(repo: Repo, issue: Issue, commit: str) -> str:
    """The findings that the last gate stored, as a bounded list. Empty if it has none, or judged another commit."""
    stored = Analysis.load(_path(repo.root, issue))
    if stored.commit != commit:
        return ""
    return stored.in_words()


def _path(folder: str, issue: Issue) -> str:
    return os.path.join(folder, paths.AGENT_CONTEXT, f"analysis-{issue.number}.json")
