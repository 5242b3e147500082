"""`issue reject`, `merge` and `diff`, and what is shown of an issue's work."""

import pytest

from .helpers import configure, create, hand_in, ready, shown, spawn, states

FEEDBACK = "It drops the header row."
REVIEW = "- [x] Read it\n\nDecision: {}\n\n## Feedback\n" + FEEDBACK


@pytest.fixture
def work(repo):
    configure(repo, checks={"test": "sh check.sh"})
    repo.commit({"check.sh": "! (test -e new && test -e old) && grep -q print app.py\n"})
    create(repo)
    hand_in(repo, 1, {"app.py": "print('two')\n", "new": "a\nb\n"})
    return repo


def by_command(world):
    world.cli("issue", "reject", 1, "--body", FEEDBACK)


def by_reopening(world):
    world.cli("issue", "comment", 1, "--body", FEEDBACK)
    assert "is rejected" in world.cli("issue", "reopen", 1).stdout


def by_a_reviewer(world):
    hand_in(world, 1, {"docs/reviews/REVIEW-1.md": REVIEW.format("rejected")}, "--role", "reviewer")


@pytest.mark.parametrize("reject", [by_command, by_reopening, by_a_reviewer])
def test_rejected_work_is_never_merged_until_it_changes(work, reject):
    reject(work)
    assert (ready(work), shown(work, 1)["role"], shown(work, 1)["need"]["kind"]) == ([1], "engineer", "rejected")
    tree = spawn(work, 1)
    context = (tree / ".agent-context/context-1.md").read_text()
    assert "was rejected" in context and FEEDBACK in context

    def is_refused():
        return "has rejected this work" in work.cli("subagent", "complete", 1, code=1).stdout

    assert is_refused()
    work.git("commit", "--allow-empty", "-qm", "Address the review", cwd=tree)
    work.commit({"docs/reviews/REVIEW-1.md": REVIEW.format("approved")}, cwd=tree)
    assert is_refused()
    work.commit({"other.py": ""})
    work.git("rebase", "-q", "main", cwd=tree)
    assert is_refused()

    hand_in(work, 1, {"new": "header\n"})
    work.cli("issue", "merge", 1)
    certificate = work.json("audit", "certificate", 1)
    assert len(certificate["rejections"]) == 1 and not certificate["merged_though_rejected"]
    assert "Rejected at" in work.cli("audit", "certificate", 1).stdout
    assert "Rejected at" in work.cli("issue", "show", 1).stdout


def test_going_back_to_work_that_was_rejected_earlier_fails_too(work):
    by_command(work)
    hand_in(work, 1, {"new": "header\n"})
    by_command(work)
    work.commit({"new": "a\nb\n"}, cwd=spawn(work, 1))
    assert states(work, 1, code=1)["rejection"] == "failed"


def test_a_person_who_merges_rejected_work_with_git_is_told_so(work):
    by_command(work)
    work.git("merge", "-q", shown(work, 1)["branch"])
    assert "although that work was rejected" in work.cli("status").stderr
    assert work.json("audit", "certificate", 1)["merged_though_rejected"]


def test_what_cannot_be_rejected(work):
    create(work)
    assert "needs feedback" in work.cli("issue", "reject", 1, code=2).stderr
    assert "no work to reject" in work.cli("issue", "reject", 2, "--body", "No.", code=2).stderr
    work.cli("issue", "merge", 1)
    assert "issue reopen 1" in work.cli("issue", "reject", 1, "--body", "No.", code=2).stderr


def test_a_blocked_issue_is_neither_ready_nor_merged(work):
    create(work, "Other", "--label", "Blocked")
    work.cli("issue", "edit", 1, "--label", "blocked")
    assert ready(work) == [] and "label blocked" in work.json("issue", "merge", 1, code=1)["reason"]
    work.cli("issue", "edit", 1, "--remove-label", "blocked")
    assert work.json("issue", "merge", 1)["merged"]


def test_a_rejection_that_comes_while_the_merge_is_gated_stops_it(work):
    reject = f"cd '{work.project}' && env -u CONTEXTMD_ISSUE context-md issue reject 1 --body No"
    configure(work, checks={"test": reject})
    base = work.git("rev-parse", "main")
    assert work.json("issue", "merge", 1, code=1)["status"] == "open" and work.git("rev-parse", "main") == base


