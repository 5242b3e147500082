"""Recognising the commands that build, test or lint, and whether one does all that another does. No I/O."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

_SEPARATOR = re.compile(r"&&|\|\|?|;|\n")
# Quoted text with spaces in it, such as a commit's message, is no command.
_QUOTED_WORDS = re.compile(r""""[^"]*"|'[^']*'""")
# An option that leaves tests out narrows a command as an operand does.
_NO_OPERAND = re.compile(r"-(?!-ignore|-deselect|-exclude)|\w+=|\d+s?$|\.$")
_REDIRECTION_OR_SETTING = re.compile(r"\d*[<>]+\s*\S+|\s(?:-[npcj]|--(?:tb|color|reporter|config))\s+\S+")
# These only start the program that follows.
_LAUNCHER = re.compile(r"time|env|sudo|timeout|npx|bunx|uvx?|poetry|pipenv|bundle|exec|run|python[\d.]*|(?:ba)?sh")
# With no target, these do one job of many.
_BUILD_TOOL = re.compile(r"make|just|gradlew?|mvnw?|bazel|cmake|ninja|rake")
_CHECKER = re.compile(r"tox|nox|ruff|mypy|pyright|tsc|jest|mocha|rspec|phpunit|biome|playwright|\w*(?:test|lint)")
_TASK_RUNNER = re.compile(
    r"npm|pnpm|yarn|bun|deno|node|cargo|go|dotnet|swift|mix|mise|task|turbo|nx|flutter|docker|zig"
)
_CHECK_WORD = re.compile(
    r"(?<![a-z])(?:tests?|build|lint|(?:type)?checks?|clippy|compile|verify|vet|ci|e2e|quality)(?![a-z])"
)
_RUNS_NOTHING = re.compile(r"\s--(?:help|version|collect-only|co|no-run|dry-run|list\w*)\b")


class Check(NamedTuple):
    # Where a `cd` in the same line has led. Empty if there was none.
    folder: str
    program: str
    # Its arguments other than options, such as a subcommand and the tests to run.
    operands: tuple[str, ...]

    def covers(self, other: Check) -> bool:
        """Whether it runs all that the other does, as `pytest tests` does of `pytest -x tests/test_a.py`."""
        is_elsewhere = self.folder and other.folder and self.folder != other.folder
        if self.program != other.program or is_elsewhere:
            return False
        if _BUILD_TOOL.fullmatch(self.program):
            return set(other.operands) <= set(self.operands) if other.operands else not self.operands
        ours = [operand.removesuffix(":fix") for operand in self.operands]
        return all(any(theirs.startswith(operand) for theirs in other.operands) for operand in ours)


def checks_in(command: str) -> list[Check]:
    checks = []
    folder = ""
    unquoted = _QUOTED_WORDS.sub(_one_word_or_nothing, command.partition("<<")[0])
    for part in _SEPARATOR.split(unquoted):
        bare = _REDIRECTION_OR_SETTING.sub("", part).strip("( )")
        words = [word for word in bare.split() if not _NO_OPERAND.match(word)]
        while words and _LAUNCHER.fullmatch(os.path.basename(words[0])):
            words.pop(0)
        if words[:1] == ["cd"]:
            folder = os.path.basename(words[-1].rstrip("/"))
        elif words and _is_check(words[0], words[1:]) and not _RUNS_NOTHING.search(part):
            operands = [word.removeprefix("./").removesuffix("...") for word in words[1:] if word != "run"]
            checks.append(Check(folder, os.path.basename(words[0]), tuple(filter(None, operands))))
    return checks


def _one_word_or_nothing(quoted: re.Match[str]) -> str:
    inside = quoted.group()[1:-1]
    return inside if re.fullmatch(r"[^\s|;&]*", inside) else ""


def _is_check(program: str, operands: list[str]) -> bool:
    name = os.path.basename(program)
    if _TASK_RUNNER.fullmatch(name):
        return bool(_CHECK_WORD.search(" ".join(operands[:4])))
    if program == "test":  # the shell's own
        return False
    last_two_names = "/".join(program.split("/")[-2:])
    return bool(_BUILD_TOOL.fullmatch(name) or _CHECKER.fullmatch(name) or _CHECK_WORD.search(last_two_names))
