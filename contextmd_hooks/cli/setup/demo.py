"""`context-md demo`. The model is scripted. The run, the hooks, the checks and the report are real."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import click

from ...claude import rehearsal, tool_approval
from ...core import files
from ...core.errors import Error
from ...core.git import OWN_IDENTITY
from ..options import Command, level
from ..output import show
from . import demo_story

_YOU = "you"
_COLOURS = {_YOU: "cyan", demo_story.MODEL: "green", demo_story.CONTEXTMD: "yellow", demo_story.TO_MODEL: "blue"}
_SPEAKER_WIDTH = 12
_TEXT_WIDTH = 88


@click.command(cls=Command, example="context-md demo")
def demo() -> None:
    """Watch a task cross a full context, a weakened test get caught, and the run's report.

    It is a real run in a temporary repository, with a script in the model's place. It needs no account and changes
    nothing of yours. -v also prints all that the model is told.
    """
    if not shutil.which("git"):
        raise Error("The demo needs git, and found none on PATH.", "Install git, and run it again.")
    with tempfile.TemporaryDirectory(prefix="contextmd-demo-") as folder:
        stage = _Stage(Path(folder).resolve())

        show("\n1. You type one task, and leave", bold=True)
        permissions = tool_approval.EXAMPLE_ARGUMENTS
        stage.show_line(_YOU, f'context-md run "{demo_story.TASK}" --until "{demo_story.CHECK}" \\\n-- {permissions}')
        stage.context_md("run", demo_story.TASK, "--until", demo_story.CHECK, "--", *permissions.split())

        show("\n4. You come back to the report", bold=True)
        stage.show_line(_YOU, "context-md runs show")
        stage.show_report(stage.context_md("runs", "show"))
    show("\nTo do this in a project of yours, follow docs/tutorial.md.", bold=True)


class _Stage:
    """A scratch home with a small project in it, where `claude` is the demo's script."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._project = home / "project"
        self._env = {**rehearsal.scratch_environment(home), **OWN_IDENTITY, "GIT_CONFIG_NOSYSTEM": "1"}
        self._env["TMPDIR"] = str(home)
        self._lines_shown = 0
        self._make_programs()
        self._make_project()

    def _make_programs(self) -> None:
        programs = {
            "claude": _python_calling(demo_story.__name__),
            "python": [sys.executable, "-B"],
            "caffeinate": ["true"],  # a run would ask the system to stay awake
        }
        folder = self._home / "bin"
        folder.mkdir()
        for name, argv in programs.items():
            script = f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n'
            files.write_atomic(str(folder / name), os.fsencode(script), mode=0o700, durable=False)
        self._env["PATH"] = f"{folder}{os.pathsep}{self._env.get('PATH', os.defpath)}"

    def _make_project(self) -> None:
        self._project.mkdir()
        (self._project / "slug.py").write_text(demo_story.EMPTY_CODE, encoding="utf-8")
        (self._project / "test_slug.py").write_text(demo_story.TESTS, encoding="utf-8")
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-q", "-m", "Add the tests of slugify"]):
            self._run(["git", *arguments])

    def context_md(self, *arguments: str) -> str:
        return self._run([*_python_calling("contextmd_hooks.cli"), *arguments])

    def _run(self, argv: list[str]) -> str:
        """Show the story as it grows, and return what the command has printed."""
        output_file = self._home / "output.txt"
        with output_file.open("wb") as output:
            child = subprocess.Popen(
                argv, cwd=self._project, env=self._env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        try:
            while child.poll() is None:
                time.sleep(0.05)
                self._show_story()
        finally:
            child.terminate()  # after Ctrl-C, it must be over before its folder is removed
            child.wait()
        self._show_story()
        printed = output_file.read_text(encoding="utf-8").strip()
        if child.returncode:
            raise Error(f"The demo did not go as it should:\n{printed}", "context-md doctor")
        return printed

    def _show_story(self) -> None:
        story = files.read_text(str(self._home / demo_story.STORY_FILE)) or ""
        whole_lines = story.split("\n")[:-1]
        for speaker, words in map(json.loads, whole_lines[self._lines_shown :]):
            self._lines_shown += 1
            if speaker == demo_story.HEADING:
                show(f"\n{words}", bold=True)
            elif speaker != demo_story.TO_MODEL or level() > 0:
                self.show_line(speaker, words)

    def show_line(self, speaker: str, text: str) -> None:
        rows = []
        for paragraph in self._with_short_paths(text).split("\n"):
            rows += textwrap.wrap(paragraph, _TEXT_WIDTH, break_on_hyphens=False)

        label = f"{speaker:>{_SPEAKER_WIDTH}}  "
        line_break = "\n" + " " * len(label)
        show(label + line_break.join(rows), _COLOURS[speaker])

    def show_report(self, report: str) -> None:
        show(textwrap.indent(self._with_short_paths(report), " " * (_SPEAKER_WIDTH + 2)))

    def _with_short_paths(self, text: str) -> str:
        return text.replace(f"{self._project}/", "").replace(str(self._project), ".")


def _python_calling(module: str) -> list[str]:
    """The command that calls a module's `main`, with the libraries that this process has."""
    path = [os.path.abspath(folder) for folder in sys.path]
    code = f"import sys; sys.path[:] = {path!a}; from {module} import main; main()"
    return [sys.executable, "-I", "-S", "-X", "utf8", "-c", code]