def test_a_conflict_goes_back_with_the_base_merged_in_and_the_files_named(work):
    base = work.commit({"app.py": "print('three')\n"})
    assert "conflicts with main in app.py" in work.cli("issue", "merge", 1, code=1).stdout
    assert (work.git("rev-parse", "main"), ready(work), shown(work, 1)["need"]["kind"]) == (base, [1], "conflict")

    assert "These files conflict: app.py" in work.cli("subagent", "spawn", 1).stderr
    tree = spawn(work, 1)
    work.git("merge", "--abort", cwd=tree)
    assert states(work, 1, code=1)["merge"] == "failed"
    spawn(work, 1), work.commit(cwd=tree)
    assert "conflict markers are left in app.py" in work.cli("subagent", "complete", 1, code=1).stdout

    hand_in(work, 1, {"app.py": "print('two, three')\n"})
    work.cli("issue", "merge", 1)
    assert work.read("app.py") == "print('two, three')\n"
    assert [file["path"] for file in shown(work, 1)["work"]["change"]["files"]] == ["app.py", "new"]


def test_a_merge_that_fails_its_gate_goes_back_too(work):
    base = work.commit({"old": ""})
    assert "fails its gate (tests: exit 1)" in work.cli("issue", "merge", 1, code=1).stdout
    assert work.git("rev-parse", "main") == base and (spawn(work, 1) / "old").exists()


def test_only_what_was_handed_in_is_merged(work):
    work.git("switch", "-q", shown(work, 1)["branch"])
    work.commit({"late": ""})
    work.git("switch", "-q", "main")
    assert "subagent complete 1" in work.cli("issue", "merge", 1, code=2).stderr
    work.cli("subagent", "complete", 1)
    work.write("app.py", "mine")
    assert "uncommitted work" in work.json("issue", "merge", 1, code=1)["reason"] and work.read("app.py") == "mine"


def test_only_a_person_merges_changed_tests_and_the_certificate_shows_them(work):
    hand_in(work, 1, {"app.py": "", "check.sh": "true\n"})
    assert "review (changed tests)" in work.cli("issue", "list").stdout
    assert (
        "cannot merge"
        in work.cli("issue", "merge", 1, env={"CONTEXTMD_SESSION": "1", "CONTEXTMD_ISSUE": "1"}, code=2).stderr
    )
    assert "a person must" in work.cli("issue", "merge", 1, env={"CLAUDE_CODE_SESSION_ID": "1"}, code=1).stdout
    work.cli("issue", "merge", 1)
    assert "check.sh" in work.json("audit", "certificate", 1)["changed_tests"]
    assert "Changed tests" in work.cli("audit", "certificate", 1).stdout


def test_the_work_is_shown_before_its_merge_and_after_its_branch_is_gone(work):
    work.commit({"other.py": "not its own\n"})
    before = work.cli("issue", "diff", 1).stdout
    assert "+print('two')" in before and "other.py" not in before
    work.cli("issue", "merge", 1), work.cli("cleanup", "--branches")
    assert work.cli("issue", "diff", 1).stdout == before

    for command in (("issue", "show"), ("subagent", "status")):
        text = work.cli(*command, 1).stdout
        assert "1 commit, 2 files, +3 -1" in text and "Do the work" in text and "tests: exit 0" in text
        assert work.json(*command, 1)["work"]["change"]["added"] == 3


def test_work_in_progress_is_shown_as_it_stands(repo):
    create(repo)
    assert "no committed work" in repo.cli("issue", "diff", 1).stderr
    assert "no worktree" in repo.cli("subagent", "status", 1, code=2).stderr
    repo.commit({"naïve name.bin": b"\0\1"}, cwd=spawn(repo, 1))
    assert repo.json("subagent", "status", 1)["work"]["change"]["files"][0]["path"] == "naïve name.bin"
    repo.run("git", "apply", stdin=repo.cli("issue", "diff", 1).stdout)
    assert (repo.project / "naïve name.bin").read_bytes() == b"\0\1"


def test_the_audit_log_tells_an_agent_from_the_person_who_started_it(repo):
    create(repo)
    for env in ({"CONTEXTMD_ISSUE": "1"}, {"CLAUDE_CODE_SESSION_ID": "1"}):
        repo.cli("issue", "comment", 1, "--body", "Hello", env=env)
    entries = [(entry["by"], entry["agent"]) for entry in repo.json("audit", "list")]
    assert entries == [("Test", ""), ("Test", "worker"), ("Test", "claude code")]
    assert (
        "Test (via worker)" in repo.cli("audit", "list").stdout
        and "Test (via worker)" in repo.cli("issue", "show", 1).stdout
    )


def test_only_a_person_withdraws_a_rejection(work):
    assert "no rejection" in work.cli("issue", "reject", 1, "--withdraw", code=2).stderr
    by_command(work)
    assert "--withdraw" in work.cli("subagent", "complete", 1, code=1).stdout
    work.cli("issue", "reject", 1, "--withdraw", env={"CLAUDE_CODE_SESSION_ID": "1"}, code=2)
    work.cli("issue", "reject", 1, "--withdraw", "--body", "My mistake.")
    assert "was rejected" not in (spawn(work, 1) / ".agent-context/context-1.md").read_text()
    work.cli("subagent", "complete", 1), work.cli("issue", "merge", 1)
    assert not work.json("audit", "certificate", 1)["merged_though_rejected"]


