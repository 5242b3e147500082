"""The description of an issue's pull request."""

from __future__ import annotations

import re
import textwrap

from ...core import text
from ..rendering import render
from ..store import texts
from ..store.hand_ins import Review
from ..store.model import Issue
from ..store.stored import derived_id
from . import data
from .data import RemotePull

# A description may have 65,536 characters, and holds up to five such blocks.
_LONGEST_BLOCK = 8000
# GitHub does not wrap a code block.
_WIDTH = 100
# The start of a mention, or of a reference to an issue.
_LINK_START = re.compile(r"(?i)@(?=\w)|(?:#|\bGH-|/issues/|/pull/)(?=\d)")
_ZERO_WIDTH_SPACE = "\u200b"


def of(issue: Issue, github_number: int) -> str:
    """Its marker is a digest of the text, which later shows whether a person has edited it."""
    hand_in = issue.hand_ins[-1] if issue.hand_ins else None
    description = render(
        "pull-request.md",
        issue=issue,
        number=github_number,
        hand_in=hand_in,
        quoted=_quoted,
        judgements=_judgements,
    )
    description = texts.cleaned(description).strip()
    return data.with_marker(description, derived_id(description))


def is_as_we_wrote_it(pull: RemotePull) -> bool:
    return pull.marker == derived_id(pull.text)


def _judgements(review: Review) -> str:
    lines = []
    for criterion in review.criteria:
        verdict = "Met" if criterion.met else "NOT MET"
        lines.append(f"{verdict}: {criterion.text}")
        if criterion.evidence:
            lines.append(textwrap.indent(criterion.evidence, "    "))
    return "\n".join(lines)


def _quoted(words: str) -> str:
    """A model's words as a code block, in which they can neither link nor hide anything.

    A squash may copy the description into a commit message, where a code block means nothing. So mentions and
    references are broken as well.
    """
    unlinked = _LINK_START.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", words)
    wrapped = "\n".join(_wrapped(line) for line in unlinked.splitlines())
    content = re.sub("`{3,}", "'''", text.clip(wrapped, _LONGEST_BLOCK))  # these would end the block
    return f"```text\n{content}\n```"


def _wrapped(line: str) -> str:
    indent = "    " if line.startswith(" ") else ""
    return textwrap.fill(line, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
