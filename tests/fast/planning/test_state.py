import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from contextmd_hooks.planning import fields
from contextmd_hooks.planning.document import Document

from ...support.planning import STATE

STYLES = [
    *("Plan: {}", "**Plan:** {}", "**Plan**: {}", "- **Plan:** {}", "| Plan | {} |", "| **Plan** | {} | x |"),
    *("  PLAN :   {}  ", "*Plan: {}*", "**Plan: {}**"),
]


@pytest.mark.parametrize("style", STYLES)
def test_each_style_is_read_and_edited_as_it_is(world, style):
    page = "# State\n\n| Plan | Status |\n|---|---|\n" + style + "\nPlans: 9\n"
    world.write(STATE, page.format("2 of 5"))
    assert world.cli("plan", "get", "plan").stdout == "2 of 5\n"
    world.cli("plan", "set", "Plan", "-3 of 5")
    assert world.read(STATE) == page.format("-3 of 5")


def test_a_value_full_of_escapes_is_stored_exactly_three_times(world):
    value = r"cap at $1.50, logs in C:\new\1, keep \g<0>"
    world.write(STATE, "**Status:** old\n")
    for _ in range(3):
        world.cli("plan", "set", "Status", value)
    assert world.read(STATE) == f"**Status:** {value}\n"


@given(
    value=st.text() | st.text("*_|\\&#;:'\" \t\n32-`<>[]"),
    style=st.sampled_from(STYLES),
    twin=st.sampled_from(["", "plan: old # kept", "plan: 'old'", 'plan: "old"', "plan: >\n  old\n  text"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_setting_any_value_changes_only_that_field_and_reads_back(value, style, twin, ending, encoding):
    def page(front, line):
        return ending.join(["---", "mine: [1,  2]", *front, "---", "Phase: 1", line, "Status: fine", ""])

    document = Document(page(twin.split("\n") if twin else [], style.format("old")).encode(encoding))
    fields.put(document, "Plan", value)
    after = document.to_bytes()
    assert fields.get(Document(after), "Plan") == value
    lines = after.decode(encoding).split(ending)
    assert after == page(lines[2:3] if twin else [], lines[-3]).encode(encoding)
    before, _, rest = style.partition("{}")
    assert lines[-3].startswith(before) and lines[-3].endswith(rest)
    if twin:
        assert str(yaml.safe_load(lines[2])["plan"]) == value and ("# kept" in lines[2]) >= ("# kept" in twin)


def test_only_the_live_field_and_its_twin_change(world):
    page = (
        "\ufeff---\r\ncustom:   {{a: 1}}\nstopped_at: {}\r\n---\r\n```\nStopped at: fenced\n```\n"
        "## Archive\r\nStopped at: archived\n<details>\nStopped at: folded\n</details>\n## Session\nStopped at: {}\r\nend"
    )
    path = world.write(STATE, page.format("old", "old"))
    world.cli("plan", "set", "Stopped at", "task 2: done")
    assert path.read_bytes().decode() == page.format('"task 2: done"', "task 2: done")


def test_a_windows_code_page_is_kept(world):
    path = world.write(STATE, "Owner: café\nStatus: old\n".encode("cp1252"))
    assert world.cli("plan", "get", "Owner").stdout == "café\n"
    assert "UTF-8" in world.cli("plan", "set", "Status", "✅", code=2).stderr
    world.cli("plan", "set", "Status", "né")
    assert path.read_bytes() == "Owner: café\nStatus: né\n".encode("cp1252")


@pytest.mark.parametrize(
    ("page", "said"),
    [
        ("Plan: 1\n\n**Plan:** 2\n", "line 3: **Plan:** 2"),
        ("```\nPlan: 1\n```\n", "line 2: Plan: 1"),
        ("Phase: 1\n", "Phase"),
    ],
)
def test_a_missing_or_ambiguous_field_is_refused(world, page, said):
    world.write(STATE, page)
    assert said in world.cli("plan", "set", "Plan", "x", code=2).stderr and world.read(STATE) == page


@pytest.mark.parametrize(
    ("page", "result"),
    [
        ("### Blockers/Concerns\n\nNone yet.\n\n## Next\n", "### Blockers/Concerns\n\n- new\n\n## Next\n"),
        (
            "## Blockers\r\n* one\r\n  more\r\n\r\nA note.\r\n",
            "## Blockers\r\n* one\r\n  more\r\n* new\r\n\r\nA note.\r\n",
        ),
        ("## Open blockers\n1. one", "## Open blockers\n1. one\n2. new"),
        ("- **Blockers:** None\n", "- **Blockers:** new\n"),
        ("# State\n", "# State\n\n## Blockers\n\n- new\n"),
    ],
)
def test_add(world, page, result):
    path = world.write(STATE, page)
    world.cli("plan", "add", "blocker", "new")
    assert path.read_bytes().decode() == result


@pytest.mark.parametrize(("plans", "summaries", "percent"), [(0, 0, 0), (0, 2, 0), (3, 1, 33), (1, 4, 100)])
def test_progress(world, plans, summaries, percent):
    world.write(STATE, "---\nprogress:\n  percent: 7\n  theirs: 1\n---\nProgress: old\n")
    for kind, count in (("PLAN", plans), ("SUMMARY", summaries)):
        for number in range(count):
            world.write(f".planning/phases/01-a/01-0{number}-{kind}.md", "")
    result = world.json("plan", "progress", "--write")
    assert result["percent"] == percent and len(result["bar"].split()[0]) == 12
    assert world.read(STATE) == f"---\nprogress:\n  percent: {percent}\n  theirs: 1\n---\nProgress: {result['bar']}\n"
