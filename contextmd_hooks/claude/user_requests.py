"""The user's own words in a transcript row: a prompt, answers to questions, an approval or a refusal."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ..core.fastjson import mapping
from . import messages, transcript

# How a tool's result starts when the user has refused the call, or approved a plan.
REFUSAL = "The user doesn't want to proceed"
_APPROVAL = "User has approved your plan"
# Claude Code ends with this the prompt that it makes of an approved plan.
_AFTER_A_PLAN = "\nIf you need specific details from before exiting plan mode"
# What Claude Code itself puts beside a tool's result.
_OWN_TEXT = re.compile(r"Tool loaded\.$|\[Image[ :]|<([\w-]+)>.*</\1>$", re.DOTALL)

_LONGEST_OUTPUT = 200_000
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]")


def typed(content: list[dict[str, Any]], is_request: Callable[[str], bool]) -> str:
    """A prompt, as it was typed. Empty if it is none of the user's, or `is_request` says that it does not count."""
    parts = [messages.as_typed(part) for part in transcript.texts(content)]
    words = "\n".join(part for part in parts if part and not messages.is_machine_text(part))
    words = words.rpartition(_AFTER_A_PLAN)[0].rstrip() or words
    command_name, _ = messages.slash_command(words)
    if command_name in messages.BUILT_IN_COMMANDS or not is_request(words):
        return ""
    return words


def beside_results(row: dict[str, Any]) -> str:
    """What the user said in a row of tool results. Words that go with a Yes to a permission follow the result."""
    if transcript.from_machine(row):
        return ""
    content = transcript.blocks(row)
    added = [part.strip() for part in transcript.texts(content)]
    own_words = [part for part in added if not messages.is_machine_text(part) and not _OWN_TEXT.match(part)]
    in_result = _in_result(content, mapping(row.get("toolUseResult")))
    return "\n".join([in_result, *own_words]).strip()


def result_text(block: dict[str, Any]) -> str:
    """The end of a tool's result, without terminal codes."""
    return _TERMINAL_CODE.sub("", _whole_result(block)[-_LONGEST_OUTPUT:])


def is_approval(block: dict[str, Any]) -> bool:
    return _whole_result(block).startswith(_APPROVAL)


def _whole_result(block: dict[str, Any]) -> str:
    return "\n".join(transcript.texts(transcript.content_blocks(block.get("content"))))


def _in_result(content: list[dict[str, Any]], details: dict[str, Any]) -> str:
    answers = mapping(details.get("answers"))
    if "questions" in details and answers:
        return "\n".join(f"(Asked: {question}) {answer}" for question, answer in answers.items())
    if "plan" in details and any(map(is_approval, content)):
        place = f"in {details['filePath']}" if details.get("filePath") else "above"
        return f"(Approved the plan {place})"
    for block in content:
        output = _whole_result(block) if block.get("is_error") else ""
        if output.startswith(REFUSAL):
            return output.partition("the user said:")[2].strip()
    return ""
