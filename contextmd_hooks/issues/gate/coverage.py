"""Line coverage from a Cobertura or LCOV report."""

from __future__ import annotations

import re
from xml.etree import ElementTree

from ...core import files
from ...core.errors import Error

USUAL_PLACES = ("coverage.xml", "lcov.info", "coverage.lcov", "coverage/lcov.info", "coverage/cobertura-coverage.xml")


def percent(path: str) -> float:
    content = (files.read_text(path, 64 * 2**20) or "").lstrip()
    try:
        covered, total = _cobertura(content) if content.startswith("<") else _lcov(content)
    except (ValueError, KeyError, StopIteration, ElementTree.ParseError):
        raise Error("it is neither Cobertura nor LCOV") from None
    if not 0 <= covered <= total or not total:
        raise Error("it counts no lines")
    return 100 * covered / total


def _cobertura(content: str) -> tuple[float, float]:
    """The totals are on the root element, so only the start of the file is parsed."""
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(["start"])
    parser.feed(re.sub(r"^<\?xml[^>]*>", "", content[:8192]))
    root = next(event[-1] for event in parser.read_events())
    given = getattr(root, "attrib", {})
    if "lines-valid" in given and "lines-covered" in given:
        return float(given["lines-covered"]), float(given["lines-valid"])
    return float(given["line-rate"].replace(",", ".")), 1.0


def _lcov(content: str) -> tuple[float, float]:
    if "SF:" not in content:
        raise ValueError
    hit, found = (sum(map(int, re.findall(rf"(?m)^\s*{tag}:\s*(\d+)", content))) for tag in ("LH", "LF"))
    if found:
        return hit, found
    counts = re.findall(r"(?m)^\s*DA:\d+,\s*(\d+)", content)
    return sum(count != "0" for count in counts), len(counts)
