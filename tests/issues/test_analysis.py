import json
import shutil

import pytest

from contextmd_hooks.core.errors import Error
from contextmd_hooks.issues.gate import analysis, sarif
from contextmd_hooks.issues.store import store
from contextmd_hooks.issues.store.repo import Repo

from ..conftest import need
from ..support.world import ROOT
from .helpers import configure, create, shown, worked_on

STORED = ".agent-context/analysis-1.json"
RUFF = "ruff check --isolated --no-cache --select F,S --output-format sarif"


def result(uri="app.py", line=1, text="Bad", rule="R1", artifact=None, region=None, **more):
    physical = {"artifactLocation": artifact or {"uri": uri}}
    if line:
        physical["region"] = {"startLine": line, **(region or {})}
    return {"ruleId": rule, "message": {"text": text}, "locations": [{"physicalLocation": physical}], **more}


def log(*results, rules=(), **more):
    tool = {"driver": {"name": "scan", "rules": list(rules)}}
    return {"version": "2.1.0", "runs": [{"tool": tool, "results": list(results), **more}]}


def gate(world, code=0):
    return {item["name"]: item for item in world.json("validate", 1, "--dod", code=code)["dod"]}


def in_words(world, commit):
    repo = Repo(str(world.project))
    return analysis.in_words(repo, store.read(repo).get(1), commit)


def reporting(world, report, command="cp {} out.sarif"):
    path = world.write("report", report, world.folder)
    configure(world, checks={"security": command.format(path)})


@pytest.fixture
def linted(repo):
    need(shutil.which("ruff", path=repo.env["PATH"]), "ruff")
    repo.commit({"old name.py": "import sys\n" + "x = 1\n" * 20, ".gitignore": "out/\n"})
    _, tree = worked_on(repo, {"src/é #1%20.py": "import os\n"})
    repo.git("mv", "old name.py", "new name.py", cwd=tree)
    repo.commit({"new name.py": "import sys\n" + "x = 1\n" * 20 + "import re  # noqa: F401\nprint(y)\n"}, cwd=tree)
    return tree


NEW = "new name.py:23: F821: Undefined name `y`\nsrc/é #1%20.py:1: F401: `os` imported but unused"


@pytest.mark.parametrize(
    "command",
    [f"echo '{{ start'; {RUFF} --exit-zero; echo done >&2", f"{RUFF} --exit-zero -o out/ruff.sarif.json"],
)
def test_ruffs_findings_on_changed_lines_are_stored_and_only_warn(repo, linted, command, in_process):
    configure(repo, checks={"lint": command})
    item = gate(repo)["analysis"]
    assert (item["state"], item["detail"], item["output"]) == ("warning", "2 findings on changed lines", NEW)
    tip = repo.git("rev-parse", "HEAD", cwd=linted)
    stored = json.loads(repo.read(STORED))
    assert (stored["version"], stored["commit"], stored["findings"][0]["tool"]) == (1, tip, "ruff")
    assert (linted / STORED).read_text() == repo.read(STORED)
    assert in_words(repo, tip) == NEW and in_words(repo, repo.git("rev-parse", "HEAD")) == ""
    assert shown(repo, 1)["checked"] and "Undefined" not in repo.git("log", "-p", "refs/context/store")


def test_a_failing_check_shows_all_its_findings_in_words(repo, linted):
    configure(repo, checks={"lint": f"echo complaint >&2; echo start; {RUFF}"})
    output = gate(repo, code=1)["lint"]["output"]
    assert output.split("\n")[:3] == [*NEW.split("\n"), "new name.py:1: F401: `sys` imported but unused"]
    assert output.split()[-2:] == ["start", "complaint"] and "{" not in output


def test_output_of_over_a_megabyte_that_redaction_would_break_is_read_and_bounded(repo):
    token = "ghp_" + "a1" * 18
    results = [result("file1.txt", text=f'{n:04} has {token} and "secret=abcd9" {"x" * 900}') for n in range(1500)]
    reporting(repo, log(*results), "cat {}")
    worked_on(repo)
    item = gate(repo)["analysis"]
    assert item["detail"] == "1,500 findings on changed lines" and len(item["output"]) < 4100
    assert item["output"].endswith(" more") and "a1a1" not in item["output"] + repo.read(STORED)


