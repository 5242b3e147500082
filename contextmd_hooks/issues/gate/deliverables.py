"""The Definition of Done for the roles whose work is a document."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..briefing import deliverable_paths
from ..store import body
from ..store.checklist import FAILED, PASSED, Item
from ..store.model import Issue
from ..store.repo import Repo
from ..store.store import Snapshot

_APPROVED = "approved"
_REJECTED = "rejected"
_FEEDBACK_TITLES = "feedback|findings|required changes"

# A fenced block in any other language is a code example.
_DIAGRAM_LANGUAGES = ("", "text", "txt", "ascii", "mermaid", "plantuml", "puml", "dot", "graphviz", "d2")
_FENCE_LANGUAGE = re.compile(r"(?m)^\s*(?:```+|~~~+) *([\w+#-]*)")
_PROS = re.compile(r"(?i)\b(?:pros?|advantages?)\b")
_CONS = re.compile(r"(?i)\b(?:cons?|disadvantages?|drawbacks?)\b")
_UNTICKED_LINE = re.compile(r"(?m)^\s*[-*] \[ \].*")
# The mark in a checkbox, other than a box that chooses between "approve" and "reject".
_CHECKLIST_MARK = re.compile(r"(?im)^\s*[-*] \[([ xX])\](?!\W*(?:approve|reject))")


class _Document(NamedTuple):
    path: str
    # Empty if it is not committed.
    text: str


def check(repo: Repo, snapshot: Snapshot, issue: Issue, role: str, commit: str) -> list[Item]:
    documents = {}
    items = []
    for pattern in deliverable_paths.BY_ROLE[role]:
        path = pattern.format(issue.number)
        content = (repo.file_at(commit, path) or "").strip()
        documents[pattern] = _Document(path, content)
        items.append(_item(path, bool(content), f"Write {path} and commit it."))

    if role == "pm":
        items += _check_children(snapshot, issue)
        items += _check_requirements(documents[deliverable_paths.PRD])
    elif role == "architect":
        items += _check_design(documents[deliverable_paths.ADR], documents[deliverable_paths.SPEC])
    elif role == "reviewer":
        items += _check_review(documents[deliverable_paths.REVIEW])
    else:
        items += _check_ux(documents[deliverable_paths.UX])
    return items


def rejects(repo: Repo, issue: Issue, commit: str) -> bool:
    """Whether `commit` holds a review that rejects the issue's work."""
    review = repo.file_at(commit, deliverable_paths.REVIEW.format(issue.number))
    return decision(review or "") == _REJECTED


def feedback(repo: Repo, issue: Issue, commit: str) -> str:
    review = repo.file_at(commit, deliverable_paths.REVIEW.format(issue.number))
    return _section_text(review or "", _FEEDBACK_TITLES)


def decision(review: str) -> str:
    """The review's decision: "approved" or "rejected". Empty if it says neither, or both."""
    section = _UNTICKED_LINE.sub("", _section_text(review, "decision|verdict"))
    first_line = section.strip().split("\n")[0].lower()
    rejected = re.search(r"reject|changes requested|request(?:ed)? changes|not approved", first_line)
    approved = re.search(r"(?<!not )approve", first_line)
    if rejected and not approved:
        return _REJECTED
    if approved and not rejected:
        return _APPROVED
    return ""


def _check_children(snapshot: Snapshot, issue: Issue) -> list[Item]:
    children = [other for other in snapshot.all() if other.parent == issue.uid]
    lacking = [f"#{child.number}" for child in children if not body.parse(child.body).entries(body.CRITERIA)]
    each_has_criteria = bool(children) and not lacking
    problem = f"none in {', '.join(lacking) or 'any'}"
    return [
        _item("child issues", bool(children), f"context-md issue create --parent {issue.number} --title TITLE"),
        _item("acceptance criteria for each", each_has_criteria, "Give each child issue some.", problem),
    ]


def _check_requirements(prd: _Document) -> list[Item]:
    return [
        _section_item(prd, "Success metrics", "metrics|success criteria"),
        _section_item(prd, "Timeline", "timeline|milestones|phases"),
    ]


def _check_design(adr: _Document, spec: _Document) -> list[Item]:
    options = _section_text(adr.text, "option|alternative")
    weighs_options = bool(options and _PROS.search(adr.text) and _CONS.search(adr.text))

    languages = set(_FENCE_LANGUAGE.findall(f"{adr.text}\n{spec.text}"))
    code = sorted(language for language in languages if language.lower() not in _DIAGRAM_LANGUAGES)

    return [
        _item("options with pros and cons", weighs_options, 'Add an "Options" section with pros and cons to the ADR.'),
        _section_item(adr, "Decision", "decision(?! record)|rationale"),
        _item("no code examples", not code, "Replace the code with diagrams or prose.", f"has {', '.join(code)}"),
    ]


def _check_review(review: _Document) -> list[Item]:
    verdict = decision(review.text)
    marks = _CHECKLIST_MARK.findall(review.text)
    all_ticked = " " not in marks
    verified = bool(marks) and (all_ticked or verdict == _REJECTED)

    items = [
        _item("checklist verified", verified, "List what you checked as - [x] items.", "missing or not all ticked"),
        _item("decision", bool(verdict), 'Add "Decision: approved" or "Decision: rejected".'),
    ]
    if verdict == _REJECTED:
        items.append(_section_item(review, "Feedback", _FEEDBACK_TITLES))
    return items


def _check_ux(design: _Document) -> list[Item]:
    return [
        _section_item(design, "User flows", "flow|journey"),
        _section_item(design, "Wireframes", "wireframe|mockup|layout|screens"),
        _section_item(design, "Accessibility", "accessibility|a11y"),
    ]


def _item(name: str, passed: bool, remedy: str, problem: str = "missing") -> Item:
    if passed:
        return Item(name=name, state=PASSED)
    return Item(name=name, state=FAILED, detail=problem, remedy=remedy)


def _section_item(document: _Document, name: str, title_pattern: str) -> Item:
    has_section = bool(_section_text(document.text, title_pattern))
    return _item(name, has_section, f'Add a "{name}" section to {document.path}.')


def _section_text(document: str, title_pattern: str) -> str:
    return _under_heading(document, title_pattern) or _after_label(document, title_pattern)


def _under_heading(document: str, title_pattern: str) -> str:
    """The text of the first matching section that has any. What follows a colon in the heading counts too."""
    for heading in re.finditer(rf"(?im)^(#{{1,6}})[^\n]{{0,60}}?(?:{title_pattern})([^\n]*)", document):
        level = len(heading[1])
        after_colon = heading[2].partition(":")[2]
        next_heading = rf"(?m)^#{{1,{level}}} "
        below = re.split(next_heading, document[heading.end() :], maxsplit=1)[0]
        content = (after_colon + below).strip()
        if content:
            return content
    return ""


def _after_label(document: str, title_pattern: str) -> str:
    """The paragraph after a matching label, such as `**Final decision:**`."""
    label = rf"[\s*_-]{{0,8}}(?:\w+ )?(?:{title_pattern})\w*[*_ ]*:[*_]*"
    match = re.search(rf"(?im)^{label}\s*(\S.*(?:\n.+)*)", document)
    return match[1] if match else ""
