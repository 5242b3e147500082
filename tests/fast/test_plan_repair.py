"""What is put back after a model has edited a plan, and what is kept."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contextmd_hooks.planning.plans.reading import parse
from contextmd_hooks.planning.plans.repair import repair

from ..support import plans

PLAN = "# Plan\n\n- [x] Set up\n- [ ] Write rows\n  - [ ] quote commas\n- [-] Add the command\n- [ ] Document it\n"
NEW = "- [ ] Mend the flaky test\n"


def repaired(edited, kept=PLAN, name="plan.md", in_hand=()):
    result = repair(parse(kept.encode(), name), edited.encode(), name, list(in_hand))
    return result._replace(data=result.data.decode())


@pytest.mark.parametrize(
    ("edited", "changed"),
    [
        (PLAN.replace("[-]", "[x]").replace("[ ]", "[X]"), []),
        (PLAN.replace("[x]", "[ ]"), []),
        (PLAN.replace("- [-] Add the command\n", ""), ["Add the command"]),
        (PLAN.replace("[-] Add the command", "[x] Add the command (not needed)"), ["Add the command"]),
        (PLAN.replace("Add the command", "Added a command"), ["Add the command"]),
        (PLAN.replace("  - [ ] quote commas\n", ""), ["Write rows"]),
        (PLAN.replace("[-] Add", "[ ]* Add"), ["Add the command"]),
        (PLAN.replace("- [ ] Document", "## Optional\n- [ ] Document"), ["Document it"]),
        (PLAN.replace("- [ ] Document it", "<!--\n- [ ] Document it\n-->"), ["Document it"]),
        ("", []),
        ("All done!", []),
    ],
)
def test_an_item_is_put_back(edited, changed):
    result = repaired(edited)
    assert (result.data, result.changed) == (PLAN, changed)


def test_an_item_that_is_moved_goes_back_to_its_place():
    moved = PLAN.replace("- [-] Add the command\n", "") + "\n## Completed\n- [x] Add the command\n"
    assert repaired(moved).data == PLAN
    with_a_remark = repaired(moved.replace("[x] Add the command", "[x] Add the command (3 tests)")).data
    assert with_a_remark.startswith(PLAN) and "3 tests" not in with_a_remark


def test_what_is_added_stays_but_has_no_tick():
    noted = PLAN.replace("commas\n", "commas\n  Note: tabs too.\n")
    assert repaired(noted + NEW.replace("[ ]", "[x]")).data == noted + NEW
    result = repaired(noted.replace("- [-] Add the command\n", "").replace("[ ] Doc", "[x] Doc") + NEW)
    assert (result.data, result.ticked, result.drops_text) == (noted + NEW, ["Document it"], True)


def test_only_the_item_in_hand_may_have_its_steps_ticked():
    edited = PLAN.replace("[ ] quote", "[x] quote")
    assert repaired(edited, in_hand=["Write rows"]).data == edited
    assert repaired(edited, in_hand=["Document it"]).data == PLAN


def test_the_criteria_are_put_back():
    assert (
        repaired(plans.PLAIN.replace("A spreadsheet opens it", "A program opens it"), plans.PLAIN).data == plans.PLAIN
    )


def test_json_that_is_written_anew():
    prd = json.loads(plans.PRD)
    prd["userStories"][0] |= {"passes": True, "notes": "Mind the locale."}
    result = repaired(json.dumps(prd), plans.PRD.replace('"notes": ""', '"notes": "Not begun."'), "prd.json")
    assert json.loads(result.data)["userStories"][0] == prd["userStories"][0] | {"passes": False}

    new = {"id": "US-004", "title": "Colours", "passes": False}
    prd["userStories"][1:2] = [new]
    stories = json.loads(repaired(json.dumps(prd), plans.PRD, "prd.json").data)["userStories"]
    assert stories == [*json.loads(plans.PRD)["userStories"], new]
    assert repaired(plans.PRD[:-5], plans.PRD, "prd.json").data == plans.PRD


@given(st.sampled_from(sorted(plans.TICKABLE)), st.data())
def test_no_edit_ticks_or_loses_an_item(name, data):
    lines = plans.TICKABLE[name].split("\n")
    for _ in range(data.draw(st.integers(1, 4))):
        index = data.draw(st.integers(0, len(lines) - 1))
        line = lines[index]
        ticked = line.replace("[ ]", "[x]").replace("false", "true").replace("pending", "done")
        choices = [[""], [ticked], [line, line], [ticked, line], [line + " now"], [line, "- [x] More"], [line, "```"]]
        lines[index : index + 1] = data.draw(st.sampled_from(choices))

    before = parse(plans.TICKABLE[name].encode(), name)
    after = parse(repaired("\n".join(lines), plans.TICKABLE[name], name).data.encode(), name)
    states = {item.label: (item.done, item.optional) for item in after.items}
    assert [states.get(item.label) for item in before.items] == [(item.done, item.optional) for item in before.items]
    assert sum(item.done for item in after.items) == sum(item.done for item in before.items)