def test_mended_work_that_the_base_already_has_is_not_rejected_again(work):
    by_command(work), hand_in(work, 1, {"new": "header\n"})
    work.git("merge", "-q", shown(work, 1)["branch"])
    assert work.json("issue", "merge", 1)["status"] == "closed"

    work.cli("issue", "reopen", 1, "--body", "Still wrong.")
    context = (spawn(work, 1) / ".agent-context/context-1.md").read_text()
    assert "Still wrong." in context.partition("## Role instructions")[0] and "rejection" not in states(work, 1, code=1)


def test_rejected_work_does_not_land_inside_another_issue(work):
    create(work)
    work.git("merge", "-q", shown(work, 1)["branch"], cwd=spawn(work, 2))
    hand_in(work, 2), by_command(work)
    assert "work of #1 that was rejected" in work.json("issue", "merge", 2, code=1)["reason"]


@pytest.mark.parametrize("resolve", ["git checkout --theirs app.py", "sed -i '/^<<</,/^===/d; /^>>>/d' app.py"])
def test_dropping_its_own_side_of_a_conflict_is_not_verified(repo, resolve):
    middle = "pass\n" * 10
    repo.commit({"app.py": f"first\n{middle}last\n"})
    create(repo), hand_in(repo, 1, {"app.py": f"ours\n{middle}also ours\n", "sample.txt": "<<<<<<< a sample\n"})
    repo.commit({"app.py": f"theirs\n{middle}last\n"})
    repo.cli("issue", "merge", 1, code=1)
    repo.run("sh", "-c", f"{resolve} && git commit -qam Resolve", cwd=spawn(repo, 1))
    repo.cli("subagent", "complete", 1)
    assert "side of the conflict in app.py was dropped" in shown(repo, 1)["need"]["text"]
    repo.cli("issue", "merge", 1)
    assert "was dropped" in repo.cli("audit", "certificate", 1).stdout


def test_the_withdrawal_that_the_gate_advises_works(repo):
    create(repo)
    hand_in(repo, 1, {"a": "1\n"})
    repo.cli("issue", "reject", 1, "--body", "Use 2.")
    hand_in(repo, 1, {"a": "2\n"})
    repo.cli("issue", "reject", 1, "--body", "Sorry, 1 was right.")
    repo.commit({"a": "1\n"}, cwd=spawn(repo, 1))
    assert "--withdraw" in repo.cli("subagent", "complete", 1, code=1).stdout
    repo.cli("issue", "reject", 1, "--withdraw")
    assert repo.json("subagent", "complete", 1)["status"] == "review"


def test_work_taken_over_from_an_abandoned_issue_can_be_merged_by_a_person(repo):
    create(repo), create(repo)
    first = hand_in(repo, 1, {"a": "bad\n"})
    repo.cli("issue", "reject", 1, "--body", "Mend it in #2.")
    repo.cli("issue", "close", 1)
    tree = spawn(repo, 2)
    repo.git("merge", "-q", "--no-edit", first, cwd=tree)
    repo.commit({"a": "good\n"}, cwd=tree)
    repo.cli("subagent", "complete", 2)
    assert repo.json("issue", "merge", 2)["merged"]


def test_rejected_second_round_does_not_land_inside_another_issue(repo):
    create(repo), create(repo)
    hand_in(repo, 1)
    repo.cli("issue", "merge", 1)
    repo.cli("issue", "reopen", 1, "--body", "More.")
    bad = hand_in(repo, 1, {"bad": "1\n"})
    repo.cli("issue", "reject", 1, "--body", "No.")
    tree = spawn(repo, 2)
    repo.git("merge", "-q", "--no-edit", bad, cwd=tree)
    repo.commit({"b": "1"}, cwd=tree)
    repo.cli("subagent", "complete", 2)
    repo.cli("issue", "merge", 2, code=None)
    assert not (repo.project / "bad").exists()


@pytest.mark.parametrize("how", ["mode", "binary", "space"])
def test_small_mendings_count(repo, how):
    create(repo)
    hand_in(repo, 1, {"a.bin": "\x00a", "s": "x\n"})
    repo.cli("issue", "reject", 1, "--body", "No.")
    tree = spawn(repo, 1)
    if how == "mode":
        (tree / "s").chmod(0o755)
    repo.commit({"mode": {}, "binary": {"a.bin": "\x00b"}, "space": {"s": " x\n"}}[how], cwd=tree)
    assert repo.json("subagent", "complete", 1)["status"] == "review"
