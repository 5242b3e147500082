"""What the end of a reply says: that the work is done, that it is blocked, or that it awaits an answer.

Every Stop passes through here, so it does without `re`.
"""

from __future__ import annotations

_DONE = "CONTEXTMD_DONE"
_BLOCKED = "CONTEXTMD_BLOCKED"
# The Markdown that models wrap around a marker.
_WRAPPING = "*_` \t\r"
_FENCES = ("```", "~~~")
_SENTENCE_ENDS = (".", "!", "。")
_NOT_SENTENCE_ENDS = ("..", "e.g.", "i.e.")


def claims_done(reply: str) -> bool:
    return _before_done(reply) is not None


def without_markers(reply: str) -> str:
    """The reply less a closing done marker, and its fence."""
    before = _before_done(reply)
    return reply if before is None else before


def blocked_because(reply: str) -> str:
    """The reason that the model gives for being blocked. Empty if it does not say that it is."""
    # A claim of done closes the reply, so of the two it is the later.
    if _BLOCKED not in reply or claims_done(reply):
        return ""
    lines = _unfenced(reply).split("\n")
    for index in reversed(range(len(lines))):
        lead, marker, rest = lines[index].partition(_BLOCKED)
        stray_words, _, reason = rest.partition(":")
        if marker and _begins_a_sentence(lead) and not stray_words.strip(_WRAPPING + "."):
            return _whole_reason(reason.strip(_WRAPPING), lines[index + 1 :])
    return ""


def mentions_being_blocked(reply: str) -> bool:
    """Also true of a marker that is not heard, because it is out of place."""
    return _BLOCKED in reply


def needs_the_user(reply: str) -> bool:
    asks_a_question = reply.rstrip().rstrip("*_").endswith("?")
    return asks_a_question or bool(blocked_because(reply))


def _before_done(reply: str) -> str | None:
    """All that comes before a closing done marker. None if the reply does not close with one."""
    if _DONE not in reply:
        return None
    earlier_lines, newline, last_line = _unfenced(reply).rpartition("\n")
    lead, marker, rest = last_line.rpartition(_DONE)
    if not marker or rest.strip(_WRAPPING + ".!") or not _begins_a_sentence(lead):
        return None
    return (earlier_lines + newline + lead.rstrip("*_`")).rstrip()


def _begins_a_sentence(lead: str) -> bool:
    """Whether a marker that follows `lead` on its line is said, and is no part of a sentence or a quotation."""
    if not lead.strip(_WRAPPING):
        return True
    lead = lead.rstrip("*_`").strip()
    is_quoted = lead.startswith(">") or lead.count("`") % 2 or lead.count('"') % 2 or lead.count("“") > lead.count("”")
    sentence = lead.rstrip(_WRAPPING)
    if is_quoted or sentence.rstrip(".").isdigit():
        return False
    return sentence.endswith(_SENTENCE_ENDS) and not sentence.endswith(_NOT_SENTENCE_ENDS)


def _whole_reason(start: str, lines_below: list[str]) -> str:
    """Empty if the reply goes on to something else, since the model has then moved past the marker."""
    below = [line.rstrip() for line in lines_below if line.strip()]
    # After a bare marker, the reason starts on the next line.
    further_lines = below if start else below[1:]
    if not all(_continues_a_reason(line) for line in further_lines):
        return ""
    return "\n".join([start, *below]).strip() or "no reason given"


def _continues_a_reason(line: str) -> bool:
    """A list's item, the indented rest of one, or the question that follows the list."""
    label = line.partition(" ")[0]
    if label in ("", "-", "*", "+", "•") or line.startswith("\t") or line.rstrip("*_").endswith("?"):
        return True
    number = label.strip("*(")
    return number.endswith((".", ")")) and (number[:-1].isdigit() or len(number) == 2)


def _unfenced(reply: str) -> str:
    """The reply, less a closing code fence that holds a marker and nothing else."""
    reply = reply.rstrip()
    body, _, last_line = reply.rpartition("\n")
    fence = last_line.strip()
    if not fence.startswith(_FENCES) or fence.strip("`~"):
        return reply
    before, opening, block = body.rpartition(fence)
    content = block.partition("\n")[2].strip()
    is_a_marker = content.strip(_WRAPPING + ".!") == _DONE or content.startswith(_BLOCKED)
    return before + content if opening and is_a_marker else reply
