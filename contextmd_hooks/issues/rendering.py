"""The templates in `templates/`. HTML ones escape every value."""

from __future__ import annotations

import os

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

FOLDER = os.path.join(os.path.dirname(__file__), "templates")
_TEMPLATES = Environment(
    loader=FileSystemLoader(FOLDER),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render(template: str, /, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(**values)


def render_for_github(template: str, /, **values: object) -> str:
    """With other delimiters, since GitHub has its own use for braces."""
    other = _TEMPLATES.overlay("<%", "%>", "<=", "=>", "<#", "#>")
    return other.get_template(f"github/{template}").render(**values)
