import csv
import io
import json
import os
import pty
import signal
import subprocess
import time

import pytest

from contextmd_hooks.issues.store import store
from contextmd_hooks.issues.store.repo import Repo

from ..conftest import need
from ..issues.helpers import clone, configure, create, depending_on, shown, spawn, titles, worked_on
from ..support import browser
from ..support.backdating import claimed, filed, merged, ten_weeks
from ..support.world import ROOT

HOSTILE = "--force $(touch x) <script>document.title='run'</script> =1+1 [bold] <img src=x>"


@pytest.fixture
def issues(team, in_process):
    return Repo(str(team.project))


def stuck(world, *options):
    return {entry["title"]: entry for entry in world.json("issue", "stuck", *options)}


def test_each_type_has_its_threshold_and_an_issue_may_have_its_own(team, issues):
    for kind, hours in {"bug": 12, "story": 24, "feature": 48, "epic": 72}.items():
        claimed(issues, f"late {kind}", hours + 0.1, type=kind), claimed(issues, "in time", hours - 0.1, type=kind)
    for body in ("stuck_threshold: 2", "**Stuck threshold:** 90 min", "### Stuck threshold (hours)\r\n\r\n2,5"):
        claimed(issues, body[:9], 3, body=body)
    claimed(issues, "by label", 3, labels=["stuck_threshold:2h"])
    claimed(issues, "in time", 40, body="stuck_threshold: 2 days"), filed(issues, "not begun", 500)
    found = {title: entry["threshold_hours"] for title, entry in stuck(team).items()}
    own = {"stuck_thr": 2, "**Stuck t": 1.5, "### Stuck": 2.5, "by label": 2}
    assert found == {"late bug": 12, "late story": 24, "late feature": 48, "late epic": 72, **own}


def test_a_comment_or_a_commit_that_no_hook_saw_is_activity(team, issues):
    first, _, _ = (claimed(issues, title, 30) for title in ("committed", "commented", "quiet"))
    team.git("switch", "-qc", first.branch), team.commit({"a": "1"})
    team.cli("issue", "comment", 2, "--body", "Still at it")
    assert list(stuck(team)) == ["quiet"]


def test_escalation_happens_once_even_from_two_clones(team, issues):
    claimed(issues, "Quiet", 30), team.cli("sync")
    other = clone(team)
    other.cli("sync"), create(other, "Another")
    for side in (team, team, other):
        assert stuck(side, "--escalate")["Quiet"]["escalation"]
    team.cli("sync"), other.cli("sync"), team.cli("sync")
    assert sorted(titles(team).values()) == ["Another", "Quiet", "Stuck: issue 1 for 30 h"]
    (comment,) = shown(team, 1)["comments"]
    escalation = shown(team, stuck(team, "--escalate")["Quiet"]["escalation"])
    assert "needs:help" in comment["body"] and "needs:help" in escalation["labels"] and not escalation["ready"]
    assert escalation["assignee"] == "Test"
    assert team.json("metrics", "show")["overall"]["failures"] == {"stuck": 1}


def test_status_shows_stuck_work_and_what_blocks_the_most(team, issues):
    claimed(issues, "Root", 30), create(team, "Aside")
    for needs in ((1,), (1,), (3, 4), (2,)):
        create(team, body=depending_on(*needs))
    facts = team.json("status")
    assert [(b["number"], b["blocks"]) for b in facts["blocking"]] == [(1, 3), (2, 1), (3, 1), (4, 1)]
    assert [s["number"] for s in facts["stuck"]] == [1] and "QUIET FOR" in team.cli("status").stdout


def test_no_data_is_shown_as_no_data(team):
    create(team)
    overall = team.json("metrics", "show")["overall"]
    assert overall["completed"] == 0 and {
        overall[name] for name in ("success_rate", "median_hours", "first_attempt_rate")
    } == {None}
    assert "no data" in team.cli("metrics", "show").stdout and "no data" in team.cli("dashboard").stdout
    assert "overall,,success_rate,\n" in team.cli("metrics", "export", "--format", "csv").stdout


