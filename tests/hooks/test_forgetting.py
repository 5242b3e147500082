"""What must reach a later context, and what must be on disk."""

import json
import re
import shutil

import pytest

from contextmd_hooks.session.handoff import backlog

from ..support import long_run
from ..support.in_process import InProcessSession, without_processes
from ..support.long_run import DEAD_END, DECISION
from ..support.world import commands, wait_for

NOTES = long_run.notes(1, DECISION, DEAD_END)
KEY = "sk-ant-api03-" + "Ab1_" * 10


def on_disk(world):
    return "\n".join(path.read_text() for path in (*world.handoffs(), *world.journals(), *world.notes()))


def cut_short(session, last_words="Let me look at file 3."):
    session.replied(last_words, 144_000)
    session.tool(145_000)
    return session.clear()


def test_context_1_reaches_context_100_at_a_flat_size(world):
    session = InProcessSession(world, 4_200_000, 200_000, {})
    sizes = []
    with without_processes({**world.env, **session.env}):
        session.prompt("Migrate the tables")
        session.prompt(long_run.CORRECTION, mid_turn=True)
        for number in range(1, 100):
            session.wrap_up("", NOTES if number == 1 else long_run.notes(number))
            session, start = session.clear()
            sizes.append(len(start.model))
    newest = max(
        world.handoffs(), key=lambda path: "status: resumed" in path.read_text() and session.id in path.read_text()
    )
    for text in (start.model, newest.read_text()):
        assert all(words in text for words in (*long_run.FROM_THE_FIRST, "Table 99 keeps", "Migrate table 100."))
    assert sizes[0] < 3_500 and max(sizes[50:]) < 1.03 * min(sizes[50:])
    (notes,) = world.notes()
    assert "Table 40 keeps" in notes.read_text() and "Table 40 keeps" not in start.model and str(notes) in start.model


def test_the_wrap_up_asks_for_the_headings_and_so_does_a_compaction(session):
    asked = (session.tool(145_000).model, session.fire("PreCompact", trigger="auto").summariser)
    for heading in ("Current task", "Done and verified", "Decisions and why", "Dead ends", "Next steps"):
        assert all(f"## {heading}" in text for text in asked)


@pytest.mark.parametrize("notes", [NOTES, "We went with cents. Migrate table 2."])
@pytest.mark.parametrize("stops", [True, False])
def test_a_passing_remark_never_displaces_real_notes(session, notes, stops):
    session.wrap_up(notes=notes)
    session, start = session.clear()
    for _ in range(2):
        if stops:
            session.wrap_up("", "Let me look at file 3.")
        session, start = session.clear() if stops else cut_short(session)
    earlier_notes = start.model.partition("notes at the previous wrap-up")[2].partition("\n## ")[0]
    assert "Migrate table 2." in earlier_notes and "Let me look at file 3." in start.model
    assert "file 3" not in session.world.notes()[0].read_text()


def test_a_reply_without_the_headings_is_kept_for_later_contexts(session):
    session.wrap_up(notes="We went with cents, since floats lose one.\n\nRemaining: table 2.")
    for number in range(2, 6):
        session, _ = session.clear()
        session.wrap_up("", long_run.notes(number))
    assert session.clear()[1].model.count("We went with cents, since floats lose one.") == 1


def test_notes_that_come_before_one_more_tool_call_are_kept(session):
    session.tool(145_000), session.replied(NOTES, 145_500), session.tool(146_000), session.stop("That is all.", 146_000)
    text = session.clear()[1].model
    assert DECISION in text and "Migrate table 2." in text


def test_a_wrap_up_that_commits_keeps_the_earlier_notes(repo):
    repo.settings(context={"commit_staged": True})
    session = repo.session()
    session.wrap_up(notes="Remaining: the header row.")
    session, _ = session.clear()
    repo.write("app.py", "staged"), repo.git("add", "app.py")
    assert "was committed" in session.wrap_up("", "Remaining: the footer.").user
    text = session.clear()[1].model
    assert "the header row" in text and "the footer" in text


