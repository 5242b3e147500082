"""Adding an issue's number to a commit message. It does no I/O, and works on bytes so that any encoding is kept."""

from __future__ import annotations

import re

# Git finds a fixup's target by its subject, and a lone sign-off is not a subject.
_LEFT_ALONE = (b"fixup!", b"squash!", b"amend!", b"Signed-off-by:")


def with_issue_number(message: bytes, number: int, comment_mark: bytes, keeps_comments: bool) -> bytes:
    """The message with ` (#N)` after its subject. It is unchanged if it is empty, or already names the issue."""
    lines = message.splitlines(keepends=True)
    kept = _kept_lines(lines, comment_mark, keeps_comments)
    if not kept:
        return message

    subject = lines[kept[0]]
    mention = re.compile(rb"#%d(?!\d)" % number)
    if subject.startswith(_LEFT_ALONE) or any(mention.search(lines[index]) for index in kept):
        return message

    line_ending = b"\r\n" if subject.endswith(b"\r\n") else b"\n"
    lines[kept[0]] = subject.rstrip() + b" (#%d)" % number + line_ending
    return b"".join(lines)


def _kept_lines(lines: list[bytes], comment_mark: bytes, keeps_comments: bool) -> list[int]:
    """The indexes of the lines that have text, and that git will keep."""
    kept = []
    for index, line in enumerate(lines):
        is_comment = line.startswith(comment_mark)
        if is_comment and b" >8 " in line:
            break  # git drops all that follows its scissors line
        if is_comment and not keeps_comments:
            continue
        if line.strip():
            kept.append(index)
    return kept
