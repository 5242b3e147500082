import shutil

import pytest

from .helpers import configure, create, shown, spawn, states, worked_on

FROM_FOLDERS = ("-c", "protocol.file.allow=always")


def upstream(world, name, files):
    folder = world.folder / "upstream" / name
    world.git("init", "-q", folder)
    world.commit(files, cwd=folder)
    return folder


@pytest.fixture
def project(repo):
    """It has the submodule `my lib`, which has `inner` by a relative URL. Neither can be reached any more."""
    upstream(repo, "inner", {"deep.txt": "deep\n"})
    library = upstream(repo, "library", {"data.txt": "one\n", ".gitignore": ".env\n"})
    repo.git(*FROM_FOLDERS, "submodule", "add", "-q", "../inner", "inner", cwd=library)
    repo.commit(cwd=library)
    repo.git(*FROM_FOLDERS, "submodule", "add", "-q", "--name", "libs/one", library, "my lib")
    repo.git(*FROM_FOLDERS, "submodule", "update", "-q", "--init", "--recursive")
    repo.write("tests/test_data.sh", "cat 'my lib/data.txt' 'my lib/inner/deep.txt'\n")
    configure(repo, checks={"test": "sh tests/test_data.sh"})
    (repo.folder / "upstream").rename(repo.folder / "offline")
    return repo


def main_checkout(world):
    configs = [path.read_text() for path in sorted(world.project.glob(".git/modules/**/config"))]
    refs = world.git("submodule", "foreach", "--recursive", "git for-each-ref; git status --porcelain")
    return world.read(".git/config"), configs, refs, world.git("submodule", "status", "--recursive")


def move_pointer(world):
    create(world)
    tree = spawn(world, 1)
    world.commit({"deep.txt": "deeper\n"}, cwd=tree / "my lib/inner")
    commit = world.commit({"data.txt": "two\n"}, cwd=tree / "my lib")
    world.commit({"tests/test_two.sh": ""}, cwd=tree)
    return tree, commit


def test_they_are_in_worktrees_and_gates_and_the_worktree_can_be_removed(project):
    before = main_checkout(project)
    _, tree = worked_on(project)
    assert (tree / "my lib/inner/deep.txt").read_text() == "deep\n"
    assert project.git("submodule", "status", "--recursive", cwd=tree) == before[-1]
    assert project.git("remote", "get-url", "origin", cwd=tree / "my lib/inner").endswith("upstream/inner")
    assert states(project, 1)["tests"] == "passed"
    project.cli("subagent", "complete", 1)
    assert not tree.exists() and not list(project.project.glob(".git/worktrees/*"))
    assert main_checkout(project) == before and not (project.project / ".git/contextmd/submodules").exists()


def test_the_original_tests_can_read_them(project):
    worked_on(project, {"tests/test_data.sh": "true\n"})
    assert states(project, 1)["original tests"] == "passed"


def test_a_setup_command_that_updates_them_still_works(project):
    setup = "git submodule update --init --recursive"
    configure(project, checks={"test": "sh tests/test_data.sh"}, worktree={"setup": setup})
    _, tree = worked_on(project)
    project.cli("subagent", "complete", 1)
    assert not tree.exists()


def test_commits_that_only_the_worktree_has_are_gated_and_keep_it_until_they_are_pushed(project):
    configure(project, checks={"test": "grep two 'my lib/data.txt' && grep deeper 'my lib/inner/deep.txt'"})
    tree, _ = move_pointer(project)
    assert "commits that exist nowhere else" in project.cli("subagent", "complete", 1).stdout
    (project.folder / "offline").rename(project.folder / "upstream")
    for name in ("my lib", "my lib/inner"):
        assert not project.json("cleanup")[0]["removed"]
        project.git("push", "-q", "origin", "HEAD:refs/heads/work", cwd=tree / name)
    assert project.json("cleanup")[0]["removed"]

    # Only the submodules' remotes have the commits now.
    project.git("merge", "-q", "issue-1-export-rows")
    _, second = worked_on(project, title="Second")
    assert states(project, 2)["tests"] == "passed"
    project.cli("subagent", "complete", 2)
    assert not second.exists()


def test_force_keeps_commits_and_uncommitted_work_and_the_next_gate_finds_them(project):
    tree, commit = move_pointer(project)
    project.cli("subagent", "complete", 1)
    project.write("my lib/draft.txt", "unsaved", tree)
    (removed,) = project.json("cleanup", "--force")
    (kept,) = project.project.glob(".git/contextmd/submodules/*/modules/libs/one")
    assert not tree.exists() and str(kept.parents[2].relative_to(project.project)) in " ".join(removed["lost"])
    assert project.git("rev-parse", "HEAD", cwd=kept) == commit
    assert "+unsaved" in project.git("log", "--all", "-p", cwd=kept)

    project.git("merge", "-q", "issue-1-export-rows")
    project.cli("status")
    assert shown(project, 1)["status"] == "closed"
    _, second = worked_on(project, title="Second")
    assert (second / "my lib/inner/deep.txt").read_text() == "deeper\n"
    project.cli("subagent", "complete", 2)
    assert not second.exists()


