"""Collecting the SARIF that the lint and security checks write or print in a gate's worktree."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property, partial

from ...checks import running
from ...checks.running import Check, Result
from ...core import caches, files, text
from ...core.errors import Error, fact_of
from ...core.git import Git
from . import analysis, sarif
from .analysis import Analysis
from .changed_lines import ChangedLines
from .sarif import Finding

CHECKS = ("lint", "security")
_SUFFIXES = (".sarif", ".sarif.json")
_MAX_REPORT_BYTES = 64 * 2**20


class Inspection:
    def __init__(self, folder: str, start: str, commit: str) -> None:
        self._folder = folder
        self._start = start
        self._commit = commit
        # By the name of the check. One that gave no SARIF has no entry.
        self._findings: dict[str, list[Finding]] = {}
        self._problems: list[str] = []

    def run(self, checks: list[Check], timeout: float, env: dict[str, str]) -> Iterator[Result]:
        """Run the checks. The output of one that fails has its findings in words, in place of the SARIF."""
        readers = {name: partial(self._read_output, name) for name in CHECKS}
        results = running.run(checks, timeout, env, stdout_filters=readers)
        for check in checks:
            if check.name not in CHECKS:
                yield next(results)
                continue
            # A report that was committed, or that the tests wrote, says nothing about this commit.
            before = _reports_in(self._folder)
            result = next(results)
            for path, stamp in _reports_in(self._folder).items():
                if before.get(path) != stamp:
                    self._read_file(check.name, path)
            yield self._with_findings(result)

    def outcome(self) -> Analysis | None:
        """None if no check gave any SARIF."""
        if not self._findings and not self._problems:
            return None
        found = [finding for findings in self._findings.values() for finding in findings]
        return analysis.of(list(filter(self._is_on_a_changed_line, found)), self._problems)

    def _read_output(self, check_name: str, printed: bytes) -> bytes:
        try:
            output = sarif.split(files.decode(printed))
        except Error as error:
            self._problems.append(f"the output of checks.{check_name}: {error.fact}")
            return printed
        if not output.logs:
            return printed
        for log in output.logs:
            self._add(check_name, sarif.findings(log, self._folder))
        return output.rest.encode("utf-8", "replace")

    def _read_file(self, check_name: str, path: str) -> None:
        try:
            log = sarif.parse(files.read_text(path, _MAX_REPORT_BYTES) or "")
        except (Error, OSError) as error:
            problem = f"{path}: {fact_of(error)}".replace(self._folder + os.sep, "")
            self._problems.append(text.line(problem, 300))
            return
        self._add(check_name, sarif.findings(log, self._folder))

    def _add(self, check_name: str, findings: list[Finding]) -> None:
        self._findings.setdefault(check_name, []).extend(map(self._located, findings))

    def _located(self, finding: Finding) -> Finding:
        """After `cd backend`, a tool names files from there, and seldom says so."""
        if not finding.path or os.path.exists(os.path.join(self._folder, finding.path)):
            return finding
        same_name = self._tracked_by_name.get(os.path.basename(finding.path), [])
        matches = [path for path in same_name if path.endswith("/" + finding.path)]
        if len(matches) != 1:
            return finding
        return finding._replace(path=matches[0])

    def _with_findings(self, result: Result) -> Result:
        """Any finding may be why it failed, so all are listed, those on changed lines first."""
        found = analysis.in_order(self._findings.get(result.check.name, []))
        if result.passed or not found:
            return result
        found.sort(key=self._is_on_a_changed_line, reverse=True)
        listing = analysis.listed(found, len(found))
        return result._replace(output=f"{listing}\n{result.output}".rstrip())

    def _is_on_a_changed_line(self, finding: Finding) -> bool:
        return self._changed_lines.touch(finding.path, finding.line, finding.end_line)

    @cached_property
    def _changed_lines(self) -> ChangedLines:
        return ChangedLines(Git(self._folder), self._start, self._commit)

    @cached_property
    def _tracked_by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in Git(self._folder)("ls-files", "-z").split("\0"):
            by_name.setdefault(os.path.basename(path), []).append(path)
        return by_name


def in_words(printed: bytes, folder: str) -> bytes:
    """A check's output, with all its findings in place of any SARIF."""
    try:
        output = sarif.split(files.decode(printed))
    except Error:
        return printed
    found = analysis.in_order([finding for log in output.logs for finding in sarif.findings(log, folder)])
    if not found:
        return printed
    return f"{analysis.listed(found, len(found))}\n{output.rest}".encode("utf-8", "replace")


def _reports_in(folder: str) -> dict[str, tuple[int, int]]:
    """Each SARIF file, with what changes when it is written."""
    found = {}
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if name not in (".git", *caches.DEPENDENCY_FOLDERS))
        for name in sorted(names):
            if name.endswith(_SUFFIXES):
                path = os.path.join(parent, name)
                info = os.lstat(path)
                found[path] = (info.st_ctime_ns, info.st_mtime_ns)
    return found
