"""The user's own words in a transcript row: a prompt, answers to questions, an approved plan or a refusal."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ..core.fastjson import mapping
from . import messages, transcript

# How a tool's result starts when the user has refused the call, or approved a plan.
REFUSAL = "The user doesn't want to proceed"
APPROVAL = "User has approved your plan"

_LONGEST_TEXT = 200_000
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]")


def request_in(row: dict[str, Any], is_request: Callable[[str], bool]) -> str:
    """The user's words in a row, if it holds any. `is_request` says which typed prompts count."""
    attachment = mapping(row.get("attachment"))
    if transcript.is_mid_turn_prompt(attachment):
        return _request(attachment, transcript.content_blocks(attachment.get("prompt")), is_request)
    if row.get("type") == "user":
        return _request(row, transcript.blocks(row), is_request)
    return ""


def result_text(block: dict[str, Any]) -> str:
    """The end of a tool's result, without terminal codes."""
    content = transcript.content_blocks(block.get("content"))
    text = "\n".join(transcript.texts(content))
    return _TERMINAL_CODE.sub("", text[-_LONGEST_TEXT:])


def _request(row: dict[str, Any], content: list[dict[str, Any]], is_request: Callable[[str], bool]) -> str:
    if transcript.from_machine(row):
        return ""

    result = mapping(row.get("toolUseResult"))
    answers = mapping(result.get("answers"))
    if "questions" in result and answers:
        return "\n".join(f"(Asked: {question}) {answer}" for question, answer in answers.items())
    if "plan" in result and any(result_text(block).startswith(APPROVAL) for block in content):
        return _approved_plan(result)
    reason = _reason_for_refusal(content)
    if reason is not None:
        return reason

    typed = _typed_text(content)
    command_name, _ = messages.slash_command(typed)
    if command_name in messages.BUILT_IN_COMMANDS or not is_request(typed):
        return ""
    return typed[:_LONGEST_TEXT]


def _approved_plan(result: dict[str, Any]) -> str:
    if result.get("filePath"):
        approval = f"(Approved the plan in {result['filePath']})"
    else:
        approval = f"(Approved the plan that follows.\n{result['plan']})"
    return approval[:_LONGEST_TEXT]


def _reason_for_refusal(content: list[dict[str, Any]]) -> str | None:
    """What the user said on refusing a tool call, which may be nothing. None if no call was refused."""
    for block in content:
        if not block.get("is_error"):
            continue
        output = result_text(block)
        if output.startswith(REFUSAL):
            return output.partition("the user said:")[2].strip()
    return None


def _typed_text(content: list[dict[str, Any]]) -> str:
    parts = [messages.as_typed(part) for part in transcript.texts(content)]
    own_parts = [part for part in parts if part and not messages.is_machine_text(part)]
    return "\n".join(own_parts)
