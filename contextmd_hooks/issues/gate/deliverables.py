"""The Definition of Done for the roles whose work is a document."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..store import body
from ..store.model import FAILED, PASSED, Issue, Item
from ..store.repo import Repo
from ..store.store import Snapshot

PRD, ADR, SPEC = "docs/prd/PRD-{}.md", "docs/adr/ADR-{}.md", "docs/specs/SPEC-{}.md"
REVIEW, UX = "docs/reviews/REVIEW-{}.md", "docs/ux/UX-{}.md"
ALL = (PRD, ADR, SPEC, UX, REVIEW)
_DIAGRAMS = ("", "text", "txt", "ascii", "mermaid", "plantuml", "puml", "dot", "graphviz", "d2")


def _item(name: str, ok: object, remedy: str, problem: str = "missing") -> Item:
    return Item(name=name, state=PASSED) if ok else Item(name=name, state=FAILED, detail=problem, remedy=remedy)


def _part(document: str, title: str) -> str:
    """What stands under a heading, or after a label, that matches `title`."""
    for match in re.finditer(rf"(?im)^(#{{1,6}})[^\n]{{0,60}}?(?:{title})([^\n]*)", document):
        rest = re.split(rf"(?m)^#{{1,{len(match[1])}}} ", document[match.end() :], maxsplit=1)[0]
        if content := (match[2].partition(":")[2] + rest).strip():
            return content
    label = re.search(rf"(?im)^[\s*_-]{{0,8}}(?:\w+ )?(?:{title})\w*[*_ ]*:[*_]*\s*(\S.*(?:\n.+)*)", document)
    return label[1] if label else ""


def decision(review: str) -> str:
    """ "approved", "rejected", or nothing if the review does not say one of them."""
    said = re.sub(r"(?m)^\s*[-*] \[ \].*", "", _part(review, "decision|verdict")).strip().split("\n")[0].lower()
    rejected = re.search(r"reject|changes requested|request(?:ed)? changes|not approved", said)
    approved = re.search(r"(?<!not )approve", said)
    return "" if bool(rejected) == bool(approved) else "rejected" if rejected else "approved"


def rejects(repo: Repo, issue: Issue, commit: str) -> bool:
    return decision(repo.file_at(commit, REVIEW.format(issue.number)) or "") == "rejected"


def check(repo: Repo, snapshot: Snapshot, issue: Issue, role: str, commit: str) -> Iterator[Item]:
    documents: dict[str, str] = {}
    for pattern in {"pm": [PRD], "architect": [ADR, SPEC], "reviewer": [REVIEW], "ux": [UX]}[role]:
        path = pattern.format(issue.number)
        documents[pattern] = (repo.file_at(commit, path) or "").strip()
        yield _item(path, documents[pattern], f"Write {path} and commit it.")

    def section(name: str, pattern: str, title: str) -> Item:
        return _item(
            name, _part(documents[pattern], title), f'Add a "{name}" section to {pattern.format(issue.number)}.'
        )

    if role == "pm":
        children = [other for other in snapshot.all() if other.parent == issue.uid]
        yield _item("child issues", children, f"context-md issue create --parent {issue.number} --title TITLE")
        bare = ", ".join(f"#{c.number}" for c in children if not body.parse(c.body).entries(body.CRITERIA))
        yield _item(
            "acceptance criteria for each",
            children and not bare,
            "Give each child issue some.",
            f"none in {bare or 'any'}",
        )
        yield section("Success metrics", PRD, "metrics|success criteria")
        yield section("Timeline", PRD, "timeline|milestones|phases")
    elif role == "architect":
        options = _part(documents[ADR], "option|alternative") and all(
            re.search(rf"(?i)\b(?:{words})\b", documents[ADR])
            for words in ("pros?|advantages?", "cons?|disadvantages?|drawbacks?")
        )
        yield _item("options with pros and cons", options, 'Add an "Options" section with pros and cons to the ADR.')
        yield section("Decision", ADR, "decision(?! record)|rationale")
        fences = re.findall(r"(?m)^\s*(?:```+|~~~+) *([\w+#-]*)", "\n".join(documents.values()))
        code = sorted({language for language in fences if language.lower() not in _DIAGRAMS})
        yield _item("no code examples", not code, "Replace the code with diagrams or prose.", f"has {', '.join(code)}")
    elif role == "reviewer":
        review, verdict = documents[REVIEW], decision(documents[REVIEW])
        boxes = re.findall(r"(?m)^\s*[-*] \[([ xX])\](?!\W*(?:approve|reject))", review, re.IGNORECASE)
        verified = boxes and (" " not in boxes or verdict == "rejected")
        yield _item(
            "checklist verified", verified, "List what you checked as - [x] items.", "missing or not all ticked"
        )
        yield _item("decision", verdict, 'Add "Decision: approved" or "Decision: rejected".')
        if verdict == "rejected":
            yield section("Feedback", REVIEW, "feedback|findings|required changes")
    else:
        yield section("User flows", UX, "flow|journey")
        yield section("Wireframes", UX, "wireframe|mockup|layout|screens")
        yield section("Accessibility", UX, "accessibility|a11y")
