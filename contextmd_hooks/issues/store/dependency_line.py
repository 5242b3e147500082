"""The line of a body that `--depends-on` writes. Dependencies live in the body, which is how GitHub gets them."""

from __future__ import annotations

import re

from . import issue_numbers

_LINE = re.compile(r"\ADepends on #\d+(?:, #\d+)*\.(?:\n+|\Z)")


def with_numbers(body: str, added: list[int], removed: list[int]) -> str:
    line = _LINE.match(body)
    listed = [int(number) for number in issue_numbers.NUMBER.findall(line[0])] if line else []
    rest = body[line.end() :] if line else body

    numbers = [number for number in dict.fromkeys([*listed, *added]) if number not in removed]
    if not numbers:
        return rest
    new_line = "Depends on " + ", ".join(f"#{number}" for number in numbers) + "."
    return f"{new_line}\n\n{rest}" if rest else new_line
