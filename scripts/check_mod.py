"""Lints the mod, and checks it against the types that Claude Code writes when a terminal session loads it."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.model import CURRENT, Host, Terminal
from tests.support.world import ROOT, World

TOOLS = ROOT / ".cache"


def write_types() -> None:
    types = ROOT / ".claude-plugin/types/claude-code/index.d.ts"
    types.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        host = Host(World(Path(folder).resolve()), CURRENT)
        terminal = Terminal(host, f"{folder}/tmux")
        try:
            terminal.open("--plugin-dir", ROOT)
            terminal.type("hello")
            terminal.see("Hello.")
            terminal.until(types.exists)
            terminal.type("/exit")
            terminal.until(lambda: not terminal.screen())
        finally:
            terminal.close()
            host.close()


def main() -> int:
    write_types()
    checks = [
        [TOOLS / "biome/node_modules/.bin/biome", "ci", "--error-on-warnings", "."],
        [TOOLS / "typescript/node_modules/.bin/tsc", "--project", "."],
    ]
    codes = [subprocess.run(check, cwd=ROOT / "mod", check=False).returncode for check in checks]
    return int(any(codes))


if __name__ == "__main__":
    sys.exit(main())
