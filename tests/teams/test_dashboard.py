"""What the dashboard tells a person, and what the site publishes."""

import html
import re

import pytest

from contextmd_hooks.issues.store import store
from contextmd_hooks.issues.store.repo import Repo

from ..issues.helpers import GOOD, create, depending_on, spawn, worked_on
from ..support.backdating import claimed, last_night
from ..support.world import ROOT


@pytest.fixture
def issues(repo, in_process):
    return Repo(str(repo.project))


def site(world):
    """Each page's source, by its path."""
    world.cli("dashboard", "--html", "../site")
    folder = world.folder / "site"
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*.html")}


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page.partition("<main>")[2])).split())


def assert_in_order(text, *parts):
    for part in parts:
        assert part in text
        text = text.partition(part)[2]


def test_it_says_when_nothing_needs_a_person_and_stuck_work_does(repo, issues):
    create(repo)
    assert "Nothing needs you" in repo.cli("dashboard").stdout
    assert words(site(repo)["index.html"]).startswith("Nothing needs you")
    assert repo.json("dashboard")["needs"] == []
    claimed(issues, "Quiet", 30)
    assert "Nothing needs you" not in repo.cli("dashboard").stdout
    assert words(site(repo)["index.html"]).startswith("Needs you 1 Stuck #2 Quiet")


def test_it_leads_with_each_need_and_its_command(repo, issues):
    last_night(issues)
    needs = repo.json("dashboard")["needs"]
    assert [need["kind"] for need in needs] == ["question", "review", "rejected", "conflict"]
    for text in (repo.cli("dashboard").stdout, words(site(repo)["index.html"])):
        assert_in_order(text, "Needs you", *(need["command"] for need in needs), "Success rate", "0%", "0 of 3")


def test_the_backlog_is_in_a_runs_order_and_every_link_leads_to_a_page(repo):
    create(repo, "Usual")
    create(repo, "Urgent", "--priority", 0, "--assignee", "worker-2", body=depending_on(1) + "\nSee #99.")
    create(repo, "Dropped", "--parent", 1)
    repo.cli("issue", "close", 3)
    backlog = [
        (each["number"], each["status_in_words"], each["assignee"]) for each in repo.json("dashboard")["backlog"]
    ]
    assert backlog == [(2, "open (waits on #1)", "worker-2"), (1, "open", None)]
    assert_in_order(repo.cli("dashboard").stdout, "Backlog", "Urgent", "worker-2", "Usual")

    pages = site(repo)
    assert_in_order(words(pages["backlog.html"]), "#2 Urgent open (waits on #1)", "worker-2", "#1 Usual")
    assert "#3 Dropped closed (not done)" in words(pages["closed.html"])
    assert_in_order(words(pages["issues/1.html"]), "Children #3 Dropped", "Needed by #2 Urgent")
    for path, page in pages.items():
        folder = (repo.folder / "site" / path).parent
        assert all((folder / target).is_file() for target in re.findall(r'href="([^"]*)"', page))
        unlinked = words(re.sub(r"<a .*?</a>|<h2>.*?</h2>", "", page))
        assert set(re.findall(r"#\d+", unlinked)) <= {"#99"}, path


def test_an_issues_page_tells_what_happened_in_order(repo):
    worked_on(repo, {"a.txt": "ours\n"})
    repo.cli("subagent", "complete", 1)
    repo.cli("issue", "reject", 1, "--body", "Quote the <b>header</b>")
    repo.commit({"header.txt": "quoted\n"}, "Quote it", spawn(repo, 1))
    repo.cli("subagent", "complete", 1)
    repo.commit({"a.txt": "theirs\n"})
    repo.cli("issue", "merge", 1, code=1)
    repo.commit({"a.txt": "both\n"}, "Merge main", spawn(repo, 1))
    repo.cli("subagent", "complete", 1)
    repo.cli("issue", "merge", 1)

    page = site(repo)["issues/1.html"]
    steps = re.findall(r"</time> (.*?)</p>", page)
    attempt = ["Test claimed it as engineer.", "The engineer handed it in for review."]
    assert steps == [
        "Test filed it.",
        *attempt,
        "Test rejected the work.",
        *attempt,
        "The merge failed: it conflicts in 1 file.",
        *attempt,
        "It was merged into main.",
    ]
    assert_in_order(
        words(page), "Quote the <b>header</b>", "1 file. a.txt", "Rows with a comma", "Quote it", "gate passed"
    )


def test_the_page_warns_of_rejected_work_that_was_merged(repo):
    issue, _ = worked_on(repo)
    repo.cli("subagent", "complete", 1)
    repo.cli("issue", "reject", 1, "--body", "No")
    repo.git("merge", "-q", issue["branch"])
    repo.cli("status")
    assert "merged although that work was rejected" in site(repo)["issues/1.html"]
    assert repo.json("dashboard")["metrics"]["overall"]["success_rate"] == 0


def test_an_outsiders_words_are_not_published(team, github):
    github.open("Zebra title", f"{GOOD}\nZebra text", user="stranger")
    github.open("Ours", depending_on(1))
    github.comment(2, "Zebra comment", user="stranger")
    team.cli("sync")
    pages = site(team)
    assert [path for path, page in pages.items() if "zebra" in page.lower()] == []
    assert "issue approve 1" in pages["index.html"] and "Not shown: 1 comment" in pages["issues/2.html"]

    repo = Repo(str(team.project))
    issue = store.read(repo).get(1)
    store.update(repo, issue, "approve", {"approved": issue.text_digest})
    assert "Zebra text" in site(team)["issues/1.html"]


def test_only_our_own_stale_pages_go_and_no_other_file_is_replaced(repo):
    create(repo)
    pages = site(repo)
    kept = {"8.html": "mine", "9.html": pages["index.html"], "copy.html": pages["issues/1.html"], "2.html": ""}
    for name, content in {**kept, "7.html": pages["issues/1.html"]}.items():
        repo.write(f"../site/issues/{name}", content)
    assert {path[7:] for path in site(repo) if path.startswith("issues/")} == {"1.html", *kept}

    create(repo, "Second")
    assert "2.html was not written by contextmd" in repo.cli("dashboard", "--html", "../site", code=2).stderr
    assert repo.read("../site/issues/2.html") == "" and "Second" not in repo.read("../site/backlog.html")

    repo.write("../other/issues", "mine")
    assert "Traceback" not in repo.cli("dashboard", "--html", "../other", code=2).stderr
    assert repo.read("../other/issues") == "mine"


def test_the_first_releases_log_gives_a_dashboard(repo):
    repo.run("sh", "-c", 'git fast-import --quiet <"$0"', ROOT / "tests/formats/v1/store.fast-import")
    assert "Success rate 100% (1 of 1)" in repo.cli("dashboard").stdout
    assert_in_order(words(site(repo)["issues/1.html"]), "filed it", "claimed it", "handed it in", "merged into main")
