"""Telling a background command that will end, such as a test run, from one that will not."""

from __future__ import annotations

import re

_ENDLESS = (
    # A task runner's script, as in `npm run start:dev` and `docker compose -f dev.yml up`.
    r"\b(?:npm|pnpm|yarn|bun|deno|make|just|next|cargo|compose)\b[^|;&]*[ :](?:dev|start|preview|watch|storybook|up)(?![^\s:])"
    r"|(?<![\w/.-])(?:serve|runserver|http\.server|uvicorn|gunicorn|flask|nodemon|vite(?! build)|sleep infinity|tail -[fF])(?!\S)"
    r"|\b(?:rails|hugo) server|\b(?:node|python3?) \S*\b(?:server|app)\.(?:[cm]?js|py)(?!\S)"
    r"| --(?:watch|watchAll|reload|follow)(?!\S)"
)


def runs_for_ever(command: str) -> bool:
    """In doubt it is taken to end. Then the loop only waits, and the user's next prompt takes it up again."""
    return bool(re.search(_ENDLESS, command.strip()))
