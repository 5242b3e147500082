"""What a run is about to do, for the user to read before leaving it alone."""

from __future__ import annotations

from typing import Any

from ..claude import command_line, host
from ..core import text
from ..core.fastjson import mapping
from ..core.git import Git
from .run import Run

EXAMPLE = '-- --permission-mode acceptEdits --allowedTools "Bash(git add:*)" "Bash(git commit:*)"'
_ALLOWING = ("--allowedTools", "--allowed-tools")


def facts(run: Run, work: list[str], checks: list[str]) -> dict[str, Any]:
    git, arguments = Git.find(run.start_dir), run.options.arguments
    modes = [
        mapping(layer.get("permissions")).get("defaultMode") for layer in host.settings(run.start_dir, "defaultMode")
    ]
    given = command_line.values_of("--permission-mode", arguments)
    if "--dangerously-skip-permissions" in arguments:
        given.append("bypassPermissions")
    return {
        "work": work,
        "mode": run.options.mode,
        "branch": (git.branch() or "(detached HEAD)") if git else None,
        "uncommitted": [path for _, path in git.changes()] if git else [],
        "checks": checks,
        "permission_mode": [*filter(None, modes), *given][-1] if given or any(modes) else "default",
        "permissions_given": bool(given) or any(word.partition("=")[0] in _ALLOWING for word in arguments),
        "max_sessions": run.options.max_sessions,
        "max_cost_usd": run.options.max_cost,
        "max_attempts": run.settings["executor.max_task_attempts"],
        "on_exit": run.settings["run.on_exit"] or None,
    }


def lines(plan: dict[str, Any]) -> list[str]:
    def some(names: list[str], limit: int) -> list[str]:
        more = [f"and {len(names) - limit} more"] if len(names) > limit else []
        return [text.line(name, 200) for name in names[:limit]] + more

    rows = {
        "Work": "\n".join(some(plan["work"], 20)),
        "Mode": plan["mode"],
        "Branch": plan["branch"] or "none: not a git repository, so nothing can be undone",
        "Uncommitted": ", ".join(some(plan["uncommitted"], 10)) or "nothing",
        "Checks": "\n".join(plan["checks"]) or "none, so the work will be reported as unverified",
        "Permissions": plan["permission_mode"],
        "Limits": f"{plan['max_sessions']} sessions, ${plan['max_cost_usd']:g}, {plan['max_attempts']} attempts each",
        "On exit": plan["on_exit"],
    }
    if not plan["permissions_given"]:
        rows["Permissions"] += f"\nNone were given, and nobody will be there to approve a tool. Try:\n{EXAMPLE}"
    return [f"{name + ':':<13}{value}".replace("\n", "\n" + " " * 13) for name, value in rows.items() if value]
