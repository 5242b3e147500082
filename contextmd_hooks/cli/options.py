"""What every command has: an example in its help, `-v` and `-q`."""

from __future__ import annotations

from typing import Any

import click

_chosen = {"level": 0}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def level() -> int:
    """1 with -v, -1 with -q."""
    return _chosen["level"]


def _level_option(names: list[str], value: int, meaning: str) -> click.Option:
    def choose(ctx: click.Context, parameter: click.Parameter, given: bool) -> None:
        if given:
            _chosen["level"] = value

    return click.Option(names, is_flag=True, expose_value=False, callback=choose, help=meaning)


class Command(click.Command):
    def __init__(self, *args: Any, example: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.example = example
        self.params += [
            _level_option(["-v", "--verbose"], 1, "Show more detail."),
            _level_option(["-q", "--quiet"], -1, "Print only results and errors."),
        ]

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(f"\nExample:\n  {self.example}\n")


class Group(Command, click.Group):
    command_class = Command
    group_class = type
