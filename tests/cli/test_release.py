"""scripts/release.py, on a small plugin in a real repository."""

import sys

import pytest

from scripts.release import MANIFEST, PACKAGE, RECORD

from ..support.world import ROOT


@pytest.fixture
def plugin(repo):
    repo.commit({MANIFEST: '{"version": "1.0.0"}', PACKAGE: '__version__ = "1.0.0"\n', RECORD: "1.0.0 abc\n"})
    repo.commit({".gitignore": "*.pyc\n", ".gitattributes": "* text=auto\n"})
    release(repo, "1.1.0")
    repo.commit()
    return repo


def release(world, *arguments, code=0):
    done = world.run(sys.executable, ROOT / "scripts/release.py", *arguments, code=code)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    "change",
    ["echo more >> app.py", "mkdir skills; echo new > skills/a.md", "rm app.py", "git mv app.py moved.py"],
)
def test_a_change_fails_the_check_until_it_has_a_version(plugin, change):
    plugin.run("sh", "-c", change)
    assert "changed since 1.1.0" in release(plugin, "--check", code=1)

    assert "now 1.1.1" in release(plugin)
    assert '"1.1.1"' in plugin.read(MANIFEST) and '"1.1.1"' in plugin.read(PACKAGE)
    plugin.commit()
    plugin.git("clone", "-q", "--depth=1", f"file://{plugin.project}", plugin.folder / "clone")
    plugin.run(sys.executable, ROOT / "scripts/release.py", "--check", cwd=plugin.folder / "clone")


def test_docs_tests_ignored_files_and_line_endings_need_no_version(plugin):
    for name in ("docs/a.md", "tests/test_a.py", "README.md", "app.pyc"):
        plugin.write(name, "new")
    plugin.write("app.py", plugin.read("app.py").replace("\n", "\r\n"))
    release(plugin, "--check")
    assert "Nothing" in release(plugin)


def test_a_version_that_was_raised_by_hand_is_kept(plugin):
    plugin.write(MANIFEST, '{"version": "2.0.0"}')
    assert "now 2.0.0" in release(plugin) and '"2.0.0"' in plugin.read(PACKAGE)


def test_ci_runs_the_check():
    assert "\npython -m scripts.release --check\n" in (ROOT / ".ci/run").read_text()


def test_a_version_is_never_used_twice(plugin):
    assert "1.1.0 has been released" in release(plugin, "1.1.0", code=1)
    assert "not a version" in release(plugin, "next", code=1)

    # Two branches have each taken the next number, and a merge has kept both lines.
    record = plugin.read(RECORD)
    plugin.write(RECORD, record.replace("1.0.0 abc\n", "1.0.0 abc\n1.1.0 def\n"))
    assert "must rise" in release(plugin, "--check", code=1)
