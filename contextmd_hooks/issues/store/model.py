"""An issue as it is stored."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, Optional

from pydantic import Field

from ...core import clock
from .checklist import MERGE, PASSED, Certificate, Gate
from .comments import (
    QUESTION,
    REJECTION,
    REOPENING,
    Comment,
)
from .hand_ins import Change, Cost, HandIn
from .stored import OBJECT_ID, Stored, new_id

VERSION = 1
TYPES = ("story", "bug", "feature", "epic")

OPEN = "open"
IN_PROGRESS = "in_progress"
REVIEW = "review"
CLOSED = "closed"
STATUSES = (OPEN, IN_PROGRESS, REVIEW, CLOSED)

ENGINEER = "engineer"
REVIEWER = "reviewer"
ROLES = ("pm", "architect", ENGINEER, REVIEWER, "ux")
_ROLE_ORDER = ("pm", "ux", "architect", ENGINEER)
_ROLES_FOR_TYPE = {"epic": ("pm",), "feature": ("architect", ENGINEER)}

# What is typed for no assignee.
NOBODY = "none"

# The prefixes of labels that set a type or a role.
TYPE_LABEL = "type:"
_ROLE_LABEL = "role:"
# A number follows it. The lower, the sooner a run takes the issue.
PRIORITY_LABEL = "priority:p"
_USUAL_PRIORITY = 2
# An issue with either of these is never ready.
OPTIONAL_LABEL = "plan:optional"
GROUP_LABEL = "plan:group"

# The start of an issue branch's name. The group is the issue's number.
BRANCH = re.compile(r"(?:issue|epic)-(\d{1,9})(?:-|$)")
_MAX_SLUG_LENGTH = 40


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


class Claim(Stored):
    id: str = Field(default_factory=new_id)
    uid: str
    owner: str
    clone: str
    since: str = Field(default_factory=clock.stamp)
    # A run's process, and the end of its lease. A person's claim has neither.
    pid: int = 0
    expires: str = ""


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
    # Release 0.1.0 compares `synced` as a whole with its own four fields, so what else is synced is kept beside it.
    state_reason: str = ""
    assignees: list[str] = []
    # Our assignee as it was last taken from GitHub or offered to it. GitHub may have dropped it.
    assignee: str = ""
    # The changes of labels that GitHub dropped, as `+added` and `-removed`. They are not sent again.
    dropped_labels: list[str] = []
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
    # It was filed while its epic's pm was at work, so it stands or falls with that plan.
    is_part_of_plan: bool = False
    dependencies: list[Dependency] = []
    comments: list[Comment] = []
    author: str = ""
    assignee: str = ""
    created_at: str = Field(default_factory=clock.stamp)
    activity_at: str = Field(default_factory=clock.stamp)
    closed_at: str = ""
    # The same as `closed_at` if it was closed without its work. A flag would outlive a reopening by release 0.1.0.
    dropped_at: str = ""
    # For an epic: a digest of the children with which it last closed.
    closed_with: str = ""

    # These are handed to git, and may come from another clone, so none may look like an option.
    branch: str = Field(default="", pattern=r"^(?:(?:issue|epic)-[\w-]+)?$")
    base: str = Field(default="", pattern=r"^(?:[^-\s]\S*)?$")
    # The branch's empty first commit, and the latest commit that was seen on it.
    start: str = Field(default="", pattern=OBJECT_ID)
    head: str = Field(default="", pattern=OBJECT_ID)
    role: str = ""
    claim: Optional[Claim] = None
    # Completed by `run --merge`, which has yet to merge it.
    awaiting_merge: bool = False
    # The log of the run that gave up on it, until it is next claimed.
    set_aside: str = ""
    gate: Optional[Gate] = None
    certificate: Optional[Certificate] = None
    hand_ins: list[HandIn] = Field(default_factory=list)
    # As of the latest hand-in. Git may no longer have it once the branch is deleted.
    change: Optional[Change] = None
    costs: list[Cost] = Field(default_factory=list)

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
        if self.gate is None or not self.gate.passed or self.gate.doubt or self._doubt_of_the_hand_in:
            return False
        return any(item.state == PASSED and item.name not in ("committed", MERGE) for item in self.gate.items)

    @property
    def changed_tests(self) -> str:
        """Why its last gate passed only with changed tests. Empty if it did not."""
        return self.gate.changed_tests if self.gate else ""

    @property
    def doubt(self) -> str:
        """Why a person, and no run, is to merge what was handed in."""
        return self.changed_tests or self._doubt_of_the_hand_in

    @property
    def _doubt_of_the_hand_in(self) -> str:
        return self.hand_ins[-1].doubt if self.hand_ins else ""

    def hand_in_of(self, commit: str) -> HandIn | None:
        return next((hand_in for hand_in in reversed(self.hand_ins) if hand_in.commit == commit), None)

    @property
    def is_dropped(self) -> bool:
        return self.status == CLOSED and bool(self.dropped_at) and self.dropped_at == self.closed_at

    @property
    def rejections(self) -> list[Comment]:
        withdrawn = self._withdrawn_ids()
        return [comment for comment in self.comments if comment.kind == REJECTION and comment.id not in withdrawn]

    def _withdrawn_ids(self) -> set[str]:
        return {comment_id for comment in self.comments if comment.notice for comment_id in comment.notice.withdraws}

    @property
    def is_merged(self) -> bool:
        """Whether it has been merged, and is neither taken up nor sent back since."""
        if self.certificate is None or self.status in (IN_PROGRESS, REVIEW):
            return False
        reopening = self.standing(REOPENING)
        if reopening and reopening.commit == self.certificate.commit:
            return False
        return self.head in ("", self.certificate.commit) or not self.standing_notices

    @property
    def was_merged_though_rejected(self) -> bool:
        rejected = {comment.commit for comment in self.rejections}
        return self.certificate is not None and self.certificate.commit in rejected

    @property
    def standing_notices(self) -> list[Comment]:
        """Those that no hand-in has settled."""
        settled = {comment_id for hand_in in self.hand_ins for comment_id in hand_in.settles} | self._withdrawn_ids()
        return [comment for comment in self.comments if comment.notice and comment.id not in settled]

    def add_hand_in(self, hand_in: HandIn) -> None:
        """It settles what stands, except for a rejection that another of its roles is to mend."""
        other_roles = set(self.roles) - {hand_in.role}
        for comment in self.standing_notices:
            if comment.notice and comment.notice.role not in other_roles:
                hand_in.settles.append(comment.id)
        self.hand_ins.append(hand_in)

    def standing(self, kind: str) -> Comment | None:
        """The latest standing notice of a kind."""
        return next((comment for comment in reversed(self.standing_notices) if comment.kind == kind), None)

    @property
    def comments_by_the_team(self) -> int:
        return sum(comment.is_by_the_team for comment in self.comments)

    @property
    def open_question(self) -> Comment | None:
        if not self.comments or self.status != OPEN:
            return None
        for comment in self.standing_notices:
            question = comment.notice if comment.kind == QUESTION else None
            if question and self.comments_by_the_team <= question.comments_seen:
                return comment
        return None

    @property
    def roles(self) -> tuple[str, ...]:
        """Those that it goes through. Labels choose them, but a feature is always built in the end."""
        labelled = label_values(self.labels, _ROLE_LABEL)
        chosen = tuple(role for role in _ROLE_ORDER if role in labelled)
        if self.type == "feature" and chosen and ENGINEER not in chosen:
            return (*chosen, ENGINEER)
        if not chosen and REVIEWER in labelled and self.type != "feature":
            return (REVIEWER,)  # the review is the whole task; to review another role's work, a run has --review
        return chosen or _ROLES_FOR_TYPE.get(self.type, (ENGINEER,))

    @property
    def effective_role(self) -> str:
        return self.role or self.roles[0]

    def has_labels(self, wanted: Iterable[str]) -> bool:
        return {label.lower() for label in wanted} <= {label.lower() for label in self.labels}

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
