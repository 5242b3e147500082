import pytest

from ..issues.helpers import create, spawn

KEY = "sk-ant-api03-" + "Ab1_" * 10


def saved(session):
    session.fire("PreCompact")
    return session.world.handoffs()[-1].read_text()


def test_the_handoff_holds_what_a_newcomer_needs(repo):
    session = repo.session()
    session.said("<command-name>/model</command-name>")
    session.said("<local-command-stdout>Set model</local-command-stdout>")
    session.prompt("Build the exporter\n\n## Git\nin my own words")
    session.tool(name="Write", file_path=str(repo.write("export.py", "x")))
    session.prompt("No, use tabs", mid_turn=True)
    session.tool(command="pytest -q", result="Exit code 1\nFAILED test_tabs", error=True)
    session.tool(result="The user doesn't want to proceed. To tell you how, the user said:\nskip the docs", error=True)
    session.said([{"type": "tool_result"}], toolUseResult={"questions": [], "answers": {"Which format?": "TSV"}})
    session.said("<task-notification>machine text</task-notification>")
    session.said("from a schedule", isMeta=True)
    session.row("attachment", attachment={"type": "goal_status", "met": False, "condition": "all tests pass"})
    for number, status in enumerate(("completed", "pending")):
        repo.write(
            f".claude/tasks/{session.id}/{number}.json", {"subject": f"{status} job", "status": status}, repo.home
        )
    session.stop("Next: the header row.", 150_000, background_tasks=[{"id": "b1", "command": "npm run dev"}])

    text = session.clear()[1].model
    for words in (
        *("> Build the exporter\n>\n> ## Git\n> in my own words", "No, use tabs", "skip the docs", "TSV"),
        *("all tests pass", "pending job", "npm run dev", "- export.py", "$ pytest -q", "FAILED test_tabs"),
        *("Branch: main", "?? export.py", "Next: the header row.", str(repo.handoffs()[0])),
    ):
        assert words in text
    assert not any(words in text for words in ("/model", "Set model", "machine text", "a schedule", "completed job"))


def test_a_goal_that_was_met_and_a_task_that_ended_are_left_out(session):
    for met in (False, True):
        session.row("attachment", attachment={"type": "goal_status", "met": met, "condition": "all tests pass"})
    for job in ("bended", "brunning"):
        session.said([{"type": "tool_result"}], toolUseResult={"backgroundTaskId": job})
    session.said("<task-notification><task-id>bended</task-id></task-notification>")
    text = saved(session)
    assert "all tests pass" not in text and "bended" not in text and "brunning" in text


def test_open_todos_are_listed(session):
    todos = [{"content": "parse", "status": "completed"}, {"content": "render", "status": "in_progress"}]
    session.tool(name="TodoWrite", todos=todos)
    assert "- render (in_progress)" in saved(session) and "parse" not in saved(session)


def test_a_slash_command_is_a_request(session):
    session.said(
        "<command-message>x</command-message><command-name>/gsd:plan</command-name><command-args>3</command-args>"
    )
    assert "> /gsd:plan 3" in saved(session)


def test_the_request_and_corrections_survive_many_handoffs(session):
    session.wrap_up("Build the exporter\n\n> quoted\n\nin full", "notes 0")
    for number in range(1, 5):
        session, start = session.clear()
        session.said("<task-notification>" + start.wake)
        session.wrap_up(f"correction {number}", f"notes {number}")
    text = session.clear()[1].model
    assert text.count("> Build the exporter\n>\n> > quoted\n>\n> in full") == 1
    assert all(text.count(f"correction {number}") == 1 for number in range(1, 5))
    assert "notes 4" in text


def test_the_first_request_survives_hundreds_of_later_ones(session):
    for number in range(700):
        session.said(f"request {number}.")
    assert "request 0." in saved(session) and "request 699." in saved(session)


