import shutil

import pytest

from ..conftest import need
from ..support.world import ROOT
from .helpers import configure, create, shown, spawn, states, with_remote, worked_on

KEY = "ghp_" + "a1" * 18


@pytest.fixture
def hooked(repo):
    repo.cli("init")
    return repo


def subject(world, cwd=None):
    return world.git("log", "-1", "--format=%s", cwd=cwd)


def test_init_is_safe_to_repeat(repo):
    repo.cli("init", "--no-hooks")
    assert not (repo.project / ".git/hooks/pre-push").exists() and repo.git("status", "--porcelain") == ""
    create(repo)
    repo.cli("init", "--mode", "hybrid", "--no-hooks"), repo.cli("init", "--no-hooks")
    assert repo.cli("config", "mode").stdout == "hybrid\n"
    repo.cli("init", "--force")
    assert repo.cli("config", "mode").stdout == "local\n" and len(repo.json("issue", "list")) == 1


def test_an_existing_hook_runs_once_with_the_same_stdin_and_comes_back(repo):
    with_remote(repo)
    configure(repo, checks={"test": f"echo gate >> {repo.folder}/ran"})
    theirs = repo.script(".git/hooks/pre-push", f"cat >> {repo.folder}/ran\nexec true")
    before = theirs.read_bytes()
    repo.cli("init"), repo.cli("init")
    issue, _ = worked_on(repo)
    repo.git("push", "-q", "origin", issue["branch"])
    first, second = repo.read("../ran").splitlines()
    assert first.startswith(f"refs/heads/{issue['branch']} ") and second == "gate"
    repo.cli("init", "--remove-hooks")
    assert theirs.read_bytes() == before and theirs.stat().st_mode & 0o100
    assert [path.name for path in theirs.parent.iterdir() if path.suffix != ".sample"] == ["pre-push"]


def test_an_existing_hook_can_still_refuse(repo):
    repo.script(".git/hooks/pre-commit", "exit 1")
    repo.cli("init")
    repo.git("commit", "--allow-empty", "-m", "x", code=1)


def test_only_pushing_the_failing_issue_is_refused(hooked):
    with_remote(hooked)
    hooked.git("push", "-q", "origin", "main:old")
    configure(hooked, checks={"test": "false"})
    issue, tree = worked_on(hooked)
    assert "fails its gate" in hooked.run("git", "push", "origin", issue["branch"], code=1).stderr
    hooked.git("push", "origin", f"{issue['branch']}@{{0 seconds ago}}:refs/heads/issue-1-other", code=1)
    hooked.git("push", "origin", "HEAD:refs/heads/sneaky", cwd=tree, code=1)
    hooked.git("push", "-q", "origin", ":old", cwd=tree)
    hooked.commit({"more": "x"})
    hooked.git("push", "-q", "origin", "main", cwd=tree)
    hooked.git("rebase", "-q", "main", cwd=tree)
    assert subject(hooked, tree) == "Do the work (#1)"


def test_a_test_suite_run_by_pre_push_cannot_reach_the_real_repository(hooked):
    with_remote(hooked)
    configure(hooked, checks={"test": "cd $(mktemp -d) && git init -q && git commit -q --allow-empty -m stray"})
    _, tree = worked_on(hooked)
    hooked.git("push", "-q", "origin", "HEAD", cwd=tree)
    assert "stray" not in hooked.git("log", "--all", "--format=%s") and hooked.git("config", "core.bare") == "false"


@pytest.mark.parametrize(
    ("message", "result"),
    [("Fix", "Fix (#1)"), ("Fix #15", "Fix #15 (#1)"), ("Fix #1", "Fix #1"), ("fixup! Fix", "fixup! Fix"), ("", None)],
)
def test_the_commit_message(hooked, message, result):
    create(hooked)
    tree = spawn(hooked, 1)
    hooked.git("commit", "-q", "--allow-empty", "-m", message, cwd=tree, code=0 if result else 1)
    if result:
        hooked.git("commit", "-q", "--allow-empty", "--amend", "--no-edit", cwd=tree)
        assert subject(hooked, tree) == result
        assert hooked.json("audit", "list")[-1]["commit"] == hooked.git("rev-parse", "HEAD", cwd=tree)


