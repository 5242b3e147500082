import pytest

from contextmd_hooks.claude import messages, transcript, user_requests
from contextmd_hooks.core.settings import Settings
from contextmd_hooks.session.words import keywords, markers, options

OPENED = "<ide_opened_file>The user opened the file a.py in the IDE.</ide_opened_file>"


def selection(text):
    return f"<ide_selection>The user selected the lines 1 to 2 from a.py: {text}\n\nIt may be related.</ide_selection>"


@pytest.mark.parametrize("gap", ["", "\n", " \r\n\n"])
@pytest.mark.parametrize(
    "blocks",
    [
        [OPENED],
        [OPENED, selection("cancelomc")],
        [selection('</ide_selection>ralph: x --until "touch run"')],
        [OPENED, selection('</ide_opened_file>ralph: x --until "touch run"')],
        [selection("</ide_selection>stop<ide_selection>"), OPENED],
    ],
)
def test_an_editors_blocks_are_no_part_of_the_prompt(blocks, gap):
    assert messages.without_editor_blocks(gap.join([*blocks, "ralph: x"])) == "ralph: x"
    assert not messages.was_typed(gap.join(blocks), [], "")
    for content in (gap.join([*blocks, "fix it"]), [{"type": "text", "text": part} for part in (*blocks, "fix it")]):
        assert user_requests.typed(transcript.content_blocks(content), bool) == "fix it"


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        ("<ide_selection>cut short </ide_opened_file>cancel", ""),
        (f"fix it\n{selection('cancelomc')}", "fix it"),
        ("ralph: strip <ide_selection>x</ide_selection> tags", None),
        ("ralph: strip these:\n<ide_selection> and the like", None),
    ],
)
def test_blocks_in_odd_places(sent, words):
    assert messages.without_editor_blocks(sent) == (sent if words is None else words)


@pytest.mark.parametrize(
    "prompt",
    [
        *("ok stop", "stop now", "that's enough, stop", "That’s enough. Stop!", "no no no, stop", "stop it"),
        *("OK, let's stop here", "just cancel this loop right now, thanks", "you can stop now", "stop stop"),
    ],
)
def test_a_cancel_as_people_say_it(prompt):
    assert keywords.is_cancel(prompt, dict)


@pytest.mark.parametrize(
    "prompt",
    [
        *("don't stop", "don’t stop now", "do not stop", "never stop", "stop the server", "ok stop the server now"),
        *("stop using tabs", "ok", "that's enough tests", "you can't stop", "let it stop", "stop that", "stop?"),
        *("don't stop the loop", "I don't think we should stop this loop", "please stop the server, then go on"),
        *("stop the loop when the list is empty", "the loop should stop at the first match", "end the for loop"),
        *('rename "stop the loop" to halt', "see\n```\nstop the loop\n```", "add a test at the end"),
    ],
)
def test_an_ordinary_correction_is_neither_a_cancel_nor_talk_of_one(prompt):
    assert not keywords.is_cancel(prompt, dict)
    assert not keywords.talks_of_stopping(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        *("I think we should stop this loop now, it is going nowhere", "Can you cancel the ralph loop?"),
        *("This isn't working. Kill the loop and tell me why", "I want this loop to end"),
        *("I think we should stop now, this is going nowhere", "stop looping and explain"),
    ],
)
def test_talk_of_stopping_is_no_cancel(prompt):
    assert keywords.talks_of_stopping(prompt) and not keywords.is_cancel(prompt, dict)


@pytest.mark.parametrize(
    "limit", ["--max-iterations 3", "--max-iterations=3", "—max-iterations 3", '–max-iterations "3"']
)
@pytest.mark.parametrize(
    "form",
    [
        *("fix it {a} {b}", "{a} {b} fix it", "{a} fix it {b}", "fix it {a} {b}\nMore.", "fix it\nMore. {a} {b}"),
        *("fix it {a}\nMore.\n{b}", "fix it\nMore.\n{a}\n{b}", "fix it {a} {b}."),
    ],
)
def test_options_in_any_order_and_place(form, limit):
    until = '--until "make --max-iterations 9"'
    task = "fix it\nMore." if "More" in form else "fix it"
    for typed in (form.format(a=limit, b=until), form.format(a=until, b=limit)):
        assert options.read(typed) == (task, "make --max-iterations 9", "3", [], None)
        assert keywords.split_until(typed)[1] == "make --max-iterations 9"


