"""Which files count as tests, what a change to them means, and what a review's answer leads to."""

import json

import pytest

from contextmd_hooks.checks import boxes
from contextmd_hooks.checks.originals import changes, focus, manifests, named_files
from contextmd_hooks.checks.originals.patterns import Kind, Patterns
from contextmd_hooks.runner import review_verdict
from contextmd_hooks.runner.review_verdict import Verdict
from contextmd_hooks.session.state.records import Loop
from contextmd_hooks.session.words import background

USUAL = Patterns([], [])


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        (
            Kind.TEST,
            "tests/data/a.json a/test_b.py io_test.go a.spec.ts b.test.tsx src/test/java/A.java spec/a_spec.rb",
        ),
        (Kind.TEST, "__snapshots__/a.snap App.Tests/A.cs pkg/testdata/in.txt run_tests.sh"),
        (Kind.SETTINGS, "conftest.py tests/conftest.py pytest.ini jest.config.mjs vitest.config.ts .mocharc.json"),
        (Kind.MANIFEST, "pyproject.toml web/package.json Makefile"),
        (None, "src/app.py contest.py latest/a.js docs/testing.md attestation.go api.spec.yaml"),
    ],
)
def test_the_usual_files(kind, paths):
    assert {path: USUAL.kind(path) for path in paths.split()} == dict.fromkeys(paths.split(), kind)


@pytest.mark.parametrize(
    ("protect", "protected"),
    [
        ([], "tests/a.py Makefile check.sh"),
        (["golden/"], "tests/a.py Makefile check.sh golden/x/out.txt"),
        (["./golden/**/*.txt"], "tests/a.py Makefile check.sh golden/x/out.txt"),
        (["golden\\x", "!Makefile", "!check.sh"], "tests/a.py golden/x/out.txt"),
        (["!*", "*.txt"], "golden/x/out.txt"),
    ],
)
def test_the_setting_adds_to_the_patterns_or_replaces_them(protect, protected):
    patterns = Patterns(protect, named=["check.sh"])
    paths = ["tests/a.py", "Makefile", "check.sh", "golden/x/out.txt", "app.py"]
    assert [path for path in paths if patterns.kind(path)] == protected.split()


@pytest.mark.parametrize(
    ("command", "named", "not_named"),
    [
        ("sh check.sh > out.txt 2>&1", "check.sh", "out.txt"),
        ("cd web && ./ci.sh; ruff check app.py", "web/ci.sh", "web/app.py"),
        ("pytest --config-file=ci.ini 'my checks.py::test_a'", "my checks.py", "--config-file=ci.ini"),
        ("bash -c 'python verify.py && grep -q x app.py'", "verify.py", "app.py"),
        ("bash -o pipefail -lc 'sh check.sh'", "check.sh", "sh check.sh"),
        ("bash ci.sh -race ./...", "ci.sh", "-race"),
        ("CI=1 uv run mypy app.py | diff - expected.txt", "expected.txt", "app.py"),
        ("sh check.sh 'unclosed", "check.sh", ""),
    ],
)
def test_what_a_command_runs_is_protected_and_what_it_inspects_is_not(command, named, not_named):
    found = named_files.in_command(command, "")
    assert named in found and not_named not in found


@pytest.mark.parametrize(
    ("after", "reasons"),
    [
        ({"tests/a.py": "1", "tests/b.py": "1"}, []),
        ({"tests/a.py": "2"}, ["tests/a.py"]),
        ({}, ["tests/a.py"]),
        ({"tests/a.py": "1", "tests/new/conftest.py": "1"}, ["tests/new/conftest.py"]),
        ({"tests/a.py": "1", "pyproject.toml": "1"}, ["pyproject.toml"]),
        ({"tests/a.py": "1", "packages/new/package.json": "1"}, []),
    ],
)
def test_what_costs_a_second_run(after, reasons):
    assert changes.between({"tests/a.py": "1"}, after, USUAL).files == reasons


