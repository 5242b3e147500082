"""Snapshots and automatic commits in repositories that are large, filtered, partial, or that use reftable."""

import pytest

from contextmd_hooks.core import git_filters, saved_refs, snapshot
from contextmd_hooks.core.git import Git
from contextmd_hooks.runner.checkpoints import checkpoint
from contextmd_hooks.runner.checkpoints.replay import Replay
from contextmd_hooks.runner.plans import commit
from contextmd_hooks.session.handoff import git_section
from contextmd_hooks.session.handoff.handoff_file import Handoff


def snapshot_of(world):
    return world.git("for-each-ref", "--format=%(refname)", snapshot.REFS)


def names_in(world, revision):
    return world.git("ls-tree", "-r", "--name-only", revision).split("\n")


def test_an_unignored_venv_does_not_crowd_out_a_new_source_file(repo):
    for number in range(5_100):
        repo.write(f".venv/lib/{number % 10}/{number}.py", "")
    repo.write("src/new.py", "mine")
    repo.write("src/venv/maker.py", "source, whatever its folder is called")
    assert "5,100 files left out" in repo.session().wrap_up().user
    assert names_in(repo, snapshot_of(repo)) == ["app.py", "src/new.py", "src/venv/maker.py"]
    handoff = repo.handoffs()[0].read_text()
    assert "?? src/new.py" in handoff and ".venv/ (5,100 files that a tool made)" in handoff


@pytest.fixture
def filtered(repo):
    """Git stores a .dat file in capitals."""
    repo.git("config", "filter.caps.clean", "tr a-z A-Z")
    repo.git("config", "filter.caps.smudge", "tr A-Z a-z")
    repo.git("config", "filter.caps.required", "true")
    repo.commit({".gitattributes": "*.dat filter=caps\n*.conf filter=git-crypt\n", "table.dat": "one\n"})
    repo.write("app.py", "edited\n")
    repo.write("table.dat", "Two\n")  # of the same size, so `git status` runs the filter too
    return repo


def test_a_filter_that_works_is_used(filtered, in_process):
    git = Git(str(filtered.project))
    taken = snapshot.take(git, "name", snapshot.uncommitted(git))
    assert filtered.git("show", f"{taken.commit}:table.dat") == "TWO" and not taken.unfiltered


def test_a_slow_filter_loses_no_edit(filtered, in_process, monkeypatch):
    monkeypatch.setattr(git_filters, "_SHARE_OF_THE_TIME", 0.02)
    filtered.git("config", "filter.caps.clean", "sleep 600")
    filtered.write("new.dat", "New\n")
    handoff = Handoff("name.md")
    git_section.add(handoff, str(filtered.project), edited=[])
    assert "was too slow:\n\n- new.dat\n- table.dat" in handoff.sections["Git"]

    filtered.git("config", "filter.caps.clean", "tr a-z A-Z")
    filtered.git("reset", "-q", "--hard")
    (filtered.project / "new.dat").unlink()
    snapshot.restore(Git(str(filtered.project)), handoff.meta["snapshot"])
    assert [filtered.read(name) for name in ("app.py", "table.dat", "new.dat")] == ["edited\n", "Two\n", "New\n"]


def test_a_missing_filter_loses_no_edit_and_stores_no_secret_in_the_clear(filtered, in_process):
    filtered.git("config", "filter.caps.clean", "not-installed")
    filtered.git("config", "filter.git-crypt.clean", "not-installed")
    filtered.write("live.conf", "in the clear")
    git = Git(str(filtered.project))
    taken = snapshot.take(git, "name", snapshot.uncommitted(git))
    assert taken.left_out == ["live.conf (git could not encrypt it)"] and "live.conf" not in names_in(
        filtered, taken.commit
    )
    assert filtered.git("show", f"{taken.commit}:table.dat") == "Two"

    filtered.write("app.py", "print('one')\n")
    filtered.write("table.dat", "newer\n")
    restored = snapshot.restore(git, taken.commit)
    assert (restored.restored, restored.kept_newer) == (["app.py"], ["table.dat"])


@pytest.mark.parametrize("index", ["--no-sparse-index", "--sparse-index"])
def test_nothing_is_fetched_into_a_blobless_sparse_clone(repo, index, request):
    if index == "--sparse-index":
        request.getfixturevalue("current_git")
    request.getfixturevalue("in_process")
    repo.commit({"near/a.py": "near", "far/b.py": "far", "far/deep/c.py": "deep"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", "--sparse", repo.project.as_uri(), repo.folder / "clone")
    repo.project = repo.folder / "clone"
    repo.git("sparse-checkout", "set", index, "near")

    def missing():
        return repo.git("rev-list", "--objects", "--missing=print", "HEAD").count("?")

    assert missing() == 2
    repo.write("near/a.py", "edited")
    assert "with a snapshot" in repo.session().wrap_up().user and missing() == 2
    assert repo.git("diff-tree", "-r", "--name-only", "HEAD", snapshot_of(repo)) == "near/a.py"
    repo.write("near/a.py", "near")
    repo.cli("handoff", "restore")
    assert repo.read("near/a.py") == "edited" and missing() == 2

    git = Git(str(repo.project))
    assert saved_refs.size(git, saved_refs.read(git)) and missing() == 2

    # What a run does around a session, and to commit an item of a plan.
    head = git.resolve("HEAD")
    tree = Replay(git, checkpoint.take(git, name="")).tree()
    assert commit.make(git, tree, "An item", 60) == ""
    commit.catch_up_index(git, head, ["near/a.py"])
    assert repo.git("show", "HEAD:near/a.py") == "edited" and not repo.git("status", "--porcelain")
    assert missing() == 2


@pytest.fixture
def reftable(world, current_git):
    world.git("init", "-q", "--ref-format=reftable")
    world.commit({"app.py": "one\n"})
    return world


@pytest.mark.parametrize("operation", ["cherry-pick", "revert"])
def test_with_reftable_nothing_is_committed_in_the_middle_of_an_operation(reftable, operation):
    picked = reftable.commit({"app.py": "two\n"})
    head = reftable.commit({"app.py": "three\n"})
    reftable.git(operation, picked, code=1)
    reftable.write("app.py", "resolved\n")
    reftable.git("add", "app.py")
    said = reftable.session(CONTEXTMD_CONTEXT_COMMIT_STAGED="true").wrap_up().user
    assert f"not committed: a {operation} is in progress" in said and "with a snapshot" in said
    assert reftable.git("rev-parse", "HEAD") == head


def test_with_reftable_the_git_hooks_notice_a_cherry_pick(reftable):
    reftable.git("switch", "-qc", "side")
    reftable.commit({"side.txt": ""})
    reftable.git("switch", "-q", "main")
    reftable.cli("init")
    reftable.write(".git/contextmd/work-in-flight", "")
    started = reftable.folder / "started"
    reftable.script(".local/share/contextmd/context-md", f'echo "$2" >>{started}', reftable.home)
    reftable.commit({"main.txt": ""})
    assert not started.exists()
    reftable.git("cherry-pick", "side")
    assert started.read_text() == "post-commit\n"