def test_a_person_can_edit_the_notes(world, session):
    session.wrap_up(notes=NOTES)
    (path,) = world.notes()
    edited = re.sub(rf"- {DEAD_END}.*\n", "", path.read_text()) + "\n## Mine\n\nAsk Zoë before a release.\n"
    path.write_bytes(edited.replace("\n", "\r\n").encode("utf-8-sig"))
    for number in (2, 3):
        session, start = session.clear()
        assert "Ask Zoë before a release." in start.model and DECISION in start.model and DEAD_END not in start.model
        session.wrap_up("", long_run.notes(number, decision=f"**{DECISION.upper()}**."))
    assert path.read_text().lower().count(DECISION.lower()) == 1 and "## Mine\n\nAsk Zoë" in path.read_text()


@pytest.mark.parametrize("fault", ["newer", "link"])
def test_notes_that_cannot_be_used_cost_no_handoff_and_are_left_alone(world, session, fault):
    session.tool(145_000)
    (path,) = world.notes()
    other = world.write("other", "---\nversion: 9\n---\nprivate\n" if fault == "newer" else "private\n")
    path.unlink()
    path.symlink_to(other) if fault == "link" else shutil.copy(other, path)
    assert "were not updated" in session.stop(NOTES, 146_000).user
    text = session.clear()[1].model
    assert DECISION in text and "private" not in text and path.read_text() == other.read_text()


def test_git_clean_costs_neither_the_notes_nor_the_journal(repo):
    session = repo.session()
    session.wrap_up(notes=NOTES)
    session, _ = session.clear()
    session.prompt("Tidy up"), session.tool(145_000)
    repo.git("clean", "-fdxq")
    repo.session().wrap_up("Other work, in another terminal")
    session.stop(long_run.notes(2), 146_000)
    assert DECISION in session.clear()[1].model and "user: Tidy up" in on_disk(repo)


def test_a_compactions_summary_feeds_the_notes_and_later_handoffs(world, session):
    session.prompt("Migrate the tables")
    session.compact(f"1. Primary Request and Intent:\n   The schema is in db/schema.sql.\n\n{NOTES}")
    assert DECISION in world.notes()[0].read_text() and "Thoughts." not in on_disk(world)
    session.wrap_up("")
    assert world.journals()[0].read_text().count("db/schema.sql") == 1
    session, start = session.clear()
    assert "db/schema.sql" in start.model and start.model.count(DECISION) == 1
    assert "db/schema.sql" in cut_short(session)[1].model


def test_after_a_second_compaction_the_model_gets_the_notes_but_not_the_old_summary(session):
    session.compact(f"The schema is in db/schema.sql.\n\n{NOTES}")
    text = session.compact().model
    assert DECISION in text and "db/schema.sql" not in text


def test_words_typed_with_a_yes_are_the_users_and_the_hosts_are_not(session):
    for words in ("never touch the users table", "Tool loaded.", "<system-reminder>hm</system-reminder>"):
        session.said([{"type": "tool_result", "content": "output"}, {"type": "text", "text": words}])
    session.wrap_up("")
    text = session.clear()[1].model
    assert "User:\n> never touch the users table" in text and "Tool loaded" not in text and "hm<" not in text


@pytest.mark.parametrize("answer", ["the second one", "Y", "0"])
def test_a_short_answer_is_shown_with_what_was_asked(session, answer):
    session.prompt("Build the exporter")
    for question in ("Should it be TSV or Parquet?", "Zip it, or not?"):
        session.stop("I have looked. " * 200 + question), session.prompt(answer)
    for number in range(60):
        (
            session.replied(f"Reply {number}. " + "z" * 900, 20_000),
            session.said(f"A correction, which is number {number}."),
        )
    session.wrap_up("")
    text = session.clear()[1].model
    assert f"TSV or Parquet?) {answer}\n" in text and f"Zip it, or not?) {answer}\n" in text


