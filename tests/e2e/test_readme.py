"""The README's commands, taken from the README."""

import os
import re

from ..support.model import Reply, bash
from ..support.world import ROOT, copy_plugin

README = (ROOT / "README.md").read_text()


def block(language, position=0):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)[position].splitlines()


def inline(start):
    return re.search(rf"`({start}[^`]*)`", README)[1]


def test_the_two_commands(world):
    demo, test = block("sh")
    assert "done, verified" in world.run("sh", "-c", demo, cwd=ROOT).stdout
    listed = world.run(
        "sh", "-c", f"{test} --collect-only -q tests/e2e/test_readme.py", cwd=ROOT, env={"PATH": os.environ["PATH"]}
    )
    assert "::test_the_two_commands" in listed.stdout


def test_install_then_a_loop_and_a_run(host):
    world = host.world
    *plugin_commands, setup = block("text")
    clone = copy_plugin(world.folder / "clone")
    for line in plugin_commands:  # `claude plugin ...` is the same command outside a session
        host.run(*(clone if word.startswith("/path/") else word for word in line[1:].split()))
    assert ".local/bin/context-md" in host.run("-p", setup).stdout
    world.env["PATH"] = f"{world.home}/.local/bin{os.pathsep}{world.env['PATH']}"
    world.commit({"test_ledger.py": "import os\n\ndef test():\n    assert os.path.exists('ported')\n"})
    replies = [Reply("Done."), bash("touch ported"), Reply("Done now.")]
    host.script = lambda request: replies[request.turn]

    host.run("-p", *block("text", 1), "--permission-mode", "acceptEdits")
    assert "1 failed" in host.requests[1].tail and len(host.requests) == 3
    (world.project / "ported").unlink()
    habits = [
        "python -m pytest -q 2>&1 | tail -20",
        "python3 -c 'print(1)'",
        "touch ported",
        "git add -A && git commit -qm x",
    ]
    host.script = lambda request: bash(habits[request.turn]) if request.turn < len(habits) else Reply("Done.")
    ending = world.run("sh", "-ec", "\n".join(block("sh", 1))).stdout
    assert ending.count("1 of 1 item done") == 2 and "denied" not in ending
    world.run("sh", "-c", inline("context-md init"))
    assert "no issue is ready" in world.run("sh", "-c", inline("context-md run --issues")).stdout
