"""Whether a stranger could do an issue: the five task rules, and the pre-flight check."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Callable
from urllib.parse import unquote

from ...core import paths, text
from ..store import body
from ..store.body import Body
from ..store.model import FAILED, PASSED, WARNING, Issue, Item
from ..store.repo import Repo
from ..store.store import Snapshot

_VAGUE = re.compile(
    r"\b(?:works?(?: (?:correctly|properly|well|fine|as (?:expected|intended)))?|looks? (?:good|nice|better|right)"
    r"|no (?:bugs|issues|problems)|user[- ]friendly|high quality|fast(?:er)?|better|good|nice|clean|robust|done"
    r"|improved?|properly|correctly|appropriately|tbd|todo)\b"
)
_FILLER = {"it", "is", "are", "be", "the", "a", "should", "must", "everything", "all", "and", "feature", "code", "this"}
_IMPLICIT = re.compile(
    r"\b(?:(?:as|like(?= we)) (?:we |previously )?(?:discussed|agreed|talked about)|like (?:before|last time)|(?:same )?as last time"
    r"|(?<!let )(?<!lets )(?<!if )(?<!so )(?<!do )you know\b(?= what| the drill| how|\s*[,.]|\s*$)"
    r"|the usual (?:way|thing|place)|per our (?:chat|call|conversation|discussion)|that thing)",
    re.IGNORECASE | re.MULTILINE,
)
_SOURCE_FILE = re.compile(r"[a-z_][\w.-]*\.(?:py|[jt]sx?|go|rs|rb|java|cs|c|h|cpp|md|json|toml|ya?ml|sql|sh)")
_KNOWN_ACRONYMS = set(
    """ADR AI API ASCII AWS BOM CD CI CLI CORS CPU CRLF CRUD CSRF CSS CSV DB DELETE DNS DOM EOF FAQ GB GET GPU GUI HEAD
    HTML HTTP HTTPS ID IDE IO IP ISO JPEG JS JSON JWT KB LF LLM MB MUST NOT NOTE OK ORM OS PATCH PATH PDF PNG POST PR
    PRD PUT QA RAM README REST RFC SDK SHA SPEC SQL SSH SSL SSO SVG TCP TLS TODO TOML TS TSV UI URI URL UTC UTF UUID UX
    XML XSS YAML""".split()  # noqa: SIM905
)


def check_task(repo: Repo, snapshot: Snapshot, issue: Issue) -> list[Item]:
    parsed = body.parse(issue.body)
    exists = file_finder(repo, issue)
    return [
        _references(issue, parsed, exists),
        _documentation(issue, parsed, exists),
        _dependencies(snapshot, issue, parsed),
        _criteria(parsed),
        _stranger(issue, parsed),
    ]


def file_finder(repo: Repo, issue: Issue) -> Callable[[str], bool]:
    """Says whether a path, folder or pattern is in the repository, in the checkout or on the issue's branch."""
    tracked = repo.git.ask("ls-files", "-z").split("\0")
    tracked += repo.git.ask("ls-tree", "-r", "-z", "--name-only", f"refs/heads/{issue.branch}").split("\0")

    def exists(path: str) -> bool:
        path = os.path.normpath(unquote(path).lstrip("/")).replace(os.sep, "/")
        full = os.path.join(repo.root, path)
        if "\0" in path or not paths.inside(full, repo.root):
            return False
        return os.path.exists(full) or any(
            name == path or name.startswith(path + "/") or ("*" in path and fnmatch.fnmatch(name, path))
            for name in tracked
        )

    return exists


def _named(parsed: Body, section: str, exists: Callable[[str], bool]) -> tuple[list[str], list[str]]:
    """What a section names, and which of those are missing. An address is taken on trust, as this works offline."""
    named, missing = [], []
    for entry in parsed.entries(section):
        absent, has_file = [], False
        for line in entry.text.split("\n"):
            to_be_made = re.search(r"(?i)[(\[]\s*(?:new|create|to be created)\b|[-–—:] *new\b|^(?:new|create)\b", line)
            found = body.paths_in(line.removeprefix("- "))
            named += found
            absent += [path for path in found if not to_be_made and "://" not in path and not exists(path)]
            has_file = has_file or any(path not in absent for path in found)
        # Beside a real file, a word such as Node.js or `row.split` is prose, unless it has a folder.
        missing += [path for path in absent if not has_file or "/" in path or _SOURCE_FILE.fullmatch(path)]
    return named, missing


def _references(issue: Issue, parsed: Body, exists: Callable[[str], bool]) -> Item:
    named, missing = _named(parsed, body.REFERENCES, exists)
    if missing:
        remedy = "Correct each path, or write (new) after a file that is to be created."
        return Item(
            name="references", state=FAILED, detail=f"not in the repository: {', '.join(missing)}", remedy=remedy
        )
    if not named and issue.type != "epic":
        remedy = 'Add a "## References" section that lists the files to read or change.'
        return Item(name="references", state=FAILED, detail="no file is named", remedy=remedy)
    return Item(name="references", state=PASSED, detail=f"{text.plural(len(named), 'file')} named")