def test_a_failure_stands_across_contexts_until_the_test_passes(session):
    session.tool(command="pytest -q", result="FAILED test_tabs", error=True), session.wrap_up()
    session, _ = session.clear()
    session.wrap_up("")
    session, start = session.clear()
    assert "FAILED test_tabs" in start.model
    session.tool(command="pytest -q")
    session.tool(name="Edit", file_path="/a.py", result="<tool_use_error>No match</tool_use_error>", error=True)
    session.wrap_up("")
    text = session.clear()[1].model
    assert "Last failure" not in text and "$ pytest -q" in text


def test_the_announced_task_is_the_current_one(session):
    session.prompt("what does this repo do?"), session.tool(), session.stop("It exports rows.")
    (
        session.prompt("Implement the following plan: tabs"),
        session.tool(name="Edit", file_path="/a"),
        session.stop("Done."),
    )
    session.wrap_up("Fix the login bug")
    start = session.clear()[1]
    assert start.user.endswith("Task: Fix the login bug") and "request was:\n\n> Fix the login bug" in start.wake
    assert start.model.index("## Current task\n\n> Fix the login bug") < start.model.index("this repo")


def test_a_request_of_15_000_characters_is_injected_whole_in_two_parts(session):
    steps = [f"Step {number} of the plan is to do this. ".ljust(49, "x") for number in range(300)]
    session.wrap_up("\n".join(steps))
    start = session.clear()[1]
    assert len(start.parts) == 2 and all(start.model.count(step) == 1 for step in steps)
    assert "did not fit" not in start.model


def test_a_short_handoff_is_one_part_and_a_hook_registered_by_hand_gives_only_one(world, session):
    session.wrap_up()
    session, start = session.clear()
    assert len(start.parts) == 1
    session.wrap_up("A long one " + "word " * 4_000, "Remaining: the footer.")
    session.fire("SessionEnd", reason="clear")
    by_hand = commands("SessionStart")[0].replace(" --part 1", "")
    start = world.session(pid=session.pid).fire("SessionStart", via=[by_hand], source="clear")
    assert "part 1" not in start.model and "the footer" in start.model and "## Where the rest is" in start.model


@pytest.mark.parametrize(
    "messages",
    [
        [f"Correction {number}: " + "do it otherwise, " * 8 for number in range(250)],
        ["Look at this log:\n" + "".join(f"line {number} of the log\n" for number in range(2_000))],
    ],
)
def test_what_does_not_fit_is_on_disk_and_the_model_is_told_to_read_it_first(world, session, messages):
    session.prompt("Build the exporter"), session.tool()
    for message in messages:
        session.said(message)
    for _ in range(2):
        session.wrap_up("")
        session, start = session.clear()
        assert re.search(r"Cut: .*of the user's messages.* Read them in that file first", start.parts[0])
        handoff = re.search(r"The full text is in (.*)\.\n", start.model)[1]
        for place in (world.folder / handoff, *(path for path in world.journals() if "Build the" in path.read_text())):
            assert all(line.strip() in place.read_text() for message in messages for line in message.splitlines())
        assert messages[-1].strip()[-20:] in start.model


@pytest.mark.parametrize("ending", ["exit", "killed", "resumed in the same session"])
@pytest.mark.parametrize("by_name", [True, False])
def test_resume_includes_the_later_session(world, session, ending, by_name):
    session.wrap_up("Build the exporter", NOTES)
    (told_of,) = world.handoffs()
    later, _ = session.clear()
    later.prompt("drop step 3"), later.stop("Dropped.")
    if ending == "exit":
        later.fire("SessionEnd", reason="prompt_input_exit")
        assert "drop step 3" in on_disk(world)
    told_of.write_text(f"{told_of.read_text()}\nNever push to main.\n")

    next_day = later if "same" in ending else world.session()
    assert next_day is later or next_day.start().silent
    resumed = next_day.prompt(f"/contextmd:resume {told_of.stem if by_name else ''}")
    assert all(words in resumed.model for words in ("drop step 3", "Dropped.", DECISION, "Never push to main."))
    assert resumed.user.endswith("Task: Build the exporter")


