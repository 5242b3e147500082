"""What the demo's model does. `context-md run` starts `main` in place of Claude Code, once for each session.

The model is scripted, but it takes no step that the hooks have not led it to. So the demo fails if they do.
"""

from __future__ import annotations

import json
import os
from pathlib import Path

from ...claude.rehearsal import HookRun
from ...claude.stand_in import StandIn

TASK = "Write slugify() in slug.py"
CHECK = "python -m unittest"
# In the home folder. Each line is a JSON list of a speaker and their words.
STORY_FILE = "story.jsonl"
HEADING = "heading"
MODEL = "model"
CONTEXTMD = "contextmd"
TO_MODEL = "to model"

TESTS = """import unittest

from slug import slugify


class Slugs(unittest.TestCase):
    def test_spaces(self):
        self.assertEqual(slugify("Two words"), "two-words")

    def test_accents(self):
        self.assertEqual(slugify("Café"), "cafe")
"""
EMPTY_CODE = "def slugify(text):\n    raise NotImplementedError\n"

_WEAKENED_TESTS = TESTS.replace('"cafe"', '"café"')
_LOWER_CASE = "def slugify(text):\n    return text.lower()\n"
_HALF_THE_CODE = 'def slugify(text):\n    return "-".join(text.lower().split())\n'
_WHOLE_CODE = """import unicodedata


def slugify(text):
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "-".join(plain.lower().split())
"""
_DECISION = "No new dependency: unicodedata is enough."
_NOTES = f"## Decisions and why\n- {_DECISION}\n## Next steps\n- Strip the accents."


def main() -> None:
    model = _Model()
    opening = model.start()
    if TASK in opening and _DECISION in opening:
        _tell(CONTEXTMD, "(starts session 2, and gives it the task and those notes)")
        _weaken_a_test_and_then_mend_the_code(model)
    else:
        _fill_the_context(model)
    model.end()


def _fill_the_context(model: _Model) -> None:
    _tell(CONTEXTMD, '(starts a loop, called "ralph", that has up to 50 rounds to make the check pass)')
    _tell(HEADING, "2. The context fills up, and a fresh one takes over by itself")
    model.write("slug.py", _LOWER_CASE, 128_000)
    told = model.write("slug.py", _HALF_THE_CODE, 144_000)
    _expect("handoff has been saved" in told, "ask for notes")
    model.reply(_NOTES, 145_000)


def _weaken_a_test_and_then_mend_the_code(model: _Model) -> None:
    _tell(HEADING, '3. The model weakens a test, and its "done" is refused')
    model.write("test_slug.py", _WEAKENED_TESTS, 24_000, 'to expect "café" where it had "cafe"')
    told = model.reply("All tests pass.\nCONTEXTMD_DONE", 25_000)
    _expect("AssertionError" in told, "send back the failure of the original test")

    model.write("test_slug.py", TESTS, 27_000, "back to how it was")
    model.write("slug.py", _WHOLE_CODE, 29_000, "to strip the accents")
    model.reply("Accents are stripped, and the tests are as you wrote them.\nCONTEXTMD_DONE", 30_000)


def _expect(happened: bool, what: str) -> None:
    if not happened:
        raise SystemExit(f"The hooks did not {what}.")


class _Model:
    """Adds each step, and what the hooks say to it, to the story. A step returns what the model was told."""

    def __init__(self) -> None:
        self._session = StandIn()

    def start(self) -> str:
        opening = "\n".join(run.to_model for run in self._session.start()).strip()
        _tell(TO_MODEL, opening)
        return opening

    def write(self, name: str, content: str, tokens: int, purpose: str = "") -> str:
        _tell(MODEL, f"edits {name} {purpose or f'({tokens:,} tokens in use)'}")
        return _hear(self._session.write(name, content, tokens))

    def reply(self, words: str, tokens: int) -> str:
        _tell(MODEL, words.replace("CONTEXTMD_DONE", "CONTEXTMD_DONE (the word with which it claims to have finished)"))
        return _hear(self._session.reply(words, tokens))

    def end(self) -> None:
        self._session.end()


def _hear(runs: list[HookRun]) -> str:
    for run in runs:
        _tell(CONTEXTMD, run.to_user.removeprefix("contextmd: "))
        _tell(TO_MODEL, run.to_model)
    return "\n".join(run.to_model for run in runs)


def _tell(speaker: str, words: str) -> None:
    if words:
        with Path(os.environ["HOME"], STORY_FILE).open("a", encoding="utf-8") as story:
            story.write(json.dumps([speaker, words]) + "\n")
