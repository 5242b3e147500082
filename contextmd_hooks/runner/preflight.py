"""What a run is about to do, for the user to read before leaving it alone."""

from __future__ import annotations

import re
import subprocess
from typing import NamedTuple

from ..claude import tool_approval
from ..core import clock, shell, text
from ..core.git import Git
from .run import Run

WORK_LINES_SHOWN = 20
_PATHS_SHOWN = 10
_NAME_WIDTH = 13
# A command's first word, if it is a bare name. A path may be a script that the task is to write.
_PROGRAM = re.compile(r"\s*(\w[\w.+-]*)(?:\s|$)")


class Outline(NamedTuple):
    """What a source of work would do, and the commands that would check it."""

    work: list[str]
    checks: list[str]
    # Lines about the plan that the work comes from.
    about_the_plan: list[str] = []


class Plan(NamedTuple):
    """These are the fields of `run --dry-run --json`."""

    work: list[str]
    mode: str
    branch: str | None
    uncommitted: list[str]
    checks: list[str]
    permission_mode: str
    permissions_given: bool
    max_sessions: int
    max_cost_usd: float
    max_attempts: int
    on_exit: str | None
    review: bool
    max_seconds: float | None
    plan: list[str]
    # The programs that the checks begin with, and that are not on PATH.
    missing_programs: list[str]


def plan(run: Run, outline: Outline) -> Plan:
    branch = None
    uncommitted = []
    git = Git.find(run.start_dir)
    if git:
        branch = git.branch() or "(detached HEAD)"
        uncommitted = [path for _, path in git.changes()]

    return Plan(
        work=outline.work,
        mode=run.options.mode,
        branch=branch,
        uncommitted=uncommitted,
        checks=outline.checks,
        permission_mode=tool_approval.permission_mode(run.start_dir, run.options.arguments),
        permissions_given=tool_approval.is_given(run.options.arguments),
        max_sessions=run.options.max_sessions,
        max_cost_usd=run.options.max_cost,
        max_attempts=run.settings["executor.max_task_attempts"],
        on_exit=run.settings["run.on_exit"] or None,
        review=run.options.review,
        max_seconds=run.options.max_time,
        plan=outline.about_the_plan,
        missing_programs=_missing_programs(outline.checks),
    )


def _missing_programs(commands: list[str]) -> list[str]:
    """The shell is asked, since it also knows its own commands, such as `cd`."""
    programs = dict.fromkeys(match[1] for match in map(_PROGRAM.match, commands) if match)
    missing = []
    for program in programs:
        done = subprocess.run([shell.bash(), "-c", 'command -v "$0"', program], capture_output=True, check=False)
        if done.returncode:
            missing.append(program)
    return missing


def describe(plan: Plan, in_full: bool) -> str:
    rows = {
        "Plan": "\n".join(plan.plan),
        "Work": "\n".join(_first_few(plan.work, len(plan.work) if in_full else WORK_LINES_SHOWN)),
        "Mode": plan.mode,
        "Branch": plan.branch or "none: not a git repository, so nothing can be undone",
        "Uncommitted": ", ".join(_first_few(plan.uncommitted, _PATHS_SHOWN)) or "nothing",
        "Checks": "\n".join(plan.checks) or "none, so the work will be reported as unverified",
        "Warning": "\n".join(f"{name} is not on PATH, so its check cannot pass" for name in plan.missing_programs),
        "Review": "a fresh session reads each finished item" if plan.review else "",
        "Permissions": _permissions(plan),
        "Limits": _limits(plan),
        "On exit": plan.on_exit,
    }
    return "\n".join(_row(name, value) for name, value in rows.items() if value)


def _first_few(names: list[str], limit: int) -> list[str]:
    shown = [text.line(name, 200) for name in names[:limit]]
    if len(names) > limit:
        shown.append(f"and {len(names) - limit} more")
    return shown


def _limits(plan: Plan) -> str:
    limits = [f"{plan.max_sessions} sessions", f"${plan.max_cost_usd:g}"]
    if plan.max_seconds:
        limits.append(clock.length(plan.max_seconds))
    return ", ".join([*limits, f"{plan.max_attempts} attempts each"])


def _permissions(plan: Plan) -> str:
    if plan.permissions_given:
        return plan.permission_mode
    warning = "None were given, and nobody will be there to approve a tool. Try:"
    return f"{plan.permission_mode}\n{warning}\n-- {tool_approval.EXAMPLE_ARGUMENTS}"


def _row(name: str, value: str) -> str:
    label = f"{name}:".ljust(_NAME_WIDTH)
    return label + value.replace("\n", "\n" + " " * _NAME_WIDTH)
