import pytest
from hypothesis import given
from hypothesis import strategies as st

from contextmd_hooks.claude import entries
from contextmd_hooks.claude.entries import Entry
from contextmd_hooks.core import text
from contextmd_hooks.session.handoff import (
    activity,
    conversation,
    current_task,
    handoff_file,
    injection,
    markdown,
    sections,
)
from contextmd_hooks.session.handoff.carried import Carried
from contextmd_hooks.session.handoff.conversation import REMARK, REPLY, USER, Message
from contextmd_hooks.session.handoff.notes_file import TITLES, Note
from contextmd_hooks.session.handoff.recent import Recent
from contextmd_hooks.session.handoff.recorder import Recorder

KINDS = {"u": entries.PROMPT, "a": entries.ASIDE, "m": entries.TEXT, "r": entries.REPORT, "g": entries.GOAL}


def play(*steps, continues_work=False):
    """`u`, `a`, `m`, `r` or `g` and words; `$ command`, `! command` that fails, `edit file`, or `!edit file`."""
    found = []
    for number, step in enumerate(steps):
        kind, _, words = step.partition(" ")
        if kind in KINDS:
            found.append(Entry(KINDS[kind], number, "", words, entries.UNKNOWN_PARENT))
            continue
        found.append(Entry(entries.CALL, number, "", words, "Edit" if "edit" in kind else "Bash", str(number)))
        if kind.startswith("!"):
            found.append(Entry(entries.FAILED, number, "", "it failed", id=str(number)))
    seen = Recent({})
    Recorder(seen, continues_work).add(found)
    return seen


def said(*steps, inherited=""):
    before = Carried(sections={handoff_file.TASK: markdown.quote(inherited)})
    return sections.what_was_said(before, play(*steps, continues_work=bool(inherited)), "")


PLAN = ("u Implement the following plan: tabs", "edit a.py", "m All of it is done.")


@pytest.mark.parametrize(
    ("steps", "task"),
    [
        (("u what does this repo do?", "$ ls", "m It exports.", "u Build the exporter", "$ ls"), "Build the exporter"),
        (("u is CSV ok?", "m Yes. Shall I say more?", "u Build the exporter", "$ ls"), "Build the exporter"),
        ((*PLAN, "u Now fix the login bug", "edit b.py"), "Now fix the login bug"),
        ((*PLAN, "u Why does login fail?", "$ pytest"), "Why does login fail?"),
        ((*PLAN, "u 로그인버그를고쳐주세요지금", "$ ls"), "로그인버그를고쳐주세요지금"),
        ((*PLAN, "g login works", "$ ls"), "/goal login works"),
        (("g all tests pass", "$ ls"), "/goal all tests pass"),
        (("u Build the exporter", "$ ls", "a Write the header row first", "$ ls"), "Build the exporter"),
        (("u Build the exporter", "$ ls", "u Write the header row first", "$ ls"), "Build the exporter"),
        (("u Build the exporter", "m Which one?", "u Postgres with our schema as it is", "$ ls"), "Build the exporter"),
        (("u /menu", "$ ls", "m What shall I do?", "u fix the login bug", "$ ls"), "fix the login bug"),
        (("u Build it", "$ ls", "u Forget that. Fix the login bug", "$ ls"), "Forget that. Fix the login bug"),
        ((*PLAN, "m No failures remain.", "u Fix the login bug", "$ ls"), "Fix the login bug"),
        ((*PLAN, "m Remaining: the docs.", "u Put them in the README", "$ ls"), PLAN[0][2:]),
        (
            (*PLAN, "u Drop the old table and write a migration for it", "$ ls"),
            "Drop the old table and write a migration for it",
        ),
        ((*PLAN, "u No, use spaces for it", "edit a.py"), PLAN[0][2:]),
        ((*PLAN, "u thanks, that is great", "m Welcome."), PLAN[0][2:]),
        ((*PLAN, "u how many files was that?", "$ git status", "m Two."), PLAN[0][2:]),
    ],
)
def test_the_task_is_the_current_one(steps, task):
    assert said(*steps)[handoff_file.TASK] == f"> {task}"


def test_an_inherited_task_stands_until_it_is_done_and_another_begins():
    assert said("u Put the header row last", "$ ls", inherited="Work")[handoff_file.TASK] != "> Put the header row last"
    later = said("edit a.py", "m Done.", "u Now fix the login bug", "$ ls", inherited="Build the exporter")
    assert later[handoff_file.TASK] == "> Now fix the login bug"


def test_each_message_comes_with_the_reply_that_closed_its_turn():
    narration = [step for number in range(9) for step in (f"m Let me read file {number}.", "$ ls")]
    finding = "m The importer drops the last row when the file has no final newline."
    steps = ("u first", *narration, finding, "$ ls", "m First is done.", "u second", *narration, "m Second is done.")
    assert conversation.parse(said(*steps)[handoff_file.CONVERSATION]) == [
        *(Message(USER, "first"), Message(REMARK, finding[2:]), Message(REPLY, "First is done.")),
        *(Message(USER, "second"), *(Message(REMARK, f"Let me read file {number}.") for number in (6, 7, 8))),
        Message(REPLY, "Second is done."),
    ]


