"""Running `context-md` inside the test's own process, for commands that start no other."""

import gc
import io
import os
import sys
from subprocess import CompletedProcess
from unittest import mock

import pytest

from contextmd_hooks.cli import app
from contextmd_hooks.core import files

from .world import World


class InProcessWorld(World):
    def cli(self, *args, cwd=None, code=0):
        argv = ["context-md", *map(str, args)]
        before = os.getcwd()
        os.chdir(cwd or self.project)
        try:
            with mock.patch.dict(os.environ, self.env, clear=True), mock.patch.object(sys, "argv", argv):
                done = _captured(argv)
        finally:
            os.chdir(before)
        assert "bug in contextmd" not in done.stderr, done.stderr
        assert code is None or done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done


def _captured(argv):
    stdin, stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="") for _ in range(3))
    # What a command does to its own process must not outlast it here.
    with (
        mock.patch.object(gc, "freeze"),
        mock.patch.object(files, "choose_encoding", files.choose_encoding),
        mock.patch.multiple(sys, stdin=stdin, stdout=stdout, stderr=stderr),
        pytest.raises(SystemExit) as ended,
    ):
        app.run()
    return CompletedProcess(argv, ended.value.code, _written(stdout), _written(stderr))


def _written(stream):
    stream.seek(0)
    return stream.read()