def _documentation(issue: Issue, parsed: Body, exists: Callable[[str], bool]) -> Item:
    named, missing = _named(parsed, body.DOCUMENTATION, exists)
    if missing:
        detail = f"not in the repository: {', '.join(missing)}"
        return Item(name="documentation", state=FAILED, detail=detail, remedy="Correct each link.")
    said = parsed.text(body.DOCUMENTATION).lower()
    waived = parsed.says_none(body.DOCUMENTATION) and re.search(r"\w", said) and "no response" not in said
    if not named and not waived and issue.type in ("story", "feature"):
        remedy = 'Add a "## Documentation" section that links the PRD, ADR or spec, or says "None".'
        return Item(name="documentation", state=FAILED, detail="no document is linked", remedy=remedy)
    return Item(name="documentation", state=PASSED, detail=f"{text.plural(len(named), 'document')} linked")


def _dependencies(snapshot: Snapshot, issue: Issue, parsed: Body) -> Item:
    problems = [f"#{d.written} does not exist" for d in issue.dependencies if not snapshot.by_uid(d.uid)]
    for number, words in parsed.dependencies().items():
        parts = {"provides": "provides?", "integration": r"integrat\w*(?:[ _]point)?", "verification": r"verif\w*"}
        lacking = [name for name, word in parts.items() if not re.search(rf"(?i){word}\b[*_ :|=-]*[^\s*_:|=-]", words)]
        if lacking:
            problems.append(f"#{number} lacks {', '.join(lacking)}")
    if problems:
        remedy = (
            'Under "## Dependencies", write for each: "- #N", then "Provides:", "Integration:" and "Verification:".'
        )
        return Item(name="dependencies", state=FAILED, detail="; ".join(problems), remedy=remedy)
    return Item(name="dependencies", state=PASSED, detail=f"{len(issue.dependencies)} described")


def _is_vague(criterion: str) -> bool:
    """Vague means that once the empty praise is taken out, next to nothing is left."""
    words = re.sub(r"[^\w\s-]", " ", criterion.lower())
    if re.search(r"[\d`\"“]", criterion) or not _VAGUE.search(words):
        return False
    return len([word for word in _VAGUE.sub(" ", words).split() if word not in _FILLER]) < 2


def _criteria(parsed: Body) -> Item:
    criteria = [entry.text for entry in parsed.entries(body.CRITERIA)]
    if not criteria:
        remedy = 'Add an "## Acceptance Criteria" section with at least one statement that can be tested.'
        return Item(name="acceptance criteria", state=FAILED, detail="there are none", remedy=remedy)
    if vague := [f'"{text.line(criterion, 60)}"' for criterion in criteria if _is_vague(criterion)]:
        remedy = "Say what can be observed: an input and its result, a number, or a command that passes."
        return Item(
            name="acceptance criteria", state=FAILED, detail=f"cannot be tested: {', '.join(vague)}", remedy=remedy
        )
    return Item(name="acceptance criteria", state=PASSED, detail=f"{len(criteria)} listed")


def _stranger(issue: Issue, parsed: Body) -> Item:
    prose = re.sub(r"`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]{0,500}”", " ", f"{issue.title}\n{parsed.prose}")
    # "As discussed in #12" says where to look.
    cited = re.compile(r" (?:in|at|on) (?:#\d|\[|https?:|\S+\.md)")
    if phrases := sorted(
        {f'"{m.group().lower()}"' for m in _IMPLICIT.finditer(prose) if not cited.match(prose, m.end())}
    ):
        detail = f"relies on what only you know: {', '.join(phrases)}"
        return Item(name="stranger test", state=FAILED, detail=detail, remedy="Write down what was said or done.")
    used = set(re.findall(r"(?<![\w/.-])[A-Z]{2,6}(?![\w/-]|\.\w)", prose))
    unknown = (
        used
        - _KNOWN_ACRONYMS
        - set(re.findall(r"\(([A-Z]{2,6})\)", prose))
        - set(re.findall(r"([A-Z]{2,6}) \(", prose))
    )
    if unknown:
        detail = f"perhaps undefined: {', '.join(sorted(unknown)[:20])}"
        return Item(name="stranger test", state=WARNING, detail=detail, remedy="Spell each out once.")
    return Item(name="stranger test", state=PASSED)


def blockers(issue: Issue) -> list[str]:
    labels = [f"the label {label}" for label in issue.labels if label.lower() in ("blocked", "status:blocked")]
    listed = body.parse(issue.body).entries(body.BLOCKERS) if "blocker" in issue.body.lower() else []
    return labels + [text.line(entry.text, 80) for entry in listed if not entry.ticked]


def check_preflight(repo: Repo, snapshot: Snapshot, issue: Issue) -> list[Item]:
    from . import context_file

    def item(name: str, problem: str, remedy: str) -> Item:
        return (
            Item(name=name, state=FAILED, detail=problem, remedy=remedy) if problem else Item(name=name, state=PASSED)
        )

    waiting = ", ".join(f"#{number}" for number in snapshot.waiting_on(issue))
    return [
        item(
            "context file", context_file.staleness(repo, snapshot, issue), f"context-md context refresh {issue.number}"
        ),
        item("dependencies closed", waiting and f"not closed: {waiting}", "Finish and merge those first."),
        item("no blockers", "; ".join(blockers(issue)), "Resolve each, then tick it or remove the label."),
    ]
