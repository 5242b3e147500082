"""The one section of STATE.md that a wrap-up rewrites."""

from __future__ import annotations

from . import planning_dir
from .document import Document

TITLE = "Context Window Handoff"
# Marks where our text ends, so that what someone adds below it is never replaced.
_END_MARK = "<!-- end of the contextmd handoff -->"


def write(project: str, summary: str, handoff_path: str) -> None:
    # The summary is quoted, so that no part of the user's request can be read as a field or a heading.
    lines = ["", f"> {summary}", ">", f"> The full handoff is in `{handoff_path}`.", "", _END_MARK]

    with planning_dir.editing(project, planning_dir.STATE) as state:
        body = [state.storable(line) for line in lines]
        start = _last_heading(state)
        if start is None:
            state.append_block([f"## {TITLE}", *body])
        else:
            marks = "#" * state.lines[start].level
            state.replace(start, _section_end(state, start), [f"{marks} {TITLE}", *body])


def _last_heading(state: Document) -> int | None:
    last = None
    for index, heading in state.headings():
        if heading.title.lower().startswith(TITLE.lower()) and not heading.folded:
            last = index
    return last


def _section_end(state: Document, start: int) -> int:
    """The index after our end mark, or else after the section's last line that is not blank."""
    end = start + 1
    for index in range(start + 1, state.next_heading_or_rule(start + 1)):
        line = state.lines[index]
        if line.text.strip() == _END_MARK:
            return index + 1
        if not line.is_blank:
            end = index + 1
    return end
