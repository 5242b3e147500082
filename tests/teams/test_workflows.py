"""The workflows are linted, and their shell steps are run in a fresh clone, as a runner would."""

import shutil

import pytest
import yaml

from contextmd_hooks.issues.store import store
from contextmd_hooks.issues.store.model import Claim
from contextmd_hooks.issues.store.repo import Repo

from ..conftest import need
from ..e2e.test_issues import committing
from ..issues.helpers import GOOD, clone, configure, create, shown, spawn, titles, worked_on
from ..support.backdating import claimed, merged
from ..support.github import NAME
from ..support.model import DUMMY_KEY
from ..support.world import ROOT

FOLDER = ".github/workflows"


@pytest.fixture
def written(team):
    team.cli("init", "--workflows", "--no-hooks")
    team.commit(), team.git("push", "-q", "origin", "main")
    return team


def play(world, name, code=0, job=None, **expressions):
    need(shutil.which("jq"), "jq")
    jobs = yaml.safe_load(world.read(f"{FOLDER}/contextmd-{name}.yml"))["jobs"]
    (job,) = [jobs[job]] if job else jobs.values()
    runner = clone(world, f"runner-{len(list(world.folder.iterdir()))}")
    env = {"RUNNER_TEMP": str(world.folder), "GITHUB_REPOSITORY": NAME, "GITHUB_REF_NAME": "main"}
    env |= {"GITHUB_STEP_SUMMARY": str(world.folder / "summary"), "GITHUB_OUTPUT": str(world.folder / "output")}
    steps = [
        step
        for step in job["steps"]
        if "run" in step and "if" not in step and not step.get("name", "").startswith("Install")
    ]
    for step in steps:
        own = {key: expressions.get(key, value) for key, value in step.get("env", {}).items() if key != "GH_TOKEN"}
        runner.run("bash", "-ec", step["run"], env=env | own, code=code if step is steps[-1] else 0)


def test_they_pass_actionlint_ask_for_little_and_keep_expressions_out_of_the_shell(written):
    need(shutil.which("actionlint"), "actionlint")
    assert not (written.project / FOLDER / "contextmd-pages.yml").exists()
    assert "may be public" in written.cli("init", "--workflows", "--pages").stderr
    written.run(shutil.which("actionlint"), "-shellcheck", shutil.which("shellcheck") or "")
    writes = {}
    for path in (written.project / FOLDER).iterdir():
        workflow = yaml.safe_load(path.read_text())
        assert workflow["permissions"] == {} and "pull_request_target" not in path.read_text()
        for job in workflow["jobs"].values():
            assert not any("${{" in step.get("run", "") for step in job["steps"])
            writes[path.stem[10:]] = " ".join(k for k, v in job.get("permissions", {}).items() if v == "write")
    assert writes == {
        "task-check": "issues",
        "gate": "",
        "stuck": "contents issues",
        "recover": "contents",
        "metrics": "",
        "learn": "contents pull-requests",
        "workers": "contents issues pull-requests",
        "pages": "pages id-token",
    }


def times(field, choices):
    """How many of a cron field's `choices` it matches."""
    if field.startswith("*"):
        return len(range(0, choices, int(field.partition("/")[2] or 1)))
    return len([int(value) for value in field.split(",")])


def test_the_schedules_stay_well_inside_a_free_accounts_minutes_and_the_manual_gives_the_cost(written):
    def jobs_in_a_long_month():
        total = 0
        for path in (written.project / FOLDER).iterdir():
            workflow = yaml.safe_load(path.read_text())
            triggers = workflow[True]  # YAML reads `on` as true
            if "schedule" not in triggers:
                continue
            for entry in triggers["schedule"]:
                minute, hour, day, month, weekday = entry["cron"].split()
                assert month == weekday == "*"
                total += times(minute, 60) * times(hour, 24) * times(day, 31) * len(workflow["jobs"])
        return total

    usual = jobs_in_a_long_month()
    written.cli("init", "--workflows", "--pages", "--no-hooks")
    with_pages = jobs_in_a_long_month()
    minutes_a_job, free_minutes = 2, 2000
    assert with_pages * minutes_a_job < free_minutes / 3
    assert f"{usual} jobs a month, or {with_pages} with" in (ROOT / "docs/github.md").read_text()


