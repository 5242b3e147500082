"""Real processes for the code under test to find."""

import shlex
import subprocess
import sys
from contextlib import contextmanager

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
# A shell command for a server that leaves its process group. macOS has no setsid program.
DETACHED = shlex.join([sys.executable, "-S", "-c", "import os, time; os.setsid(); time.sleep(300)"])


@contextmanager
def waiting(*arguments, **options):
    """A process that has started, and lives until the block ends."""
    argv = [sys.executable, "-c", "print(flush=True);input()", *arguments]
    with subprocess.Popen(argv, **PIPES, **options) as child:
        assert child.stdout.readline()
        try:
            yield child
        finally:
            child.kill()
