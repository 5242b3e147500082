"""Telling a background command that will end, such as a test run, from one that will not."""

from __future__ import annotations

import re

_ENDLESS = (
    r"\b(?:npm|pnpm|yarn|bun|deno|make|just|next|vite|cargo|hugo|mkdocs|rails|compose)(?: run| task)?"
    r" (?:dev|start|serve|server|preview|watch|storybook|up)(?!\S)"
    r"|(?<![\w/.-])(?:runserver|http\.server|uvicorn|gunicorn|nodemon|flask run|sleep infinity|tail -[fF]|vite$)(?!\S)"
    r"|(?:node|python3?) \S*\b(?:server|app)\.\w+$"
    r"| --(?:watch|watchAll|reload|follow)(?!\S)"
)


def runs_for_ever(command: str) -> bool:
    """In doubt it is taken to end. Then the loop only waits, and the user's next prompt takes it up again."""
    return bool(re.search(_ENDLESS, command.strip()))
