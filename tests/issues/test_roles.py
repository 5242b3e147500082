"""Roles that follow one another, epics, and closing without a merge."""

import pytest

from .helpers import GOOD, configure, create, depending_on, design, hand_in, ready, shown, spawn, states

PRD = {"docs/prd/PRD-1.md": "## Success metrics\nFast.\n## Timeline\nSoon.\n"}


@pytest.fixture
def feature(repo):
    create(repo, "Export", "--type", "feature")
    create(repo, "Schedule it", body=depending_on(1))
    return repo


def merge_by_hand(world, number, *options):
    world.git("merge", "-q", *options, shown(world, number)["branch"])
    if options:
        world.git("commit", "-qm", "Squash")
    return world.cli("status").stdout


def test_a_feature_goes_to_its_engineer_with_the_documents_and_closes_only_then(feature):
    hand_in(feature, 1, design(1))
    assert (shown(feature, 1)["role"], ready(feature)) == ("engineer", [1])
    assert "not in review" in feature.cli("issue", "merge", 1, code=2).stderr

    tree = spawn(feature, 1)
    assert "Quote every field." in (tree / ".agent-context/context-1.md").read_text()
    feature.commit({"docs/specs/SPEC-1.md": "It is done."}, cwd=tree)
    assert "nothing that is built" in feature.cli("subagent", "complete", 1, code=1).stdout

    hand_in(feature, 1)
    feature.cli("issue", "merge", 1)
    assert ready(feature) == [2] and (feature.project / "docs/adr/ADR-1.md").exists()


@pytest.mark.parametrize("options", [(), ("--squash",)])
@pytest.mark.parametrize("is_handed_in", [True, False])
def test_a_design_that_is_merged_by_hand_leaves_the_feature_open(feature, options, is_handed_in):
    feature.commit(design(1), cwd=spawn(feature, 1))
    feature.cli(*(("subagent", "complete") if is_handed_in else ("issue", "reopen")), 1)
    merge_by_hand(feature, 1, *options)
    feature.cli("status")
    found = shown(feature, 1)
    assert (found["role"], ready(feature), len(found["work"]["hand_ins"])) == ("engineer", [1], 1)
    hand_in(feature, 1)
    assert feature.json("issue", "merge", 1)["status"] == "closed"


def test_a_feature_that_a_person_builds_and_merges_is_closed(feature):
    feature.commit({"export.py": "rows = []\n"}, cwd=spawn(feature, 1))
    assert "now closed" in merge_by_hand(feature, 1)


def test_a_rejected_design_goes_back_to_the_architect(feature):
    hand_in(feature, 1, design(1))
    assert feature.json("issue", "reject", 1, "--body", "Weigh JSON too.")["role"] == "architect"
    assert states(feature, 1, code=1)["rejection"] == "failed"


def planned(world, children=2):
    create(world, "Reports", "--type", "epic")
    tree = spawn(world, 1)
    for _ in range(children):
        world.json("issue", "create", "--title", "Part", "--body", GOOD, "--parent", 1, cwd=tree)
    hand_in(world, 1, PRD)


def test_an_epic_goes_to_its_pm_and_closes_with_its_children(repo):
    planned(repo)
    create(repo, "After", body=depending_on(1))
    assert ready(repo) == []  # the plan may yet be turned down
    assert "stays open until its children" in repo.cli("issue", "merge", 1).stdout
    assert ready(repo) == [2, 3]

    hand_in(repo, 2), repo.cli("issue", "merge", 2)
    assert shown(repo, 1)["status"] == "open"
    hand_in(repo, 3), merge_by_hand(repo, 3)
    assert (shown(repo, 1)["status"], shown(repo, 1)["not_done"], ready(repo)) == ("closed", False, [4])

    repo.cli("issue", "reopen", 3)
    assert ready(repo) == [3]
    assert repo.json("audit", "verify")["ok"]


def test_the_children_of_a_rejected_plan_wait(repo):
    planned(repo)
    repo.cli("issue", "reject", 1, "--body", "Too big.")
    assert ready(repo) == [1] and shown(repo, 2)["waits_for"] == [1]

    as_the_pm = {"CONTEXTMD_ISSUE": "1", "CONTEXTMD_SESSION": "1"}
    repo.cli("issue", "close", 3, env=as_the_pm)
    assert "cannot close" in repo.cli("issue", "close", 1, env=as_the_pm, code=2).stderr
    hand_in(repo, 1, {"docs/prd/notes.md": "Smaller."}), repo.cli("issue", "merge", 1)
    assert ready(repo) == [2] and "#2 Part: open" in repo.cli("issue", "show", 1).stdout
    repo.cli("issue", "close", 2, "--done", env={"CONTEXTMD_SESSION": "1"})
    assert (shown(repo, 1)["status"], shown(repo, 1)["not_done"]) == ("closed", False)


def test_an_epic_that_a_person_reopens_stays_open_and_a_new_child_opens_it_too(repo):
    create(repo, "Reports", "--type", "epic"), create(repo, "Part", "--parent", 1)
    repo.cli("issue", "close", 2, "--done")
    assert shown(repo, 1)["status"] == "closed"
    create(repo, "Another part", "--parent", 1)
    assert shown(repo, 1)["status"] == "open"
    repo.cli("issue", "close", 3)
    assert shown(repo, 1)["not_done"]
    repo.cli("issue", "close", 3, "--done")
    assert (shown(repo, 1)["status"], shown(repo, 1)["not_done"]) == ("closed", False)
    repo.cli("issue", "reopen", 1), repo.cli("status")
    assert ready(repo) == [1]


