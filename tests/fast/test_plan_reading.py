"""Reading, ordering and ticking plans."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contextmd_hooks.core.errors import Error
from contextmd_hooks.planning.plans import order
from contextmd_hooks.planning.plans.reading import parse
from contextmd_hooks.session.words import options

from ..support import plans


def read(content, name="plan.md"):
    return parse(content.encode(), name)


def rows(plan):
    """Each item as "id state title <dependencies". The state is x for done, * for optional and - for open."""
    found = []
    for item in plan.items:
        state = "x" if item.done else "*" if item.optional else "-"
        found.append(f"{item.id} {state} {item.title}" + "".join(f" <{name}" for name in item.depends_on))
    return found


def in_order(plan, per="item"):
    return [",".join(item.id for item in unit.items) for unit in order.units(plan.items, per)]


TASK_MASTER = ["1 x Set up", "2 - Add the command <3 <5", "3 - Write rows <1", "4 * Colours", "5 * XML"], ["3", "2"]
EXPECTED = {
    "plan.md": (["1 x Read the ledger", "2 - Write rows", "3 - Add the command"], ["2", "3"]),
    "fix_plan.md": (
        ["1 - Tidy the help", "2 - 10 fixtures", "3 - Mend the café menu", "4 - Parse it", "5 * Colours", "6 x Set up"],
        ["2", "3", "1", "4"],
    ),
    "spec-kit.md": (
        [
            "T001 x Create the package",
            "T002 - Add the linter",
            "T003 - Write rows in src/rows.py <T005",
            "T004 - Add the command <T001 <T002 <T003",
            "T005 - Model a row",
            "T006 * Fuzz it",
        ],
        ["T002", "T005", "T003", "T004"],
    ),
    "openspec.md": (["1.1 x Model a row", "1.2 - Write rows", "2.1 - Add it"], ["1.2", "2.1"]),
    "kiro.md": (["1 x Set up", "2 - Write rows", "3 * Fuzz it", "4 - Add the command <2"], ["2", "4"]),
    "headings.md": (["1 x Model a row", "2.5 - Write rows", "2a - Add the command"], ["2.5", "2a"]),
    "prd.json": (
        ["US-001 - Add the command", "US-002 - Write rows", "US-003 x Set up the café"],
        ["US-002", "US-001"],
    ),
    "feature_list.json": (["1 - Rows are written", "2 - Rows are written", "3 x Help is tidy"], ["1", "2"]),
    "tasks.json": TASK_MASTER,
    "untagged.json": TASK_MASTER,
    "issues.jsonl": (
        ["ex-1 - Export", "ex-1.1 - Add the command <ex-2", "ex-2 - Commas split rows", "ex-3 x Set up"],
        ["ex-2", "ex-1", "ex-1.1"],
    ),
}


@pytest.mark.parametrize("saved_as", plans.SAVED_AS)
@pytest.mark.parametrize("name", plans.EVERY)
def test_each_format_however_it_is_saved(as_a_command, name, saved_as):
    plan = parse(plans.SAVED_AS[saved_as](plans.EVERY[name]), name)
    assert (rows(plan), in_order(plan)) == EXPECTED[name]
    assert not plan.warnings


@pytest.mark.parametrize("name", plans.EVERY)
def test_the_content_tells_the_format(name):
    assert rows(read(plans.EVERY[name], "TODO")) == EXPECTED[name][0]


def test_an_item_is_whole_and_the_rest_surrounds_it():
    plan = read(plans.PLAIN)
    assert plan.items[1].text == "* [ ] Write rows\n  Quote a field that holds a comma.\n  - [ ] a step"
    assert "whole cents" in plan.surroundings and "Write rows" not in plan.surroundings
    assert plan.criteria == ["- [ ] A spreadsheet opens it"]

    headed = read(plans.TASK_HEADINGS)
    assert "src/rows.py" in headed.items[1].text and "not a step" in headed.items[1].text
    assert headed.commands == ["touch ran-from-the-plan", "true"]
    task = read(plans.TASK_MASTER, "tasks.json").items[2].text
    assert "Quote commas." in task and "**Test strategy:** A round trip." in task and "Model a row" in task


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("-[ ] a\n- []b\n-\xa0[\xa0]\xa0c\n+ [ x] d\n- [✓] e", ["1 - a", "2 - b", "3 - c", "4 x d", "5 x e"]),
        ("- Backend\n  - [ ] a\n\t- [ ] b\n- Frontend\n  - [ ] c", ["1 - a", "2 - c"]),
        ("<details>\n<summary>Later</summary>\n- [ ] a\n</details>", ["1 - a"]),
        ("- [ ] a\n##Future work\n- [ ] b\n## Future-proof it\n- [ ] c", ["1 - a", "2 * b", "3 - c"]),
        ("- [ ] (Optional) a\n- [ ] ~~b~~\n- [ ] Optional fields", ["1 * (Optional) a", "2 * ~~b~~", "3 - Optional fields"]),
        ("- [ ] a\n\n**Acceptance criteria:**\n- [ ] b\n\nThen:\n- [ ] c", ["1 - a", "2 - c"]),
        ("- [ ] 1.5 GB uploads\n- [ ] b\n- [ ] c", ["1 - 1.5 GB uploads", "2 - b", "3 - c"]),
        ("- [ ] **T01: Parse**\n- [ ] **T02** Pass **kwargs", ["T01 - Parse", "T02 - Pass **kwargs"]),
        ("- [ ] a\n- [ ] it depends on 1 library\n- [ ] c (depends on 1 and 2)", ["1 - a", "2 - it depends on 1 library", "3 - c <1 <2"]),
        ("- [ ] 1. a\n- [ ] 1. b\n- [ ] 2. c", ["1 - a", "item-2 - b", "2 - c"]),
        ("## Task 1: a\n### Acceptance criteria\n- [ ] b\n## Task 2\nDepends on: Task 1\n- [ ] c", ["1 - a", "2 - Task 2 <1"]),
        ("".join(f"{'  ' * depth}- [ ] a\n" for depth in range(15)) + "\n# More\n- [ ] b", ["1 - a", "2 - b"]),
        ("## Task 1: a\n- [ ] a\n```markdown\n```sh\nls\n```\n```\n## Task 2: b\n- [ ] b\n```\nx\n```", ["1 - a", "2 - b"]),
        ("- [ ] 1. a\n- [x] 1.1 b\n- [ ] 1.2 c\n- [ ]* 1.3 d", ["1 - a <1.1 <1.2", "1.1 x b", "1.2 - c", "1.3 * d"]),
        ("## Status legend\n- [ ] Pending\n## Deferred - not here\n- [ ] a\n## Work\n- [ ] b", ["1 * a", "2 - b"]),
        ("- [ ] T01 a\n- [ ] T02 b\n## Validation checklist\n- [ ] It is fast", ["T01 - a", "T02 - b"]),
        ("## Release checklist\n- [ ] a\n- [ ] b", ["1 - a", "2 - b"]),
        ("[![badge](a.svg)](b)\n\n- [ ] a\n- [ ]\n", ["1 - a"]),
    ],
)  # fmt: skip
def test_markdown_as_people_type_it(content, expected):
    assert rows(read(content)) == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("- [ ] a\n\n```\ncode\n\n- [ ] b\n", "line 3 is never closed"),
        ("- [ ] a\n\n<!-- a note\n\n- [ ] b\n", "line 3 is never closed"),
        ("- [ ] a\n\n## Later\n\n    - [ ] b\n", "line 5 is not read as an item, because it is indented"),
        ("- [ ] a\n\n### Task 2: b\nJust do it.\n", "no box to tick"),
        ("## Task 1: a\n- [ ] a\n```\n## Task 2: b\n- [ ] b\n```\n", "task in line 4 is in a code block"),
        ("- [x] a\n  - [ ] b\n- [ ] c\n", "open step under a ticked item is not worked on: see line 2"),
        ('[{"title": "a", "status": "shipped"}]', "open if its status is shipped"),
        ("- [ ] T001 a (depends on T009)\n", "depends on T009, which is not in the plan"),
        ('{"master": {"tasks": [{"title": "a"}]}, "next": {"tasks": [{"title": "b"}]}}', "and not next"),
    ],
)
def test_what_is_not_read_is_said(content, words):
    (warning,) = read(content).warnings
    assert words in warning


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("plan.md", "", "has no items"),
        ("plan.md", "# Plan\n1. First\n2. Second\n", "has no items"),
        ("plan.md", "## Success criteria\n- [ ] Fast\n", "has no items"),
        ("plan.md", "# Plan\n\n    - [ ] a\n", "indented"),
        ("plan.md", "- [ ] T01 a (depends on T02)\n- [ ] T02 b (depends on T01)\n", "cycle: T01 -> T02 -> T01"),
        ("plan.md", "- [ ] a".encode("utf-16-le").decode(), "UTF-16"),
        ("prd.json", '{"userStories": []}', "has no items"),
        ("prd.json", '{"name": "app", "version": 1}', "unknown shape. It has name, version"),
        ("prd.json", "7", "unknown shape"),
        ("prd.json", '["one", "two"]', "Item 1 of prd.json is not an object"),
        ("prd.json", '[{"title": "a", "passes": "no"}]', "neither true nor false"),
        ("prd.json", '[{"title": "a"},\n]', "line 1 has a trailing comma"),
        ("tasks.json", '{"a": {"tasks": [{"title": "a"}]}, "b": {"tasks": [{"title": "b"}]}}', "several tags"),
        ("issues.jsonl", '{"id": "a", "title": "a"}\n<<<<<<< HEAD\n', "Line 2 of issues.jsonl is not valid JSON"),
        ("issues.jsonl", '{"type": "user"}\n', "not an issue of beads"),
    ],
)
def test_a_file_that_cannot_be_used_names_the_cause(name, content, words):
    with pytest.raises(Error, match=words):
        read(content, name)


def test_a_section_is_split_only_by_what_it_depends_on():
    assert in_order(read(plans.SPEC_KIT), "section") == ["T002", "T005,T003,T004"]
    crossing = "# A\n- [ ] T01 a\n- [ ] T02 b\n- [ ] T03 c (depends on T04)\n# B\n- [ ] T04 d (depends on T01)\n"
    assert in_order(read(crossing), "section") == ["T01,T02", "T04", "T03"]
    assert in_order(read("- [ ] a\n- [ ] b"), "section") == ["1", "2"]


words = st.text('ab [x]é*-1."{}:,\\`', max_size=12)
gaps = st.sampled_from(["", "\n", "\n## Part\n", "\n```\n- [ ] code\n```\n", "\n<!-- - [ ] no -->\n", "  - [ ] step\n"])


@st.composite
def markdown_plans(draw):
    """The text in pieces. Every other piece is an item's mark."""
    pieces = [""]
    for _ in range(draw(st.integers(1, 6))):
        pieces[-1] += draw(st.sampled_from(["- [", "* [", "+ [", "-["]))
        pieces += [draw(st.sampled_from([" ", "x", "X", "-", ""])), f"] item {draw(words)}\n{draw(gaps)}"]
    return pieces, ("x", "X")