def test_the_figures_follow_from_real_work(team):
    configure(team, checks={"test": "test ! -e bad"})
    _, tree = worked_on(team, {"bad": ""})
    team.cli("validate", 1, "--dod", code=1), team.cli("subagent", "complete", 1, code=1)
    team.git("mv", "bad", "good", cwd=tree), team.commit(cwd=tree), team.cli("subagent", "complete", 1)
    second = create(team)
    tree = spawn(team, 2)
    team.cli("validate", 2, "--dod", code=1)  # nothing is committed yet, so this is no attempt
    team.commit({"fine": ""}, cwd=tree), team.cli("subagent", "complete", 2)
    team.git("merge", "-q", second["branch"]), team.cli("status")
    create(team, "Broken", "--type", "bug", body="A regression from #2, seen while trying #1.")
    found = team.json("metrics", "collect")
    overall = found["overall"]
    expected = {
        "completed": 2,
        "merged": 1,
        "success_rate": 50,
        "first_attempt_rate": 50,
        "mean_revisions": 0.5,
        "context_files": 2,
    }
    assert {name: overall[name] for name in expected} == expected and overall["mean_context_tokens"] > 100
    assert overall["failures"] == {"tests": 1, "bug after merge": 1} and found["by_role"] == {"engineer": overall}
    assert json.loads(next((team.project / ".agent-context/metrics").iterdir()).read_text()) == found


def test_each_role_that_worked_on_an_issue_is_counted(team, issues):
    issue = filed(issues, "Two hands", 1)
    for role, passed in (("architect", True), ("engineer", False)):
        store.update(issues, issue, "context", {}, role=role, tokens=len(role))
        store.update(issues, issue, "gate", {}, role=role, commit=role, passed=passed)
        store.update(issues, issue, "complete", {}, role=role)
    found = team.json("metrics", "show")
    figures = {
        role: (f["completed"], f["first_attempt_rate"], f["max_context_tokens"]) for role, f in found["by_role"].items()
    }
    assert figures == {"architect": (1, 100, 9), "engineer": (1, 0, 8)} and found["overall"]["completed"] == 1


def test_a_bug_counts_from_the_merge_and_not_from_when_it_was_noticed(team):
    issue, _ = worked_on(team)
    team.cli("subagent", "complete", 1)
    team.git("merge", "-q", "--no-ff", "--no-edit", issue["branch"])
    create(team, "Broken", "--type", "bug", body="Caused by #1.")
    time.sleep(1)
    assert team.json("status")["merged"] == [1] and team.json("metrics", "show")["overall"]["bugs_after_merge"] == 1


def test_durations_weeks_roles_and_csv(team, issues):
    merged(issues, HOSTILE, 24 * 20, 10, ["lint"]), merged(issues, "b", 5, 2), merged(issues, "c", 5, 3, role="ux")
    found = team.json("metrics", "show")
    hours = (found["overall"]["median_hours"], found["overall"]["mean_hours"], found["by_role"]["ux"]["mean_hours"])
    assert hours == pytest.approx((3, 5, 3), abs=0.05)  # the clock runs on while the history is written
    assert sum(week["completed"] for week in found["by_week"].values()) == 3 and len(found["by_week"]) in (3, 4)
    assert team.json("metrics", "show", "--days", 7)["overall"]["failures"] == {}
    team.cli("metrics", "export", "--output", "out/m.csv")
    rows = list(csv.reader(io.StringIO(team.read("out/m.csv"))))
    assert ["role", "engineer", "failures.lint", "1"] in rows and not any(
        cell[:1] in tuple("=+-@") for row in rows for cell in row
    )