def test_other_output_is_still_cleaned_and_redacted(repo):
    configure(repo, checks={"lint": r"""printf '\033[31m{"runs": []} ghp_%030d\n' 1; echo oops >&2; exit 3"""})
    worked_on(repo)
    items = gate(repo, code=1)
    assert (items["lint"]["exit_code"], items["lint"]["output"]) == (3, '{"runs": []} [redacted]\noops')
    assert "analysis" not in items and not (repo.project / STORED).exists()


def test_a_reused_pass_writes_the_file_and_an_earlier_releases_is_not_reused(repo):
    runs = repo.folder / "runs"
    reporting(repo, log(result("file1.txt")), f"echo x >> {runs}; cp {{}} out.sarif")
    _, tree = worked_on(repo)
    gate(repo)
    repo.git("commit", "-q", "--amend", "-m", "reworded", cwd=tree)
    assert gate(repo)["analysis"]["output"] == "file1.txt:1: R1: Bad" and runs.read_text() == "x\n"
    assert json.loads(repo.read(STORED))["commit"] == repo.git("rev-parse", "HEAD", cwd=tree)

    (cached,) = repo.project.glob(".git/contextmd/passes/*.json")
    cached.write_text(json.dumps({key: json.loads(cached.read_text())[key] for key in ("items", "tests")}))
    assert "analysis" in gate(repo) and runs.read_text() == "x\nx\n"


def test_only_a_report_that_the_check_wrote_counts_and_no_stale_file_survives(repo):
    report = json.dumps(log(result("file1.txt")))
    reporting(repo, report)
    _, tree = worked_on(repo, {"file1.txt": "work\n", "out.sarif": report})
    assert "analysis" in gate(repo)
    configure(repo, checks={"test": "cp out.sarif fixture.sarif", "security": "test -e out.sarif"})
    assert "analysis" not in gate(repo)
    assert not (repo.project / STORED).exists() and not (tree / STORED).exists()


def test_which_findings_count(repo):
    repo.commit({"backend/api.py": "a\nb\nc\nd\ne\nf\n"})
    report = log(
        result("api.py", 3, "from a subfolder"),
        result("backend/api.py", 1, "reaches it", region={"endLine": 3}),
        result("backend/api.py", 2, "ends before it", region={"endLine": 3, "endColumn": 1}),
        result("backend/api.py", 5, "beside a deleted line"),
        result("backend/api.py", 0, "whole file"),
        result("app.py", 0, "unchanged file"),
        result("backend/api.py", 3, "suppressed", suppressions=[{"kind": "inSource"}]),
        result("backend/api.py", 3, "not suppressed", suppressions=[{"status": "rejected"}]),
        result("backend/api.py", 3, "no problem", kind="pass"),
    )
    reporting(repo, b"\xef\xbb\xbf" + json.dumps(report).encode())
    worked_on(repo, {"backend/api.py": "a\nb\n++ other\nd\ne\n"})
    assert gate(repo)["analysis"]["output"].split("\n") == [
        "backend/api.py: R1: whole file",
        "backend/api.py:1: R1: reaches it",
        "backend/api.py:3: R1: from a subfolder",
        "backend/api.py:3: R1: not suppressed",
    ]


def test_a_clean_report_is_stored_and_adds_no_item(repo):
    reporting(repo, log(result("app.py")))
    worked_on(repo)
    assert "analysis" not in gate(repo) and json.loads(repo.read(STORED))["findings"] == []