def test_init_creates_the_labels_that_the_forms_apply(team, github):
    github.defined_labels.append("Type:Bug")
    assert "Created the labels" in team.cli("init", "--workflows", "--no-hooks").stdout
    forms = [yaml.safe_load(path.read_text()) for path in (team.project / ".github/ISSUE_TEMPLATE").iterdir()]
    assert {label for form in forms for label in form["labels"]} <= set(map(str.lower, github.defined_labels))
    team.cli("init", "--workflows", "--no-hooks")
    assert github.writes() == [("POST", "labels")] * 3


@pytest.mark.parametrize("obstacle", ["offline", "no push access"])
def test_init_prints_the_commands_for_labels_that_it_cannot_create(team, github, obstacle):
    github.viewer = "reader"
    if obstacle == "offline":
        github.close()
    assert "gh label create type:epic" in team.cli("init", "--workflows", "--no-hooks").stderr
    assert (team.project / FOLDER / "contextmd-gate.yml").exists()


def test_an_edited_workflow_is_kept_unless_forced(written):
    written.write(f"{FOLDER}/contextmd-gate.yml", "mine")
    assert (
        "is kept" in written.cli("init", "--workflows").stderr
        and written.read(f"{FOLDER}/contextmd-gate.yml") == "mine"
    )
    written.cli("init", "--workflows", "--force")
    assert written.git("status", "--porcelain") == ""


def test_the_task_check_passes_a_filled_form_and_comments_on_a_poor_issue(written, github):
    form = yaml.safe_load(written.read(".github/ISSUE_TEMPLATE/story.yml"))
    answers = {
        "description": "Quote values.",
        "references": "app.py",
        "documentation": "None",
        "criteria": "A comma is quoted",
    }
    body = "\n\n".join(
        f"### {f['attributes']['label']}\n\n{answers.get(f['id'], '_No response_')}" for f in form["body"]
    )
    (
        github.open("Good", body, labels=form["labels"]),
        github.open("$(touch pwned)", GOOD.replace("app.py", "$(id)/x.py"), "stranger"),
    )
    play(written, "task-check", NUMBER="1"), play(written, "task-check", NUMBER="2")
    (comment,) = github.comments
    assert comment["issue_url"].endswith("/2") and "not in the repository: $(id)/x.py" in comment["body"]


def test_the_gate_on_a_pull_request(written):
    configure(written, checks={"test": "test -e good"}), written.git("push", "-q", "origin", "main")
    issue, tree = worked_on(written, {".claude/contextmd.json": "{}"})
    for code, files in ((1, {"other": ""}), (0, {"good": ""})):
        commit = written.commit(files, cwd=tree)
        written.cli("sync"), play(written, "gate", code, BRANCH=issue["branch"], COMMIT=commit)


def test_the_scheduled_ones(written, github, in_process):
    repo = Repo(str(written.project))
    quiet = claimed(repo, "Quiet", 30)
    for title in "abc":
        merged(repo, title, 9, 1, ["lint"])
    create(written, "Abandoned")
    dead = Claim(uid=quiet.uid, owner="gone", clone="elsewhere", expires="2020-01-01T00:00:00Z")
    store.update(repo, store.read(repo).get(5), "claim", {"claim": dead, "status": "in_progress"})
    written.cli("sync")
    for name in ("stuck", "stuck", "recover", "metrics", "learn", "learn"):
        play(written, name)
    written.cli("sync")
    assert list(titles(written).values())[5:] == ["Stuck: issue #1 for 30 h"] and len(github.comments) == 1
    assert shown(written, 5)["ready"] and "failures.lint,3" in (written.folder / "metrics/metrics.csv").read_text()
    (request,) = [issue for issue in github.issues.values() if "pull_request" in issue]
    assert request["head"] in written.git("ls-remote") and "lint: issues 2, 3, 4" in request["body"]


def test_pages(written):
    written.cli("init", "--workflows", "--pages", "--no-hooks")
    create(written, "On the site"), spawn(written, 1), written.cli("sync"), play(written, "pages")
    assert "On the site" in (written.folder / "site/index.html").read_text()


def test_the_workers(host, written):
    create(written), written.cli("sync")
    host.script = committing("git add app.py && git mv app.py app-N.py")
    play(written, "workers", job="plan", WORKERS="4")
    play(written, "workers", job="work", ANTHROPIC_API_KEY=DUMMY_KEY, MAX_COST="20", TOOLS="Bash(git:*)")
    written.cli("sync")
    assert (written.folder / "output").read_text() == "workers=[1,2,3,4]\n" and shown(written, 1)["status"] == "review"
