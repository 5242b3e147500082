"""Line coverage from a Cobertura or LCOV report."""

from __future__ import annotations

import re
from typing import NamedTuple
from xml.etree import ElementTree

from ...core import files
from ...core.errors import Error

USUAL_PLACES = ("coverage.xml", "lcov.info", "coverage.lcov", "coverage/lcov.info", "coverage/cobertura-coverage.xml")
_MAX_REPORT_BYTES = 64 * 2**20


class _Lines(NamedTuple):
    covered: float
    total: float


def percent(path: str) -> float:
    content = (files.read_text(path, _MAX_REPORT_BYTES) or "").lstrip()
    try:
        lines = _cobertura(content) if content.startswith("<") else _lcov(content)
    except (ValueError, KeyError, StopIteration, ElementTree.ParseError):
        raise Error("it is neither Cobertura nor LCOV") from None

    if not lines.total or not 0 <= lines.covered <= lines.total:
        raise Error("it counts no lines")
    return 100 * lines.covered / lines.total


def _cobertura(content: str) -> _Lines:
    """The totals are on the root element, so only the start of the file is parsed."""
    start = re.sub(r"^<\?xml[^>]*>", "", content[:8192])
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(["start"])
    parser.feed(start)
    root = next(event[-1] for event in parser.read_events())

    attributes = getattr(root, "attrib", {})
    if "lines-valid" in attributes and "lines-covered" in attributes:
        return _Lines(float(attributes["lines-covered"]), float(attributes["lines-valid"]))
    rate = float(attributes["line-rate"].replace(",", "."))
    return _Lines(rate, 1.0)


def _lcov(content: str) -> _Lines:
    """Each source file (SF) has totals of lines hit (LH) and found (LF), or else only a count for each line (DA)."""
    if "SF:" not in content:
        raise ValueError
    totals = _Lines(_lcov_sum(content, "LH"), _lcov_sum(content, "LF"))
    if totals.total:
        return totals

    counts = re.findall(r"(?m)^\s*DA:\d+,\s*(\d+)", content)
    covered = sum(count != "0" for count in counts)
    return _Lines(covered, len(counts))


def _lcov_sum(content: str, tag: str) -> int:
    return sum(int(number) for number in re.findall(rf"(?m)^\s*{tag}:\s*(\d+)", content))