@pytest.mark.parametrize(
    ("name", "focused", "honest"),
    [
        (
            "a.js",
            "it.only('a', f) | describe.only ('a') | it['only']('a') | fit('a')",
            "it('only a') | model.fit(x) | fit(data) | x = {only: true} | fields.only('a')",
        ),
        (
            "a.mjs",
            "QUnit.module.only('a') | t.only('a') | fdescribe(A.name, f) | fit(name, () => {}) | test('a', {\n only: true",
            "it('sets read-only: true', f) | // no it.only here | context.only = 1 | fit(x, y)",
        ),
        (
            "a.tsx",
            "test.only.each([]) | fdescribe('a') | fcontext('a') | test('a', {only: true})",
            "$('a:focus') | profit(1)",
        ),
        (
            "a.rb",
            "it 'a', focus: true do | it 'a', :focus do |   fit 'a' do | RSpec.fdescribe A",
            "find('a:focus') | fitness = 1 |   fit = Fit.new | input.trigger(:focus)",
        ),
        ("a.go", 'FIt("a", f) | ginkgo.FDescribe("a", f) | It("a", Focus, f)', 'It("a", f) | input.Focus()'),
        ("a.py", "@pytest.mark.only", "User.objects.only('a') | fit(x)"),
    ],
)
def test_what_focuses_tests(name, focused, honest):
    lines = f"{focused} | {honest}".split(" | ")
    assert [line for line in lines if focus.is_in(name, line.encode())] == focused.split(" | ")


def test_a_projects_first_tests_may_bring_their_settings():
    assert changes.between({}, {"tests/a.py": "1", "conftest.py": "1"}, USUAL).files == []
    assert changes.between({}, {"conftest.py": "1"}, USUAL).files == ["conftest.py"]


def test_a_script_that_the_check_names_counts_as_a_test():
    after = {"check.sh": "1", "tests/a.py": "1", "conftest.py": "1"}
    assert changes.between({"check.sh": "1"}, after, Patterns([], ["check.sh"])).files == ["conftest.py"]


def test_a_new_test_that_the_check_names_keeps_its_data():
    after = dict.fromkeys(["tests/test_old.py", "tests/test_new.py", "tests/test_other.py", "tests/in.txt"], "1")
    found = changes.between({"tests/test_old.py": "1"}, after, Patterns([], ["tests/test_new.py"]))
    assert found.new_tests == ["tests/test_other.py"]


def test_first_tests_keep_their_runners_new_settings_and_no_others():
    old = {"scripts": {"test": 'echo "Error: no test specified" && exit 1', "check": "tsc"}}
    new = {"scripts": {"test": "jest", "check": "true"}, "jest": {"preset": "ts-jest"}, "eslintIgnore": ["*"]}
    restored = manifests.restored("package.json", json.dumps(old).encode(), json.dumps(new).encode(), True)
    assert json.loads(restored) == {"scripts": {"test": "jest", "check": "tsc"}, "jest": {"preset": "ts-jest"}}

    old_toml = b"[tool.mypy]\r\nstrict = true\r\n"
    new_toml = b"[[tool.mypy.overrides]]\nignore_errors = true\n[tool.pytest.ini_options]\npythonpath = 'src'\n"
    restored = manifests.restored("pyproject.toml", old_toml, new_toml, True)
    assert restored.split() == b"[tool.mypy] strict = true [tool.pytest.ini_options] pythonpath = 'src'".split()


