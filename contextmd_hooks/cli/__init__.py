"""The `context-md` command: one small module for each command group."""

import sys


def main() -> None:
    if sys.argv[1:] == ["statusline"]:  # too frequent to pay for click
        from . import statusline

        statusline.main()
    from .app import run

    run()