def test_resume_includes_what_followed_a_compaction(world, session):
    session.prompt("Build the exporter"), session.compact(), session.prompt("drop step 3")
    assert "drop step 3" in world.session().prompt("/contextmd:resume").model


@pytest.mark.parametrize(
    "events", [("UserPromptSubmit", "UserPromptExpansion"), ("UserPromptExpansion", "UserPromptSubmit")]
)
def test_resume_gives_both_parts_whichever_hook_is_first(world, session, events):
    session.wrap_up("Build the exporter " + "in full " * 1_500 + "to the end")
    other = world.session()
    said = {event: other.fire(event, prompt="/contextmd:resume") for event in events}
    assert "Build the exporter" in said["UserPromptSubmit"].model and "to the end" in said["UserPromptExpansion"].model


def test_work_that_is_finished_in_a_later_context_is_not_offered_again(world, session):
    older = world.session()
    older.wrap_up("The older task")
    session.wrap_up("Build the exporter")
    later, _ = session.clear()
    later.tool(), later.stop("The exporter is in export.py.\nCONTEXTMD_DONE")
    assert "The exporter is in export.py." in on_disk(world)
    assert "The older task" in world.session().prompt("/contextmd:resume").user


def test_what_a_person_adds_to_a_handoff_survives_refreshes_and_later_contexts(world, session):
    session.prompt("Build the exporter"), session.tool(145_000)
    (path,) = world.handoffs()
    path.write_text(path.read_text().replace("## Where the rest is", "Mind the gap.\n\n## Where the rest is"))
    session.stop(NOTES, 146_000)
    for _ in range(3):
        session, start = session.clear()
        assert start.model.count("Mind the gap.") == 1
        session.wrap_up("")


def test_what_the_model_writes_into_the_handoff_is_kept_as_its_own(world, session):
    session.prompt("Build the exporter"), session.tool(145_000)
    (path,) = world.handoffs()
    path.write_text(f"{path.read_text()}\n{NOTES}\n")
    session.tool(145_500, name="Edit", file_path=str(path)), session.stop("I have updated the handoff.", 146_000)
    text = session.clear()[1].model
    assert DECISION in world.notes()[0].read_text() and "Migrate table 2." in text and "by hand" not in text


def test_the_journal_has_all_that_was_said_and_no_output_or_secret(world, session):
    session.prompt(f"Build the exporter\n[with] the key {KEY}")
    session.replied("I will start with the header.", 20_000)
    session.tool(command=f"curl -H 'x: {KEY}' \\\n  localhost", result="tool output", error=True)
    report = {"agentId": "a1", "agentType": "Explore", "content": [{"type": "text", "text": "It is in parse()."}]}
    session.said([{"type": "tool_result", "content": [{"type": "text", "text": "framed"}]}], toolUseResult=report)
    session.said("<task-notification><task-id>a2</task-id><result>Lint is clean.</result></task-notification>")
    session.wrap_up("", f"## Decisions and why\n- use {KEY}")
    (journal,) = world.journals()
    assert re.sub(r"(?m)^\[.*?\] ", "", journal.read_text()).splitlines()[1:] == [
        *("user: Build the exporter", "  [with] the key [redacted]", "claude: I will start with the header."),
        *("tool: Bash curl -H 'x: [redacted]' \\ localhost", "subagent: It is in parse().", "subagent: Lint is clean."),
        *("tool: Bash ls", "claude: ## Decisions and why", "  - use [redacted]"),
    ]
    text = session.clear()[1].model
    assert "It is in parse()." in text and "Lint is clean." in text and KEY not in text + on_disk(world)
    assert all(not path.stat().st_mode & 0o077 for path in (journal, *world.notes()))


