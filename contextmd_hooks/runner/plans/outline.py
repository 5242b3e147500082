"""What `run --plan` is about to do, for the user to read first."""

from __future__ import annotations

from ...core import text
from ...planning.plans import order
from .. import items
from ..preflight import Outline
from ..run import Run
from . import remarks
from .checklist import Checklist
from .keeper import Keeper, Request


def of(run: Run, keeper: Keeper, request: Request, checklist: Checklist | None) -> Outline:
    """`checklist` is None if the plan is to be written first."""
    checks = items.check_commands(run, keeper.file.name)
    commits = "each item is ticked and committed once its checks pass"
    if not request.commits or keeper.spans is None:
        commits = "each item is ticked once its checks pass, and nothing is committed"
    if checklist is None:
        about = [f"{keeper.file.name}, which a first session writes", commits]
        return Outline([f"Write {keeper.file.name}: {request.goal}"], checks, about)

    done = sum(item.done for item in checklist.plan.items)
    about = [f"{keeper.file.name}, with {done:,} of {text.plural(len(checklist.plan.items), 'item')} done", commits]
    about += remarks.about(checklist, checks)
    units = checklist.open_units()
    if len(units) > run.options.max_sessions:
        has_sections = request.per == order.ITEM and len({item.section for item in checklist.plan.items}) > 1
        advice = "raise --max-sessions" + (", or use --per section" if has_sections else "")
        about.append(f"it needs {len(units):,} sessions or more: {advice}")
    return Outline([unit.label for unit in units] or ["nothing is left to do"], checks, about)
