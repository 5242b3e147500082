"""`context-md demo`. The user and the model are scripted; every hook line is real output."""

from __future__ import annotations

import subprocess
import tempfile
import textwrap
from pathlib import Path

import click

from ...claude.rehearsal import HookRun, Rehearsal
from ...core.errors import Error
from ..options import Command, level
from ..output import show

_TASK = "Add a slugify() helper with tests. Keep accents readable."
_SPEAKER_WIDTH = 12
_TEXT_WIDTH = 88


@click.command(cls=Command, example="context-md demo")
def demo() -> None:
    """Play a scripted session through the real hooks, in a temporary repository.

    It needs no account and changes nothing of yours. -v also prints all that the model is told.
    """
    with tempfile.TemporaryDirectory(prefix="contextmd-demo-") as folder:
        session = _ShownSession(Path(folder).resolve())
        _fill_the_context(session)
        _resume(session)
        _run_a_checked_loop(session)
    show("\nTo use it in Claude Code: context-md install", bold=True)


def _fill_the_context(session: _ShownSession) -> None:
    show("\n1. The context fills up", bold=True)
    session.start()
    session.user_types(_TASK)
    session.model_writes("slug.py", "def slugify(text):\n    return text.lower()\n", 60_000)
    session.model_writes("test_slug.py", "from slug import slugify\nassert slugify('A b') == 'a-b'\n", 128_000)
    session.model_writes("NOTES.md", "Accents: use NFKD.\n", 144_000)
    session.model_replies("Remaining: turn spaces into hyphens, then strip accents with NFKD.", 145_000)


def _resume(session: _ShownSession) -> None:
    show("\n2. A fresh context picks the work up, with nothing typed", bold=True)
    runs = session.user_clears()
    _expect(any(_TASK in run.wakes_with for run in runs), "wake the model with the task")
    session.show_model("(woken, with the request, its notes and the git status)")


def _run_a_checked_loop(session: _ShownSession) -> None:
    show("\n3. A loop ends only when its check passes", bold=True)
    session.user_types('ralph: finish slugify --until "sh check.sh"')

    session.model_writes("slug.py", "def slugify(text):\n    return text.lower().replace(' ', '_')\n", 30_000)
    runs = session.model_replies("That should do it.\nCONTEXTMD_DONE", 31_000)
    _expect(any("AssertionError" in run.to_model for run in runs), "send the failure back")
    session.show_model("(sent back, with the failing output)")

    session.model_writes("slug.py", "def slugify(text):\n    return '-'.join(text.lower().split())\n", 33_000)
    runs = session.model_replies("Fixed: hyphens, not underscores.\nCONTEXTMD_DONE", 34_000)
    _expect(any("verified by" in run.to_user for run in runs), "end the loop")


def _expect(happened: bool, what: str) -> None:
    if not happened:
        raise Error(f"The hooks did not {what}.", "context-md demo -v")


class _ShownSession:
    """A rehearsal that prints each step, and what the hooks say to it. `tokens` is how much context is in use."""

    def __init__(self, home: Path) -> None:
        self._rehearsal = Rehearsal(home)
        self._project = self._rehearsal.project
        subprocess.run(["git", "init", "-q", "-b", "main"], cwd=self._project, env=self._rehearsal.env, check=True)
        (self._project / "check.sh").write_text('"$CONTEXTMD_PYTHON" -B test_slug.py\n', encoding="utf-8")

    def start(self) -> None:
        self._show_answers(self._rehearsal.fire_start())

    def user_types(self, prompt: str) -> None:
        self._show_line("you", prompt, "cyan")
        self._show_answers(self._rehearsal.fire_prompt(prompt))
        self._rehearsal.record_prompt(prompt)

    def user_clears(self) -> list[HookRun]:
        self._show_line("you", "/clear", "cyan")
        runs = self._rehearsal.fire_clear()
        self._show_answers(runs)
        return runs

    def model_writes(self, name: str, content: str, tokens: int) -> None:
        self.show_model(f"writes {name} ({tokens:,} tokens in use)")
        path = self._project / name
        path.write_text(content, encoding="utf-8")
        self._rehearsal.record_write(path, tokens)
        self._show_answers(self._rehearsal.fire_tool_batch())

    def model_replies(self, reply: str, tokens: int) -> list[HookRun]:
        self.show_model(reply)
        self._rehearsal.record_reply(reply, tokens)
        runs = self._rehearsal.fire_stop(reply)
        self._show_answers(runs)
        return runs

    def show_model(self, text: str) -> None:
        self._show_line("model", text, "green")

    def _show_answers(self, runs: list[HookRun]) -> None:
        for run in runs:
            if run.to_user:
                self._show_line("contextmd", run.to_user.removeprefix("contextmd: "), "yellow")
            if run.to_model and level() > 0:
                self._show_line("to model", run.to_model, "blue")

    def _show_line(self, speaker: str, text: str, colour: str) -> None:
        text = text.replace(f"{self._project}/", "").replace(str(self._project), ".")
        rows = []
        for paragraph in text.split("\n"):
            rows += textwrap.wrap(paragraph, _TEXT_WIDTH, break_on_hyphens=False)

        label = f"{speaker:>{_SPEAKER_WIDTH}}  "
        line_break = "\n" + " " * len(label)
        show(label + line_break.join(rows), colour)
