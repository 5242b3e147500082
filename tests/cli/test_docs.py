import re
import shlex

import click
import pytest

from contextmd_hooks.cli.app import app
from contextmd_hooks.core.settings_table import TABLE
from scripts import reference

from ..support.world import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_references_are_current(page):
    assert (ROOT / page).read_text() == reference.PAGES[page](), "run: .venv/bin/python -m scripts.reference"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_commands_and_settings_in_the_docs_exist(page):
    content = page.read_text()
    for target, anchor in re.findall(
        r"(?:\]\(|src=\")(?!http)([^)#\"]+)#?([^)\"]*)", re.sub(r"(?s)```.*?```", "", content)
    ):
        linked = page.parent / target
        assert linked.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", linked.read_text()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings], anchor
    for line in re.findall(r"(?m)(?:^|`)context-md ([a-z][^`\n#\\]*)", content):
        command, words = app, shlex.split(line.partition(" -- ")[0])
        while isinstance(command, click.Group) and words:
            command = command.get_command(click.Context(command), words.pop(0))
        assert command and {w for w in words if w.startswith("--")} <= {o for p in command.params for o in p.opts}, line
    sections = {key.partition(".")[0] for key in TABLE if "." in key}
    named = {key for key in re.findall(r"`(\w+\.\w+)`", content) if key.partition(".")[0] in sections}
    assert {key for key in named if not key.endswith(".json")} <= TABLE.keys()


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(re.findall(r"\((docs/[\w.]+)\)", PAGES[0].read_text()))
