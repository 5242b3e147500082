import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from ..conftest import need
from .helpers import configure, create, shown, spawn, states, worked_on


def test_with_no_checks_items_are_unchecked_and_strict_fails_them(repo):
    worked_on(repo)
    unchecked = dict.fromkeys(("tests", "coverage", "lint", "docs", "security"), "unchecked")
    assert states(repo, 1) == {"committed": "passed", **unchecked}
    assert "5 unchecked" in repo.cli("validate", 1, "--dod").stdout
    configure(repo, checks={"strict": True})
    assert states(repo, 1, code=1)["tests"] == "failed"


def test_an_empty_branch_and_uncommitted_work_fail(repo):
    create(repo)
    tree = spawn(repo, 1)
    assert "adds nothing" in repo.cli("validate", 1, "--dod", code=1).stdout
    repo.commit({"a": "1"}, cwd=tree), repo.write("b", "2", tree)
    assert "not committed" in repo.cli("validate", 1, "--dod", code=1).stdout


def test_a_branch_cannot_weaken_its_own_gate_and_output_is_never_stored(repo):
    configure(repo, checks={"test": "echo noisy-$((6*7)); exit 3"})
    _, tree = worked_on(repo, {".claude/contextmd.json": json.dumps({"checks": {"test": "true"}})})
    assert "noisy-42" in repo.cli("validate", 1, "--dod", cwd=tree, code=1).stdout
    repo.git("switch", "-q", "--detach", repo.git("rev-parse", "HEAD", cwd=tree))
    assert states(repo, 1, code=1)["tests"] == "failed"
    assert repo.json("audit", "list")[-1]["exit_codes"] == {"tests": 3}
    assert "noisy-42" not in repo.git("log", "-p", "refs/context/store")


def test_a_pass_is_reused_for_the_same_tree_and_a_failure_never(repo):
    runs = repo.folder / "runs"
    configure(repo, checks={"test": f"echo x >> {runs}; test -e ok"})
    _, tree = worked_on(repo)
    states(repo, 1, code=1), states(repo, 1, code=1)
    repo.commit({"ok": ""}, cwd=tree)
    states(repo, 1)
    repo.git("commit", "-q", "--amend", "-m", "reworded", cwd=tree)
    assert states(repo, 1)["tests"] == "passed" and len(runs.read_text().split()) == 3
    configure(repo, checks={"test": "false"})
    states(repo, 1, code=1)
    assert len(repo.git("worktree", "list").splitlines()) == 2


@pytest.mark.parametrize(
    ("name", "report", "state"),
    [
        ("coverage.xml", '<?xml version="1.0"?><coverage line-rate="0.8"><packages/></coverage>', "passed"),
        ("coverage.xml", '<coverage line-rate="0.8" lines-covered="7999" lines-valid="10000"/>', "failed"),
        ("coverage.xml", '<coverage line-rate="1" lines-covered="0" lines-valid="0"/>', "failed"),
        ("lcov.info", "SF:a\r\nLF:10\r\nLH:10\r\nend_of_record\r\nSF:b\r\nLF:10\r\nLH:6\r\n", "passed"),
        ("lcov.info", "SF:a\nDA:1,3\nDA:2,0\n", "failed"),
        ("lcov.info", "nonsense", "failed"),
    ],
)
def test_coverage(repo, name, report, state):
    configure(repo, checks={"test": f"cp report {name}"})
    worked_on(repo, {"report": report})
    assert states(repo, 1, code=int(state == "failed"))["coverage"] == state


def test_a_committed_coverage_report_does_not_count(repo):
    configure(repo, checks={"test": "true"})
    worked_on(repo, {"coverage.xml": '<coverage line-rate="1"/>'})
    assert states(repo, 1)["coverage"] == "unchecked"


def test_a_secret_in_the_branch_fails_the_security_item(repo):
    worked_on(repo, {"conf.py": "\nKEY = 'ghp_" + "a1" * 18 + "'\n"})
    shown = repo.cli("validate", 1, "--dod", code=1).stdout
    assert "conf.py:2" in shown and "a1a1a1a1" not in shown


@pytest.mark.parametrize("serial", [True, False])
def test_gates_get_their_own_slots_or_take_turns(repo, serial):
    log = repo.folder / "log"
    meet = "sleep 0.5" if serial else f'until [ "$(wc -l < {log})" -ge 2 ]; do sleep 0.05; done'
    configure(repo, checks={"test": f"echo in$CONTEXTMD_SLOT >> {log}; {meet}; echo out >> {log}", "serial": serial})
    worked_on(repo), worked_on(repo)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda number: states(repo, number), (1, 2)))
    order = log.read_text().split()
    assert order == ["in3", "out", "in3", "out"] if serial else sorted(order[:2]) == ["in3", "in4"]


def test_a_node_project_that_needs_node_modules_and_env(repo):
    need(shutil.which("npm"), "npm")
    repo.env["PATH"] += ":" + shutil.which("npm").rpartition("/")[0]
    package = {"scripts": {"test": "node test.js"}, "dependencies": {"helper": "file:helper"}}
    check = "require('helper'); if (!require('fs').readFileSync('.env', 'utf8').includes('PORT')) process.exit(1)"
    repo.write(".env", "PORT=1\n")
    helper = {"helper/package.json": {"name": "helper", "version": "1.0.0"}, "helper/index.js": ""}
    repo.commit({".gitignore": "node_modules\n.env\n", "package.json": package, "test.js": check, **helper})
    suggested = [line.strip() for line in repo.cli("init").stdout.splitlines() if "context-md config" in line]
    assert [line.split()[2] for line in suggested] == ["checks.test", "worktree.copy", "worktree.setup"]
    repo.run("sh", "-ec", "\n".join(suggested), env={"npm_config_offline": "true"})
    repo.env.update(npm_config_offline="true", npm_config_audit="false", npm_config_update_notifier="false")
    _, tree = worked_on(repo)
    repo.run("npm", "test", cwd=tree)
    assert states(repo, 1)["tests"] == "passed"
    assert repo.json("subagent", "complete", 1)["worktree"]["removed"]


