"""Telling a background command that will end, such as a test run, from one that will not."""

from __future__ import annotations

# fmt: off
_ENDLESS = frozenset((
    "dev", "serve", "server", "runserver", "http.server", "uvicorn", "gunicorn", "flask", "nodemon", "start", "preview",
    "storybook", "up", "watch", "--watch", "--watchAll", "--reload", "--follow", "tail", "infinity",
))
# fmt: on


def runs_for_ever(command: str) -> bool:
    """A wrong guess loses nothing: the loop waits for the user, or sends the model back as it does otherwise."""
    return not _ENDLESS.isdisjoint(command.replace(":", " ").split())
