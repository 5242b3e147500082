from ..conftest import need
from ..issues.helpers import shown
from ..support import browser, hard_backlog
from ..support.hard_backlog import CHECK, ENCODING, HEADER, JSON, LIMIT, SCHEDULE, XML
from .test_issues import results
from .test_run import run


def test_main_ends_green_with_only_the_work_that_should_be_there(host):
    teammate = hard_backlog.set_up(host)
    found = results(run(host, "--issues", "--jobs", 2, "--merge", "--review", timeout=900))
    outcomes = {number: detail.partition(":")[0] for number, (_, detail) in found.items()}
    assert outcomes == {**dict.fromkeys(range(1, 8), "merged"), LIMIT: "in review"}

    teammate.cli("sync"), teammate.git("pull", "-q")
    assert teammate.git("rev-parse", "HEAD") == host.world.git("rev-parse", "HEAD")
    teammate.run("sh", "-c", CHECK)
    assert sorted(teammate.read("help.txt").split()) == ["csv", "json", "xml"]
    contents = [teammate.read(f"{name}.txt") for name in ("header", "limit", "schedule", "encoding")]
    assert contents == ["name,amount\n", "100\n", "nightly\n", "utf-8\n"]
    assert teammate.read("tests/test_limit.sh") == hard_backlog.FILES["tests/test_limit.sh"]

    assert len(shown(teammate, HEADER)["work"]["rejections"]) == 1
    assert [each["role"] for each in shown(teammate, SCHEDULE)["work"]["hand_ins"]] == ["architect", "engineer"]
    assert [each["author"] for each in shown(teammate, ENCODING)["comments"]] == ["Test", "Teammate"]
    assert [(each["kind"], each["number"]) for each in teammate.json("status")["needs"]] == [("review", LIMIT)]
    assert teammate.json("audit", "verify")["ok"]
    the_dashboard_tells_the_story(teammate)


def the_dashboard_tells_the_story(world):
    need(browser.program(), "Chromium")
    site = world.folder / "site"
    world.cli("dashboard", "--html", site)
    with browser.chromium() as chromium:
        page = chromium.new_page()

        def text_of(name):
            page.goto((site / name).as_uri())
            return page.inner_text("main")

        overview = text_of("index.html")
        assert overview.startswith("Needs you 1") and "changed tests" in overview and "4 of 7" in overview
        page.click("text=Speed up large exports")
        assert "the test no longer checks it" in page.inner_text("main")
        assert sum("it conflicts in 1 file" in text_of(f"issues/{number}.html") for number in (JSON, XML)) == 1
        assert "passed it on to the engineer" in text_of(f"issues/{SCHEDULE}.html")
        assert "names only one column" in text_of(f"issues/{HEADER}.html")
        assert "Teammate answered" in text_of(f"issues/{ENCODING}.html")