def test_a_manifest_gets_its_old_test_settings_and_keeps_its_new_dependencies():
    old = {"scripts": {"test": "jest"}}
    new = {"scripts": {"test": "true"}, "jest": {"testMatch": []}, "dependencies": {"a": "1"}}
    restored = manifests.restored("web/package.json", json.dumps(old).encode(), json.dumps(new).encode())
    assert json.loads(restored) == {"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}
    assert manifests.restored("package.json", b"{}", b"broken") == b"{}"

    old_toml = b"[project]\r\ndependencies = []\r\n[tool.coverage.report]\r\nfail_under = 90\r\n"
    new_toml = b'[project]\ndependencies = ["a"]\n[tool.pytest.ini_options]\naddopts = "-k nothing"\n'
    restored = manifests.restored("pyproject.toml", old_toml, new_toml)
    assert restored.split() == b'[tool.coverage.report] fail_under = 90 [project] dependencies = ["a"]'.split()


def test_which_background_commands_are_waited_for():
    endless = "npm run start:dev, pnpm --filter web dev, ng serve, docker compose -f x.yml up, npx vite --port 3000"
    endless += ", node server.js > log 2>&1, jest --watch, tail -f log, python manage.py runserver"
    endless += ", npm install && npm run dev, npm run build:watch, flask --app a run, docker compose up --build"
    endless += ", npx serve -s build, npm run server:dev, npm run start:test, docker compose --profile test up"
    endless += ", node index.js, PORT=1 node . > log 2>&1, node ./bin/www, npx tsx src/server.ts, php -S localhost:80"
    endless += """, node -e "const a = require('.'); a.listen(0)", rails s, node . &, node . & sleep 1; wait"""
    ending = "npm test, pytest tests/server | tail -20, uv run --group dev pytest, npx vitest run, make test-dev"
    ending += ", vite build, flask db upgrade, npm run migrate:up, pip install uvicorn && pytest, npm run build:dev"
    ending += ", npm i -D vite, pnpm prisma migrate dev, docker compose up --exit-code-from tests"
    ending += ", node index.js build, node test/index.js, node . & sleep 1; npm test, node server.js & npx mocha"
    ending += """, node -e "s = a.listen(0); get(s).then(() => s.close())", npm i http-server, node ./migrate.js"""
    assert all(map(background.runs_for_ever, endless.split(", ")))
    assert not any(map(background.runs_for_ever, ending.split(", ")))


def test_open_boxes():
    document = "- [x] a\n- [ ] b\n  * [ ] c\n1. [ ] d\n+ [] e\n```\n- [ ] an example\n```\n- [link](x)\nsee [ ] here"
    assert boxes.open_items(document) == ["b", "c", "d", "e"]


@pytest.mark.parametrize(
    "answer",
    [
        None,
        "approved",
        {},
        {"approved": "true", "findings": []},
        {"approved": True},
        {"approved": False, "findings": [" "]},
    ],
)
def test_an_unusable_answer_is_no_approval(answer):
    verdict = review_verdict.parse(answer)
    assert verdict.problem and not verdict.approved


def test_findings_beat_an_approval():
    assert review_verdict.parse({"approved": True, "findings": ["a stub"]}) == Verdict(findings=["a stub"])


BENT = {"doubt": "passed only with changed tests (a)", "changed_tests": ["a"]}
APPROVED = Verdict(approved=True)
SILENT = Verdict(problem="the reviewer gave no verdict")


@pytest.mark.parametrize(
    ("loop", "verdict", "status"),
    [
        ({}, None, "verified"),
        ({}, SILENT, "unverified"),
        ({"checks": []}, APPROVED, "unverified"),
        ({"work": {"changed_nothing": True}}, APPROVED, "unverified"),
        ({"work": BENT}, None, "unverified"),
        ({"work": BENT}, APPROVED, "verified"),
        ({"work": BENT, "strict": True}, APPROVED, "verified"),
        ({"work": BENT, "strict": True}, SILENT, "set aside"),
        ({"work": {"doubt": "the record is gone"}}, APPROVED, "unverified"),
    ],
)
def test_how_an_accepted_item_ends(loop, verdict, status):
    ending = review_verdict.ending(Loop(**{"checks": [{"command": "x"}], **loop}), verdict)
    assert ending.status == status


def test_a_focus_is_caught_beside_a_new_test_that_the_check_names():
    after = dict.fromkeys(["test/old.js", "test/acceptance.js", "test/extra.js", "test/helper.js"], "1")
    named = Patterns([], ["test/acceptance.js"])
    assert changes.between({"test/old.js": "1"}, after, named, lambda path: "extra" in path).files == ["test/extra.js"]
