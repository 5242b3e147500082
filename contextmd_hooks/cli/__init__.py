"""The `context-md` command: one small module for each command group."""

import gc
import sys


def main() -> None:
    # The status line runs after every message, which is too often to load click. So each path imports only its own.
    if sys.argv[1:] == ["statusline"]:
        from .sessions import statusline

        statusline.main()  # ends the process

    # The collector would walk every issue of a large store again and again while they are being read.
    gc.set_threshold(200_000)
    from .app import run

    run()
