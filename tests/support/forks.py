"""Starting `context-md` as a fork of a process that has imported it.

A command spends most of its time on imports, and tests run thousands of them. A fork is still a process of its
own, with the test's environment, folder and pipes, and it keeps nothing for the next. It skips the launcher, the
imports and Python's exit, so the first use of each command, and any use that may depend on those, gets all three.
"""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import takewhile
from pathlib import Path

from contextmd_hooks.cli.app import COMMANDS

from .world import ROOT, World

# The other commands are quick to load, or start sessions and programs and look at their own process.
_FORKED_MODULES = ("issues.", "planning.", "sessions.handoff", "sessions.runs")
FORKED = {name: listing.module for name, listing in COMMANDS.items() if listing.module.startswith(_FORKED_MODULES)}
_COMMAND_WORD = re.compile(r"[a-z][a-z-]*")


class Server:
    def __init__(self):
        self._channel, theirs = socket.socketpair()
        self._answers = self._channel.makefile()
        program = Path(__file__).with_name("fork_server.py")
        argv = [sys.executable, "-I", "-X", "utf8", program, ROOT, str(theirs.fileno()), *FORKED.values()]
        # Python sets its streams up at the start, so they are of the kind that a command will get.
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with theirs:
            self._process = subprocess.Popen(argv, cwd="/", env={}, pass_fds=[theirs.fileno()], **pipes)

    def run(self, args, cwd, env, stdin, timeout):
        """As `subprocess.run`, it waits until the command has ended and nothing holds its output open."""
        their_stdin, our_stdin = os.pipe()
        our_stdout, their_stdout = os.pipe()
        our_stderr, their_stderr = os.pipe()
        their_request, our_request = os.pipe()
        request = json.dumps({"args": args, "cwd": cwd, "env": env}, default=os.fspath)
        pid = self._fork([their_stdin, their_stdout, their_stderr, their_request])

        pool = ThreadPoolExecutor(max_workers=5)
        pool.submit(_write, our_request, request)
        pool.submit(_write, our_stdin, stdin)
        code = pool.submit(self._answer)
        stdout = pool.submit(_read, our_stdout)
        stderr = pool.submit(_read, our_stderr)
        pool.shutdown(wait=False)
        if wait([code, stdout, stderr], timeout).not_done:
            if not code.done():
                os.kill(pid, signal.SIGKILL)
                code.result()
            raise subprocess.TimeoutExpired(args, timeout)
        return subprocess.CompletedProcess(args, code.result(), stdout.result(), stderr.result())

    def _fork(self, streams):
        socket.send_fds(self._channel, [b"."], streams)
        for descriptor in streams:
            os.close(descriptor)
        return self._answer()

    def _answer(self):
        line = self._answers.readline()
        assert line, f"the fork server has ended\n{self._process.stderr.read().decode()}"
        return int(line)

    def close(self):
        self._answers.close()
        self._channel.close()
        self._process.communicate()


def _write(descriptor, text):
    with open(descriptor, "w", encoding="utf-8", errors="replace") as pipe:
        pipe.write(text)


def _read(descriptor):
    with open(descriptor, encoding="utf-8", errors="replace") as pipe:
        return pipe.read()


class Forks:
    """Forks share their server's hash seed. Two servers take turns, so that relying on the order of a set still fails."""

    def __init__(self):
        self._servers = []
        self._used = set()

    def is_first_use(self, args):
        command = tuple(takewhile(_COMMAND_WORD.fullmatch, args[:2]))
        is_first = command not in self._used
        self._used.add(command)
        return is_first

    def next_server(self):
        if not self._servers:
            self._servers = [Server(), Server()]
        self._servers.reverse()
        return self._servers[0]

    def close(self):
        for server in self._servers:
            server.close()


class ForkingWorld(World):
    def __init__(self, folder, forks):
        super().__init__(folder)
        self._forks = forks

    def execute(self, argv, cwd, env, stdin, timeout):
        program, *args = argv
        if program != str(ROOT / "bin/context-md") or self._needs_the_launcher(args, env):
            return super().execute(argv, cwd, env, stdin, timeout)
        return self._forks.next_server().run(args, cwd, env, stdin, timeout)

    def _needs_the_launcher(self, args, env):
        if not args or args[0] not in FORKED:
            return True
        if "--help" in args:
            return True  # it must not count as the first use
        if threading.current_thread() is not threading.main_thread():
            return True  # commands that race
        if env.get("CONTEXTMD_PYTHON") != sys.executable:
            return True
        if env.get("LANG") != "C.UTF-8" or any(name.startswith("LC_") for name in env):
            return True  # Python reads the locale as it starts
        return self._forks.is_first_use(args)
