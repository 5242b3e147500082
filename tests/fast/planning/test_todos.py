import pytest

TODOS = ".planning/todos"


def test_odd_files_are_listed_and_overlap_is_found_by_path(world):
    world.write(f"{TODOS}/pending/plain.md", "# A plain one\nText.\n")
    world.write(f"{TODOS}/pending/empty.md", "")
    world.write(
        f"{TODOS}/pending/broken.md", "---\r\ntitle: Broken: yes: very\r\nfiles: ./src/[slug]/a.ts:3,9, b.ts\r\n---\r\n"
    )
    world.write(
        f"{TODOS}/in-progress/list.md",
        "---\ntitle: 'It''s listed'\nfiles:\n- src/[slug]/a.ts:10-20\n- src/s/a.ts\n---\n",
    )
    assert [todo["title"] for todo in world.json("todo", "list")] == [
        "It's listed",
        "Broken: yes: very",
        "empty",
        "A plain one",
    ]
    assert world.json("todo", "start", "broken")["warnings"] == [
        '"It\'s listed" is in progress and also touches src/[slug]/a.ts'
    ]
    assert world.json("todo", "start", "plain.md")["warnings"] == []
    world.cli("todo", "complete", "plain")
    assert world.read(f"{TODOS}/completed/plain.md") == "# A plain one\nText.\n"


def test_done_and_completed_both_count_and_no_file_is_overwritten(world):
    for name in ("done/a.md", "completed/b.md", "pending/b.md", "pending/bb.md"):
        world.write(f"{TODOS}/{name}", f"Todo {name}")
    assert "Completed (2)" in world.cli("todo", "list").stdout
    assert "2 todos match" in world.cli("todo", "start", "pending", code=2).stderr
    assert "No todo" in world.cli("todo", "start", "zzz", code=2).stderr
    world.cli("todo", "complete", "b.md")
    assert (
        world.read(f"{TODOS}/completed/b.md") == "Todo completed/b.md"
        and "Completed (3)" in world.cli("todo", "list").stdout
    )


def test_a_file_is_stored_from_the_projects_root_and_the_date_names_no_todo(world):
    world.cli("plan", "init")
    made = world.json("todo", "add", "Tidy", "--file", "a.py", cwd=world.write("src/a.py", "").parent)
    assert made["files"] == ["src/a.py"] and "No todo" in world.cli("todo", "start", made["file"][:4], code=2).stderr


@pytest.mark.parametrize(
    ("before", "started"),
    [
        ("---\r\ntitle: Tidy\r\n---\r\nText", "---\r\ntitle: Tidy\r\nstatus: in-progress\r\n---\r\nText"),
        ("---\nstatus: 'open' # mine\ntitle: Tidy\n---\n", "---\nstatus: 'in-progress' # mine\ntitle: Tidy\n---\n"),
        ("\ufeffTidy", "\ufeff---\nstatus: in-progress\n---\nTidy"),
    ],
)
def test_a_started_todo_stays_where_gsd_looks_for_it(world, before, started):
    world.write(f"{TODOS}/pending/a.md", "# Earlier by name\n")
    path = world.write(f"{TODOS}/pending/b.md", before)
    for _ in range(2):
        world.cli("todo", "start", "b.md")
    assert path.read_bytes().decode() == started
    listed = [(todo["title"], todo["status"]) for todo in world.json("todo", "list")]
    assert listed == [("Tidy", "in-progress"), ("Earlier by name", "pending")]
    world.cli("todo", "complete", "b.md")
    assert "in-progress" not in world.read(f"{TODOS}/completed/b.md")


def test_a_todo_that_the_first_release_started_is_completed_or_brought_back(world):
    for name in ("a.md", "b.md"):
        world.write(f"{TODOS}/in-progress/{name}", "---\ntitle: Begun\n---\n")
    assert world.json("todo", "complete", "a.md")["path"].endswith("completed/a.md")
    started = world.json("todo", "start", "b.md")
    assert started["path"].endswith("pending/b.md") and started["status"] == "in-progress"


def test_a_linked_todo_can_be_started_and_one_with_a_list_for_its_status_is_refused(world):
    page = "---\nstatus: [new, small]\n---\n"
    listed = world.write(f"{TODOS}/pending/listed.md", page)
    listed.with_name("linked.md").symlink_to(world.write("notes/idea.md", "# Idea\n"))
    assert world.json("todo", "start", "linked")["status"] == "in-progress"
    assert world.read("notes/idea.md") == "# Idea\n"
    assert "not a plain value" in world.cli("todo", "start", "listed", code=2).stderr
    assert listed.read_text() == page
