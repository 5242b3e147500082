"""A report's figures in words, the same in the terminal and on the page. It does no I/O."""

from __future__ import annotations

import itertools
import time

from ...core import clock, text
from . import needs
from .facts import Facts


def cost(facts: Facts) -> str:
    amount = f"${facts['cost_usd']:,.2f}"
    return f"{amount} (estimated)" if facts["cost_is_estimated"] else amount


def local_time(stamp: str) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(clock.seconds(stamp)))


def changes(stat: Facts) -> str:
    if not stat["files_changed"]:
        return "no file changed"
    return f"{text.plural(stat['files_changed'], 'file')} changed, +{stat['lines_added']:,} -{stat['lines_removed']:,}"


def totals(run: Facts) -> str:
    sessions = text.plural(run["sessions"], "session")
    undone = sum(session["undone"] for session in run["timeline"])
    if undone:
        sessions += f" ({undone} undone)"
    parts = [sessions, clock.length(run["seconds"]), cost(run)]
    if run["changes"]:
        parts.append(changes(run["changes"]))
    return " · ".join(parts)


def outcome(session: Facts) -> str:
    words: str = session["outcome"]
    if session["review"] and session["review"]["findings"]:
        words = "turned down in review"
    if session["result"] and session["outcome"] != "blocked":
        words += f", {session['result']}"
    return f"{words} (undone)" if session["undone"] else words


def spending(session: Facts) -> str:
    parts = [
        clock.length(session["seconds"]),
        cost(session),
        f"{session['tokens']:,} tokens",
        f"context {session['context_used']:.0%} full",
    ]
    return " · ".join(parts)


def checks(session: Facts) -> list[str]:
    """Results that are the same and in a row make one line."""
    lines = []
    for line, same in itertools.groupby(map(_check, session["checks"])):
        times = len(list(same))
        lines.append(f"{line} ({times} times)" if times > 1 else line)
    return lines


def _check(result: Facts) -> str:
    if result.get("refused"):
        return f"sent back: {result['refused']}"
    if result["passed"]:
        return f"passed: {result['summary'].removesuffix(' exited 0')}"
    return f"failed: {result['summary']}"


def last_failure(session: Facts) -> str:
    """The output of the check that still failed as the session ended."""
    if not session["checks"]:
        return ""
    lines = session["checks"][-1]["output"].split("\n")
    if session["issue"]:  # a gate lists all of its items
        lines = [line for line in lines if not line.lstrip().startswith(("unchecked ", "passed "))]
    return "\n".join(lines)


def review(session: Facts) -> list[str]:
    verdict = session["review"]
    if verdict is None:
        return []
    if verdict["approved"]:
        return ["approved"]
    return list(verdict["findings"]) or [verdict["problem"]]


def notice(run: Facts) -> str:
    """For a screen that is about other things too."""
    lines = [f"Run {run['id']}, {run['status']}: {text.line(run['work'], 60)}", f"  {text.line(run['message'], 200)}"]
    if run["needs"]:
        first = run["needs"][0]
        first_lines = [first["text"]] if first["kind"] == needs.QUESTION else first["text"].split("\n")
        lines.append(f"  Needs you: {first['title']}: {text.line('; '.join(filter(None, first_lines)), 150)}")
        lines.append(f"  context-md runs show {run['id']}")
    return "\n".join(lines)
