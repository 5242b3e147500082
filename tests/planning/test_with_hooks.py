from concurrent.futures import ThreadPoolExecutor

import yaml

from ..support.planning import STATE

TODOS = ".planning/todos"


def test_a_todos_life(world):
    title = 'Fix "quotes": #1 [soon]'
    made = world.json("todo", "add", title, "--file", "app/[slug]/page.tsx:10-20", "--body", "Details.")
    assert (made["title"], made["files"]) == (title, ["app/[slug]/page.tsx"])
    world.cli("todo", "add", "Another")
    world.cli("todo", "start", "QUOTES")
    assert world.cli("todo", "list").stdout.startswith(f"Currently working on (1)\n  {title}")

    session = world.session()
    session.wrap_up()
    assert f"## Currently working on\n\n- {title}" in session.clear()[1].model

    for name in (made["file"], "another"):
        world.cli("todo", "complete", name)
    _, front, body = world.read(f"{TODOS}/completed/{made['file']}").split("---")
    assert yaml.safe_load(front)["title"] == title and yaml.safe_load(front)["completed"] and body == "\n\nDetails.\n"
    assert {todo["status"] for todo in world.json("todo", "list")} == {"completed"}


def test_ten_processes_and_a_wrap_up_lose_nothing(world):
    world.cli("plan", "init")
    with ThreadPoolExecutor(11) as pool:
        jobs = [pool.submit(world.cli, "plan", "add", "blocker", f"number {n}") for n in range(10)]
        for job in [*jobs, pool.submit(world.session().wrap_up)]:
            job.result()
    page = world.read(STATE)
    assert all(f"- number {n}\n" in page for n in range(10)) and "Context Window Handoff" in page
