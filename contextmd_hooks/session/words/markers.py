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
_OTHER_QUESTION_MARKS = ("？", "؟", "?*")
_CLOSING_LINES = 15
_ASKING_THE_USER = (
    *("should ", "shall ", "may i ", "can i ", "could i ", "is it ok", "is that ok"),
    *("do you ", "would you ", "want me ", "question", "for the user", "for you:"),
)
_REQUEST_LINES = 3
_REQUESTS = (
    *("please confirm", "please provide", "please paste", "please tell me", "please choose"),
    *("let me know which", "let me know whether", "i need your", "i need you to", "ask the user"),
)
_NEXT_STEPS = "next steps"
_AROUND_A_LABEL = "#-*_ .:"
_CLAUSE_ENDS = ",;!(—–"
_NO_STEPS = ("none", "nothing", "n/a", "no steps remain", "nothing remains", "nothing left")
_THE_WHOLE_WORK = ("all", "the", "everything", "work", "task", "tasks", "tests", "checks", "is", "are")
_IS_DONE = ("done", "complete", "completed", "finished", "pass")
_AWAITING_AN_ANSWER = ("let me know", "tell me", "your answer", "your call", "your decision", "wait for you")


def claims_done(reply: str) -> bool:
    return _before_done(reply) is not None


def without_markers(reply: str) -> str:
    """The reply less a closing done marker, and its fence."""
    before = _before_done(reply)
    return reply if before is None else before


def in_plain_words(reply: str) -> str:
    """The reply for a person to read, with neither marker."""
    if not blocked_because(reply):
        return without_markers(reply).strip()
    before, _, after = _unfenced(reply).rpartition(_BLOCKED)
    return (before.rstrip("*_`") + after.lstrip(_WRAPPING + ".:")).strip()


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
    return bool(closing_question(reply) or blocked_because(reply))


def closing_question(reply: str) -> str:
    """The line of a question or a request that awaits the user's answer. Empty if the end of the reply has none."""
    last_line = reply.rstrip().rpartition("\n")[2]
    if _is_a_question(last_line):
        return last_line

    lines = _prose_lines(reply)[-_CLOSING_LINES:]
    for index in reversed(range(len(lines))):
        line = lines[index]
        question, words_after = _split_at_question_mark(line)
        if not question:
            continue
        sentence = question.rpartition(". ")[2]
        if _has_any(sentence, _ASKING_THE_USER) or _is_the_last_word(line, words_after, lines[index + 1 :]):
            return line
    return next((line for line in lines[-_REQUEST_LINES:] if _has_any(line, _REQUESTS)), "")


def lists_no_next_step(reply: str) -> bool:
    """Whether notes say that nothing is left, though they lack the marker."""
    lines = _next_steps(reply)
    if not lines or any(map(_is_in_a_list, lines[1:])):
        return False
    steps = ". ".join(lines).removeprefix("1.").replace(" - ", ".")
    for mark in _CLAUSE_ENDS:
        steps = steps.replace(mark, ".")
    answer, *remarks = [clause.strip(_AROUND_A_LABEL + ")") for clause in steps.split(".")]
    return answer in _NO_STEPS and all(_says_all_is_done(remark) for remark in remarks if remark)


def _says_all_is_done(remark: str) -> bool:
    """Strict, because a wrong yes drops unfinished work, and a wrong no costs one more context."""
    *subject, last_word = remark.split(" ")
    return last_word in _IS_DONE and all(word in _THE_WHOLE_WORK for word in subject)


def _next_steps(reply: str) -> list[str]:
    """The lines that follow the last such heading or label, in lower case."""
    lines = _prose_lines(reply.lower())
    for index in reversed(range(len(lines))):
        label, _, rest = lines[index].partition(":")
        if label.strip(_AROUND_A_LABEL) == _NEXT_STEPS:
            return [line for line in [rest.strip(_AROUND_A_LABEL), *lines[index + 1 :]] if line]
    return []


def _is_a_question(line: str) -> bool:
    """A mark inside brackets or quotation marks may be a mere doubt, so the line must then begin with a cue."""
    begins_with_a_cue = line.lower().lstrip("*_( ").startswith(_ASKING_THE_USER)
    question, words_after = _split_at_question_mark(line.rstrip('*_)"”') if begins_with_a_cue else line)
    return bool(question) and not words_after.strip(_WRAPPING)


def _split_at_question_mark(line: str) -> tuple[str, str]:
    """What comes before and after the line's last question mark. Both are empty if it has none."""
    line = line.rstrip("*_") + " "
    for mark in _OTHER_QUESTION_MARKS:
        line = line.replace(mark, "? ")
    question, _, words_after = line.rpartition("? ")
    if not question.strip() or _is_an_operator(question, words_after):
        return "", ""
    return question, words_after


def _is_an_operator(before: str, after: str) -> bool:
    """As in `x ? y : z` or `id = ?`. French puts a space before its question marks too."""
    is_in_backticks = before.count("`") % 2 == 1
    return before.endswith(" ") and (is_in_backticks or " : " in after or before.rstrip().endswith(("=", ",")))


def _is_the_last_word(line: str, words_after: str, lines_below: list[str]) -> bool:
    """Whether only its options follow a question, or a request to answer. One in the middle of a list is a note."""
    if _has_any(" ".join([words_after, *lines_below[-1:]]), _AWAITING_AN_ANSWER):
        return True
    is_an_aside = words_after.lstrip(_WRAPPING).startswith("(")
    if words_after.strip(_WRAPPING) and not is_an_aside:
        return False
    return not lines_below or (not _is_in_a_list(line) and all(map(_is_in_a_list, lines_below)))


def _prose_lines(reply: str) -> list[str]:
    """The lines that are not blank, quoted or in a code block."""
    lines = []
    is_code = False
    for line in reply.split("\n"):
        if line.lstrip().startswith(_FENCES):
            is_code = not is_code
        elif line.strip() and not is_code and not line.startswith(">"):
            lines.append(line.rstrip())
    return lines


def _has_any(words: str, phrases: tuple[str, ...]) -> bool:
    return any(phrase in f"{words.lower()} " for phrase in phrases)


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
    """A list, or the question that follows it."""
    return _is_in_a_list(line) or _is_a_question(line)


def _is_in_a_list(line: str) -> bool:
    """A list's item, or the indented rest of one."""
    label = line.partition(" ")[0]
    if label in ("", "-", "*", "+", "•") or line.startswith("\t"):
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
