"""`context-md demo`. The user and the model are scripted; every hook line is real output."""

from __future__ import annotations

import subprocess
import tempfile
import textwrap
import uuid
from pathlib import Path

import click

from ...claude.rehearsal import Fired, Rehearsal
from ...core.errors import Error
from ..options import Command, level
from ..output import show

_TASK = "Add a slugify() helper with tests. Keep accents readable."


@click.command(cls=Command, example="context-md demo")
def demo() -> None:
    """Play a scripted session through the real hooks, in a temporary repository.

    It needs no account and changes nothing of yours. -v also prints all that the model is told.
    """
    with tempfile.TemporaryDirectory(prefix="contextmd-demo-") as folder:
        stage = _Stage(Path(folder).resolve())
        _fill_and_resume(stage)
        _checked_loop(stage)
    show("\nTo use it in Claude Code: context-md install", bold=True)


def _fill_and_resume(stage: _Stage) -> None:
    stage.act("The context fills up")
    stage.show(stage.fire("SessionStart", source="startup"))
    stage.user(_TASK)
    stage.write("slug.py", "def slugify(text):\n    return text.lower()\n", 60_000)
    stage.write("test_slug.py", "from slug import slugify\nassert slugify('A b') == 'a-b'\n", 128_000)
    stage.write("NOTES.md", "Accents: use NFKD.\n", 144_000)
    stage.reply("Remaining: turn spaces into hyphens, then strip accents with NFKD.", 145_000)

    stage.act("A fresh context picks the work up, with nothing typed")
    stage.line("you", "/clear", "cyan")
    stage.fire("SessionEnd", reason="clear")
    stage.new_session()
    fired = stage.show(stage.fire("SessionStart", source="clear"))
    stage.expect(any(hook.code == 2 and _TASK in hook.stderr for hook in fired), "wake the model with the task")
    stage.line("model", "(woken, with the request, its notes and the git status)", "green")


def _checked_loop(stage: _Stage) -> None:
    stage.act("A loop ends only when its check passes")
    stage.user('ralph: finish slugify --until "sh check.sh"')
    stage.write("slug.py", "def slugify(text):\n    return text.lower().replace(' ', '_')\n", 30_000)
    fired = stage.reply("That should do it.\nCONTEXTMD_DONE", 31_000)
    stage.expect(any("AssertionError" in hook.to_model for hook in fired), "send the failure back")
    stage.line("model", "(sent back, with the failing output)", "green")
    stage.write("slug.py", "def slugify(text):\n    return '-'.join(text.lower().split())\n", 33_000)
    fired = stage.reply("Fixed: hyphens, not underscores.", 34_000)
    stage.expect(any("verified" in hook.to_user for hook in fired), "end the loop")


class _Stage(Rehearsal):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._acts = 0
        subprocess.run(["git", "init", "-q", "-b", "main"], cwd=self.project, env=self.env, check=True)
        (self.project / "check.sh").write_text('"$CONTEXTMD_PYTHON" -B test_slug.py\n', encoding="utf-8")

    def act(self, title: str) -> None:
        self._acts += 1
        show(f"\n{self._acts}. {title}", bold=True)

    def line(self, who: str, words: str, colour: str) -> None:
        words = words.replace(f"{self.project}/", "").replace(str(self.project), ".")
        wrapped = [part for row in words.split("\n") for part in textwrap.wrap(row, 88, break_on_hyphens=False)]
        show(f"   {who:>9}  " + f"\n{'':14}".join(wrapped), colour)

    def show(self, fired: list[Fired]) -> list[Fired]:
        for hook in fired:
            if hook.to_user:
                self.line("contextmd", hook.to_user.removeprefix("contextmd: "), "yellow")
            if hook.to_model and level() > 0:
                self.line("to model", hook.to_model, "blue")
        return fired

    def user(self, prompt: str) -> None:
        self.line("you", prompt, "cyan")
        self.show(self.fire("UserPromptSubmit", prompt=prompt))
        self.record("user", prompt)

    def write(self, name: str, content: str, tokens: int) -> None:
        self.line("model", f"writes {name} ({tokens:,} tokens in use)", "green")
        (self.project / name).write_text(content, encoding="utf-8")
        given = {"file_path": str(self.project / name)}
        self.record(
            "assistant", [{"type": "tool_use", "id": uuid.uuid4().hex, "name": "Write", "input": given}], tokens
        )
        self.show(self.fire("PostToolBatch", tool_calls=[{"tool_name": "Write", "tool_response": "ok"}]))

    def reply(self, words: str, tokens: int) -> list[Fired]:
        self.line("model", words, "green")
        self.record("assistant", words, tokens)
        return self.show(self.fire("Stop", last_assistant_message=words))

    def expect(self, happened: bool, what: str) -> None:
        if not happened:
            raise Error(f"The hooks did not {what}.", "context-md demo -v")