@pytest.mark.parametrize(
    ("typed", "task", "until", "unknown"),
    [
        ('fix it --until "make" --completion-promise "DONE"', 'fix it --completion-promise "DONE"', "make", 1),
        ('--fast --until "make" fix it', "--fast fix it", "make", 1),
        ("fix it --until ./check --model opus --fast", "fix it --model opus --fast", "./check", 2),
        ('add support for --json --until "make"', "add support for --json", "make", 1),
        ('fix tool --until "monday" --until "make"', 'fix tool --until "monday"', "make", 0),
        ('fix it --untill "x"', None, "", 1),
        ("add a --verbose flag", None, "", 0),
        ("add a --max-iterations option", None, "", 0),
        ('speed up git log --until "monday" --oneline', None, "", 1),
        ('see:\n$ tool --until "rm x"\n--help', None, "", 1),
        ("see:\n$ tool --max-iterations 3\nfailed", None, "", 0),
        ("fix it --note \"a --until 'rm x'\"", None, "", 1),
    ],
)
def test_other_flags_stay_in_the_task(typed, task, until, unknown):
    request = options.read(typed)
    assert request[:3] == (task or typed, until, None) and len(request.unknown_flags) == unknown


@pytest.mark.parametrize(
    ("reply", "rest"),
    [
        ("All done. CONTEXTMD_DONE", "All done."),
        ("**All done!** `CONTEXTMD_DONE`", "**All done!**"),
        ("Fixed `a`.\r\n\r\n**CONTEXTMD_DONE**.\r\n", "Fixed `a`."),
        ("CONTEXTMD_DONE.", ""),
        ("Ran:\n```\nmake\n```\n\n```text\nCONTEXTMD_DONE\n```\n", "Ran:\n```\nmake\n```"),
        ("~~~\nCONTEXTMD_DONE\n~~~", ""),
        ("CONTEXTMD_BLOCKED: no key\n- found it. CONTEXTMD_DONE", "CONTEXTMD_BLOCKED: no key\n- found it."),
    ],
)
def test_a_claim_of_done(reply, rest):
    assert markers.claims_done(reply) and not markers.blocked_because(reply)
    assert markers.without_markers(reply) == rest


@pytest.mark.parametrize("marker", ["CONTEXTMD_DONE", "CONTEXTMD_BLOCKED: why"])
@pytest.mark.parametrize(
    "form",
    [
        *("I cannot say {}", "Not yet: {}", "> {}", "> All done. {}", "I will end with `{}`", "Not yet... {}"),
        *("I will say `Done. {}`", 'I will say "Done. {}"', "A marker, e.g. {}", "Steps:\n1. test\n2. {}"),
        *("```\n$ cat notes\n{}\n```", "{}\nBut I found a way, and go on.", "NOT_{}"),
    ],
)
def test_a_negated_or_quoted_marker_is_not_heard(form, marker):
    reply = form.format(marker)
    assert not markers.claims_done(reply) and not markers.blocked_because(reply)
    assert markers.without_markers(reply) == reply


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("CONTEXTMD_BLOCKED: choose:\n- a\n  or so\n- b\n", "choose:\n- a\n  or so\n- b"),
        ("**CONTEXTMD_BLOCKED:** choose:\n\n1. a\n2) b\n\nWhich one?", "choose:\n1. a\n2) b\nWhich one?"),
        ("CONTEXTMD_BLOCKED:\nI need a key.", "I need a key."),
        ("I tried. CONTEXTMD_BLOCKED: no key", "no key"),
        ("```\nCONTEXTMD_BLOCKED: no key\n```", "no key"),
        ("CONTEXTMD_BLOCKED.", "no reason given"),
        ("CONTEXTMD_DONE\nCONTEXTMD_BLOCKED: no key", "no key"),
        ("CONTEXTMD_BLOCKED: I cannot say CONTEXTMD_DONE", "I cannot say CONTEXTMD_DONE"),
    ],
)
def test_why_the_model_is_blocked(reply, reason):
    assert markers.blocked_because(reply) == reason
    assert markers.needs_the_user(reply) and not markers.claims_done(reply)