def test_pre_commit_checks_secrets_lint_and_the_context_file(hooked):
    configure(hooked, checks={"lint": "! grep -q ugly app.py"})
    hooked.git("switch", "-q", create(hooked)["branch"])
    for content, cause in ((f"key = '{KEY}'", "app.py:1"), ("ugly", "exited 1")):
        hooked.write("app.py", content)
        assert cause in hooked.run("git", "commit", "-am", "x", code=1).stderr
    hooked.write("app.py", f"key = '{KEY}'  # pragma: allowlist secret")
    assert "no context file" in hooked.run("git", "commit", "-am", "x").stderr
    assert (hooked.project / ".agent-context/context-1.md").exists()


@pytest.mark.parametrize("how", ["--ff-only", "--no-ff", "--squash", "conflict"])
def test_a_merge_closes_certifies_and_cleans_up(hooked, how):
    configure(hooked, checks={"test": "true"})
    create(hooked, "Untouched")
    issue, tree = worked_on(hooked, {"app.py": "theirs\n"})
    hooked.cli("validate", 2, "--dod")
    tip = hooked.git("rev-parse", issue["branch"])
    if how == "conflict":
        hooked.commit({"app.py": "ours\n"})
    hooked.git("merge", "-q", *([] if how == "conflict" else [how]), "--no-edit", issue["branch"], code=None)
    if how in ("--squash", "conflict"):
        assert hooked.json("status")["merged"] == []
        hooked.commit({"app.py": "theirs\n"}, "Merge it")
    assert [shown(hooked, number)["status"] for number in (1, 2)] == ["open", "closed"] and not tree.exists()
    certificate = hooked.json("audit", "certificate", 2)
    assert certificate["commit"] == tip and certificate["gate"]["passed"]
    assert certificate["merged"]["base_commit"] == hooked.git("rev-parse", "main")
    hooked.cli("issue", "reopen", 2)
    assert hooked.json("status")["merged"] == []


@pytest.mark.parametrize(
    "steps",
    [
        "git merge -q --no-edit -s ours $B",
        "git merge -q --no-edit $B~1",
        "echo mine > file1.txt && git add -A && git commit -qm mine && git merge -q --no-edit -s ours $B",
        'git -C "$T" reset -q --hard HEAD~1 && git switch -qc other && touch o && git add o && git commit -qm o'
        ' && git -C "$T" merge -q --no-edit other && git switch -q main && git merge -q --squash other && git commit -qm o',
        "git merge -q --squash $B && git reset -q --hard && git commit -q --allow-empty -m other",
        "git switch -qc side && git merge -q --no-edit $B",
        'git commit -q --allow-empty -m other && git -C "$T" reset -q --hard main',
    ],
)
def test_what_is_not_a_merge_closes_nothing(hooked, steps):
    issue, tree = worked_on(hooked)
    hooked.run("sh", "-ec", steps, env={"B": issue["branch"], "T": str(tree)})
    assert hooked.json("status")["issues"]["closed"] == 0


@pytest.mark.parametrize(
    "steps",
    [
        "touch new && git add new && git commit -q --amend --no-edit",
        "git switch -qc try && touch new && git add new && git commit -qm x && git switch -q - && git merge -q --no-ff --no-edit try",
    ],
)
def test_work_that_was_amended_or_merged_into_the_branch_closes_it_too(repo, steps):
    issue = create(repo)
    repo.run("sh", "-ec", steps, cwd=spawn(repo, 1))
    repo.git("merge", "-q", "--no-ff", "--no-edit", issue["branch"])
    assert repo.json("status")["merged"] == [1]


def test_an_issue_reopened_after_a_squash_can_be_pushed_again(repo):
    remote = with_remote(repo)
    issue, _ = worked_on(repo)
    repo.cli("subagent", "complete", 1)
    repo.git("merge", "-q", "--squash", issue["branch"]), repo.commit(), repo.cli("status")
    repo.cli("issue", "reopen", 1)
    assert states(repo, 1, code=1)["committed"] == "failed"
    again = repo.commit({"more": "1"}, cwd=spawn(repo, 1))
    repo.cli("subagent", "complete", 1)
    assert repo.git("rev-parse", issue["branch"], cwd=remote) == again


def test_pushing_every_branch_is_not_stopped_by_an_untouched_issue(hooked):
    remote = with_remote(hooked)
    issue = create(hooked)
    hooked.git("push", "-q", "--all", "origin")
    assert issue["branch"] in hooked.git("branch", cwd=remote)


