"""What every command has: an example in its help, `-v` and `-q`. Also the options that several share."""

from __future__ import annotations

import re
from typing import Any

import click

_DURATION_PART = r"(\d+(?:\.\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\s*"
_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}

_chosen = {"level": 0}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
claude_option = click.option("--claude", metavar="PATH", default="claude", help="The Claude Code program to use.")


def level() -> int:
    """1 with -v, -1 with -q, and otherwise 0."""
    return _chosen["level"]


def _level_option(names: list[str], value: int, meaning: str) -> click.Option:
    def choose(ctx: click.Context, parameter: click.Parameter, given: bool) -> None:
        if given:
            _chosen["level"] = value

    return click.Option(names, is_flag=True, expose_value=False, callback=choose, help=meaning)


def duration(given: str) -> float:
    """The seconds in a length of time such as 8h, 90m or 1h30m. It serves as an option's type."""
    words = given.strip().lower()
    seconds = sum(float(number) * _UNIT_SECONDS[unit[0]] for number, unit in re.findall(_DURATION_PART, words))
    if not re.fullmatch(f"(?:{_DURATION_PART})+", words) or not seconds:
        raise click.BadParameter(f"{given!r} is not a length of time. Write it as 8h, 90m or 1h30m.")
    return seconds


class Command(click.Command):
    """The first `literal_arguments` arguments are read as text, even if a later one of them begins with a hyphen."""

    def __init__(self, *args: Any, example: str, literal_arguments: int = 0, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.example = example
        self._literal_arguments = literal_arguments
        self.params += [
            _level_option(["-v", "--verbose"], 1, "Show more detail."),
            _level_option(["-q", "--quiet"], -1, "Print only results and errors."),
        ]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        count = self._literal_arguments
        if count and len(args) >= count:
            literal = args[:count]
            starts_with_an_option = literal[0].startswith("-")
            if not starts_with_an_option and "--" not in literal:
                args = [*args[count:], "--", *literal]
        return super().parse_args(ctx, args)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(f"\nExample:\n  {self.example}\n")


class Group(Command, click.Group):
    command_class = Command
    group_class = type  # click's way to say that subgroups are of this class too


class _Number(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "number"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> int:
        digits = str(value).strip().removeprefix("#")
        if not digits.isdecimal():
            self.fail(f"{value!r} is not an issue number.", param, ctx)
        return int(digits)


class _Numbers(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "numbers"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> list[int]:
        words = str(value).replace(",", " ").split() or [""]
        return [NUMBER.convert(word, param, ctx) for word in words]


NUMBER = _Number()
NUMBERS = _Numbers()


def joined(lists: tuple[list[int], ...]) -> list[int]:
    """The values of a repeated option of NUMBERS."""
    return [number for numbers in lists for number in numbers]