def test_an_issue_that_is_closed_without_its_work_is_not_done_and_flags_its_dependants(repo):
    create(repo), create(repo, "Second", body=depending_on(1))
    assert "no run will merge #2" in repo.cli("issue", "close", 1).stderr
    listing = repo.cli("issue", "list", "--status", "all").stdout
    assert "closed (not done)" in listing and "its dependency #1 was not done" in listing
    assert shown(repo, 2)["dependencies_not_done"] == [1] and "was not done: #2" in repo.cli("status").stdout
    assert "closed as not done" in repo.cli("subagent", "spawn", 2).stderr
    assert "lacks its work" in repo.cli("context", "show", 2).stdout

    repo.cli("issue", "close", 1, "--done")
    assert shown(repo, 2)["dependencies_not_done"] == []


@pytest.mark.parametrize("merged_first", [True, False])
def test_one_whose_work_is_merged_is_done_whenever_it_is_closed(repo, merged_first):
    create(repo), hand_in(repo, 1)
    if not merged_first:
        repo.cli("issue", "close", 1)
    repo.git("merge", "-q", shown(repo, 1)["branch"])
    repo.cli("issue", "close", 1)
    assert not shown(repo, 1)["not_done"]


def test_an_engineers_work_that_is_rejected_before_its_hand_in_goes_back_to_the_engineer(feature):
    hand_in(feature, 1, design(1))
    feature.commit({"export.py": ""}, cwd=spawn(feature, 1))
    assert feature.json("issue", "reject", 1, "--body", "Not like that.")["role"] == "engineer"


@pytest.mark.parametrize(
    ("architects", "engineers"), [({"mkdocs.yml": "nav:\n"}, None), ({}, {"docs/plan.md": "Soon."})]
)
def test_an_engineer_who_adds_no_code_is_left_to_a_person(feature, architects, engineers):
    hand_in(feature, 1, design(1) | architects)
    if engineers:
        feature.commit(engineers, cwd=spawn(feature, 1))
    feature.cli("subagent", "complete", 1)
    assert "no code" in shown(feature, 1)["need"]["text"] and not shown(feature, 1)["checked"]


def test_a_design_with_a_file_outside_docs_is_still_a_design(feature):
    hand_in(feature, 1, design(1) | {"mkdocs.yml": "nav:\n"}), merge_by_hand(feature, 1)
    assert ready(feature) == [1]


def test_a_built_feature_can_go_back_to_its_design(feature):
    hand_in(feature, 1, design(1)), hand_in(feature, 1)
    assert "has no pm" in feature.cli("issue", "reject", 1, "--role", "pm", "--body", "No.", code=2).stderr
    assert feature.json("issue", "reject", 1, "--role", "architect", "--body", "No.")["role"] == "architect"


def review(words, decision="approved"):
    return {"docs/reviews/REVIEW-1.md": f"# Review\n- [x] {words}\n\n## Decision\n{decision}\n\n## Feedback\n{words}\n"}


def test_a_review_task_that_finds_faults_can_end(repo):
    create(repo, "Audit", "--label", "role:reviewer")
    hand_in(repo, 1, review("SQL injection", "rejected"))
    assert shown(repo, 1)["status"] == "review"
    repo.cli("issue", "reject", 1, "--body", "Too thin.")
    hand_in(repo, 1, review("read every line"))
    assert repo.json("issue", "merge", 1)["merged"]


def test_a_reviewer_role_rejects_then_approves(repo):
    create(repo)
    hand_in(repo, 1)
    hand_in(repo, 1, review("bad", "rejected"), "--role", "reviewer")
    assert shown(repo, 1)["status"] == "open"
    hand_in(repo, 1, {"more": "1"})
    hand_in(repo, 1, review("good"), "--role", "reviewer")
    assert repo.json("issue", "merge", 1)["status"] == "closed"


def test_labels_put_a_designer_before_the_architect(repo):
    create(repo, "Export", "--type", "feature", "--label", "role:ux,role:architect")
    hand_in(repo, 1, {"docs/ux/UX-1.md": "## User flows\na\n## Wireframes\nb\n## Accessibility\nc\n"})
    hand_in(repo, 1, design(1))
    assert "Wireframes" in (spawn(repo, 1) / ".agent-context/context-1.md").read_text()
    hand_in(repo, 1)
    assert repo.json("issue", "merge", 1)["status"] == "closed"


def test_a_withdrawn_send_back_to_the_architect_can_be_handed_in_as_it_is(repo):
    create(repo, "Export", "--type", "feature")
    hand_in(repo, 1, design(1))
    hand_in(repo, 1, {"built.py": "1"})
    repo.cli("issue", "reject", 1, "--role", "architect", "--body", "No.")
    repo.cli("issue", "reject", 1, "--withdraw")
    repo.cli("subagent", "complete", 1)
    assert "no code" not in shown(repo, 1)["need"]["text"]


def test_a_struck_child_that_is_reopened_is_not_ready(repo):
    create(repo, "Reports", "--type", "epic")
    spawn(repo, 1)
    create(repo, "Part", "--parent", 1)
    repo.cli("issue", "close", 2)
    repo.cli("issue", "reopen", 2)
    assert 2 not in ready(repo)


def test_swarm_on_a_feature(repo):
    configure(repo, checks={"test": "true"})
    create(repo, "Export", "--type", "feature")
    session = repo.session()
    session.prompt("/contextmd:loop swarm")
    hand_in(repo, 1, design(1))
    assert "Ready: #1" in repr(session.stop())
    hand_in(repo, 1, {"b.py": "1"})
    assert "verified by its gate" in session.stop().user