@st.composite
def json_plans(draw):
    flag, values = draw(st.sampled_from([("passes", ["true", "false", "null"]), ("status", ['"done"', '"review"'])]))
    space = draw(st.sampled_from(["", " ", "\n\t"]))
    pieces = [f'{{"{flag}": false,{space}"tasks":{space}[']
    for number in range(draw(st.integers(1, 6))):
        title = json.dumps(f"item {draw(words)}", ensure_ascii=draw(st.booleans()))
        inner = f'"subtasks": [{{"{flag}": {values[1]}}}], "size": 1.50'
        pieces[-1] += f'{"," * bool(number)}{{"title":{title},{inner},{space}"{flag}":{space}'
        pieces += [draw(st.sampled_from(values)), f"{space}}}"]
    pieces[-1] += "]}"
    return pieces, (values[0],)


@given(markdown_plans() | json_plans(), st.sampled_from(list(plans.SAVED_AS.values())), st.data())
def test_ticking_changes_only_that_items_mark(drawn, save, data):
    pieces, ticks = drawn
    plan = parse(save("".join(pieces)), "plan")
    assert [item.done for item in plan.items] == [mark in ticks for mark in pieces[1::2]]

    index = data.draw(st.integers(0, len(plan.items) - 1))
    if not plan.items[index].done:
        pieces[2 * index + 1] = ticks[0]
    assert plan.with_done([plan.items[index].label], True) == save("".join(pieces))


