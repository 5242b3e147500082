"""Adding an entry to a list in a planning file."""

from __future__ import annotations

import re

from ..core.errors import Error
from . import fields
from .document import TEXT, Document

# For each kind: the heading to create, and the headings that already mean it, the best first.
KINDS = {
    "decision": ("Decisions", (r"decisions", r"(?:[a-z]+ ){1,2}decisions|decisions? (?:made|log)")),
    "blocker": ("Blockers", (r"blockers?", r"(?:[a-z]+ ){0,2}blockers?(?: (?:and )?[a-z]+)?")),
    "deferred": ("Deferred Issues", (r"deferred issues",)),
}
_PLACEHOLDER = re.compile(
    r"[\s*_(\[-]*(?:none|n/a|nothing|no (?:blockers|decisions))(?: (?:yet|currently|so far))?[\s*_)\].]*", re.IGNORECASE
)
_BULLET = re.compile(r"[-*+] |(\d+)([.)]) ")


def add(document: Document, kind: str, text: str) -> None:
    text = " ".join(part.strip() for part in text.splitlines() if part.strip())
    if not text:
        raise Error(f"The {kind} is empty.")
    title, patterns = KINDS[kind]
    headings = [
        (i, " ".join(re.findall(r"[^\W_]+", re.sub(r"\(.*", "", h.title.lower()))))
        for i, h in document.headings()
        if not h.archived
    ]
    start = next((index for pattern in patterns for index, words in headings if re.fullmatch(pattern, words)), None)
    if start is not None:
        _append(document, start, text)
    elif inline := fields.find(document, title):  # such as "- **Blockers:** None"
        fields.put(document, title, text if _PLACEHOLDER.fullmatch(inline) else f"{inline}; {text}")
    else:
        document.append_block([f"## {title}", "", f"- {text}"])


def _append(document: Document, start: int, text: str) -> None:
    lines = document.lines
    end = next((i for i in range(start + 1, len(lines)) if lines[i].level or lines[i].is_rule), len(lines))
    filled = [i for i in range(start + 1, end) if lines[i].text.strip()]
    live = [i for i in filled if lines[i].kind == TEXT and not lines[i].archived]
    if placeholder := next((i for i in live if _PLACEHOLDER.fullmatch(lines[i].text)), None):
        document.replace(placeholder, placeholder + 1, [f"- {text}"])
        return
    bullets = [(i, match) for i in live if (match := _BULLET.match(lines[i].text))]
    if not bullets:
        at = filled[-1] + 1 if filled else start + 1
        document.replace(at, at, ["", f"- {text}"])
        return
    at, last = bullets[-1][0] + 1, bullets[-1][1]
    while at < end and lines[at].text.strip() and not lines[at].text.startswith("<"):
        at += 1
    document.replace(at, at, [(f"{int(last[1]) + 1}{last[2]} " if last[1] else last.group()) + text])
