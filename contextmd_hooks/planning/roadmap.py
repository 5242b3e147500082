"""The phases of ROADMAP.md, from its headings, its checklist and its progress table."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..core.errors import Error
from . import fields
from .document import TEXT, Document

_NUMBER = r"\d{1,6}[a-z]?(?:\.\d{1,6})*"
_PHASE = re.compile(
    rf"[\W_]{{0,12}}phase[\s\xa0]+(?:(?P<number>{_NUMBER})(?![\w]|[-–]\d+\b)|(?P<slug>[a-z][\w-]{{0,60}})(?=[*_]*\s*[:：]))(?P<rest>.*)",
    re.IGNORECASE,
)
_BARE = re.compile(rf"[*_]*(?P<number>{_NUMBER})(?P<slug>)(?:[.:)]?[*_]*\s|-(?=[a-z])|\.?$)(?P<rest>.*)", re.IGNORECASE)
_BOX = re.compile(r"\s*(?:[-*+]|\d+[.)])[\s\xa0]+\[([ xX])\][\s\xa0]*(.*)")
_DONE = re.compile(
    r"✅|✓|✔|(?:\s[-–—]+\s*|[(\[])(?i:completed?|done|shipped)(?:[)\]]|\s*$|\s*\(?\d)|\b(?:COMPLETED?|DONE)\b"
)
_UNDER_WAY = re.compile(r"(?<!\s)\s*(?:[⏳🚧🔄]️?\s*)?[(\[]?IN PROGRESS[)\]]?\s*$")
_REQUIREMENT = re.compile(r"(?<![\w-])[A-Z][A-Z0-9]{0,15}(?:-[A-Z][A-Z0-9]{0,15}){0,3}-\d{1,6}(?:\.\d+|[a-z])?(?!\w)")


def normal_id(given: str) -> str:
    """`03`, `3` and `03-auth` are one phase; `3.10` is not `3.1`."""
    given = re.sub(r"^phase[\s-]*", "", given.strip().lower())
    if number := re.match(rf"{_NUMBER}(?!\w)", given):
        return ".".join(re.sub(r"^0+(?=\d)", "", part) for part in number.group().split("."))
    return slug(given)


def slug(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.lower()))[:50].strip("-")


@dataclass
class Phase:
    id: str
    name: str = ""
    summary: str = ""
    archived: bool = False
    backlog: bool = False
    # Where it stands in the document: its headings, its checklist lines and its rows in a status table.
    headings: list[int] = field(default_factory=list)
    boxes: list[int] = field(default_factory=list)
    rows: list[tuple[int, list[str]]] = field(default_factory=list)
    ticked: bool = False
    said_done: bool = False

    @property
    def done(self) -> bool:
        return self.ticked if self.boxes else self.said_done or self.archived

    @property
    def order(self) -> list[tuple[int, str]]:
        return [(int(digits), letter) for digits, letter in re.findall(r"(\d+)([a-z]?)", self.id)]


class Roadmap:
    def __init__(self, document: Document) -> None:
        self.document = document
        self._found: dict[tuple[str, bool], Phase] = {}
        self._scan(_PHASE)
        if not self._found:  # a checklist that numbers its phases without the word
            self._scan(_BARE)
        self.phases = list(self._found.values())
        if all(phase.id[0].isdigit() for phase in self.phases):
            self.phases.sort(key=lambda phase: phase.order)

    def _scan(self, pattern: re.Pattern[str]) -> None:
        backlog_level, header, rows = 0, list[str](), []
        for index, line in enumerate(self.document.lines):
            if line.kind != TEXT:
                continue
            box = None if line.level or "[" not in line.text else _BOX.match(line.text)
            title = box[2] if box else line.title
            if title and (match := pattern.match(title)):
                self._note(
                    match, index, box[1] if box else "", bool(backlog_level and (line.level or 9) > backlog_level)
                )
            elif line.level and (not backlog_level or line.level <= backlog_level):
                backlog_level = line.level if "backlog" in line.title.lower() else 0
            elif line.text.lstrip().startswith("|"):
                cells = [cell.strip(" *") for cell in line.text.split("|")]
                if self.document.is_table_header(index):
                    header = [cell.lower() for cell in cells]
                elif "status" in header and "phase" in header and len(cells) == len(header):
                    rows.append((index, header, cells))
        for index, header, cells in rows:
            first = cells[header.index("phase")]
            named = _PHASE.match(first) or _BARE.match(first)
            key = (
                normal_id(named["number"] or named["slug"]) if named else slug(first),
                self.document.lines[index].folded,
            )
            if phase := self._found.get(key):
                phase.rows.append((index, header))
                phase.said_done |= _says_done(cells[header.index("status")])

    def _note(self, match: re.Match[str], index: int, tick: str, in_backlog: bool) -> None:
        key = normal_id(match["number"] or match["slug"]), self.document.lines[index].folded
        if not key[0] or (not tick and key[0] in ("details", "numbering", "dependencies", "overview", "summary")):
            return
        phase = self._found.setdefault(key, Phase(key[0], archived=key[1]))
        phase.backlog |= in_backlog or phase.id.split(".")[0] == "999"
        title, *summary = re.split(r"\*\*|\s[-–—]+\s", match["rest"].lstrip(" \xa0:：.*_-–—"), maxsplit=1)
        name = re.split(r"[✅✓✔⏳🚧🔄]", _UNDER_WAY.sub("", title))[0].strip().strip(" *_")
        phase.name = name if not tick or not phase.name else phase.name
        if tick:
            phase.boxes.append(index)
            phase.ticked, phase.summary = tick != " ", "".join(summary).lstrip(" :-–—").strip()
        else:
            phase.headings.append(index)
            phase.said_done |= bool(_DONE.search(self.document.lines[index].title))

    def live(self) -> list[Phase]:
        """The phases outside the backlog. A folded one counts only if it has a box that is not ticked."""
        return [
            p
            for p in self.phases
            if not p.backlog and (not p.archived or (not p.done and (p.id, False) not in self._found))
        ]

    def lookup(self, given: str) -> Phase | None:
        wanted = normal_id(given)
        named = (p for p in sorted(self.phases, key=lambda p: p.archived) if wanted and slug(p.name) == wanted)
        return self._found.get((wanted, False)) or self._found.get((wanted, True)) or next(named, None)

    def get(self, given: str) -> Phase:
        if (phase := self.lookup(given)) is None:
            known = ", ".join(p.id for p in self.live()[:40]) or "none"
            raise Error(f"{self.document.path} has no phase {given}.", f"Its phases are: {known}")
        if len(phase.headings) > 1 and not phase.archived:
            raise Error(
                f"Phase {phase.id} stands more than once:\n{self.document.quote(phase.headings)}", "Renumber one."
            )
        return phase

    def after(self, phase: Phase) -> Phase | None:
        """The next unfinished phase, or else an earlier one that was passed over."""
        at = self.phases.index(phase)
        live = {id(p) for p in self.live()}
        return next((p for p in self.phases[at + 1 :] + self.phases[:at] if id(p) in live and not p.done), None)

    def _section(self, phase: Phase) -> list[str]:
        lines = self.document.lines
        if phase.headings:
            start, end = phase.headings[0] + 1, self.document.section_end(phase.headings[0])
            end = next((i for i in range(start, end) if lines[i].level and _PHASE.match(lines[i].title)), end)
        else:  # what is indented under its checklist line
            start = end = phase.boxes[0] + 1
            depth = len(lines[start - 1].text) - len(lines[start - 1].text.lstrip())
            while end < len(lines) and lines[end].text[: depth + 1].isspace():
                end += 1
        return [
            f"{line.title.rstrip(':')}:" if line.level else line.text for line in lines[start:end] if line.kind == TEXT
        ]

    def _value(self, phase: Phase, names: tuple[str, ...]) -> list[str]:
        """A field's value, and the lines that continue it."""
        section = self._section(phase)
        for at, text in enumerate(section):
            if (parsed := fields.parse_line(text)) and parsed[0] in names:
                found = list(filter(None, [parsed[1]["value"].strip()]))
                for following in section[at + 1 :]:
                    label = fields.parse_line(following)
                    is_label = label and not _REQUIREMENT.search(label[1]["name"].upper())
                    if is_label or (not following.strip() and found):
                        break
                    found += filter(None, [following.strip()])
                return found
        return []

    def goal(self, phase: Phase) -> str:
        lines = self._value(phase, ("goal", "objective"))
        return " ".join(line for at, line in enumerate(lines) if not at or not _BOX.match(line)) or phase.summary

    def requirement_ids(self, phase: Phase) -> list[str]:
        found = []
        for line in self._value(phase, ("requirements", "requirement ids", "requirements covered")):
            if re.match(r"(?i)\W*(?:none|n/a|tbd)\b", line):
                break
            # In a list, an entry's own id leads it; any other is only mentioned.
            own = re.split(r":|\s[-–—]\s|\(", line)[0] if re.match(r"[-*+] ", line) else line
            found += _REQUIREMENT.findall(_spelled_out(own))
        return list(dict.fromkeys(found))

    def tick(self, phase: Phase, today: str) -> None:
        """Mark the phase done in each way that the roadmap shows it."""
        lines = self.document.lines
        for index in phase.boxes:
            lines[index].text = lines[index].text.replace("[ ]", "[x]", 1) if not phase.ticked else lines[index].text
        for index, header in phase.rows:
            cells = lines[index].text.split("|")
            if not _says_done(cells[header.index("status")]):
                cells[header.index("status")] = " Complete "
                if "completed" in header and not cells[header.index("completed")].strip(" -—"):
                    cells[header.index("completed")] = f" {today} "
                lines[index].text = "|".join(cells)
        for index in phase.headings:
            unmarked = not phase.boxes and not phase.rows and not phase.said_done
            if unmarked or _UNDER_WAY.search(lines[index].text):
                lines[index].text = _UNDER_WAY.sub("", lines[index].text).rstrip() + " ✅ COMPLETE"


def _says_done(status: str) -> bool:
    return bool(re.match(r"(?i)\W*(?:complete|done|shipped)|\s*[✅✓✔]", status))


def _spelled_out(text: str) -> str:
    """`A-01 through A-03` as each of the three."""

    def each(match: re.Match[str]) -> str:
        return " ".join(f"{match[1]}{n:0{len(match[2])}}" for n in range(int(match[2]), int(match[3]) + 1))

    return re.sub(r"\b([A-Z][A-Z0-9]{0,15}-)(\d{1,3})\s*(?:through|to|\.\.|–)\s*\1(\d{1,3})\b", each, text)
