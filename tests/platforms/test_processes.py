"""Finding real processes, in whichever way this system has."""

import os
import uuid

import psutil

from contextmd_hooks.core import process_info, process_tree

from ..support.processes import waiting


def test_arguments_come_back_whole():
    arguments = ["-n", "my session", '{"a": 1}', "explain this"]
    with waiting(*arguments) as child:
        assert process_info.command_line(child.pid)[-4:] == arguments


def test_only_the_marked_process_is_ended():
    mark = uuid.uuid4().hex
    with waiting(env={**os.environ, "MARK": mark}) as marked, waiting(env={**os.environ, "MARK": f"{mark}0"}) as other:
        assert {found["MARK"] for found in process_tree.kill_marked("MARK", mark)} == {mark}
        assert marked.wait(30) != 0
        assert process_info.alive(other.pid)


def test_a_process_that_psutil_cannot_read_on_macos_is_passed_over(monkeypatch):
    read = psutil.Process.environ

    def environ(process):
        if process.pid == os.getpid():
            raise SystemError("<built-in function proc_environ> returned a result with an exception set")
        return read(process)

    monkeypatch.setattr(psutil.Process, "environ", environ)
    mark = uuid.uuid4().hex
    with waiting(env={**os.environ, "MARK": mark}) as marked:
        assert process_tree.kill_marked("MARK", mark)
        assert marked.wait(30) != 0


def test_a_parent_is_an_ancestor_and_a_child_is_not():
    with waiting() as child:
        assert not process_tree.descends_from(child.pid)
    assert process_tree.descends_from(os.getppid()) == (os.getppid() > 1)
    assert not process_tree.descends_from(1)
