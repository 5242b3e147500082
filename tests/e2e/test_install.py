import json
import shutil
import sys

import pytest

from ..conftest import need
from ..support.model import CURRENT, OLDEST
from ..support.world import NETWORK, ROOT, copy_plugin


@pytest.mark.parametrize("host", [CURRENT, OLDEST], indirect=True)
def test_the_plugin_and_its_marketplace_validate(host):
    plugin = copy_plugin(host.world.folder / "plugin")
    for target in (plugin, plugin / ".claude-plugin/plugin.json"):
        assert "passed" in host.run("plugin", "validate", "--strict", target).stdout


@pytest.mark.parametrize("source", ["clone", "wheel", "git"])
def test_install_and_uninstall(host, source):
    world = host.world
    clone = copy_plugin(world.folder / "clone")
    command = clone / "bin/context-md"
    if source != "clone":
        need(uv := shutil.which("uv"), "uv")
        world.git("init", "-q", cwd=clone)
        world.commit(cwd=clone)
        wanted = f"git+file://{clone}"
        env = {**NETWORK, "UV_CACHE_DIR": str(ROOT / ".cache/uv")}
        if source == "wheel":
            world.run(uv, "build", "--wheel", "--python", sys.executable, cwd=clone, env=env)
            (wanted,) = clone.glob("dist/*.whl")
        venv = world.folder / "venv"
        world.run(uv, "venv", "--python", sys.executable, venv, env=env)
        world.run(uv, "pip", "install", "--python", venv / "bin/python", wanted, env=env)
        command = venv / "bin/context-md"
        del world.env["CONTEXTMD_PYTHON"]
        assert "resuming from" in world.run(command, "demo").stdout
        event = json.dumps(world.session().payload("UserPromptSubmit", prompt="/contextmd:queue"))
        assert "empty" in world.run(venv / "bin/detect-handoff", stdin=event).stdout

    world.run(command, "install")
    world.run(command, "install")
    moved = clone.rename(world.folder / "moved")
    assert "queued as item 1" in host.run("-p", "/contextmd:queue add it's here").stdout
    assert world.run(world.home / ".local/share/contextmd/context-md", "queue", "list").stderr == ""
    assert not host.requests

    moved.rename(clone)
    world.run(command, "uninstall")
    assert "contextmd" not in host.run("plugin", "list", "--json").stdout
    assert "not installed" in world.run(command, "uninstall").stdout
    assert json.loads(world.read(".planning/queue.json")) == ["it's here"]


def test_the_status_line_leaves_a_marketplace_install_as_it_is(host):
    clone = copy_plugin(host.world.folder / "clone")
    host.run("plugin", "marketplace", "add", clone), host.run("plugin", "install", "contextmd@contextmd")
    (cached,) = host.world.home.glob(".claude/plugins/cache/contextmd/contextmd/*/bin/context-md")
    host.world.run("sh", cached, "install", "--statusline")
    assert json.loads(host.run("plugin", "marketplace", "list", "--json").stdout)[0]["path"] == str(clone)
    assert "context-md statusline" in (host.world.home / ".claude/settings.json").read_text()