def test_a_failure_that_recurs_becomes_a_lesson_that_context_files_carry(team, issues):
    merged(issues, "a", 9, 1, ["coverage", "lint", "lint", "lint"]), merged(issues, "b", 9, 1, ["coverage"])
    assert team.json("metrics", "learn", "--apply") == {"lessons": [], "diff": "", "branch": None}
    merged(issues, "c", 9, 1, ["coverage"])
    proposal = team.json("metrics", "learn")
    assert [(x["role"], x["kind"], x["issues"]) for x in proposal["lessons"]] == [("engineer", "coverage", [1, 2, 3])]
    team.git("apply", "--check", stdin=proposal["diff"])
    branch = team.json("metrics", "learn", "--apply")["branch"]
    assert team.json("metrics", "learn", "--apply")["branch"] == branch and team.git("status", "--porcelain") == ""
    team.git("merge", "-q", branch)
    assert team.json("metrics", "learn")["lessons"] == []
    merged(issues, "d", 9, 1, ["lint"]), merged(issues, "e", 9, 1, ["lint"])
    team.git("apply", stdin=team.json("metrics", "learn")["diff"])
    context = (spawn(team, create(team)["number"]) / ".agent-context/context-6.md").read_text()
    assert all(words in context for words in ("You are the engineer", "coverage report", "lint check"))


def test_the_terminal_view_is_live_and_shows_titles_as_text(team, issues):
    claimed(issues, "[bold]First", 30)
    ours, theirs = pty.openpty()
    env = {**team.env, "TERM": "xterm", "COLUMNS": "120", "LINES": "40"}
    with subprocess.Popen([ROOT / "bin/context-md", "dashboard"], cwd=team.project, env=env, stdout=theirs) as view:
        os.close(theirs)

        def see(words):
            seen = b""
            while words not in seen:
                seen += os.read(ours, 4096)
                assert len(seen) < 200_000, seen[-3000:]

        try:
            see(b"[bold]First"), claimed(issues, "Second", 0), see(b"Second")
        finally:
            view.send_signal(signal.SIGINT)
        assert view.wait(20) == 0
    os.close(ours)


def test_the_site_in_a_browser(team, issues):
    need(browser.program(), "Chromium")
    team.cli("dashboard", "--html", "empty")
    in_review = ten_weeks(issues, HOSTILE + "W" * 150)
    team.cli("issue", "comment", in_review.number, "--body", HOSTILE + "W" * 150)
    team.cli("dashboard", "--html", "site")
    with browser.chromium() as chromium:
        backgrounds = set()
        for scheme, width in (("light", 1200), ("dark", 340)):
            page, loaded = chromium.new_page(color_scheme=scheme, viewport={"width": width, "height": 700}), []
            page.on("request", lambda request, loaded=loaded: loaded.append(request.url))
            page.goto((team.project / "site/index.html").as_uri())
            assert HOSTILE in page.inner_text("main")
            for name in ("Trends", "Agents", "Quality", "Overview"):
                page.click(f"nav >> text={name}")
                assert page.title() == f"{name} · my app" and page.locator("script, img, form, input").count() == 0
                assert (
                    page.evaluate(
                        "[...document.querySelectorAll('rect')].filter(r => r.getBoundingClientRect().width > 5).length"
                    )
                    > 3
                )
                assert page.evaluate("document.documentElement.scrollWidth") <= width
            for link in ("nav >> text=Closed", "main a", "nav >> text=Backlog", f"text={in_review.title}"):
                page.click(link)
                assert page.locator("script, img, form, input").count() == 0
                assert page.evaluate("document.documentElement.scrollWidth") <= width
            story = page.inner_text("main")
            told = (HOSTILE, "answered", "rounds only the sum", "expected the total", "$5.61 for 1,236,900 tokens")
            assert [words for words in told if words not in story] == []
            assert all(url.startswith("file:") and url.endswith(".html") for url in loaded)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        page.goto((team.project / "empty/quality.html").as_uri())
        assert len(backgrounds) == 2 and "no data" in page.inner_text("main") and "0%" not in page.inner_text("main")


def test_the_site_does_not_replace_someone_elses_page(team):
    team.write("docs/index.html", "mine")
    assert (
        "not replaced" in team.cli("dashboard", "--html", "docs", code=2).stderr
        and team.read("docs/index.html") == "mine"
    )
