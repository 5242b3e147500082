"""The kinds of conflict, and ways of getting them wrong."""

import pytest

from .helpers import configure, create, shown, spawn

KINDS = {
    "modify/delete": (b"a\n", b"b\n", None),
    "delete/modify": (b"a\n", None, b"c\n"),
    "add/add": (None, b"b\n", b"c\n"),
    "binary": (b"\x00a", b"\x00b", b"\x00c"),
}


def conflict(repo, start, ours, theirs):

    def change(content, cwd):
        path = cwd / "f"
        path.unlink() if content is None else path.write_bytes(content)
        repo.git("add", "-A", cwd=cwd)
        repo.git("commit", "-qm", "c", cwd=cwd)

    configure(repo, checks={"test": "true"})
    if start is not None:
        change(start, repo.project)
    create(repo)
    tree = spawn(repo, 1)
    repo.commit({"other": "1"}, cwd=tree)
    change(ours, tree)
    repo.cli("subagent", "complete", 1)
    change(theirs, repo.project)
    assert "conflicts with main in f" in repo.cli("issue", "merge", 1, code=1).stdout
    return (spawn(repo, 1), change)


@pytest.mark.parametrize("kind", KINDS)
def test_conflict_kinds_are_resolved(repo, kind):
    tree, change = conflict(repo, *KINDS[kind])
    change(b"both\n", tree)
    repo.cli("subagent", "complete", 1)
    assert shown(repo, 1)["need"]["text"].startswith("Read it")
    repo.cli("issue", "merge", 1)


@pytest.mark.parametrize("kind", KINDS)
def test_committing_a_conflict_untouched_is_noticed(repo, kind):
    tree, _ = conflict(repo, *KINDS[kind])
    repo.git("add", "-A", cwd=tree)
    repo.git("commit", "-qm", "c", cwd=tree)
    done = repo.cli("subagent", "complete", 1, code=None)
    assert done.returncode or not shown(repo, 1)["need"]["text"].startswith("Read it"), done.stdout


def test_real_markers_in_a_file_that_has_a_sample(repo):
    sample = b"<<<<<<< sample\n\n\n\n\n\n"
    tree, _ = conflict(repo, sample + b"a\n", sample + b"b\n", sample + b"c\n")
    repo.git("commit", "-qam", "c", cwd=tree)
    assert "<<<<<<< HEAD" in (tree / "f").read_text()
    repo.cli("subagent", "complete", 1, code=1)


@pytest.mark.parametrize("then", ["validate", "merge"])
def test_a_dropped_side_stays_on_record(repo, then):
    tree, change = conflict(repo, b"a\n", b"b\n", b"c\n")
    change(b"c\n", tree)
    repo.cli("subagent", "complete", 1)
    assert "dropped" in shown(repo, 1)["need"]["text"]
    if then == "validate":
        repo.cli("validate", 1, "--dod")
        assert "dropped" in shown(repo, 1)["need"]["text"]
    else:
        repo.cli("issue", "merge", 1)
        assert "dropped" in repo.cli("audit", "certificate", 1, "--json").stdout
