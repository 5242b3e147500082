"""Whether a stranger could do an issue: the five rules of `validate --task`."""

from __future__ import annotations

import re
from collections.abc import Callable

from ...core import text
from ..store import body
from ..store.body import Body
from ..store.checklist import FAILED, PASSED, WARNING, Item
from ..store.model import Issue
from ..store.repo import Repo
from ..store.store import Snapshot
from . import named_files, wording

# What the description of a dependency must have, and how each part's label may be written.
_DEPENDENCY_PARTS = {
    "provides": "provides?",
    "integration": r"integrat\w*(?:[ _]point)?",
    "verification": r"verif\w*",
}
_MAX_ACRONYMS_SHOWN = 20


def check_task(repo: Repo, snapshot: Snapshot, issue: Issue) -> list[Item]:
    parsed = body.parse(issue.body)
    exists = named_files.file_finder(repo, issue)
    return [
        _references(issue, parsed, exists),
        _documentation(issue, parsed, exists),
        _dependencies(snapshot, issue, parsed),
        _criteria(parsed),
        _stranger(issue, parsed),
    ]


def _references(issue: Issue, parsed: Body, exists: Callable[[str], bool]) -> Item:
    name = "references"
    found = named_files.in_section(parsed, body.REFERENCES, exists)
    if found.missing:
        detail = f"not in the repository: {', '.join(found.missing)}"
        remedy = "Correct each path, or write (new) after a file that is to be created."
        return Item(name=name, state=FAILED, detail=detail, remedy=remedy)

    if not found.named and issue.type != "epic":
        remedy = 'Add a "## References" section that lists the files to read or change.'
        return Item(name=name, state=FAILED, detail="no file is named", remedy=remedy)

    return Item(name=name, state=PASSED, detail=f"{text.plural(len(found.named), 'file')} named")


def _documentation(issue: Issue, parsed: Body, exists: Callable[[str], bool]) -> Item:
    name = "documentation"
    found = named_files.in_section(parsed, body.DOCUMENTATION, exists)
    if found.missing:
        detail = f"not in the repository: {', '.join(found.missing)}"
        return Item(name=name, state=FAILED, detail=detail, remedy="Correct each link.")

    needs_document = issue.type in ("story", "feature") and not _says_there_is_no_document(parsed)
    if needs_document and not found.named:
        remedy = 'Add a "## Documentation" section that links the PRD, ADR or spec, or says "None".'
        return Item(name=name, state=FAILED, detail="no document is linked", remedy=remedy)

    return Item(name=name, state=PASSED, detail=f"{text.plural(len(found.named), 'document')} linked")


def _says_there_is_no_document(parsed: Body) -> bool:
    """An empty section does not count. Nor does "No response", which GitHub's forms write for an empty field."""
    section = parsed.text(body.DOCUMENTATION).lower()
    if not re.search(r"\w", section) or "no response" in section:
        return False
    return parsed.says_none(body.DOCUMENTATION)


def _dependencies(snapshot: Snapshot, issue: Issue, parsed: Body) -> Item:
    name = "dependencies"
    problems = []
    for dependency in issue.dependencies:
        if not snapshot.by_uid(dependency.uid):
            problems.append(f"#{dependency.written} does not exist")
    for number, description in parsed.dependencies().items():
        lacking = [part for part, label in _DEPENDENCY_PARTS.items() if not _has_text_after(label, description)]
        if lacking:
            problems.append(f"#{number} lacks {', '.join(lacking)}")

    if not problems:
        return Item(name=name, state=PASSED, detail=f"{len(issue.dependencies)} described")
    remedy = 'Under "## Dependencies", write for each: "- #N", then "Provides:", "Integration:" and "Verification:".'
    return Item(name=name, state=FAILED, detail="; ".join(problems), remedy=remedy)


def _has_text_after(label: str, description: str) -> bool:
    """Whether the label is there, with more than punctuation after it on its line."""
    return bool(re.search(rf"(?i){label}\b[*_ :|=-]*[^\s*_:|=-]", description))


def _criteria(parsed: Body) -> Item:
    name = "acceptance criteria"
    criteria = [entry.text for entry in parsed.entries(body.CRITERIA)]
    if not criteria:
        remedy = 'Add an "## Acceptance Criteria" section with at least one statement that can be tested.'
        return Item(name=name, state=FAILED, detail="there are none", remedy=remedy)

    vague = [criterion for criterion in criteria if wording.is_vague(criterion)]
    if vague:
        quoted = ", ".join(f'"{text.line(criterion, 60)}"' for criterion in vague)
        remedy = "Say what can be observed: an input and its result, a number, or a command that passes."
        return Item(name=name, state=FAILED, detail=f"cannot be tested: {quoted}", remedy=remedy)

    return Item(name=name, state=PASSED, detail=f"{len(criteria)} listed")


def _stranger(issue: Issue, parsed: Body) -> Item:
    name = "stranger test"
    prose = wording.without_quotations(f"{issue.title}\n{parsed.prose}")

    phrases = sorted(f'"{phrase}"' for phrase in wording.implicit_phrases(prose))
    if phrases:
        detail = f"relies on what only you know: {', '.join(phrases)}"
        return Item(name=name, state=FAILED, detail=detail, remedy="Write down what was said or done.")

    acronyms = sorted(wording.undefined_acronyms(prose))
    if acronyms:
        detail = f"perhaps undefined: {', '.join(acronyms[:_MAX_ACRONYMS_SHOWN])}"
        return Item(name=name, state=WARNING, detail=detail, remedy="Spell each out once.")

    return Item(name=name, state=PASSED)
