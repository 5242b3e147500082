"""The `context-md` command: one small module for each command group."""


def main() -> None:
    from .app import run

    run()
