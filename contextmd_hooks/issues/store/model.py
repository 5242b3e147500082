"""An issue as it is stored. Fields that a later version adds are kept."""

from __future__ import annotations

import hashlib
import re
import unicodedata
import uuid
from typing import Any, Literal, Optional

from pydantic import BaseModel, ConfigDict, Field

from ...core import clock

VERSION = 1
TYPES = ("story", "bug", "feature", "epic")

OPEN = "open"
IN_PROGRESS = "in_progress"
REVIEW = "review"
CLOSED = "closed"
STATUSES = (OPEN, IN_PROGRESS, REVIEW, CLOSED)

ROLES = ("pm", "architect", "engineer", "reviewer", "ux")
_ROLE_FOR_TYPE = {"epic": "pm", "feature": "architect"}

# The prefixes of labels that set a type or a role.
TYPE_LABEL = "type:"
_ROLE_LABEL = "role:"
# A number follows it. The lower, the sooner a run takes the issue.
PRIORITY_LABEL = "priority:p"
_USUAL_PRIORITY = 2
# An issue with either of these is never ready. For those that wait for a group, it is done once its children are.
OPTIONAL_LABEL = "plan:optional"
GROUP_LABEL = "plan:group"

# The states of a checklist's item.
PASSED: Literal["passed"] = "passed"
FAILED: Literal["failed"] = "failed"
UNCHECKED: Literal["unchecked"] = "unchecked"
WARNING: Literal["warning"] = "warning"

# The item that says how the work fares with the tests of its base. Only work that changes them has it.
ORIGINAL_TESTS = "original tests"

# The start of an issue branch's name. The group is the issue's number.
BRANCH = re.compile(r"(?:issue|epic)-(\d{1,9})(?:-|$)")
_MAX_SLUG_LENGTH = 40


def new_id() -> str:
    return uuid.uuid4().hex


def derived_id(*parts: object) -> str:
    """An id that is the same in every clone, so that a thing which two clones each create is merged into one."""
    return uuid.uuid5(uuid.NAMESPACE_URL, " ".join(map(str, parts))).hex


def label_values(labels: list[str], prefix: str) -> list[str]:
    """What follows `prefix` in each label that begins with it."""
    return [label.removeprefix(prefix) for label in labels if label.startswith(prefix)]


def type_of(labels: list[str]) -> str:
    """The type that a label such as `type:bug` gives, else that which one such as `bug` does."""
    lowered = [label.lower() for label in labels]
    for name in label_values(lowered, TYPE_LABEL) + lowered:
        if name in TYPES:
            return name
    return "story"


def _slug(title: str) -> str:
    decomposed = unicodedata.normalize("NFKD", title)
    unaccented = "".join(character for character in decomposed if not unicodedata.combining(character))
    words = re.findall(r"[a-z0-9]+", unaccented.lower())
    return "-".join(words)[:_MAX_SLUG_LENGTH].strip("-")