@pytest.mark.parametrize(
    ("report", "command", "cause"),
    [
        ("", "cp {} out.sarif", "out.sarif: it is not valid JSON"),
        ("[]", "cp {} out.sarif", "not SARIF"),
        ({"version": "1.0.0", "runs": []}, "cp {} out.sarif", "not SARIF 2.1"),
        ("", "mkfifo out.sarif", "not a regular file"),
        (json.dumps(log(result()))[:-20], "cat {}", "the output of checks.security: it is not valid JSON"),
    ],
)
def test_a_broken_report_is_a_warning(repo, report, command, cause):
    reporting(repo, report, command)
    worked_on(repo)
    item = gate(repo)["analysis"]
    assert item["state"] == "warning" and cause in item["detail"]


@pytest.mark.parametrize(
    "artifact",
    [
        {"uri": "src/a%20b.py"},
        {"uri": "./src/a b.py", "uriBaseId": "%SRCROOT%"},
        {"uri": "file:///my%20tree/src/a%20b.py"},
        {"uri": "file:/my%20tree/src/a%20b.py", "uriBaseId": "SRC"},
        {"uri": "/my tree/src/a b.py"},
        {"uri": "a%20b.py", "uriBaseId": "SRC"},
        {"uri": "src/a%20b.py", "uriBaseId": "LOOP"},
        {"index": 0},
    ],
)
def test_the_ways_to_name_a_file(artifact):
    bases = {
        "SRC": {"uri": "src/", "uriBaseId": "ROOT"},
        "ROOT": {"uri": "file:///my%20tree/"},
        "LOOP": {"uriBaseId": "LOOP"},
    }
    report = log(result(artifact=artifact), originalUriBaseIds=bases, artifacts=[{"location": {"uri": "src/a b.py"}}])
    assert [finding.path for finding in sarif.findings(report, "/my tree")] == ["src/a b.py"]


def test_a_rule_gives_the_message_and_the_level():
    rule = {"id": "R9", "messageStrings": {"m": {"text": "{0} in {{{1}}}"}}, "defaultConfiguration": {"level": "note"}}
    by_index = {"ruleIndex": 0, "message": {"id": "m", "arguments": ["x", "/tree/f"]}}
    (finding,) = sarif.findings(log(by_index, rules=[rule]), "/tree")
    assert (finding.level, finding.in_words()) == ("note", "R9: x in {f}")


@pytest.mark.parametrize("wrong", [None, -1, "x\0", [1], {"text": 1, "id": [], "index": {}}, [{"status": []}]])
def test_a_value_of_the_wrong_type_anywhere_is_no_crash(wrong):
    def variants(value):
        yield wrong
        if isinstance(value, dict):
            yield from ({**value, key: variant} for key in value for variant in variants(value[key]))
        elif isinstance(value, list) and value:
            yield from ([variant] for variant in variants(value[0]))

    full = result(artifact={"uri": "a", "uriBaseId": "B"}, region={"endLine": 2}, level="note", kind="fail")
    full |= {"suppressions": [], "message": {"text": "{0}", "arguments": ["a"]}}
    (run,) = log(full, rules=[{"id": "R1"}], originalUriBaseIds={"B": {"uri": "b/"}})["runs"]
    for variant in variants(run):
        for finding in sarif.findings({"runs": [variant]}, "/tree"):
            finding.in_words()


def test_the_stored_sample_opens_whole_and_a_newer_one_is_refused(repo, in_process):
    create(repo)
    sample = json.loads((ROOT / "tests/formats/later/analysis.json").read_text())
    assert vars(analysis.Analysis.load(str(repo.write(STORED, sample)))) == sample
    listing = "app.py:2: F401: `os` imported but unused\nrun.sh: executable: It cannot be run"
    assert in_words(repo, sample["commit"]) == listing
    repo.write(STORED, {**sample, "version": 2})
    with pytest.raises(Error, match="newer contextmd"):
        in_words(repo, sample["commit"])


def test_a_commit_that_the_linter_refuses_gets_its_findings_in_words(repo):
    configure(repo, checks={"lint": RUFF})
    _, tree = worked_on(repo)
    repo.cli("init")
    repo.write("app.py", "import os\n", tree)
    refusal = repo.run("git", "commit", "-am", "Import", cwd=tree, code=1).stderr
    assert "app.py:1: " in refusal and "physicalLocation" not in refusal