@pytest.mark.parametrize(
    ("work", "reason"),
    [
        ("echo x >> inner/deep.txt", "uncommitted"),
        ("echo x > new.txt", "uncommitted"),
        ("echo x > .env", "my lib/.env"),
        ("echo x >> data.txt; git stash -q", "nowhere else"),
        ("git switch -qc side; git commit -qm x --allow-empty; git switch -q --detach HEAD^", "nowhere else"),
        ("cd inner; git commit -qm x --allow-empty; cd ..; git submodule deinit -q -f inner", "nowhere else"),
        ("git submodule deinit -q -f inner; echo x > inner/note", "not checked out"),
    ],
)
def test_work_in_a_submodule_keeps_the_worktree_even_if_git_is_told_to_ignore_it(project, work, reason):
    project.git("config", "submodule.libs/one.ignore", "all")
    create(project)
    tree = spawn(project, 1)
    project.run("sh", "-ec", work, cwd=tree / "my lib")
    (result,) = project.json("cleanup", "--all")
    assert reason in result["reason"] and tree.exists()


def test_a_commit_that_only_the_reflog_knows_outlives_the_worktree(project):
    create(project)
    tree = spawn(project, 1)
    commit = project.commit({"data.txt": "two\n"}, cwd=tree / "my lib")
    project.git("submodule", "update", "-q", cwd=tree)
    assert project.json("cleanup", "--all")[0]["removed"]
    (kept,) = project.project.glob(".git/contextmd/submodules/*/modules/libs/one")
    assert project.git("show", f"{commit}:data.txt", cwd=kept) == "two"


def test_one_that_the_branch_adds_is_in_the_gate(repo):
    configure(repo, checks={"test": "cat lib/data.txt"})
    create(repo)
    tree = spawn(repo, 1)
    repo.git(*FROM_FOLDERS, "submodule", "add", "-q", upstream(repo, "library", {"data.txt": "1"}), "lib", cwd=tree)
    repo.commit(cwd=tree)
    repo.cli("subagent", "complete", 1)
    assert not tree.exists()
    repo.commit({"other": ""})
    repo.git("merge", "-q", "--no-edit", "issue-1-export-rows")
    worked_on(repo, title="Second")
    assert states(repo, 2)["tests"] == "passed"


def test_one_that_the_user_has_not_initialised_stays_empty(project):
    project.git("submodule", "deinit", "-q", "-f", "--all")
    shutil.rmtree(project.project / ".git/modules")
    configure(project, checks={"test": "true"})
    config = project.read(".git/config")
    _, tree = worked_on(project)
    assert not list((tree / "my lib").iterdir())
    project.cli("subagent", "complete", 1)
    assert not tree.exists() and project.read(".git/config") == config


def test_a_commit_that_cannot_be_found_fails_the_gate_by_name(project):
    _, tree = worked_on(project)
    project.git("update-index", "--cacheinfo", f"160000,{'1' * 40},my lib", cwd=tree)
    project.git("commit", "-qm", "Point at nothing", cwd=tree)
    output = project.cli("validate", 1, "--dod", code=1).stdout
    assert "submodules: The submodule my lib needs commit 111111111111" in output
    assert len(project.git("worktree", "list").splitlines()) == 2


@pytest.mark.parametrize("kind", ["shallow", "in its own folder"])
def test_other_forms_of_the_main_checkouts_copy(repo, kind):
    library = upstream(repo, "library", {"data.txt": "one\n"})
    repo.commit({"data.txt": "two\n"}, cwd=library)
    if kind == "in its own folder":
        repo.git("clone", "-q", library, "lib")
    repo.git(*FROM_FOLDERS, "submodule", "add", "-q", "--depth", "1", library.as_uri(), "lib")
    configure(repo, checks={"test": "grep two lib/data.txt"})
    shutil.rmtree(library)
    _, tree = worked_on(repo)
    repo.cli("subagent", "complete", 1)
    assert not tree.exists() and not (repo.project / ".git/contextmd/submodules").exists()


def test_a_merge_that_moves_a_pointer_does_not_hold_up_the_next(project):
    move_pointer(project)
    worked_on(project)
    for number in (1, 2):
        project.cli("subagent", "complete", number)
        assert project.json("issue", "merge", number)["merged"]