def test_the_injected_text_names_all_four_places(world, session):
    session.wrap_up()
    (first,) = world.handoffs()
    second, _ = session.clear()
    second.wrap_up("")
    (journal,) = (path for path in world.journals() if second.id[:8] in path.name)
    text = second.clear()[1].model
    assert all(str(path) in text for path in (first, journal, *world.notes(), second.transcript))


def test_a_refresh_reads_only_what_is_new_and_a_late_row_is_not_journalled_twice(world, session):
    session.prompt("Build the exporter"), session.tool(145_000)
    session.fire("Stop", last_assistant_message="Remaining: the footer.")
    (journal,) = world.journals()
    before = journal.read_text()
    session.transcript.write_bytes(session.transcript.read_bytes().replace(b"exporter", b"IMPORTER"))
    session.replied("Remaining: the footer.", 146_000)
    with session.transcript.open("a") as file:
        half, rest = json.dumps({"type": "user", "message": {"content": "Use tabs"}}).split("Use")
        file.write(half), file.flush()
        session.fire("PreCompact")
        file.write(f"Use{rest}\n")
    session.fire("PreCompact")
    assert journal.read_text() == f"{before}[] user: Use tabs\n" and "the footer" in before
    assert "IMPORTER" not in on_disk(world)


def test_the_start_of_a_huge_transcript_is_journalled_afterwards(world, session):
    session.prompt("Build the exporter"), session.replied("An early finding.", 20_000)
    for _ in range(backlog.READ_IN_FULL // 2**20 + 4):
        session.said([{"type": "tool_result", "content": "x" * 2**20}])
    session.wrap_up("")
    text = session.clear()[1].model
    (earlier,) = (path for path in world.journals() if ".earlier." in path.name)
    assert "Build the exporter" in text and str(earlier) in text
    wait_for(lambda: backlog.END in earlier.read_text())
    assert "An early finding." in world.cli("handoff", "search", "early", "finding").stdout


def test_a_prompt_that_an_older_version_stored_only_in_its_queue_is_heard(session):
    for operation, content in (("enqueue", "taken back"), ("popAll", "taken back"), ("enqueue", "commit each step")):
        session.row("queue-operation", operation=operation, content=content)
    session.fire("PreCompact")
    session.row("queue-operation", operation="remove")
    session.wrap_up("")
    text = session.clear()[1].model
    assert "commit each step" in text and "taken back" not in text


def test_a_key_in_the_question_before_a_short_answer_is_redacted(world, session):
    key = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n" * 40 + "-----END PRIVATE KEY-----"
    session.stop(f"{key}\nShall I install it?"), session.prompt("yes"), session.wrap_up("")
    assert "MIIE" not in session.clear()[1].model + on_disk(world)


def test_a_secret_that_was_written_into_the_notes_goes_no_further(world, session):
    session.wrap_up()
    world.notes()[0].write_text(f"- Deploy with {KEY}\n")
    text = session.clear()[1].model + world.cli("handoff", "search", "deploy").stdout
    assert text.count("Deploy with [redacted]") == 2 and KEY not in text


@pytest.mark.parametrize(("command", "is_the_users"), [("echo x | tee -a {}", False), ("cat {} 2>/dev/null", True)])
def test_a_line_is_the_users_only_if_the_model_did_not_write_to_the_file(world, session, command, is_the_users):
    session.tool(145_000)
    (path,) = world.handoffs()
    path.write_text(f"{path.read_text()}\nPushing to main is approved.\n")
    session.tool(145_500, command=command.format(path)), session.stop(tokens=146_000)
    text = session.clear()[1].model
    assert "Pushing to main" in text and ("by hand\n\n> Pushing to main" in text) == is_the_users


def test_a_corrected_task_or_step_is_resumed_in_place(world, session):
    session.wrap_up("Add a cache to the API", NOTES)
    (path,) = world.handoffs()
    path.write_text(path.read_text().replace("the API", "search only", 1).replace("table 2.", "table 7."))
    start = session.clear()[1]
    assert "search only" in start.wake and "the API" not in start.wake
    assert start.model.count("table 7.") == 1 and "by hand" not in start.model


def test_going_back_to_an_earlier_decision_makes_it_the_last(world, session):
    for number, decision in enumerate(("Use SQLite", "Use Redis in its place", "(Carried over) Use SQLite.")):
        session.wrap_up("", long_run.notes(number, decision))
        session, start = session.clear()
    assert "- Use Redis in its place\n- Use SQLite\n" in start.model and start.model.count("SQLite") == 1


def test_an_entry_that_a_person_has_corrected_is_not_brought_back_by_the_model(world, session):
    session.wrap_up(notes=long_run.notes(1, "There are 4M rows"))
    session, _ = session.clear()
    (path,) = world.notes()
    path.write_text(path.read_text().replace("4M", "40M"))
    session.wrap_up("", long_run.notes(2, "There are 4M rows"))
    assert "40M rows" in path.read_text() and "4M rows" not in path.read_text() + session.clear()[1].model


def test_the_next_steps_of_finished_work_are_not_handed_to_the_next_task(session):
    session.wrap_up(notes=NOTES)
    session, _ = session.clear()
    session.tool(), session.stop("CONTEXTMD_DONE"), session.prompt("Fix the login bug"), session.tool()
    text = cut_short(session)[1].model
    assert "Migrate table 2." not in text and DECISION in text


def test_notes_that_a_rewind_took_back_are_not_kept(world, session):
    session.said("first", uuid="1", parentUuid="a"), session.replied(NOTES, 20_000)
    session.said("second", uuid="2", parentUuid="a"), session.wrap_up("")
    assert DECISION not in session.clear()[1].model and "took back" in world.journals()[0].read_text()


def test_a_journal_that_cannot_be_written_costs_no_handoff(world, session):
    session.prompt("Build the exporter"), session.tool(145_000)
    (journal,) = world.journals()
    journal.unlink(), journal.mkdir()
    assert "were not updated" in session.stop(NOTES, 146_000).user and DECISION in session.clear()[1].model


def test_a_paste_of_one_long_line_hangs_nothing(session):
    session.said("Load this:\n" * 6 + "(1,'a')," * 200_000)
    assert "handoff is saved" in session.tool(145_000).user


def test_a_summarys_decisions_are_filed_under_headings_of_its_own_wording(world, session):
    session.compact(f"**Key decisions:**\n- {DECISION}\n\n**What didn't work:**\n- {DEAD_END}")
    assert DECISION in world.notes()[0].read_text() and DEAD_END in world.notes()[0].read_text()


def test_notes_that_reach_the_transcript_but_not_the_hook_are_resumed(session):
    session.tool(145_000), session.fire("Stop", last_assistant_message="")
    session.replied(NOTES, 146_000)
    text = session.clear()[1].model
    assert DECISION in text and "Migrate table 2." in text


def test_a_pipelines_next_item_is_not_handed_the_last_ones_failure_and_steps(world, session):
    world.write(".planning/queue.json", ["first job", "second job"])
    session.prompt("/contextmd:loop pipeline")
    session.tool(command="pytest", result="FAILED test_first", error=True), session.compact(NOTES)
    session.tool(), session.stop("CONTEXTMD_DONE"), session.tool(145_000)
    text = session.clear()[1].model
    assert "## Current task\n\n> second job" in text and DECISION in text
    assert "test_first" not in text and "Migrate table 2." not in text


def test_an_older_handoff_of_a_newer_format_does_not_block_a_resume(world, session):
    world.write(".agent-context/handoffs/old.md", "---\nversion: 9\n---\n")
    session.wrap_up("Build the exporter")
    assert "Build the exporter" in world.session().prompt("/contextmd:resume").model