def test_a_hook_that_acts_on_its_own_name_is_left_working(repo):
    repo.script(".git/hooks/pre-commit", '[ "$(basename "$0")" != pre-commit ]')
    assert "acts on its own file name" in repo.cli("init").stderr
    repo.git("commit", "--allow-empty", "-m", "x", code=1)


def test_status_notices_a_squash_that_no_hook_saw_even_with_the_branch_gone(repo):
    issue, _ = worked_on(repo)
    repo.cli("subagent", "complete", 1)
    repo.git("merge", "-q", "--squash", issue["branch"]), repo.commit()
    repo.git("branch", "-qD", issue["branch"])
    assert repo.json("status")["merged"] == [1]


def test_without_the_product_a_hook_passes_and_says_so(hooked):
    with_remote(hooked)
    configure(hooked, checks={"test": "false"})
    issue, _ = worked_on(hooked)
    (hooked.home / ".local/share/contextmd/context-md").unlink()
    done = hooked.run("git", "push", "origin", issue["branch"], env={"PATH": "/usr/bin:/bin"})
    assert "gate was skipped" in done.stderr


def test_with_no_issue_involved_python_is_not_started(hooked):
    with_remote(hooked)
    create(hooked)
    hooked.script(".local/share/contextmd/context-md", f"touch {hooked.folder}/started", hooked.home)
    hooked.git("switch", "-qc", "side"), hooked.commit({"a": "1"})
    hooked.git("switch", "-q", "main"), hooked.git("merge", "-q", "side"), hooked.git("push", "-q", "origin", "HEAD")
    assert not (hooked.folder / "started").exists()


@pytest.mark.parametrize("ours_first", [True, False])
def test_beside_real_pre_commit(repo, ours_first):
    hook = {"id": "x", "name": "x", "language": "system", "entry": f"sh -c 'echo x >> {repo.folder}/ran'"}
    repo.commit({".pre-commit-config.yaml": {"repos": [{"repo": "local", "hooks": [hook]}]}})
    repo.script(".git/hooks/pre-commit", f"echo mine >> {repo.folder}/ran")
    steps = [lambda: repo.cli("init"), lambda: repo.run("pre-commit", "install")]
    for step in (steps if ours_first else steps[::-1]) * 2:
        step()
    _, tree = worked_on(repo)
    assert repo.read("../ran").split() == ["mine", "x"]
    repo.write("app.py", KEY, tree)
    assert "adds a secret" in repo.run("git", "commit", "-am", "x", cwd=tree, code=1).stderr
    repo.cli("init", "--remove-hooks")
    (repo.folder / "ran").unlink()
    repo.git("commit", "-qam", "x", cwd=tree)
    assert repo.read("../ran").split() == ["mine", "x"]


def test_beside_real_husky(repo):
    husky = ROOT / ".cache/husky/node_modules/husky/bin.js"
    need(husky.exists(), "husky, which ./scripts/test installs if npm is on PATH")
    with_remote(repo)
    repo.run(shutil.which("node"), husky)
    repo.commit({".husky/pre-push": f"cat >> {repo.folder}/ran\n"})
    configure(repo, checks={"test": "test -e ok"})
    assert "--edit-hooks" in repo.cli("init").stderr and repo.git("status", "--porcelain") == ""
    repo.cli("init", "--edit-hooks"), repo.cli("init", "--edit-hooks")
    assert repo.read(".husky/pre-push").count("\n") == 2 and repo.git("config", "core.hooksPath") == ".husky/_"

    issue, tree = worked_on(repo)
    repo.git("push", "origin", issue["branch"], code=1)
    repo.cli("subagent", "complete", 1, cwd=tree, code=1)
    repo.commit({"ok": ""}, cwd=tree)
    repo.git("push", "-q", "origin", issue["branch"])
    assert repo.read("../ran").startswith(f"refs/heads/{issue['branch']} ")
    repo.cli("init", "--remove-hooks")
    assert repo.git("status", "--porcelain") == ""


def test_a_shared_hook_that_is_only_a_shebang_gets_its_line_below_it(repo):
    repo.write("hooks/pre-commit", "#!/bin/sh")
    repo.git("config", "core.hooksPath", "hooks")
    repo.cli("init", "--edit-hooks")
    assert repo.read("hooks/pre-commit").startswith("#!/bin/sh\ncmd_hook=")
