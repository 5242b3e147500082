import copy
import json
from pathlib import Path

GOOD = """Rows with a comma are split in two when they are exported.

## References
- `app.py:1-3` - the exporter
- tests/test_export.py (new)

## Documentation
- [The format](https://example.com/csv)

## Dependencies
None

## Acceptance Criteria
- [ ] A value with a comma is quoted
"""


def depending_on(*numbers):
    entries = (
        f"- #{n}\n  - Provides: a parser\n  - Integration: import it\n  - Verification: its tests" for n in numbers
    )
    return GOOD.replace("None", "\n".join(entries))


def create(world, title="Export rows", *options, body=GOOD, **more):
    return world.json("issue", "create", "--title", title, "--body", body, *options, **more)


def spawn(world, number, *options, **more):
    return Path(world.json("subagent", "spawn", number, *options, **more)["path"])


def worked_on(world, files=None, title="Export rows"):
    """An issue, and its worktree with one commit."""
    issue = create(world, title)
    tree = spawn(world, issue["number"])
    world.commit(files or {f"file{issue['number']}.txt": "work\n"}, "Do the work", tree)
    return issue, tree


def shown(world, number, **more):
    return world.json("issue", "show", number, **more)


def states(world, number, kind="dod", *options, code=0, **more):
    result = world.json("validate", number, "--" + kind.replace("_", "-"), *options, code=code, **more)
    return {item["name"]: item["state"] for item in result[kind]}


def configure(world, **sections):
    world.commit({".claude/contextmd.json": json.dumps(sections)}, "Configure")


def with_remote(world):
    remote = world.folder / "remote.git"
    world.git("init", "-q", "--bare", remote)
    world.git("remote", "add", "origin", remote)
    world.git("push", "-q", "origin", "main")
    return remote


def clone(world, name="other"):
    """Another clone of the world's remote, as a world of its own."""
    other = copy.copy(world)
    other.project = world.folder / name
    world.git("clone", "-q", world.folder / "remote.git", other.project)
    return other


def titles(world):
    return {issue["number"]: issue["title"] for issue in world.json("issue", "list", "--status", "all")}


ADR = "# ADR\n## Options\nA: pros are few, cons are many.\n## Decision\nA.\n"


def design(number):
    return {f"docs/adr/ADR-{number}.md": ADR, f"docs/specs/SPEC-{number}.md": "# Spec\nQuote every field.\n"}


def hand_in(world, number, files=None, *options):
    """One role's turn at an issue. Returns the commit."""
    tree = spawn(world, number, *options)
    commit = world.commit(files or {f"file{number}.txt": "work\n"}, "Do the work", tree)
    world.cli("subagent", "complete", number)
    return commit


def ready(world):
    return [issue["number"] for issue in world.json("issue", "list", "--ready")]
