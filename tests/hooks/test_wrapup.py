import pytest

STATE = "# State\r\n\r\nPhase: 2\r\n\r\n## Notes\r\nMine, with $1 and \\g<0>.\r\n"


def stage(repo):
    repo.write("app.py", "staged\n")
    repo.git("add", "app.py")
    repo.write("app.py", "staged\nunstaged\n")
    repo.write("new.txt", "untracked\n")


def test_the_closing_stop_adds_the_reply_and_asks_for_clear(session):
    outcome = session.wrap_up(notes="Remaining: write the tests.")
    assert "/clear" in outcome.user and not outcome.model
    (handoff,) = session.world.handoffs()
    assert handoff.name in outcome.user
    assert "Remaining: write the tests." in handoff.read_text()


def test_a_level_first_crossed_at_a_stop_takes_no_extra_turn(session):
    session.prompt("Build the exporter")
    outcome = session.stop("Half done.", 150_000)
    assert "/clear" in outcome.user and not outcome.model and not outcome.reply
    assert "Half done." in session.clear()[1].model


def test_working_on_refreshes_the_handoff_quietly_and_keeps_the_wrap_up_notes(session):
    session.wrap_up(notes="Remaining: write the tests.")
    session.prompt("Also rename the flag")
    assert session.stop("Renamed.", 150_000).silent
    text = session.world.handoffs()[0].read_text()
    assert all(words in text for words in ("Also rename the flag", "Renamed.", "Remaining: write the tests."))


def test_an_ordinary_project_keeps_its_head_index_and_files(repo):
    stage(repo)
    index = (repo.project / ".git/index").read_bytes()
    head = repo.git("rev-parse", "HEAD")
    outcome = repo.session().wrap_up()
    assert "Staged work" not in outcome.user
    assert (repo.project / ".git/index").read_bytes() == index
    assert repo.git("rev-parse", "HEAD") == head
    assert repo.git("status", "--porcelain") == "MM app.py\n?? new.txt"


def test_a_planned_project_commits_only_what_is_staged_and_has_one_section(repo):
    repo.commit({".planning/STATE.md": STATE})
    stage(repo)
    outcome = repo.session().wrap_up()
    assert f"committed as {repo.git('rev-parse', '--short=7', 'HEAD')}" in outcome.user
    assert repo.git("show", "--format=", "--name-only") == "app.py"
    assert repo.git("show", "HEAD:app.py") == "staged"
    state = repo.project / ".planning/STATE.md"
    state.write_bytes(state.read_bytes() + b"Added by hand.\r\n")

    assert "committed" not in repo.session().wrap_up("A second task").user
    after = state.read_bytes().decode()
    assert after.startswith(STATE) and after.endswith("Added by hand.\r\n")
    assert after.count("Context Window Handoff") == 1 and "A second task" in after and "exporter" not in after
    assert "\n" not in after.replace("\r\n", "")


def test_another_tools_handoff_section_is_replaced_and_a_fenced_one_is_not(repo):
    fenced = "```\n## Context Window Handoff\n```\n"
    repo.write(".planning/STATE.md", f"### Context Window Handoff (2026-01-01)\nOld.\n\n## Next\n{fenced}")
    repo.session().wrap_up()
    after = repo.read(".planning/STATE.md")
    assert "Old." not in after and after.endswith(f"\n\n## Next\n{fenced}")


def test_a_state_file_linked_out_of_the_project_is_not_written(repo):
    outside = repo.write(".profile", "mine\n", repo.home)
    (repo.project / ".planning").mkdir()
    (repo.project / ".planning/STATE.md").symlink_to(outside)
    assert "STATE.md was not updated" in repo.session().wrap_up().user
    assert outside.read_text() == "mine\n"


@pytest.mark.parametrize(("planned", "setting"), [(True, False), (False, True)])
def test_the_setting_overrides_committing_either_way(repo, planned, setting):
    repo.settings(context={"commit_staged": setting})
    head = repo.commit({".planning/STATE.md": STATE} if planned else {})
    stage(repo)
    repo.session().wrap_up()
    assert (repo.git("rev-parse", "HEAD") != head) == setting


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        ("git merge -q --no-commit --no-ff other", "merge is in progress"),
        ("git merge -q --squash other", "squash merge"),
        ("git revert -n HEAD", "revert"),
        ("git bisect start", "bisect"),
        ("GIT_SEQUENCE_EDITOR='echo break >' git rebase -q -i HEAD~1", "rebase"),
        ("git checkout -q --detach", "detached"),
        ("git config --global --unset user.email", "user.email"),
        (
            "printf '#!/bin/sh\\necho lint failed; exit 1' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit",
            "lint",
        ),
    ],
)
def test_an_unsafe_or_refused_commit_is_not_made_or_claimed(repo, setup, reason):
    repo.git("checkout", "-qb", "other")
    repo.commit({"other.txt": "x"})
    repo.git("checkout", "-q", "main")
    repo.commit({"main.txt": "x"})
    repo.run("sh", "-c", setup)
    head = repo.git("rev-parse", "HEAD")
    stage(repo)
    outcome = repo.session(CONTEXTMD_CONTEXT_COMMIT_STAGED="true").wrap_up()
    assert "was not committed" in outcome.user and reason in outcome.user
    assert repo.git("rev-parse", "HEAD") == head


def test_a_held_index_lock_prevents_the_commit_but_not_the_snapshot(repo):
    stage(repo)
    repo.write(".git/index.lock", "")
    outcome = repo.session(CONTEXTMD_CONTEXT_COMMIT_STAGED="true").wrap_up()
    assert "holds the index" in outcome.user and "with a snapshot" in outcome.user


@pytest.mark.parametrize("entry", ["sdk-cli", "sdk-py"])
def test_with_nobody_to_clear_the_handoff_is_saved_and_the_model_left_alone(repo, entry):
    repo.commit({".planning/STATE.md": STATE})
    stage(repo)
    status = repo.git("status", "--porcelain")
    session = repo.session(CLAUDE_CODE_ENTRYPOINT=entry)
    assert not session.tool(150_000).model
    assert session.stop("The last word.", 151_000).silent
    assert "The last word." in repo.handoffs()[0].read_text()
    assert repo.git("status", "--porcelain") == status


@pytest.mark.parametrize("entry", ["claude-vscode", "claude-desktop"])
def test_editor_and_desktop_sessions_are_attended(world, entry):
    session = world.session(CLAUDE_CODE_ENTRYPOINT=entry)
    assert "/clear" in session.wrap_up("Build the exporter").user
    assert "Build the exporter" in session.clear()[1].model


@pytest.mark.parametrize("event", ["PreCompact", "StopFailure"])
def test_compaction_and_api_errors_save_the_handoff(session, event):
    session.prompt("Build the exporter")
    assert session.fire(event, error="invalid_request").silent
    assert "Build the exporter" in session.world.handoffs()[0].read_text()


def test_a_project_that_cannot_hold_the_handoff_does_not_lose_it(world, session):
    world.write(".agent-context", "a file in the folder's place")
    session.wrap_up("Build the exporter")
    assert "Build the exporter" in session.clear()[1].model


def test_working_on_after_a_wrap_up_says_once_that_clear_no_longer_resumes(session):
    session.tool(150_000)
    assert "Run /clear" in session.fire("Stop", last_assistant_message="Notes.").user
    assert "starts afresh" in session.fire("UserPromptSubmit", prompt="what does it return?").user
    assert session.fire("UserPromptSubmit", prompt="and why?").silent
