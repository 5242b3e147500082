"""The top-level command, and the one place where errors become messages and exit codes."""

from __future__ import annotations

import errno
import gc
import importlib
import io
import os
import sys

import click

from .. import __version__
from ..core.errors import Error, describe
from .options import Group, level

# Summaries stand here so that `--help` need not import any command.
COMMANDS = {
    "demo": ("setup.demo", "Play a scripted session through the real hooks."),
    "install": ("setup.install", "Register the plugin with Claude Code."),
    "uninstall": ("setup.install", "Remove the plugin from Claude Code."),
    "doctor": ("setup.doctor", "Check the installation."),
    "config": ("setup.config", "List, read or set settings."),
    "usage": ("sessions.usage", "Show how much of the context is left."),
    "handoff": ("sessions.handoff", "List, show and restore handoffs."),
    "loop": ("sessions.loop", "See and cancel loops."),
    "queue": ("sessions.queue", "Queue work for later sessions."),
    "run": ("sessions.run", "Run a task or the queue unattended."),
    "spawn": ("sessions.spawn", "Open Claude Code in a new tmux window."),
    "statusline": ("setup.statusline_setup", "Print the status line."),
    "init": ("issues.init", "Set a repository up for issues."),
    "issue": ("issues.issue", "Keep issues in git."),
    "validate": ("issues.validate", "Check an issue's text, readiness or Definition of Done."),
    "context": ("issues.context", "Write or show an issue's context file."),
    "subagent": ("issues.subagent", "Work on issues, each in its own worktree."),
    "sync": ("issues.sync", "Sync issues with the git remote and GitHub."),
    "status": ("issues.status", "Show issues, worktrees, loops, the queue and handoffs."),
    "cleanup": ("issues.cleanup", "Remove finished worktrees."),
    "archive": ("issues.cleanup", "Put an issue's worktree and files away."),
    "plan": ("planning.plan", "Read and edit .planning/ files safely."),
    "todo": ("planning.todo", "Keep todos in .planning/todos/."),
    "metrics": ("issues.metrics", "Measure the work, and learn from its failures."),
    "dashboard": ("issues.dashboard", "Watch the work live, or write it as a site."),
    "audit": ("issues.audit", "List and verify what happened to issues."),
}


class App(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name == "git-hook":
            from .issues.git_hook import git_hook

            return git_hook
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__package__}.{COMMANDS[cmd_name][0]}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=App, example="context-md demo", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="context-md %(version)s")
def app() -> None:
    """Long work in Claude Code that survives the context window."""


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    try:
        code = app.main(prog_name="context-md", standalone_mode=False) or 0
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        code = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    except Exception as error:
        if level() > 0 and not isinstance(error, Error):
            import traceback

            traceback.print_exc()
        click.echo(f"error: {_explain(error)}", err=True)
        code = 2
    gc.freeze()  # spares the exit a last walk over everything
    sys.exit(code)


def _explain(error: Exception) -> str:
    if isinstance(error, Error):
        return f"{error.fact}\n  {error.fix}" if error.fix else error.fact
    if not isinstance(error, OSError):
        return f"{describe(error)}\n  This is a bug in contextmd. The same command with -v shows where."
    if error.errno == errno.ENOENT and not error.filename and not _has_working_folder():
        return "The folder that you are in has been removed.\n  Change to another one."
    if error.errno in (errno.EROFS, errno.EPERM, errno.EACCES) and os.environ.get("CLAUDECODE"):
        hint = "If Claude Code's sandbox is on, add that folder to its sandbox.filesystem.allowWrite setting."
        return f"{describe(error)}\n  {hint}"
    return describe(error)


def _has_working_folder() -> bool:
    try:
        return bool(os.getcwd())
    except FileNotFoundError:
        return False
