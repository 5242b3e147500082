"""Filling in the templates in `templates/`. HTML ones escape every value."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment

# In every page of ours, so that no other file is replaced.
GENERATOR_TAG = b'<meta name="generator" content="contextmd">'
_FOLDER = os.path.join(os.path.dirname(__file__), "templates")


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(template).render(**values)


def render_for_github(template: str, /, **values: object) -> str:
    """These templates have other delimiters, because GitHub has its own use for braces."""
    environment = _environment().overlay(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<=",
        variable_end_string="=>",
        comment_start_string="<#",
        comment_end_string="#>",
    )
    return environment.get_template(f"github/{template}").render(**values)


@functools.cache
def _environment() -> Environment:
    import jinja2  # slow to import, and most commands render nothing

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
