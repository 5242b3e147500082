"""Reading the findings in SARIF 2.1, the format that linters and security scanners share."""

from __future__ import annotations

import json
import os
import posixpath
import re
from typing import Any, NamedTuple
from urllib.parse import unquote

from ...core import redact, text
from ...core.errors import Error
from ...core.fastjson import count, mapping, objects

_Object = dict[str, Any]

_START_OF_OBJECT = re.compile(r"^\ufeff?(?=\{)", re.MULTILINE)
_SIGN_OF_SARIF = re.compile(r'"\$schema"\s*:\s*"[^"]*sarif|"version"\s*:\s*"2\.1\.0"\s*,\s*"runs"|"driver"\s*:\s*\{')
# Before a Windows drive, the slash goes too.
_FILE_SCHEME = re.compile(r"^file:(?://(?:localhost)?)?(?:/(?=[A-Za-z]:))?")
_ARGUMENT = re.compile(r"\{(\d{1,4})\}|\{\{|\}\}")
_NOT_PROBLEMS = ("pass", "notApplicable")
_NOT_ACCEPTED = ("rejected", "underReview")
_MAX_MESSAGE_LENGTH = 300


class Finding(NamedTuple):
    # From the top of the worktree. Empty if the tool names no file.
    path: str
    # Both are 0 if it is about the whole file.
    line: int
    end_line: int
    rule: str
    level: str
    message: str
    tool: str

    def in_words(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return ": ".join(part for part in (text.line(place, 300), self.rule, self.message) if part)


class Output(NamedTuple):
    """What a command printed."""

    logs: list[_Object]
    rest: str


def parse(content: str) -> _Object:
    try:
        log = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise Error(f"it is not valid JSON: {error}") from None
    return _checked(log)


def split(printed: str) -> Output:
    """Take the logs out of a command's output. A script may print other things too, or run several tools."""
    if '"runs"' not in printed:
        return Output([], printed)
    logs = []
    rest = ""
    position = 0
    for start in _START_OF_OBJECT.finditer(printed):
        if start.start() < position:
            continue
        try:
            value, end = json.JSONDecoder().raw_decode(printed, start.end())
        except (ValueError, RecursionError) as error:
            if _SIGN_OF_SARIF.search(printed, start.end(), getattr(error, "pos", start.end())):
                raise Error(f"it is not valid JSON: {error}") from None
            continue
        if isinstance(value.get("runs"), list) and _SIGN_OF_SARIF.search(printed, start.end(), end):
            logs.append(_checked(value))
            rest += printed[position : start.start()]
            position = end
    return Output(logs, rest + printed[position:])


def _checked(log: object) -> _Object:
    fields = mapping(log)
    if not isinstance(fields.get("runs"), list):
        raise Error('it has no list of "runs", so it is not SARIF')
    if not _string(fields.get("version")).startswith("2.1"):
        raise Error("its version is not SARIF 2.1")
    return fields


def findings(log: _Object, folder: str) -> list[Finding]:
    """One for each place of each result that is not suppressed. `folder` is the worktree that the tool ran in."""
    found = []
    for fields in objects(log["runs"]):
        run = _Run(fields, folder)
        for result in objects(fields.get("results")) + _tool_errors(fields):
            if _is_a_problem(result):
                found += run.findings_of(result)
    return found


def _tool_errors(run: _Object) -> list[_Object]:
    """These have the shape of results. ESLint reports a file that it cannot parse in no other way."""
    notifications = []
    for invocation in objects(run.get("invocations")):
        notifications += objects(invocation.get("toolExecutionNotifications"))
        notifications += objects(invocation.get("toolConfigurationNotifications"))
    return [notification for notification in notifications if notification.get("level") == "error"]


def _is_a_problem(result: _Object) -> bool:
    if result.get("kind") in _NOT_PROBLEMS or result.get("baselineState") == "absent":
        return False
    return all(suppression.get("status") in _NOT_ACCEPTED for suppression in objects(result.get("suppressions")))


class _Run:
    """One tool's run, which holds the rules, files and folders that its results refer to."""

    def __init__(self, fields: _Object, folder: str) -> None:
        self._folder = folder
        self._artifacts = objects(fields.get("artifacts"))
        self._bases = mapping(fields.get("originalUriBaseIds"))
        tool = mapping(fields.get("tool"))
        self._driver = mapping(tool.get("driver"))
        self._extensions = objects(tool.get("extensions"))
        self._rules = {}
        for component in (*self._extensions, self._driver):
            self._rules.update({_string(rule.get("id")): rule for rule in objects(component.get("rules"))})

    def findings_of(self, result: _Object) -> list[Finding]:
        rule_id = self._rule_id(result)
        rule = self._rules.get(rule_id, {})
        level = result.get("level") or mapping(rule.get("defaultConfiguration")).get("level") or "warning"
        message = self._message(mapping(result.get("message")), rule).replace(self._folder + os.sep, "")

        found = []
        for location in objects(result.get("locations")) or [{}]:
            physical = mapping(location.get("physicalLocation"))
            line, end_line = _lines(mapping(physical.get("region")))
            finding = Finding(
                path=self._path(mapping(physical.get("artifactLocation"))),
                line=line,
                end_line=end_line,
                rule=text.line(rule_id, 150),
                level=text.line(_string(level)),
                message=text.line(redact.redact(message), _MAX_MESSAGE_LENGTH),
                tool=text.line(_string(self._driver.get("name"))),
            )
            found.append(finding)
        return found

    def _rule_id(self, result: _Object) -> str:
        reference = mapping(result.get("rule") or result.get("descriptor"))
        named = _string(result.get("ruleId") or reference.get("id"))
        if named:
            return named
        extension = _at(self._extensions, mapping(reference.get("toolComponent")).get("index"))
        rules = objects((extension or self._driver).get("rules"))
        return _string(_at(rules, result.get("ruleIndex", reference.get("index"))).get("id"))

    def _message(self, message: _Object, rule: _Object) -> str:
        by_id = mapping(self._driver.get("globalMessageStrings")) | mapping(rule.get("messageStrings"))
        candidates = (message, by_id.get(_string(message.get("id"))), rule.get("shortDescription"))
        wordings = [_string(mapping(candidate).get("text")) for candidate in candidates]
        wording = next(filter(None, wordings), "")
        arguments = message.get("arguments")
        if not isinstance(arguments, list):
            return wording
        return _ARGUMENT.sub(lambda match: _argument(match, arguments), wording)

    def _path(self, artifact: _Object) -> str:
        if "uri" not in artifact:
            artifact = mapping(_at(self._artifacts, artifact.get("index")).get("location"))
        written = _FILE_SCHEME.sub("", self._full_uri(artifact))
        if not written:
            return ""
        path = os.path.join(self._folder, written)
        if not os.path.exists(path):  # some tools do not encode, and a file's name may hold a percent sign
            path = os.path.join(self._folder, unquote(written))
        return os.path.normpath(path).removeprefix(self._folder + os.sep).replace(os.sep, "/")

    def _full_uri(self, artifact: _Object) -> str:
        """A base may have a base. One that the log does not define, such as %SRCROOT%, is the worktree."""
        uri = _string(artifact.get("uri"))
        bases = dict(self._bases)
        while uri and not uri.startswith(("file:", "/")) and _string(artifact.get("uriBaseId")) in bases:
            artifact = mapping(bases.pop(_string(artifact.get("uriBaseId"))))
            uri = posixpath.join(_string(artifact.get("uri")), uri)
        return uri


def _lines(region: _Object) -> tuple[int, int]:
    first = count(region.get("startLine"))
    if not first:
        return 0, 0
    last = count(region.get("endLine"))
    if region.get("endColumn") == 1:  # the end is exclusive, so nothing of that line is in the region
        last -= 1
    return first, max(first, last)


def _argument(match: re.Match[str], arguments: list[object]) -> str:
    if match[1] is None:
        return match[0][0]  # a doubled brace
    index = int(match[1])
    return str(arguments[index]) if index < len(arguments) else match[0]


def _at(items: list[_Object], index: object) -> _Object:
    if isinstance(index, int) and 0 <= index < len(items):
        return items[index]
    return {}


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""
