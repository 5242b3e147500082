"""One spelling for names that people write in many ways, so that they can be compared."""

from __future__ import annotations

import re

# A pattern for numbers such as 3, 03, 3a and 3.1.
PHASE_NUMBER = r"\d{1,6}[a-z]?(?:\.\d{1,6})*"
# A pattern for ids such as AUTH-01, API-V2-3 and UI-1.2.
REQUIREMENT_ID = r"(?<![\w-])[A-Z][A-Z0-9]{0,15}(?:-[A-Z][A-Z0-9]{0,15}){0,3}-\d{1,6}(?:\.\d+|[a-z])?(?!\w)"


def field_name(name: str) -> str:
    """`Stopped at`, `stopped_at` and `STOPPED  AT` are one field."""
    spaced = name.lower().replace("_", " ").replace("-", " ")
    return " ".join(spaced.split())


def phase_id(given: str) -> str:
    """`03`, `3` and `03-auth` are one phase; `3.10` is not `3.1`."""
    given = re.sub(r"^phase[\s-]*", "", given.strip().lower())
    number = re.match(rf"{PHASE_NUMBER}(?!\w)", given)
    if not number:
        return slug(given)
    return ".".join(_without_leading_zeros(part) for part in number.group().split("."))


def phase_order(phase_id: str) -> list[tuple[int, str]]:
    """Sorts 2, 2.1, 2a, 10."""
    return [(int(digits), letter) for digits, letter in re.findall(r"(\d+)([a-z]?)", phase_id)]


def _without_leading_zeros(number: str) -> str:
    return re.sub(r"^0+(?=\d)", "", number)


def words(text: str) -> list[str]:
    """The runs of letters and digits."""
    return re.findall(r"[^\W_]+", text)


def slug(name: str) -> str:
    return "-".join(words(name.lower()))[:50].strip("-")
