import pytest

from .helpers import GOOD, create, depending_on, spawn, states

FORM = """### Description\r\n\r\nQuote the values.\r\n\r\n### References\r\n\r\napp.py\r
\r
### Documentation\r\n\r\nN/A, a small fix\r
\r\n### Dependencies\r\n\r\n_No response_\r\n\r\n### Acceptance criteria\r\n\r\nA value with a comma is quoted\r\n"""
BY_HAND = """Quote the values in the CSV. As discussed in #1, let you know nothing.

**Files:** `app.py`
**Docs**: None

**Dependencies**
| Issue | Provides | Integration | Verification |
|---|---|---|---|
| #1 | the parser | import it | its tests pass |

✅ Acceptance Criteria
---
1. Export works correctly for a value with a comma
```
## Dependencies
as discussed, depends on #99
```
"""


@pytest.mark.parametrize("body", [GOOD, FORM, BY_HAND, depending_on(1)], ids=["plain", "form", "by hand", "depending"])
def test_a_well_written_issue_passes(repo, body):
    create(repo)
    assert create(repo, body=body)["depends_on"] == ([1] if "#1" in body else [])
    assert set(states(repo, 2, "task").values()) == {"passed"}


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("app.py", "gone.py", "references"),
        ("app.py", "../home/.gitconfig", "references"),
        ("## References", "## Other", "references"),
        ("https://example.com/csv", "docs/gone.md", "documentation"),
        ("## Documentation", "## Other", "documentation"),
        ("None", "Depends on #1", "dependencies"),
        ("None", "- #1\n  Provides: x\n  Integration: y\n  Verification:", "dependencies"),
        ("A value with a comma is quoted", "Works correctly", "acceptance criteria"),
        ("- [ ] A value with a comma is quoted", "", "acceptance criteria"),
        ("Rows with", "As discussed, rows with", "stranger test"),
        ("Rows with", "Like we discussed, rows with", "stranger test"),
    ],
)
def test_each_rule_fails_by_itself_with_a_remedy(repo, old, new, rule):
    create(repo), create(repo, body=GOOD.replace(old, new))
    (failed,) = [item for item in repo.json("validate", 2, "--task", code=1)["task"] if item["state"] != "passed"]
    assert (failed["name"], failed["state"]) == (rule, "failed") and failed["remedy"]


def test_an_undefined_acronym_only_warns(repo):
    create(repo, body="Use the QZX and the Row Export Format (REF).\n" + GOOD)
    shown = repo.cli("validate", 1).stdout
    assert "warning" in shown and "QZX" in shown and "REF" not in shown


def test_preflight(repo):
    create(repo), create(repo, "Two", "--label", "blocked", body=depending_on(1))
    assert set(states(repo, 2, "pre_exec", code=1).values()) == {"failed"}
    repo.cli("context", "generate", 2)
    repo.cli("issue", "close", 1), repo.cli("issue", "edit", 2, "--remove-label", "blocked")
    assert states(repo, 2, "pre_exec", code=1)["context file"] == "failed"
    repo.cli("context", "refresh", 2)
    states(repo, 2, "pre_exec")
    spawn(repo, 2)
    states(repo, 2, "pre_exec")


def test_the_context_file(repo):
    skill = "Our own way to test.\n" + "A long line of advice.\n" * 2000 + "The very end."
    repo.commit(
        {
            ".claude/skills/testing/SKILL.md": f"---\nname: testing\n---\n{skill}",
            ".github/skills/billing/SKILL.md": "Round to cents. password=hunter2hunter2",
            ".github/agents/engineer.agent.md": "Our engineers sing.",
            "docs/prd/PRD-1.md": "The product needs exports.",
        }
    )
    (repo.project / ".claude/skills/security").mkdir()
    (repo.project / ".claude/skills/security/SKILL.md").symlink_to(repo.write("secret", "outside", repo.home))
    create(repo, "The epic", "--type", "epic"), create(repo, "The parser")
    create(repo, "Export", "--parent", "1", "--label", "api,billing", body=depending_on(2))
    repo.cli("issue", "comment", 3, "--body", "Mind the header.")
    repo.write(".agent-context/plan-3.md", "My plan")
    made = repo.json("context", "generate", 3)
    text = repo.cli("context", "show", 3).stdout
    for words in (
        *(skill, "Round to cents.", "Our engineers sing.", "The product needs exports.", "#2: The parser (open)"),
        *("Provides: a parser", "- [ ] A value with a comma", "Mind the header.", "Skill: api-design", "hostile"),
        f"{made['estimated_tokens']:,} tokens (an estimate)",
    ):
        assert words in text
    assert "hunter2" not in text and "outside\n" not in text and repo.read(".agent-context/plan-3.md") == "My plan"
    repo.cli("context", "show", 3, "--output", "out/copy.md")
    assert repo.read("out/copy.md") == repo.read(".agent-context/context-3.md")


def test_all_is_the_three_checks_with_a_remedy_for_each_failure(repo):
    create(repo)
    found = repo.json("validate", 1, "--all", code=1)
    failed = [item for kind in ("task", "pre_exec", "dod") for item in found[kind] if item["state"] == "failed"]
    assert [item["name"] for item in failed] == ["context file", "committed"] and all(item["remedy"] for item in failed)
    assert len(found["task"]) == 5 and "no issue 9" in repo.cli("validate", 9, "--all", code=2).stderr


@pytest.mark.parametrize(("kilobytes", "code", "said"), [(450, 0, "little room"), (650, 2, "limit is 150,000")])
def test_a_large_context_warns_and_a_larger_one_is_refused(repo, kilobytes, code, said):
    repo.write(".claude/skills/testing/SKILL.md", "word " * 200 * kilobytes)
    create(repo)
    output = repo.folder / "out/context.md"
    assert said in repo.cli("context", "generate", 1, "--output", output, code=code).stderr
    assert output.exists() == (code == 0)


def test_every_skill_in_the_routing_table_is_shipped(repo):
    create(repo, "All", "--label", "api,database,security,frontend,bug,performance,ai")
    repo.cli("context", "generate", 1)
    skills = repo.read(".agent-context/context-1.md").split("### Skill: ")[1:]
    assert len(skills) == 13 and all("\n- " in skill for skill in skills)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("A value with a comma is quoted", "None of the rows is split"),
        ("- [ ] A value with a comma is quoted", "```gherkin\nGiven a comma\nThen it is quoted\n```"),
        ("`app.py:1-3`", "`export` in `app.py`"),
        ("`app.py:1-3`", "app.py:export"),
        ("- the exporter", "- the exporter\n  - uses `row.split`, as Node.js does"),
        ("Rows with", "This no longer depends on #77. Rows with"),
    ],
)
def test_ordinary_ways_of_writing_do_not_fail(repo, old, new):
    assert create(repo, body=GOOD.replace(old, new))["ready"]
    assert "failed" not in states(repo, 1, "task").values()
