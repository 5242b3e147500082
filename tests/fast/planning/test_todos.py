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


def test_a_started_todo_moves_to_its_own_folder(world):
    world.write(f"{TODOS}/pending/a.md", "---\r\nstatus: 'open' # mine\r\n---\r\nTidy")
    assert world.json("todo", "start", "a.md")["path"].endswith("in-progress/a.md")
    assert "status: 'in-progress' # mine" in world.read(f"{TODOS}/in-progress/a.md")
