from ..issues.helpers import shown
from ..support import hard_backlog
from ..support.hard_backlog import CHECK, ENCODING, HEADER, LIMIT, SCHEDULE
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
    assert [(need["kind"], need["number"]) for need in teammate.json("status")["needs"]] == [("review", LIMIT)]
    assert teammate.json("audit", "verify")["ok"]
