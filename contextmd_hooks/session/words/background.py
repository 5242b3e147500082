"""Telling a background command that will end, such as a test run, from one that will not."""

from __future__ import annotations

import re

# As in `jest --watch` and `npm run build:watch`.
_WATCHES = r"(?: --|:)(?:watch|watchAll|reload|follow)(?!\S)"
# These only look like a server, as do `pip install uvicorn`, `npm run build:dev` and `prisma migrate dev`.
_ENDS = (
    r" (?:install|add|i) | (?:build|test|seed):|[ :]migrate[ :]|\bvite build"
    r"| --(?:exit-code-from|abort-on-container-exit|daemonize)|\b(?:compose|rails)\b.* (?:-d|--detach)(?!\S)"
)
_NODE = r"(?:node|tsx|bun)(?: --(?!test\b|check\b)[\w=.-]+)*"
# Where a program's name stands, unlike in `bundle update puma`.
_AS_A_PROGRAM = r"(?:^\s*(?:\w+=\S* )*|\b(?:npx(?: -\S+)*|exec|run|nohup|yarn|dlx) )"
_SERVES = (
    # A task runner's script, as in `npm run start:dev` and `docker compose -f dev.yml up`.
    r"\b(?:npm|pnpm|yarn|bun|deno|make|just|next|cargo|compose)\b.*[ :](?:dev|start|preview|watch|storybook|up)(?![^\s:])"
    r"|(?<![\w/.-])(?:serve|runserver|http\.server|uvicorn|gunicorn|nodemon|vite|sleep infinity|tail -[fF])(?!\S)"
    rf"|{_AS_A_PROGRAM}(?:(?:http|live|json|redis|webpack-dev)-server|hypercorn|daphne|puma|rackup|php -S)(?!\S)"
    r"|\b(?:flask|streamlit) (?:.* )?run\b|\bfastapi (?:dev|run)\b|\b(?:rails|hugo) s(?:erver)?\b"
    r"|\b(?:bootRun|spring-boot:run|phx\.server)\b"
    rf"|\b(?:{_NODE}|python3?(?: -u)?) \S*\b(?:(?:server|app)\.(?:[cm]?[jt]s|py)|bin/www)(?!\S)"
    # A package's entry point. With arguments it is more likely a tool.
    rf"|\b{_NODE} (?:\./?|(?:\./)?(?:src/|dist/)?(?:index|server|app)(?:\.[cm]?[jt]s)?)\s*(?:$|\d?>)"
)
# The model's own description, as in "Start the API server in the background". It covers `go run .` and the like.
_TO_START_A_SERVER = (
    r"(?!.*\b(?:tests|(?<!to )(?<!manually )test(?! server)|suite|and|then|against|build)\b)"
    r"(?:(?:re)?(?:start|launch|boot(?!strap)|spin)\w* {0}(?:server|app|application|api|backend)|run\w* {0}server)"
    r"(?: (?:in|on|at|with|for|to|so|locally)\b.*| \(.*)?\.?"
).format(r"(?:(?!(?:in|on|to|for|from|of|with|\S*(?:build|test|compil|check|deploy)ing) )\S+ )*")
# As in `node -e "app.listen(3000)"`, unless the script also stops.
_LISTENS = r"(?s)(?!.*\b(?:close|exit|shutdown)\().*\s(?:-[ec]|--eval)\s.*\.(?:listen|serve_forever)\("
_AMPERSAND = r"(?<![&>|])&(?![&>])"
# The folder of an installed program, as in `.venv/bin/uvicorn` and `node_modules/.bin/vite`.
_BIN_FOLDER = r"^(\s*(?:(?:\w+=\S*|nohup|exec) )*)[^\s=]*/\.?bin/"


def runs_for_ever(command: str, purpose: str = "") -> bool:
    """In doubt it is taken to end. Then the loop only waits, and the user's next prompt takes it up again."""
    if purpose != command and re.fullmatch(_TO_START_A_SERVER, purpose, re.IGNORECASE):
        return True
    awaited = _awaited_part(command)
    return bool(re.match(_LISTENS, awaited)) or any(map(_is_endless, re.split(r"[|;&\n]", awaited)))


def _awaited_part(command: str) -> str:
    """The shell does not wait for the server in `node . & npm test`."""
    last = re.split(_AMPERSAND, command)[-1]
    return command if not last.strip() or re.search(r"\b(?:wait|fg)(?![\w-])", last) else last


def _is_endless(step: str) -> bool:
    if re.search(_WATCHES, step):
        return True
    step = re.sub(_BIN_FOLDER, r"\1", step)
    return bool(re.search(_SERVES, step)) and not re.search(_ENDS, step)