class Stored(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Dependency(Stored):
    # The number as the body writes it.
    written: int
    # The issue that it meant; empty if there was no such issue yet.
    uid: str = ""
    # It was written on GitHub, so the number is GitHub's and must not be linked to our issue of that number.
    on_github: bool = False

    @property
    def awaits_number(self) -> bool:
        """Whether it is to be linked to whichever issue gets its number."""
        return not self.uid and not self.on_github


class Comment(Stored):
    id: str = Field(default_factory=new_id)
    author: str
    at: str = Field(default_factory=clock.stamp)
    body: str
    # False for a GitHub user without write access.
    trusted: bool = True
    github_id: int = 0
    # GitHub will never take it, as when it is too long.
    refused: bool = False

    @property
    def unsent(self) -> bool:
        return not self.github_id and not self.refused


class Claim(Stored):
    id: str = Field(default_factory=new_id)
    uid: str
    owner: str
    clone: str
    since: str = Field(default_factory=clock.stamp)
    # A run's process, and the end of its lease. A person's claim has neither.
    pid: int = 0
    expires: str = ""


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

    @property
    def doubt(self) -> str:
        """Why a pass does not verify the work. Empty if it does."""
        return next((item.detail for item in self.items if item.name == ORIGINAL_TESTS and item.state != PASSED), "")


class Certificate(Stored):
    uid: str
    commit: str
    base: str
    base_commit: str
    at: str = Field(default_factory=clock.stamp)
    # None if the work was merged without its gate having run on that commit.
    gate: Optional[Gate] = None


class Conflict(Stored):
    """A field that two clones changed differently. The issue holds `kept`."""

    field: str
    kept: object
    other: object


class GitHubLink(Stored):
    number: int
    node_id: str = ""
    # Whether it was first written there, so that the numbers in its text are GitHub's.
    imported: bool = False
    # The shared fields as they were at the last sync, to merge against, and GitHub's time for them.
    synced: dict[str, Any] = {}
    updated_at: str = ""
    project_status: str = ""
    pull_request: int = 0
    merged_at: str = ""
    # Pull requests that its text lists as dependencies, and that are closed or merged.
    closed_pulls: list[int] = []
    # It was deleted on GitHub.
    gone: bool = False


class Issue(Stored):
    version: int = VERSION
    uid: str = Field(default_factory=new_id)
    number: int
    title: str
    type: str = "story"
    status: str = OPEN
    labels: list[str] = Field(default_factory=list)
    body: str = ""
    parent: str = ""
    dependencies: list[Dependency] = []
    comments: list[Comment] = []
    author: str = ""
    created_at: str = Field(default_factory=clock.stamp)
    activity_at: str = Field(default_factory=clock.stamp)
    closed_at: str = ""

    # These are handed to git, and may come from another clone, so none may look like an option.
    branch: str = Field(default="", pattern=r"^(?:(?:issue|epic)-[\w-]+)?$")
    base: str = Field(default="", pattern=r"^(?:[^-\s]\S*)?$")
    # The branch's empty first commit, and the latest commit that was seen on it.
    start: str = Field(default="", pattern=r"^[0-9a-f]*$")
    head: str = Field(default="", pattern=r"^[0-9a-f]*$")
    role: str = ""
    claim: Optional[Claim] = None
    # Completed by `run --merge`, which has yet to merge it.
    awaiting_merge: bool = False
    # The log of the run that gave up on it, until it is next claimed.
    set_aside: str = ""
    gate: Optional[Gate] = None
    certificate: Optional[Certificate] = None

    conflicts: list[Conflict] = []
    github: Optional[GitHubLink] = None
    # Written by someone without write access.
    outside: bool = False
    # The digest of the text that a maintainer approved.
    approved: str = ""
    # The issue that was filed because this one was stuck.
    escalation: str = ""
    # The stuck issue that this one was filed for.
    escalates: str = ""

    @property
    def is_checked(self) -> bool:
        """Whether its gate passed, and checked more than that the work is committed, by tests that can be trusted."""
        if self.gate is None or not self.gate.passed or self.gate.doubt:
            return False
        return any(item.state == PASSED and item.name != "committed" for item in self.gate.items)

    @property
    def effective_role(self) -> str:
        if self.role:
            return self.role
        for role in label_values(self.labels, _ROLE_LABEL):
            if role in ROLES:
                return role
        return _ROLE_FOR_TYPE.get(self.type, "engineer")

    @property
    def priority(self) -> int:
        written = label_values([label.lower() for label in self.labels], PRIORITY_LABEL)
        return min((int(number[:9]) for number in written if number.isdecimal()), default=_USUAL_PRIORITY)

    @property
    def text_digest(self) -> str:
        return hashlib.sha256(f"{self.title}\n{self.body}".encode("utf-8", "replace")).hexdigest()

    @property
    def vetted(self) -> bool:
        """Whether its text, as it now stands, comes from or is approved by someone with write access."""
        return not self.outside or self.approved == self.text_digest

    def branch_name(self) -> str:
        kind = "epic" if self.type == "epic" else "issue"
        slug = ""
        if self.vetted:  # a worker sees its branch's name, and must not see an outsider's words
            slug = _slug(self.title)
        return f"{kind}-{self.number}-{slug or self.uid[:6]}"