DOCUMENTS = {
    "pm": {"docs/prd/PRD-1.md": "# PRD\n## Success metrics\n10% fewer tickets\n## Timeline\nPhase 1 in May\n"},
    "architect": {
        "docs/adr/ADR-1.md": "# ADR\n## Options\n### A\nPros: small. Cons: slow.\n## Decision\nA, as it is small.\n",
        "docs/specs/SPEC-1.md": "# Spec\n```mermaid\ngraph TD\n```\n",
    },
    "reviewer": {"docs/reviews/REVIEW-1.md": "- [x] Tests\n\n**Decision:** Approved\n"},
    "ux": {"docs/ux/UX-1.md": "## User flows\nx\n## Wireframes\ny\n## Accessibility\nz\n"},
}


@pytest.mark.parametrize(
    ("role", "old", "new", "item"),
    [
        ("pm", "10% fewer tickets", "", "Success metrics"),
        ("architect", "mermaid", "python", "no code examples"),
        ("reviewer", "[x]", "[ ]", "checklist verified"),
        ("reviewer", "Approved", "Rejected", "Feedback"),
        ("ux", "## Accessibility", "## Other", "Accessibility"),
    ],
)
def test_the_other_roles(repo, role, old, new, item):
    create(repo), create(repo, "Child", "--parent", "1")
    tree = spawn(repo, 1, "--role", role)
    repo.commit({path: text.replace(old, new) for path, text in DOCUMENTS[role].items()}, cwd=tree)
    assert [name for name, state in states(repo, 1, code=1).items() if state != "passed"] == [item]
    repo.commit(DOCUMENTS[role], cwd=tree)
    assert set(states(repo, 1).values()) == {"passed"}


def test_a_rejecting_review_opens_the_issue_again(repo):
    worked_on(repo)
    repo.cli("subagent", "complete", 1)
    tree = spawn(repo, 1, "--role", "reviewer")
    repo.commit({"docs/reviews/REVIEW-1.md": "- [ ] Tests\n## Decision\nRejected\n## Feedback\nAdd tests.\n"}, cwd=tree)
    assert repo.json("subagent", "complete", 1)["status"] == "open"
    assert "Add tests." in (spawn(repo, 1) / ".agent-context/context-1.md").read_text()
    assert repo.json("subagent", "list")[0]["role"] == "engineer"


def test_a_secret_that_a_later_commit_removes_still_fails_whatever_the_role(repo):
    _, tree = worked_on(repo, {"docs/a.md": "ghp_" + "a1B2" * 9})
    repo.commit({"docs/a.md": "gone"}, cwd=tree)
    for role in ("engineer", "ux"):
        assert states(repo, 1, "dod", "--role", role, code=1)["security"] == "failed"


def test_code_is_checked_whatever_the_role(repo):
    configure(repo, checks={"test": "false"})
    _, tree = worked_on(repo, {"docs/ux/UX-1.md": "Flow: a\n\nWireframe: b\n\nAccessibility: c\n"})
    assert "tests" not in states(repo, 1, "dod", "--role", "ux")
    repo.commit({"app.py": "broken"}, cwd=tree)
    assert states(repo, 1, "dod", "--role", "ux", code=1)["tests"] == "failed"


def test_settings_committed_only_on_the_issue_branch_are_refused(repo):
    repo.git("switch", "-q", create(repo)["branch"])
    configure(repo, checks={"test": "false"})
    assert "Commit it on main" in repo.cli("validate", 1, "--dod", code=2).stderr


@pytest.mark.parametrize(
    ("work", "strict", "state"),
    [
        ({"app.py": "two", "tests/new.sh": "true"}, False, None),
        ({"app.py": "two", "tests/a.sh": "grep -q two app.py # tidied"}, False, "passed"),
        ({"tests/a.sh": "true"}, False, "warning"),
        ({"tests/a.sh": "true"}, True, "failed"),
    ],
)
def test_a_gate_also_judges_by_the_tests_of_the_base(repo, work, strict, state):
    repo.commit({"tests/a.sh": "grep -q two app.py"})
    configure(repo, checks={"test": "sh tests/a.*", "strict": strict})
    worked_on(repo, work)
    repo.commit({"tests/later.sh": "false"})
    for _ in range(2):  # the second may be a reused pass
        assert states(repo, 1, code=int(strict)).get("original tests") == state
    assert shown(repo, 1)["checked"] == (state in (None, "passed"))


def test_a_check_replaced_by_a_link_is_a_changed_test(repo):
    repo.commit({"check.sh": "false"})
    configure(repo, checks={"test": "sh check.sh"})
    _, tree = worked_on(repo)
    repo.run("ln", "-sf", "/dev/null", "check.sh", cwd=tree)
    repo.commit(cwd=tree)
    assert states(repo, 1)["original tests"] == "warning"
