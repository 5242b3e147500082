"""A night on a small project: four sessions, a failed check, a question and an undo. And the report of it."""

from ..conftest import need
from ..support import browser, night
from ..support.model import Reply, bash
from .test_run import run

HOSTILE = '<img src=x onerror="document.title=1"></pre></details><script>alert(1)</script>'
SECRET = "ghp_" + "a1B2" * 9


def test_a_night(host):
    world = host.world
    seen = night.play(host)
    assert "check failed: `python -m pytest -q` exited 1" in seen["asked"]
    assert "Half to even, which gives 4.00" in seen["asked"].partition("Needs you")[2]
    assert "legacy.py" in seen["undo"] and "--to 3" in seen["undo"]
    morning = seen["morning"]
    assert "4 sessions" in morning and "2 files changed" in morning and "Needs you" not in morning
    assert "verified" in morning and "rounded half to even" in morning and "passed: `python -m pytest -q`" in morning

    assert world.git("status", "--porcelain").split("\n") == [" M ledger.py", "?? TODO.md", "?? money.py"]
    last = host.sessions()[3][0].text
    assert (
        night.ANSWER in last and night.CORRECTION in last and "USE_FLOATS" not in last and "older callers" not in last
    )

    timeline = world.json("runs", "show")["timeline"]
    assert [(each["outcome"], each["undone"]) for each in timeline] == [
        ("context full", False),
        ("blocked", False),
        ("done", True),
        ("done", False),
    ]
    assert timeline[0]["files"] == [{"path": "money.py", "added": 5, "removed": 0, "deleted": False}]
    assert all(each["tokens"] > 100_000 and each["cost_usd"] > 0 and each["seconds"] > 0 for each in timeline)
    assert world.git("show", f"{timeline[2]['checkpoint']}:legacy.py") == "USE_FLOATS = True"

    patch = world.cli("runs", "diff").stdout
    assert "TODO.md" not in patch and "legacy" not in patch
    assert "USE_FLOATS" in world.cli("runs", "diff", "--session", 3).stdout
    world.git("apply", "--reverse", stdin=patch)
    assert world.git("status", "--porcelain") == "?? TODO.md"
    whole = world.cli("runs", "show").stdout
    assert whole.count("claude --resume") == 4 and "Session 3: done, verified (undone)" in whole


def test_the_report_in_a_browser(host):
    need(browser.program(), "Chromium")
    world = host.world
    world.write("../payload", f"{HOSTILE}\n{SECRET}\n{'W' * 400}\n")
    write = "cp ../payload '<b>name'; echo plain-words > .env; git add -A; git commit -qm all; printf '\\0' > binary"
    reply = f"{HOSTILE} {SECRET} {'W' * 400}\nCONTEXTMD_BLOCKED: Why?"
    host.script = lambda request: [bash(write), Reply("So?"), Reply(reply)][request.turn]
    run(host, f"{HOSTILE} {SECRET}", "--until", "cat ../payload; false", code=1)
    world.cli("runs", "say", f"{HOSTILE} {SECRET}")
    world.cli("runs", "show", "--html", "out/report.html")
    assert SECRET not in world.read("out/report.html") and "plain-words" not in world.read("out/report.html")

    with browser.chromium() as chromium:
        backgrounds = set()
        for scheme, width in (("light", 1200), ("dark", 340)):
            page, loaded = chromium.new_page(color_scheme=scheme, viewport={"width": width, "height": 700}), []
            page.on("request", lambda request, loaded=loaded: loaded.append(request.url))
            page.goto((world.project / "out/report.html").as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            session = page.inner_text("#session-1")
            assert session.count(HOSTILE) >= 3 and "<b>name" in session and "[redacted]" in session
            assert page.locator("script, img, b").count() == 0 and len(loaded) == 1
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            bars = page.locator("svg rect")
            assert bars.count() == 2 and all(bar.bounding_box()["height"] > 5 for bar in bars.all())
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2
    assert "not written by contextmd" in world.cli("runs", "show", "--html", "app.py", code=2).stderr


def test_a_token_in_the_task_is_in_neither_the_log_nor_the_summary(host):
    host.script = lambda request: [bash(f"echo {SECRET} > used"), Reply("CONTEXTMD_DONE")][min(request.turn, 1)]
    # A line that was cut short before it was redacted would end in half a token.
    run(host, f"Deploy with {SECRET} {'x' * 25} {SECRET} {'x' * 70} {SECRET}", "--until", "test -f used")
    files = sorted((host.world.project / ".agent-context/runs").iterdir())
    assert [path.suffix for path in files] == [".json", ".log"]
    for path in files:
        assert "Deploy with [redacted]" in path.read_text() and "ghp_" not in path.read_text()
        assert not path.stat().st_mode & 0o077
