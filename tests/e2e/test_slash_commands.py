"""The slash commands that the model carries out: it is told commands that work, and is allowed the harmless ones."""

import re

import pytest

from ..issues.helpers import GOOD, create, shown, titles
from ..support.model import Reply, bash
from ..support.world import ROOT


def follow(host, prompt, steps):
    """Play a model that runs `steps`, with no permission but what the command itself grants."""
    host.script = lambda request: bash(steps[request.turn]) if request.turn < len(steps) else Reply("Done.")
    host.run("-p", prompt, "--plugin-dir", ROOT)
    for step in steps:
        assert " ".join(step.split()[:2]) in host.requests[0].text


def test_issue(host):
    steps = [
        f"context-md issue create --title Quoting --body-file - <<'END'\n{GOOD}END",
        "context-md validate 1 --task",
    ]
    follow(host, "/contextmd:issue quote the commas", steps)
    assert "quote the commas" in host.requests[0].text and "nothing failed" in host.requests[-1].tail
    assert titles(host.world) == {1: "Quoting"}


def test_work(host):
    create(host.world)
    tree = host.world.folder / "worktrees/my app/1"

    def script(request):
        spawn, complete = (
            told.replace(" N", " 1") for told in re.findall(r"`(context-md subagent [^`]+)`", request.text)
        )
        steps = [spawn, f"cd '{tree}' && touch new && git add -A && git commit -qm work", complete]
        return bash(steps[request.turn]) if request.turn < len(steps) else Reply("Done.")

    host.script = script
    host.ask("/contextmd:work 1", "--add-dir", host.world.folder)
    assert str(tree) in host.requests[1].tail and shown(host.world, 1)["status"] == "review" and not tree.exists()


@pytest.mark.parametrize(
    ("prompt", "steps", "seen"),
    [
        ("add-todo handle CRLF", ["context-md todo add 'Handle CRLF'"], "handle-crlf.md"),
        ("check-todos", ["context-md todo start earlier", "context-md todo list"], "Currently working on (1)"),
        ("health --repair", ["context-md plan health --repair"], "+++ b/STATE.md"),
        ("cleanup", ["context-md plan backups list"], "There are no backups."),
    ],
)
def test_planning_commands(host, prompt, steps, seen):
    host.world.cli("todo", "add", "An earlier one")
    follow(host, f"/contextmd:{prompt}", steps)
    assert seen in host.requests[-1].tail and "Next Up" in host.requests[0].text


def test_cleanup_cannot_delete_a_backup_without_the_user(host):
    host.world.cli("plan", "health", "--repair")
    follow(host, "/contextmd:cleanup", ["context-md plan backups prune --keep 0"])
    assert len(host.world.json("plan", "backups", "list")) == 1
