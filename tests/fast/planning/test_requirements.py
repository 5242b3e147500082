import pytest

from ...support.planning import REQUIREMENTS, ROADMAP, STATE, new_lines

BOXES = "# Requirements\n\n## v1\n- [ ] **A-01**: Partial refunds\n- [ ] **A-02**: Two\n- [ ] **A-03**: Three\n"
TRACE = "| Requirement | Phase | Status |\n|---|---|---|\n"


def lay(world, listed, page):
    world.write(ROADMAP, f"### Phase 1: One\n{listed}\n\n### Phase 2: Two\n\n### Phase 3: Three\n")
    world.write(STATE, "Phase: 1\n")
    world.write(REQUIREMENTS, page)


@pytest.mark.parametrize(
    ("listed", "ticked", "warned"),
    [
        ("Requirements: A-01, A-02 (partial, UI only). A-09 is deferred to v2; not A-03", "1", "293"),
        ("Requirements: [A-01, `A-02` and **A-03**] <!-- all -->", "123", ""),
        ("Requirements: [A-01](r.md#a), A-02.", "12", ""),
        ("Requirements: A-01 through A-03", "123", ""),
        ("Requirements: A-01 through A-02 (UI only), A-03", "3", "12"),
        ("Requirements: A-01, A-02 (both in part)", "", "12"),
        ("Requirements: A-01; not A-02,\nA-03", "1", "23"),
        ("Requirements: A-01. A-02, A-03 come after", "1", "23"),
        ("Requirements: A-01, A-02\n(UI only)", "1", "2"),
        ("Requirements:\n- A-01: Partial refunds\n- A-02 (UI only): Two\n- A-03: Three (deferred)", "1", "23"),
        ("Requirements:\n1. Sign in (A-01)\n2. **A-02** Sign out\n3. ~~A-03~~", "12", "3"),
        ("#### Requirements\n- [ ] A-01\n##### Out of scope\n- A-02", "1", "2"),
        ("#### Requirements\n| ID | Note |\n|---|---|\n| A-01 | One |\n| A-02 | partial |", "1", "2"),
    ],
)
def test_only_plainly_listed_ids_are_ticked(world, listed, ticked, warned):
    lay(world, listed, BOXES)
    result = world.json("plan", "complete", "1")
    assert "".join(name[-1] for name in result["ticked_requirement_ids"]) == ticked
    assert "".join(warning[3] for warning in result["warnings"]) == warned
    assert "".join(line[11] for line in new_lines(BOXES, world.read(REQUIREMENTS))) == ticked


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ("## v2 (Deferred)\n### Login\n- [ ] A-01: One\n", 'it stands under "v2 (Deferred)"'),
        ("- [ ] A-01: One (moved to v2)\n", 'its line says "moved"'),
        ("- [ ] A-01: One\n" + TRACE + "| A-01 | 1 | Pending (ask legal) |\n", 'its status is "Pending (ask legal)"'),
        (TRACE + "| A-01 | Phase 1 (partial) | Pending |\n", 'its row says "Phase 1 (partial)"'),
        (TRACE + "| A-01, A-02 | 1 | Pending |\n", "its row is about other requirements too"),
        (TRACE + "| A-01 | 1, 7 | Pending |\n", "its row names phase 7, which the roadmap does not have"),
    ],
)
def test_a_requirement_with_a_reservation_is_left_alone(world, page, reason):
    lay(world, "Requirements: A-01", page)
    assert world.json("plan", "complete", "1")["warnings"] == [f"A-01 was not ticked, as {reason}."]
    assert world.read(REQUIREMENTS) == page


@pytest.mark.parametrize("phases", ["Phase 1-3", "Phases 01–03", "1 to 3", "\xa01-3\xa0", "Phase 1 - Phase 3"])
def test_a_range_waits_for_each_of_its_phases(world, phases):
    page = f"## Risks\n{TRACE}| A-01 | {phases} | Pending |\n"
    lay(world, "", page)
    for number in "13":
        assert "A-01 was not ticked" in world.cli("plan", "complete", number).stderr
    assert world.read(REQUIREMENTS) == page
    assert world.cli("plan", "complete", "2").stdout.startswith("Ticked A-01.\n")
    assert world.read(REQUIREMENTS) == page.replace("Pending", "Complete")


@pytest.mark.parametrize(
    ("heading", "columns", "row", "edited"),
    [
        ("Risks", "ID | Risk", "RISK-01 | leak", False),
        ("Risks", "Requirement | Worry", "A-01 | leak", False),
        ("Notes", "Risk | Requirement", "leak | A-01", False),
        ("Vendors", "ID | Name", "V-01 | Acme", False),
        ("Login", "ID | Text", "A-01 | One", True),
        ("Login", "ID | Requirement", "B-01 | One", True),
        ("Traceability", "ID | Text", "B-01 | One", True),
    ],
)
def test_only_tables_of_requirements_are_edited(world, heading, columns, row, edited):
    page = f"# Requirements\n## {heading}\n| {columns} | Phase | Status |\n|---|---|---|---|\n| {row} | 1 | Open |\n"
    lay(world, "Requirements: A-01", page)
    world.cli("plan", "complete", "1")
    assert world.read(REQUIREMENTS) == (page.replace("Open", "Complete") if edited else page)