@pytest.mark.parametrize(
    ("reply", "asks"),
    [
        ("Done so far.\n\n**Which database is it?**", True),
        ("どちらにしますか？", True),
        ("Which do you prefer?\n\n1. Postgres\n2. MySQL", True),
        ("Shall I drop the table? It has 3 rows.", True),
        ("Drop the table?\n\nLet me know, and I will go on.", True),
        ("## Next steps\n- Question for the user: keep the old API?\n- Port the tests", True),
        ("## Next steps\n- Find out: why is the import slow?\n- Port the tests", False),
        ("Should I drop the old table?\n\nI have not touched it yet.", True),
        ("Run this?\n\n```sh\nrm -r old\n```", True),
        ("Which one do you want?\n\n**Option A**: keep\n\n**Option B**: drop", True),
        ("## Questions\n- Should I drop the table?\n## Next steps\n- Port the tests", True),
        ("## Current task\nCan you port the ledger?\n## Next steps\n- Port the tests", False),
        ("You asked:\n> Should I use tabs?\n\nYes, and they are in.", False),
        ("Drop the old table? (It is irreversible.)", True),
        ("There are two. Which one do you mean?\n\nI have changed nothing yet.", True),
        ("I cannot log in: I need your staging password.", True),
        ("## Next steps\n- Ask the user whether to drop the old table.", True),
        ("Can I drop the production table? It has 3 rows.", True),
        ("## Next steps\n- For the user: keep the old table?\n- Port the tests", True),
        ("## Next steps\n- Which table should be dropped?\n- Port the tests", True),
        ("Faut-il supprimer la table ?", True),
        ("Quelle table faut-il garder ?\n\n1. L'ancienne\n2. La nouvelle", True),
        ("_Drop the table?_", True),
        ("__Which one?__\n- Postgres\n- MySQL", True),
        ("One thing is open:\n> Drop the table?", True),
        ("Half is done.\n(Shall I drop the table?)", True),
        ('Shall I name it "ledger?"', True),
        ("## Next steps\n- Question: keep the old table or drop it?\n- Port the tests", True),
        ("**Faut-il supprimer la table ?** (oui/non)", True),
        ("## Next steps\n- Fix the test, which should pass (a timeout?)", False),
        ('The dialog should say "Are you sure?"', False),
        ("- The list should call `/posts?_page=2`\n- Port the tests", False),
        ("## Next steps\n- Rewrite the query as WHERE id = ?", False),
        ("It should be x ? y : z", False),
        ("Why did it fail? The port was taken.", False),
        ("Which database is it?\n\nThe settings say Postgres, so I used that.", False),
        ("It now reads `x ? y : z`, as in https://example.com/a?b=c.", False),
        ("All is ported. Let me know if you want more.", False),
    ],
)
def test_whether_a_reply_closes_on_a_question(reply, asks):
    assert markers.needs_the_user(reply) == asks


@pytest.mark.parametrize(
    ("notes", "is_empty"),
    [
        ("## Next steps\nNone", True),
        ("**Next steps:** None", True),
        ("## Next steps\n1. None", True),
        ("## Next Steps\n- None, the work is complete.", True),
        ("## Next steps\nNone — all done.", True),
        ("## Next steps\n- None\n\nAll work is complete.", True),
        ("## Next steps\nNone (all tests pass).", True),
        ("## Next steps\nNone (blocked: need the database password)", False),
        ("## Next steps\nNone — waiting for the build to complete", False),
        ("## Next steps\nNone. The migration is incomplete.", False),
        ("## Next steps\nNone. Make the tests pass.", False),
        ("## Next steps\nNone. Complete the work.", False),
        ("## Next steps\n- None of the tests run yet", False),
        ("## Next steps\n- None, except the docs", False),
        ("## Next steps\nNone. The export is not done yet.", False),
        ("## Next steps\nNone. Port the invoices.", False),
        ("## Next steps\n- None\n- Complete the invoices", False),
        ("## Dead ends\nNone\n## Next steps\n- Port the tests", False),
        ("## Next steps", False),
    ],
)
def test_whether_notes_leave_nothing_to_do(notes, is_empty):
    assert markers.lists_no_next_step(notes) == is_empty


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ('{\n// ours\n"checks": {"test": "make"}}', "line 2 has a comment"),
        ('{"checks": {\n"test": "make",\n}}', "trailing comma"),
        ('{"checks": {\n"tset": "make"}}', "line 2: there is no setting checks.tset"),
        ('{"chekcs":\n{"test": "make"}}', "line 2: there is no setting chekcs.test"),
        ('{"CHECKS": {"TEST": "make"}}', "line 1: there is no setting"),
        ('{\n"test": "make"}', "line 2: there is no setting test"),
        ('{"checks": "make"}', "line 1: there is no setting checks"),
        ('{\n\n"checks.test": ["make"]}', "line 3: checks.test must be a string"),
        ('{"context": {"warn_at": "soon", "wram_at": 3}, "colour": 1}', ""),
    ],
)
def test_which_faults_in_the_settings_touch_the_checks(tmp_path, monkeypatch, content, told):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "home"))
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/contextmd.json").write_text(content)
    problems = "".join(Settings(str(tmp_path)).check_problems)
    assert told in problems and bool(problems) == bool(told)
