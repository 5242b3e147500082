import json
import shutil
import subprocess
import sys

import pytest

from contextmd_hooks import __version__

from ..conftest import need
from ..support import releases
from ..support.model import CURRENT, OLDEST, Reply, bash
from ..support.world import NETWORK, ROOT, copy_plugin


def checkout(world, name):
    """Every file that a clone has, as it is in the work tree now."""
    listed = subprocess.run(
        ["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, capture_output=True, check=False
    )
    need(listed.returncode == 0, "a git checkout")
    for path in filter(None, listed.stdout.decode().split("\0")):
        if (ROOT / path).is_file():
            (world.folder / name / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / path, world.folder / name / path)
    return world.folder / name


def do_the_main_job(host, terminal):
    """One prompt crosses a context, which only the mod can clear, and a false "done" is refused."""
    first = [bash("touch half", 150_000), Reply("Remaining: the other half.", 151_000)]
    second = [Reply("Done.\nCONTEXTMD_DONE"), bash("touch whole"), Reply("Done now.\nCONTEXTMD_DONE")]
    host.script = lambda request: (first, second)[len(host.sessions()) - 1][request.turn]
    host.world.settings(context={"clear_delay": 1})
    terminal.open(hide_tmux=True)
    terminal.type('ralph: do both halves --until "test -e whole"')
    terminal.see("ralph ended: done, and verified")
    resumed, sent_back, _ = host.sessions()[1]
    assert "Remaining: the other half." in resumed.text and "`test -e whole` exited 1" in sent_back.tail
    assert "error" not in host.world.log()
    terminal.close()


@pytest.mark.parametrize("host", [CURRENT, OLDEST], indirect=True)
def test_a_clone_validates(host):
    plugin = checkout(host.world, "plugin")
    for target in (plugin, plugin / ".claude-plugin/plugin.json"):
        assert "passed" in host.run("plugin", "validate", "--strict", target).stdout


@pytest.mark.parametrize("source", ["clone", "wheel", "git"])
def test_install_do_the_main_job_and_uninstall(host, terminal, source):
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
        assert "done, verified" in world.run(command, "demo").stdout
        event = json.dumps(world.session().payload("UserPromptSubmit", prompt="/contextmd:queue"))
        assert "empty" in world.run(venv / "bin/detect-handoff", stdin=event).stdout

    world.run(command, "install")
    world.run(command, "install")
    moved = clone.rename(world.folder / "moved")
    assert "queued as item 1" in host.run("-p", "/contextmd:queue add it's here").stdout
    assert world.run(world.home / ".local/share/contextmd/context-md", "queue", "list").stderr == ""
    assert not host.requests
    world.run(world.home / ".local/share/contextmd/context-md", "queue", "clear")
    do_the_main_job(host, terminal)
    world.run(world.home / ".local/share/contextmd/context-md", "queue", "add", "it's here")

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


def test_a_user_of_the_first_release_gets_the_update_from_a_git_url(host, terminal):
    world = host.world
    published = releases.check_out(releases.FIRST, world.folder / "published")
    world.git("init", "-q", cwd=published)
    world.commit(cwd=published)
    url = "http://127.0.0.1/contextmd.git"  # Claude Code takes no file:// URL, so git is told where this one leads
    world.git("config", "--global", f"url.file://{published}.insteadOf", url)
    host.run("plugin", "marketplace", "add", url)
    host.run("plugin", "install", "contextmd@contextmd")
    host.run("-p", "/contextmd:setup")
    assert "0.1.0" in world.run(world.home / ".local/bin/context-md", "--version").stdout

    world.git("rm", "-rq", ".", cwd=published)
    checkout(world, "published")
    world.commit(cwd=published)
    host.run("plugin", "marketplace", "update", "contextmd")
    host.run("plugin", "update", "contextmd@contextmd")
    shutil.rmtree(published)

    do_the_main_job(host, terminal)
    assert world.run(world.home / ".local/bin/context-md", "--version").stdout == f"context-md {__version__}\n"