@pytest.mark.parametrize(
    ("steps", "failed"),
    [
        (("! pytest -q", *["$ ls"] * 30), "pytest -q"),
        (("! pytest -q", *["$ ls"] * 30, "$ pytest -q"), None),
        (("! pytest -x tests/test_a.py::test_b", "$ cd app && python -m pytest tests 2>&1"), None),
        (("! pytest", "$ pytest tests/test_a.py"), "pytest"),
        (("! npm test", "! npm run lint", "$ npm run lint"), "npm test"),
        (("! go test ./cmd/app/...", "$ go test ./..."), None),
        (("! ./scripts/test && ruff check", "$ ruff check"), "./scripts/test && ruff check"),
        (("! pytest tests/test_a.py", "$ pytest . -n auto --tb short > out.log"), None),
        (("! pytest tests/test_a.py", "$ pytest --ignore=tests/test_a.py"), "pytest tests/test_a.py"),
        (("! make test", "$ make"), "make test"),
        (("! pytest", "$ pytest --collect-only", "$ pytest --version"), "pytest"),
        (("! cd api && npm test", "$ cd web && npm test"), "cd api && npm test"),
        (("! bun run lint", "$ bun run lint:fix"), None),
        (("! gh pr comment -b 'the\ntests pass'", "$ gh pr comment -F body"), None),
        (("u Build the exporter", "! pytest", "m I will skip it.", "u Now write the manual", "$ ls"), None),
        (("$ pytest", "!edit a.py"), None),
        (("! git push",), "git push"),
        (("! git push", "$ git push"), None),
        (("! grep -r x .", "$ ls", "$ ls", "$ ls"), None),
    ],
)
def test_a_failure_is_shown_only_while_it_stands(steps, failed):
    failure = activity.standing_failure(seen := play(*steps), None, current_task.began_at(seen))
    assert (failure and failure.command) == failed


def test_build_and_test_commands_are_listed_once_each():
    seen = play(
        "$ pytest -q", "$ cat tests/test_a.py", "$ git checkout test", "$ npm view a@latest", "! make", "$ pytest -x"
    )
    assert activity.check_commands(seen, ["cargo build"]) == ["cargo build", "make", "pytest -x"]


@pytest.mark.parametrize(("then", "is_shown"), [("m Noted.", True), ("!edit a.py", True), ("edit a.py", False)])
def test_a_report_is_shown_until_it_is_acted_on(then, is_shown):
    assert bool(activity.unused_reports(play("r The bug is in parse().", then))) == is_shown


def test_each_message_is_clipped_by_itself_and_the_newest_least():
    messages = [Message(USER, f"start {number} " + "x" * 5_000 + f" end {number}") for number in range(10)]
    fitted = conversation.fit(messages, 12_000)
    lengths = [len(message.text) for message in conversation.parse(fitted.text)]
    assert all(f"start {number} " in fitted.text and f" end {number}" in fitted.text for number in range(10))
    assert lengths == sorted(lengths) and lengths[-1] > 1.5 * lengths[0] and fitted.shortened == 10


def test_the_models_words_go_before_any_of_the_users():
    turns = [(Message(USER, f"correction {number}."), Message(REPLY, "y" * 900)) for number in range(200)]
    fitted = conversation.fit([message for turn in turns for message in turn], 6_000)
    assert fitted.text.count("correction ") == 200 and not fitted.left_out


LONG = st.builds(lambda piece, times: piece * times, st.sampled_from(["a", "😀", "a\n", "a b"]), st.integers(0, 9_000))


@given(
    st.dictionaries(st.sampled_from(handoff_file.ORDER), LONG),
    st.lists(st.builds(Message, st.sampled_from([USER, REPLY, REMARK]), LONG.filter(bool)), max_size=60),
    st.lists(st.builds(Note, st.sampled_from(TITLES), LONG, st.sampled_from(["", "2026-01-01"])), max_size=9),
    st.integers(0, 6_000),
    st.sampled_from([1, 2]),
)
def test_every_part_fits_in_a_hooks_answer(bodies, messages, notes, beside, most):
    handoff = handoff_file.Handoff("/a/b.md")
    handoff.sections = {title: markdown.quote(body) for title, body in bodies.items()}
    handoff.sections[handoff_file.CONVERSATION] = conversation.render(messages)
    *first, last = injection.parts(handoff, notes, "handoff-resumed", "b" * beside, most)
    assert len(first) < most and all(text.units(part) <= 10_000 for part in first)
    assert text.units(last) + 2 + beside <= 10_000