def test_the_children_of_a_deferred_bead_are_optional():
    deferred = plans.BEADS.replace('"open", "priority": 2', '"deferred", "priority": 2')
    assert [item.id for item in read(deferred, "issues.jsonl").items if item.optional] == ["ex-1", "ex-1.1"]


def test_a_status_is_ticked_in_the_plans_own_word():
    features = '[{"title": "a", "status": "passing"}, {"title": "b", "status": "failing"}]'
    assert rows(read(features)) == ["1 x a", "2 - b"]
    assert read(features).with_done(["b"], True).decode() == features.replace("failing", "passing")


def test_ticking_a_task_ticks_its_boxes_and_a_missing_field_is_added():
    ticked = read(plans.TASK_HEADINGS).with_done(["2.5 Write rows"], True).decode()
    assert ticked == plans.TASK_HEADINGS.replace("[ ] **Step 2", "[x] **Step 2")
    ticked = read(plans.PRD, "prd.json").with_done(["US-002 Write rows"], True).decode()
    assert ticked == plans.PRD.replace('"priority": 1\n', '"priority": 1,\n      "passes": true\n')


@pytest.mark.parametrize(
    ("typed", "task", "plan"),
    [
        ("--plan PLAN.md", "", ("PLAN.md", "item", True)),
        ('—plan “my plan.md” --until "make"', "", ("my plan.md", "item", True)),
        ("build it --plan=@docs/prd.json --per section --no-commit", "build it", ("docs/prd.json", "section", False)),
        ("--plan a.md --no-commit build it", "build it", ("a.md", "item", False)),
        ("add a --plan flag", "add a --plan flag", None),
        ("support --plan mode --no-commit", "support --plan mode --no-commit", None),
    ],
)
def test_the_options_of_a_plan_loop(typed, task, plan):
    request = options.read(typed)
    assert (request.task, request.plan) == (task, plan)
