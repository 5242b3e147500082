"""What every command has: an example in its help, `-v` and `-q`."""

from __future__ import annotations

from typing import Any

import click

_chosen = {"level": 0}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
claude_option = click.option("--claude", metavar="PATH", default="claude", help="The Claude Code program to use.")


def level() -> int:
    """1 with -v, -1 with -q."""
    return _chosen["level"]


def _level_option(names: list[str], value: int, meaning: str) -> click.Option:
    def choose(ctx: click.Context, parameter: click.Parameter, given: bool) -> None:
        if given:
            _chosen["level"] = value

    return click.Option(names, is_flag=True, expose_value=False, callback=choose, help=meaning)


class Command(click.Command):
    def __init__(self, *args: Any, example: str, literal_arguments: int = 0, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.example = example
        self._literal_arguments = literal_arguments
        self.params += [
            _level_option(["-v", "--verbose"], 1, "Show more detail."),
            _level_option(["-q", "--quiet"], -1, "Print only results and errors."),
        ]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A command that takes any text reads it as text even if it begins with a hyphen."""
        count = self._literal_arguments
        if count and len(args) >= count and not args[0].startswith("-") and "--" not in args[:count]:
            args = [*args[count:], "--", *args[:count]]
        return super().parse_args(ctx, args)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(f"\nExample:\n  {self.example}\n")


class Group(Command, click.Group):
    command_class = Command
    group_class = type
