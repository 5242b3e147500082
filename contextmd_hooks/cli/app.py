"""The top-level command, and the one place where errors become messages and exit codes."""

from __future__ import annotations

import errno
import gc
import importlib
import io
import os
import sys
from typing import NamedTuple

import click

from .. import __version__
from ..claude import sandbox
from ..core import files
from ..core.errors import Error, describe, lacking_library
from . import code_pages
from .options import Group, level

_EXIT_ERROR = 2
_EXIT_INTERRUPTED = 130
_EXAMPLE = """context-md run "port the ledger" --until "pytest -q" \\
      -- --permission-mode acceptEdits --allowedTools Bash"""


class Listing(NamedTuple):
    # The module below cli/ that holds a function with the command's name.
    module: str
    summary: str


# The commands by job, as `--help` shows them. Summaries stand here so that it need not import any command.
JOBS = {
    "Leave a task, and come back to it": {
        "run": Listing("sessions.run", "Run a task, a plan or the queue unattended."),
        "runs": Listing("sessions.runs", "Read a run's report. Watch, steer or undo the run."),
        "status": Listing("issues.status", "Show what is running, and what waits for you."),
        "loop": Listing("sessions.loop", "See and cancel loops."),
        "handoff": Listing("sessions.handoff", "List, show, search, restore and prune handoffs."),
        "queue": Listing("sessions.queue", "Queue work for later sessions."),
        "usage": Listing("sessions.usage", "Show how much of the context is left."),
        "spawn": Listing("sessions.spawn", "Open Claude Code in a new tmux window."),
    },
    "Try it and set it up": {
        "demo": Listing("setup.demo", "See it work, with no account."),
        "install": Listing("setup.install", "Register the plugin with Claude Code."),
        "uninstall": Listing("setup.install", "Remove the plugin from Claude Code."),
        "doctor": Listing("setup.doctor", "Check the installation."),
        "config": Listing("setup.config", "List, read or set settings."),
        "statusline": Listing("sessions.statusline_command", "Print the status line."),
    },
    "Keep issues in git": {
        "init": Listing("issues.init", "Set a repository up for issues."),
        "issue": Listing("issues.issue", "Write, list, review and merge issues."),
        "subagent": Listing("issues.subagent", "Work on issues, each in its own worktree."),
        "validate": Listing("issues.validate", "Check an issue's text, readiness or Definition of Done."),
        "context": Listing("issues.context", "Write or show an issue's context file."),
        "sync": Listing("issues.sync", "Sync issues with the git remote and GitHub."),
        "cleanup": Listing("issues.cleanup", "Remove finished worktrees."),
        "archive": Listing("issues.cleanup", "Put an issue's worktree and files away."),
        "dashboard": Listing("issues.dashboard", "Watch the work live, or write it as a site."),
        "metrics": Listing("issues.metrics", "Measure the work, and learn from its failures."),
        "audit": Listing("issues.audit", "List and verify what happened to issues."),
    },
    "Edit planning files": {
        "plan": Listing("planning.plan", "Show a plan's items, and edit .planning/ files safely."),
        "todo": Listing("planning.todo", "Keep todos in .planning/todos/."),
    },
}
COMMANDS = {name: listing for commands in JOBS.values() for name, listing in commands.items()}


class App(Group):
    """Imports a command only when it is run, as some need libraries that are slow to load."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name == "git-hook":  # only git calls it, so it is not listed
            return _import_command("issues.git_hook", "git_hook")
        if cmd_name not in COMMANDS:
            return None
        return _import_command(COMMANDS[cmd_name].module, cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))  # so that the summaries of all the sections line up
        for job, commands in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), listing.summary) for name, listing in commands.items()])


def _import_command(module_name: str, function_name: str) -> click.Command:
    module = importlib.import_module(f"{__package__}.{module_name}")
    command: click.Command = getattr(module, function_name)
    return command


@click.group(cls=App, example=_EXAMPLE, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="context-md %(version)s")
def app() -> None:
    """Type one task and leave. It comes back finished and checked.

    New here? `context-md demo` shows it in a few seconds.
    """


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    files.choose_encoding = code_pages.choose
    code = _run_command()
    gc.freeze()  # spares the exit a last walk over every object
    sys.exit(code)


def _run_command() -> int:
    try:
        code = app.main(prog_name="context-md", standalone_mode=False) or 0
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        return _EXIT_INTERRUPTED
    except BrokenPipeError:
        # The reader has gone. Python flushes once more at exit, and that must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        _report(error)
        return _EXIT_ERROR
    return code


def _report(error: Exception) -> None:
    if level() > 0 and not isinstance(error, Error):
        import traceback  # slow to load, and rarely needed

        traceback.print_exc()

    explained = _explain(error)
    message = f"error: {explained.fact}"
    if explained.fix:
        message += f"\n  {explained.fix}"
    click.echo(message, err=True)


def _explain(error: Exception) -> Error:
    """Any exception as a fact, with a fix if one is known."""
    if isinstance(error, Error):
        return error
    if isinstance(error, ModuleNotFoundError):
        return lacking_library(error)
    if not isinstance(error, OSError):
        return Error(describe(error), "This is a bug in contextmd. The same command with -v shows where.")
    if error.errno == errno.ENOENT and not error.filename and not _has_working_folder():
        return Error("The folder that you are in has been removed.", "Change to another one.")
    if sandbox.may_have_caused(error):
        return Error(describe(error), sandbox.ALLOW_THE_FOLDER)
    return Error(describe(error))


def _has_working_folder() -> bool:
    try:
        return bool(os.getcwd())
    except FileNotFoundError:
        return False
