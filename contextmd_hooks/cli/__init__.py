"""The `context-md` command: one small module for each command group."""

import gc
import sys


def main() -> None:
    if sys.argv[1:] == ["statusline"]:  # too frequent to pay for click
        from .sessions import statusline

        statusline.main()
    # The collector would walk every issue of a large store again and again while they are being read.
    gc.set_threshold(200_000)
    from .app import run

    run()
