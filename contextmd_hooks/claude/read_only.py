"""The command line of a session that can only read, and that answers in a given form."""

from __future__ import annotations

import json

from . import command_line

# These choose the model or the account. Any other of the user's arguments could add tools or instructions.
_PASSED_ON = ("--model", "--fallback-model", "--effort", "--settings", "--setting-sources")
# What a worker has saved to its memory must not reach the session.
VARIABLES = {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}


def arguments(given: list[str], model: str, schema: dict[str, object], readable_folder: str) -> list[str]:
    """`given` are the arguments of the sessions that do the work. An empty `model` leaves it to those."""
    options = {}
    for option in _PASSED_ON:
        values = command_line.values_of(option, given)
        if values:
            options[option] = values[-1]
    if model:
        options["--model"] = model
    options["--tools"] = "Read,Grep,Glob"
    options["--add-dir"] = readable_folder
    options["--json-schema"] = json.dumps(schema)

    words = ["--strict-mcp-config"]  # with no --mcp-config, this loads no server
    for option, value in options.items():
        words += [option, value]
    return words
