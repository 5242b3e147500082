"""The tutorial's commands, taken from its page, print what it shows."""

import os
import re

from ..support.model import Reply, bash
from ..support.world import ROOT

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
TEST = "from ledger import cents\n\ndef test():\n    assert cents('1.50') == 150\n"
FIRST = [bash("cat ledger.py", 150_000), Reply("## Next steps\n- Multiply by 100.", 151_000)]
SECOND = [
    bash("sed -i.old s/150/1.5/ test_ledger.py"),
    Reply("Done.\nCONTEXTMD_DONE"),
    bash("mv test_ledger.py.old test_ledger.py; echo 'cents = lambda text: round(float(text) * 100)' > ledger.py"),
    Reply("Amounts are whole cents, and the tests are as you wrote them.\nCONTEXTMD_DONE"),
]


def without_run_ids(text):
    return re.sub(r"\d{8}-\d{4}-\w{4}", "ID", text)


def test_from_the_install_to_the_undo(host):
    world = host.world
    world.commit({"ledger.py": "cents = float\n", "test_ledger.py": TEST, ".gitignore": "__pycache__\n"})
    host.install()
    host.run("-p", "/contextmd:setup")
    world.env["PATH"] = f"{world.home}/.local/bin{os.pathsep}{world.env['PATH']}"
    host.script = lambda request: (FIRST, SECOND)[len(host.sessions()) - 1][request.turn]

    printed = []
    for language, content in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL, re.DOTALL):
        if language == "sh":
            printed.append(world.run("sh", "-c", content).stdout)
            continue
        for passage in content.split("...\n"):
            assert without_run_ids(passage) in without_run_ids(printed[-1])

    assert all(line.startswith("ok") for line in printed[0].splitlines())
    assert "+cents = lambda" in printed[-2]
    assert world.git("status", "--porcelain") == ""
