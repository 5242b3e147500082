"""Telling a background command that will end, such as a test run, from one that will not."""

from __future__ import annotations

import re

# As in `jest --watch` and `npm run build:watch`.
_WATCHES = r"(?: --|:)(?:watch|watchAll|reload|follow)(?!\S)"
# These only look like a server, as do `pip install uvicorn`, `npm run build:dev` and `prisma migrate dev`.
_ENDS = (
    r" (?:install|add|i) | (?:build|test|seed):|[ :]migrate[ :]|\bvite build"
    r"| --(?:exit-code-from|abort-on-container-exit)"
)
_SERVES = (
    # A task runner's script, as in `npm run start:dev` and `docker compose -f dev.yml up`.
    r"\b(?:npm|pnpm|yarn|bun|deno|make|just|next|cargo|compose)\b.*[ :](?:dev|start|preview|watch|storybook|up)(?![^\s:])"
    r"|(?<![\w/.-])(?:serve|runserver|http\.server|uvicorn|gunicorn|nodemon|vite|sleep infinity|tail -[fF])(?!\S)"
    r"|\bflask .*\brun\b|\b(?:rails|hugo) server|\b(?:node|python3?) \S*\b(?:server|app)\.(?:[cm]?js|py)(?!\S)"
)
# The model's own description, as in "Start the API server in the background". It covers `go run .` and the like.
_TO_START_A_SERVER = (
    r"(?!.*\b(?:tests?|and|then|against|build)\b)(?:re)?(?:start|run|launch)\w* .*\bserver(?: (?:in|on|with|for) .*)?"
)


def runs_for_ever(command: str, purpose: str = "") -> bool:
    """In doubt it is taken to end. Then the loop only waits, and the user's next prompt takes it up again."""
    if purpose != command and re.fullmatch(_TO_START_A_SERVER, purpose, re.IGNORECASE):
        return True
    return any(map(_is_endless, re.split(r"[|;&\n]", command)))


def _is_endless(step: str) -> bool:
    if re.search(_WATCHES, step):
        return True
    return bool(re.search(_SERVES, step)) and not re.search(_ENDS, step)
