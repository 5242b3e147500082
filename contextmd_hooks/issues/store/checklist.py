"""The result of a gate, and the certificate of a merge, as they are stored."""

from __future__ import annotations

from typing import Literal, Optional

from pydantic import Field

from ...core import clock
from .stored import Stored

# The states of a checklist's item.
PASSED: Literal["passed"] = "passed"
FAILED: Literal["failed"] = "failed"
UNCHECKED: Literal["unchecked"] = "unchecked"
WARNING: Literal["warning"] = "warning"

# The item that says how the work fares with the tests of its base. Only work that changes them has it.
ORIGINAL_TESTS = "original tests"
# The items on whether a design is built, and on how a failed merge was mended. A warning in either needs a person.
BUILT = "built"
MERGE = "merge"


class Item(Stored):
    """One line of a checklist. `output` is shown, but never stored."""

    name: str
    state: Literal["passed", "failed", "unchecked", "warning"]
    detail: str = ""
    remedy: str = Field(default="", exclude=True)
    output: str = Field(default="", exclude=True)
    exit_code: Optional[int] = None


class Gate(Stored):
    commit: str
    tree: str
    role: str
    at: str = Field(default_factory=clock.stamp)
    passed: bool
    items: list[Item]
    # Why it passes only with changed tests, even if a review has approved those.
    changed_tests: str = ""

    @property
    def doubt(self) -> str:
        """Why a pass does not verify the work. Empty if it does."""
        return next((item.detail for item in self.items if item.name == ORIGINAL_TESTS and item.state != PASSED), "")

    @property
    def warning(self) -> str:
        return "; ".join(item.detail for item in self.items if item.name in (BUILT, MERGE) and item.state == WARNING)


class Certificate(Stored):
    uid: str
    commit: str
    base: str
    base_commit: str
    at: str = Field(default_factory=clock.stamp)
    # None if the work was merged without its gate having run on that commit.
    gate: Optional[Gate] = None
