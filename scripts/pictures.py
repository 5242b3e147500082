"""Draws the pictures in docs/. It needs Chromium, and what scripts/test installs.

Run it as `.venv/bin/python -m scripts.pictures [demo] [report] [dashboard]`. With no name it draws them all.
"""

from __future__ import annotations

import html
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from contextmd_hooks.issues.store.repo import Repo
from tests.support import backdating, browser, night
from tests.support.model import CURRENT, Host
from tests.support.world import ROOT, World

_TERMINAL = """<body style="margin:0"><pre style="margin:0; padding:20px 24px; background:#15181e; color:#c9cfdb;
font:14px/1.4 'DejaVu Sans Mono', monospace; white-space:pre-wrap">{}</pre>"""


def _demo(world: World) -> str:
    lines = ["$ ./bin/context-md demo", *world.cli("demo").stdout.splitlines()]
    style = "color:#8ab4ff; font-weight:bold"
    return _TERMINAL.format(
        "\n".join(f'<span style="{style * line[:1].isdigit()}">{html.escape(line)}</span>' for line in lines)
    )


def _site(world: World) -> Path:
    world.project = world.project.rename(world.folder / "ledger")
    world.git("init", "-q")
    world.commit({"README.md": ""})
    os.environ.update(world.env, GIT_AUTHOR_NAME="worker-1")
    backdating.ten_weeks(Repo(str(world.project)))
    subprocess.run([ROOT / "bin/context-md", "dashboard", "--html", "site"], cwd=world.project, check=True)
    return Path(world.project, "site/index.html")


def _report(folder: Path) -> Path:
    folder.mkdir()
    world = World(folder)
    world.project = world.project.rename(folder / "ledger")
    world.git("init", "-q")
    host = Host(world, CURRENT)
    try:
        night.play(host)
    finally:
        host.close()
    world.cli("runs", "show", "--html", folder / "report.html")
    return folder / "report.html"


def main() -> None:
    wanted = sys.argv[1:] or ["demo", "report", "dashboard"]
    with tempfile.TemporaryDirectory() as folder, browser.chromium() as chromium:
        world = World(Path(folder).resolve())
        if "demo" in wanted:
            page = chromium.new_page(viewport={"width": 980, "height": 200})
            page.set_content(_demo(world))
            page.screenshot(path=ROOT / "docs/demo.png", full_page=True)
        page = chromium.new_page(viewport={"width": 1100, "height": 200})
        if "report" in wanted:
            page.goto(_report(world.folder / "night").as_uri())
            page.screenshot(path=ROOT / "docs/report.png", full_page=True)
        if "dashboard" in wanted:
            page.goto(_site(world).as_uri())
            page.screenshot(path=ROOT / "docs/dashboard.png", full_page=True)


if __name__ == "__main__":
    main()
