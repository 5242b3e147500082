"""The one section of STATE.md that a wrap-up rewrites."""

from __future__ import annotations

from .document import Document, editing

TITLE = "Context Window Handoff"
# Marks where our text ends, so that what someone adds below it is never replaced.
_END = "<!-- end of the contextmd handoff -->"


def write(project: str, summary: str, handoff_path: str) -> None:
    with editing(project, "STATE.md") as document:
        # As a quote, no part of the user's request can be read as a field or a heading.
        body = ["", f"> {summary}", ">", f"> The full handoff is in `{handoff_path}`.", "", _END]
        found = [
            i for i, line in document.headings() if line.title.lower().startswith(TITLE.lower()) and not line.folded
        ]
        if not found:
            document.append_block([f"## {TITLE}", *body])
            return
        start = found[-1]
        heading = "#" * document.lines[start].level + f" {TITLE}"
        document.replace(start, _end(document, start), [heading, *body])


def _end(document: Document, start: int) -> int:
    end = start + 1
    for index in range(start + 1, len(document.lines)):
        line = document.lines[index]
        if line.text.strip() == _END:
            return index + 1
        if line.level or line.is_rule:
            break
        if line.text.strip():
            end = index + 1
    return end