def test_a_long_handoff_is_fitted_with_the_important_parts_kept(session):
    session.prompt("START " + "😀" * 20_000 + " END")
    for number in range(30):
        session.said(f"correction {number} " + "y" * 900 + f" done {number}")
    session.wrap_up("", "z" * 30_000 + " Remaining: the tests.")
    start = session.clear()[1]
    assert all(words in start.model for words in ("START", " END", "done 29", "Remaining: the tests."))
    assert len(start.wake.encode("utf-16-le")) <= 20_000
    assert "😀" * 20_000 in session.world.handoffs()[0].read_text()


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (f"use {KEY} for it", KEY),
        ("export GITHUB_TOKEN=ghp_" + "a1" * 18, "a1a1a1"),
        ("AWS_SECRET_ACCESS_KEY = wJalrXUtnFEMI/K7MDENG/bPxRfiCY", "wJalr"),
        ("psql postgres://app:hunter2pass@db/x", "hunter2"),
        ('{"api_key": "abcdefgh"}', "abcdefgh"),
        ("the password is Tr0ub4dor&3", "Tr0ub4dor"),
        ("curl -H 'Authorization: Bearer abcdef123456'", "abcdef123456"),
        ("mysql --password s3cr3tvalue", "s3cr3tvalue"),
        ("-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEow" * 10 + "\n-----END RSA PRIVATE KEY-----", "MIIEow"),
        ("API key:\n  abcdef0123456789abcdef", "abcdef0123"),
        ("password=123456 DB_PASSWORD=$uperS3cret99", "S3cret"),
        ("it printed plainlookingvalue", "plainlookingvalue"),
    ],
)
def test_secrets_are_redacted_everywhere(repo, text, secret):
    repo.write(".planning/STATE.md", "# State\n")
    session = repo.session(DEPLOY_TOKEN="plainlookingvalue")
    session.prompt(text)
    session.tool(command=text, result=text, error=True)
    session.wrap_up("", text)
    start = session.clear()[1]
    everything = (
        start.model + start.user + start.wake + repo.handoffs()[0].read_text() + repo.read(".planning/STATE.md")
    )
    assert "[redacted]" in start.model and secret not in everything


@pytest.mark.parametrize(
    "text",
    [
        "The token is expired, fix the password: reset flow",
        "set max_tokens=4096 and token = get_token()",
        "task-runner-12",
    ],
)
def test_ordinary_words_are_not_redacted(session, text):
    session.prompt(text)
    assert text in saved(session)


def test_the_snapshot_holds_uncommitted_work_but_no_secrets_or_large_files(repo):
    repo.commit({"gone.txt": "x", ".gitignore": "ignored\n"})
    (repo.project / "gone.txt").unlink()
    for name, content in {
        "app.py": "two",
        "a b/새.txt": "new",
        ".env": "K=v",
        "big": "x" * 6_000_000,
        "ignored": "",
    }.items():
        repo.write(name, content)
    assert "2 files left out" in repo.session().wrap_up().user
    ref = repo.git("for-each-ref", "--format=%(refname)", "refs/context/")
    assert repo.git("ls-tree", "-rz", "--name-only", ref).split("\0")[:-1] == [".gitignore", "a b/새.txt", "app.py"]
    assert repo.git("show", f"{ref}:app.py") == "two"
    assert ".env (may hold secrets)" in repo.handoffs()[0].read_text()


def test_a_repository_with_no_commit_or_identity_is_snapshotted(world):
    (world.home / ".gitconfig").unlink()
    world.git("init", "-q")
    world.write("new.txt", "x")
    assert "with a snapshot" in world.session().wrap_up().user


def test_a_session_that_moved_into_a_worktree_snapshots_that(repo):
    tree = repo.folder / "tree"
    repo.git("worktree", "add", "-qb", "side", tree)
    repo.write("side.txt", "x", tree)
    repo.session().fire("PreCompact", cwd=str(tree))
    assert "Branch: side" in repo.handoffs()[0].read_text() and "?? side.txt" in repo.handoffs()[0].read_text()


@pytest.mark.parametrize(
    ("parent", "kept"), [("a", ["first", "third"]), (None, ["third"]), ("b", ["first", "second", "third"])]
)
def test_only_what_a_rewind_took_back_is_left_out(session, parent, kept):
    session.said("first", uuid="1", parentUuid=None)
    for _ in range(2):  # a row that is written again is no rewind
        session.said("second", uuid="2", parentUuid="a")
    session.tool(command="run second")
    session.said("a summary", uuid="s", parentUuid=None, isCompactSummary=True)
    session.said("third", uuid="3", parentUuid=parent)
    text = saved(session)
    assert [word for word in ("first", "second", "third") if f"> {word}" in text] == kept
    assert ("run second" in text) == ("second" in kept)


def test_an_edit_that_was_refused_is_not_a_changed_file(session):
    session.tool(name="Write", file_path="/made.txt")
    session.tool(name="Write", file_path="/refused.txt", result="The user doesn't want to proceed", error=True)
    assert "made.txt" in (text := saved(session)) and "refused.txt" not in text


def test_work_in_an_issues_worktree_is_found_and_saved(repo):
    create(repo)
    path, session = repo.write("new.txt", "mine", spawn(repo, 1)), repo.session()
    session.tool(name="Write", file_path=str(path))
    text = saved(session)
    assert "subagent complete 1" in text and "Branch: issue-1" in text and "?? new.txt" in text
    path.unlink(), repo.cli("handoff", "restore")
    assert path.read_text() == "mine"


def test_a_snapshot_can_be_restored_after_its_handoff_is_gone(repo):
    path = repo.write("new.txt", "mine")
    saved(repo.session())
    (handoff,) = repo.handoffs()
    handoff.unlink(), path.unlink(), repo.cli("handoff", "restore", handoff.stem)
    assert path.read_text() == "mine"
