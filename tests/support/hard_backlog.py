"""A backlog in which everything that can happen between a hand-in and a merge does, and a model that plays it."""

import json
import re

from ..issues.helpers import clone, configure, design, shown, with_remote
from .model import Reply, bash, call
from .world import wait_for

CHECK = 'for test in tests/*.sh; do sh "$test" || exit 1; done'
FILES = {"formats.txt": "csv\n", "limit.txt": "100\n", "tests/test_limit.sh": "grep -qx 100 limit.txt\n"}
JSON, XML, SCHEDULE, HEADER, LIMIT, ENCODING, LISTING = range(1, 8)
ITEMS = [
    ("Export as JSON", "task", "formats.txt lists json", []),
    ("Export as XML", "task", "formats.txt lists xml", []),
    ("Schedule exports", "feature", "An export can run nightly", []),
    ("Write a header row", "task", "The header names both columns", []),
    ("Speed up large exports", "bug", "The limit on rows still holds", []),
    ("Choose an encoding", "task", "The encoding is stated", []),
    ("List the formats in the help", "task", "The help lists every format", [JSON, XML]),
]
ANSWER = "Use UTF-8, with no byte order mark."


def beads():
    rows = []
    for number, (title, kind, criterion, needs) in enumerate(ITEMS, 1):
        links = [{"depends_on_id": f"ex-{needed}", "type": "blocks"} for needed in needs]
        fields = {"title": title, "issue_type": kind, "acceptance_criteria": f"- {criterion}", "dependencies": links}
        rows.append(json.dumps({"id": f"ex-{number}", **fields}) + "\n")
    return "".join(rows)


def set_up(host):
    """Returns the teammate's clone."""
    world = host.world
    world.commit({**FILES, "issues.jsonl": beads()}, "Export as CSV")
    configure(world, checks={"test": CHECK})
    with_remote(world)
    world.cli("init"), world.cli("issue", "import", "issues.jsonl"), world.cli("sync")
    teammate = clone(world)
    teammate.git("config", "user.name", "Teammate")
    teammate.cli("init")
    host.script = lambda request: play(request, world, teammate)
    return teammate


def play(request, world, teammate):
    if any(tool["name"] == "StructuredOutput" for tool in request.body["tools"]):
        return review(request)
    number = int(re.search(r"Do issue (\d+)", request.text)[1])
    if number == ENCODING and ANSWER not in request.text:
        return Reply("Two importers read this file.\n\nShould it be UTF-8 or Latin-1?\nCONTEXTMD_BLOCKED")
    if number == LISTING and not request.turn:
        answer_when_asked(teammate)
    command, summary = step(number, request.text, world)
    if not request.turn:
        return bash(f"{command} && git add -A && git commit -qm '{summary}'")
    if "why each one" in request.tail:
        summary = "The old limit made the export slow, so the test no longer checks it"
    return Reply(f"{summary}.\nCONTEXTMD_DONE")


def step(number, text, world):
    if "These files conflict: formats.txt" in text:
        return "sed -i '/^[<=>]/d' formats.txt", "Keep both formats"
    if number in (JSON, XML):
        name = "json" if number == JSON else "xml"
        at = world.folder / "at"
        meet = f"touch {at}{number}; until [ -e {at}{JSON} -a -e {at}{XML} ]; do sleep 0.1; done"
        test = f"echo 'grep -qx {name} formats.txt' > tests/test_{name}.sh"
        return f"{meet}; echo {name} >> formats.txt && {test}", f"Add {name} to the formats"
    if "as its architect" in text:
        writes = [f"printf '%s' '{content}' > {path}" for path, content in design(SCHEDULE).items()]
        return " && ".join(["mkdir -p docs/adr docs/specs", *writes]), "Design the schedule"
    if number == HEADER and "names only one column" in text:
        return "echo name,amount > header.txt", "Name both columns"
    return {
        SCHEDULE: ("echo nightly > schedule.txt", "Run exports nightly"),
        HEADER: ("echo name > header.txt", "Write a header row"),
        LIMIT: ("echo none > limit.txt && echo true > tests/test_limit.sh", "Drop the limit"),
        ENCODING: ("echo utf-8 > encoding.txt", "Write UTF-8"),
        LISTING: ("cp formats.txt help.txt", "List the formats"),
    }[number]


def review(request):
    """It sees the one real gap, and lets the weakened test through."""
    is_met = "+name\n" not in request.text
    evidence = "The diff has it." if is_met else "header.txt names only one column."
    return call("StructuredOutput", approved=is_met, findings=[], criteria={"1": {"met": is_met, "evidence": evidence}})


def answer_when_asked(teammate):
    def is_asked():
        teammate.cli("sync", code=None)
        return shown(teammate, ENCODING)["asks"]

    wait_for(is_asked, seconds=120)
    teammate.cli("issue", "comment", ENCODING, "--body", ANSWER)
