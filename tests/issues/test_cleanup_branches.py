from contextmd_hooks.issues.store import branches, store
from contextmd_hooks.issues.store.checklist import Certificate
from contextmd_hooks.issues.store.model import Issue
from contextmd_hooks.issues.store.repo import Repo

from .helpers import clone, create, with_remote, worked_on


def merged(world, title, *, squash=False):
    issue, _ = worked_on(world, title=title)
    world.cli("subagent", "complete", issue["number"])
    if squash:
        world.git("merge", "-q", "--squash", issue["branch"])
        world.git("commit", "-qm", "Squashed")
    else:
        world.git("merge", "-q", "--no-edit", issue["branch"])
    world.cli("status")
    return issue["branch"]


def local_branches(world, **options):
    return world.git("branch", "--format=%(refname:short)", **options).split()


def reasons(world):
    return {entry["branch"]: entry["reason"] for entry in world.json("cleanup", "--branches") if "branch" in entry}


def test_merged_and_squashed_branches_go_and_a_sync_does_not_bring_them_back(repo):
    remote = with_remote(repo)
    first, second = merged(repo, "One"), merged(repo, "Two", squash=True)
    tip = repo.git("rev-parse", second)
    worked_on(repo, title="Open")
    assert repo.json("cleanup") == [] and first in local_branches(repo)

    said = repo.cli("cleanup", "--branches").stdout
    assert f"Deleted the branch {second}, which was at {tip[:12]}." in said
    repo.cli("sync")
    assert local_branches(repo) == ["issue-3-open", "main"]
    assert {first, second} <= set(local_branches(repo, cwd=remote))


def test_what_is_kept_and_why_even_with_force(repo):
    later, checked_out, rebasing = (merged(repo, title, squash=True) for title in ("Later", "Out", "Rebasing"))
    dropped, _ = worked_on(repo, title="Dropped")
    repo.cli("issue", "close", dropped["number"])
    repo.git("switch", "-q", later)
    repo.git("commit", "-qm", "After the merge", "--allow-empty")
    repo.git("switch", "-q", "main")
    repo.git("worktree", "add", "-q", repo.folder / "mine", checked_out)
    repo.git("worktree", "add", "-q", repo.folder / "rebase", rebasing)
    repo.git("rebase", "--exec", "false", "HEAD^", cwd=repo.folder / "rebase", code=1)

    before = local_branches(repo)
    said = repo.cli("cleanup", "--branches", "--force").stdout
    assert f"Kept the branch {later}: it has commits that were not in its merge into main." in said
    assert f"{checked_out}: it is checked out in" in said and f"{rebasing}: git refused" in said
    assert f"{dropped['branch']}: it is not merged into main" in said and local_branches(repo) == before


def test_an_undone_merge_keeps_its_branch_and_a_rewritten_one_does_not(repo):
    rewritten = merged(repo, "Rewritten", squash=True)
    repo.git("commit", "-q", "--amend", "-m", "Reworded")
    undone = merged(repo, "Undone", squash=True)
    repo.git("reset", "-q", "--hard", "HEAD^")
    assert reasons(repo) == {rewritten: "", undone: "it is not merged into main"}


def test_a_branch_that_another_clone_merged_goes_once_the_merge_is_here(repo):
    with_remote(repo)
    branch = create(repo)["branch"]
    repo.cli("sync")
    other = clone(repo)
    other.cli("sync")
    other.commit({"work": ""}, cwd=other.folder / other.json("subagent", "spawn", 1)["path"])
    other.cli("subagent", "complete", 1)
    repo.cli("sync")
    other.git("merge", "-q", "--squash", branch), other.git("commit", "-qm", "Squashed")
    other.cli("status"), other.cli("sync"), other.git("push", "-q", "origin", "main")
    repo.cli("sync")
    assert reasons(repo) == {branch: "it is not merged into main"}
    repo.git("pull", "-q", "origin", "main")
    assert reasons(repo) == {branch: ""} and local_branches(repo) == ["main"]


def test_a_thousand_branches_take_few_git_processes(repo, in_process):
    opened = Repo(str(repo.project))
    tip = repo.git("rev-parse", "HEAD")
    squashed = branches.first_commit(opened, Issue(number=1, title="Work"), tip)

    def add_issues(draft):
        for number in range(1, 1001):
            merge = tip if number % 2 else "1" * 40
            certificate = Certificate(uid="", commit=squashed, base="main", base_commit=merge)
            fields = {"status": "closed", "branch": f"issue-{number}-a", "certificate": certificate}
            draft.put(Issue(number=number, title="A", base="main", **fields), "create")

    store.change(opened, add_issues)
    repo.git(
        "update-ref", "--stdin", stdin="".join(f"create refs/heads/issue-{n}-a {squashed}\n" for n in range(1, 1001))
    )
    trace = repo.folder / "trace"
    entries = repo.json("cleanup", "--branches", env={"GIT_TRACE": str(trace)})
    assert entries[0] == {"issue": 1, "branch": "issue-1-a", "commit": squashed, "removed": True, "reason": ""}
    assert local_branches(repo) == ["main"] and trace.read_text().count("built-in: git") < 30
