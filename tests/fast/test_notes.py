import pytest

from contextmd_hooks.session.handoff import headings, notes_text, prose
from contextmd_hooks.session.handoff.lasting import has_our_headings, in_a_wrap_up, under_the_headings
from contextmd_hooks.session.handoff.notes_file import OTHER, Note

DECISION, DEAD_END = ("Decisions and why", "tabs, as the importer wants them"), ("Dead ends", "csv.Sniffer")


@pytest.mark.parametrize(
    "reply",
    [
        "## Decisions and why\n- {}\n\n## Dead ends\n- {}\n\n## Next steps\n- the tests",
        "# Handoff\n### 3. Decisions & why\n* {}\n### 4. Dead-ends\n* {}\n### Open questions\n* none of ours",
        "**Decisions and why**\n\n1. {}\n\n**Dead ends**\n\n1. {}\n\n**Files**\n- a.py",
        "**Decisions (and why):** {}\n\n**Dead ends:** {}\n\nTell me if you want more.",
        "- **Key decisions:** {}\n- **Dead ends to avoid:** {}\n- **Next steps:** the tests",
        "Decision: {}\nDead end: {}\nRemaining: the tests",
        "DECISIONS AND WHY\n{}\n\nDEAD ENDS\n{}\n\n---\nBye.",
        "## ✅ Decisions made\n- {}\n## 🚫 What didn't work\n- {}\n\nCONTEXTMD_DONE",
        "## Decisions and why (new in this context)\n- {}\n## Dead ends, and why\n- {}\n\nTell me if you need more.",
        "## Decisions made, with reasons\n- {}\n\n**Dead ends** (new only)\n\n- {}",
        "Decisions\n---------\n- {}\n\nDead ends\n=========\n- {}",
        "## Decisions and why\n| What |\n|---|\n| {} |\n## Dead ends\n- {}",
        "9. Optional Next Step:\n   x\n\n10. Decisions and why:\n   - {}\n\n11. Dead ends:\n   - {}\n\n12. Other:\n   - y",
    ],
)
def test_the_headings_are_found_as_models_write_them(reply):
    found = in_a_wrap_up(reply.format(DECISION[1], DEAD_END[1]))
    assert [entry for entry in found if entry[0] != OTHER] == [DECISION, DEAD_END]


@pytest.mark.parametrize(
    ("reply", "other"),
    [
        ("Done so far.\n## Dead ends\nNone\n## Choices\n- tabs\n## Next steps\n- docs", ["## Choices\n- tabs"]),
        ("We use tabs.\n## Current task\nExport\n## Next steps\n- docs", ["We use tabs."]),
        ("## Current task\nExport\n## Next steps\n- docs", []),
        ("Remaining: docs. We use tabs.", ["Remaining: docs. We use tabs."]),
    ],
)
def test_what_may_last_is_kept_whatever_it_stands_under(reply, other):
    assert in_a_wrap_up(reply) == [(OTHER, words) for words in other]


def test_an_entry_keeps_what_is_indented_below_it():
    reply = (
        "## Decisions and why\n- tabs\n  - Why: the importer\n- Done: nothing here is a heading\n## Dead ends\nNone."
    )
    assert [entry for _, entry in under_the_headings(reply)] == [
        "tabs\n- Why: the importer",
        "Done: nothing here is a heading",
    ]


@pytest.mark.parametrize("nothing", ["None.", "- None so far", "_none_", "N/A", "- No new dead ends in this context."])
def test_saying_that_there_is_nothing_adds_nothing(nothing):
    assert in_a_wrap_up(f"## Decisions and why\n{nothing}\n## Dead ends\n{nothing}") == []


@pytest.mark.parametrize(
    "reply",
    ["The template is:\n```\n## Dead ends\n- fill in\n```", "The record says\nDecision: approved", "Done: a.py"],
)
def test_other_text_is_noted_only_at_a_wrap_up_and_then_whole(reply):
    assert not has_our_headings(reply) or not under_the_headings(reply)
    assert in_a_wrap_up(reply) in ([(OTHER, reply)], [("Decisions and why", "approved")])


@pytest.mark.parametrize(
    ("reply", "are_notes"),
    [("Done: the parser\nNext steps: the lexer", False), ("Dead ends: yacc\nNext steps: the lexer", True)],
)
def test_a_report_of_progress_is_not_notes(reply, are_notes):
    assert headings.are_notes(reply) == are_notes


def test_notes_that_outgrow_their_room_give_the_first_the_newest_and_a_persons_own():
    notes = [Note("Decisions and why", f"decision {number} " + "x" * 80, "2026-01-01") for number in range(500)]
    notes.insert(250, Note("Decisions and why", "my own rule", ""))
    notes += [Note(OTHER, f"chatter {number} " + "y" * 3_000, "2026-01-01") for number in range(50)]
    fitted = notes_text.fit(notes, 5_000)
    assert 4_000 < len(fitted) <= 5_000
    assert all(words in fitted for words in ("decision 0 ", "decision 499 ", "my own rule", "chatter 49", "notes file"))
    assert "decision 250 " not in fitted and fitted.count("decision ") > 5 * fitted.count("chatter ")


@pytest.mark.parametrize(
    "frame",
    [
        "    at render{0} (app.js:{0}:1)\n",
        '  File "app.py", line {0}, in step{0}\n    return step()\n           ^^^^^^\n',
        "\tat com.example.App.step{0}(App.java:{0})\n",
        "main.step{0}(0x1)\n\t/src/app.go:{0} +0x1d\n",
        "\tfrom app.rb:{0}:in `step'\n",
        "step{0} @ chunk.js:{0}\n",
    ],
)
def test_a_stack_trace_keeps_its_ends_and_the_words_around_it(frame):
    frames = [frame.format(number) for number in range(40)]
    squeezed = prose.squeeze_traces(f"It crashes:\n{''.join(frames)}KeyError: x\nAgain:\n{''.join(frames)}Why?")
    expected = f"{''.join(frames[:2])}[… 36 more frames …]\n{''.join(frames[-2:])}"
    assert squeezed == f"It crashes:\n{expected}KeyError: x\nAgain:\n[… a stack trace like one above …]\nWhy?"


def test_a_list_is_no_stack_trace():
    message = "\n".join(f"{number}. look at file{number}.py:{number}" for number in range(20))
    assert prose.squeeze_traces(message) == message
