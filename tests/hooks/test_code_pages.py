"""Files that are not UTF-8, between the hooks and the commands."""

import sys

from tests.support.world import ROOT

KOREAN = "파서의 오류를 수정한다"


def test_a_hook_leaves_a_queue_that_it_cannot_read_until_a_command_has_changed_it(world):
    saved = f'["{KOREAN}"]'.encode("cp949")
    path = world.write(".planning/queue.json", saved)
    session = world.session()
    start = session.start()
    assert start.user.count(f"{path} is not UTF-8") == 1 and not start.model and not start.wake
    assert "not UTF-8" in session.prompt("/contextmd:queue café").reply
    assert path.read_bytes() == saved

    assert "was read as CP949" in world.cli("queue", "add", "café").stderr
    assert KOREAN in world.session().start().model


def test_a_wrap_up_keeps_state_md_in_its_code_page(world, session):
    saved = "# State\r\n\r\nOwner: José\r\n".encode("cp1252")
    path = world.write(".planning/STATE.md", saved)
    session.prompt("Écrire l’export")
    told = session.tool(145_000).user + session.stop("Remaining: tests.", 146_000).user
    assert told.count(f"{path} is not UTF-8") == 1
    added = path.read_bytes().removeprefix(saved)
    assert added.isascii() and b"&#201;crire" in added


def test_a_line_added_to_a_handoff_in_a_code_page_survives_and_is_reported_once(world, session):
    session.wrap_up()
    (path,) = world.handoffs()
    line = "Ask José first".encode("cp1252")
    path.write_bytes(path.read_bytes() + b"\n" + line + b"\n")
    told = ""
    for _ in range(2):
        told += session.prompt("handoff").user + session.stop("Remaining: docs.", 147_000).user
        assert path.read_bytes().count(line) == 1
    assert told.count("is not UTF-8") == 1 and f"{path} is not UTF-8" in told

    session.fire("SessionEnd", reason="clear")
    start = world.session(pid=session.pid).start("clear")
    assert "Ask Jos\ufffd first" in start.model and start.user.count(f"{path} is not UTF-8") == 1
    assert line in path.read_bytes()


def test_a_command_loads_the_library_only_for_a_file_that_needs_it(world):
    tracer = world.script("tracer", f'exec "{sys.executable}" -X importtime "$@"', world.folder)
    for encoding, is_needed in (("utf-8", False), ("cp949", True)):
        world.write(".planning/queue.json", KOREAN.encode(encoding))
        done = world.run(ROOT / "bin/context-md", "queue", "list", env={"CONTEXTMD_PYTHON": str(tracer)})
        assert KOREAN in done.stdout and ("charset_normalizer" in done.stderr) == is_needed
