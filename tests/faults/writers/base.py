"""What is asked of every writer. Each write carries a mark, by which it is looked for afterwards."""

import io
import re
import sys
import zlib
from contextlib import redirect_stderr, redirect_stdout

from contextmd_hooks.cli import app
from contextmd_hooks.core.errors import Error

from ..injection import FULL_DISK, NO_SPACE

MARK = re.compile(r"mark-\d{6}")


def words(mark):
    """Up to 2,400 characters, so that appends end anywhere in a block of the disk."""
    return f"{mark} {'and so on ' * (zlib.crc32(mark.encode()) % 240)}end"


def mark_of(text):
    mark = text.partition(" ")[0]
    assert text == words(mark), f"torn: {text[:30]!r} ... {text[-30:]!r}"
    return mark


def command(*arguments, stdin=""):
    """Call it in the child. Returns what `context-md` prints, or raises its error."""
    sys.argv = ["context-md", *arguments]
    sys.stdin = io.StringIO(stdin)
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        try:
            app.run()
        except SystemExit as ending:
            assert ending.code in (0, 2), errors.getvalue()
            if ending.code:
                raise Error(errors.getvalue()) from None
    return output.getvalue()


class Writer:
    """`write` runs in the child that meets the fault. The rest runs in the parent."""

    # Its share of the faults. The writers that start git cost many times as much, and get fewer.
    weight = 4
    # A write that succeeded is kept even if the disk filled during it. If not, it may be left for the next.
    promises = True
    # Each write takes the place of the one before.
    replaces = False

    def __init__(self, world):
        self.world = world
        self.tried = []
        self.acknowledged = []

    def make_repository(self):
        self.world.git("init", "-q", "--template=")
        self.world.commit({"app.py": "print('one')\n"}, "first")

    def prepare(self, mark):
        """What the user or the model does before the write."""
        self.tried.append(mark)

    def write(self, mark):
        raise NotImplementedError

    def marks(self):
        """Those that a reader finds now. It asserts that each file is whole."""
        raise NotImplementedError

    def check(self, mark, result):
        assert not result.crash, result.crash
        if result.git_was_killed:
            self._remove_gits_own_locks()
        if result.refusal is not None:
            assert result.fault == FULL_DISK, "it failed with no fault, as it would on a lock that stays held"
            self.check_refusal(mark, result.refusal)
        if result.succeeded and (self.promises or not result.fault):
            self.acknowledge(mark, result)

        found = self.marks()
        assert len(found) == len(set(found)), f"doubled: {found}"
        if self.replaces:
            assert found[-1:] >= self.acknowledged[-1:], f"lost: {self.acknowledged[-1]}"
        else:
            assert set(self.acknowledged) <= set(found), f"lost: {set(self.acknowledged) - set(found)}"
        if not result.fault:
            self.check_recovery(found)

    def acknowledge(self, mark, result):
        self.acknowledged.append(mark)

    def check_refusal(self, mark, refusal):
        assert NO_SPACE.search(refusal), f"the cause is not named: {refusal}"

    def check_recovery(self, found):
        """What else holds after a write that met no fault."""

    def _remove_gits_own_locks(self):
        """Those on the user's index and branch, which git tells the user to remove. One on a ref of ours stays."""
        for name in ("index", "HEAD", "refs/heads/main", "packed-refs", "objects/maintenance"):
            (self.world.project / ".git" / f"{name}.lock").unlink(missing_ok=True)
