"""`context-md doctor`."""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

from ...claude import plugins, program
from ...claude.plugins import Plugin
from ...claude.rehearsal import HookRun, in_scratch_project
from ...core import clock, files, log, paths, saved_refs, shell, switches, text
from ...core.errors import Error
from ...core.git import Git
from ...core.settings import Settings
from ...session.events import status_command
from ..options import Command, claude_option, json_option
from ..output import project, show, show_json

_KEYWORDS = re.compile(rb"\b(?:ralph|ultrawork|cancelomc)\b")
_INSTALL_COMMAND = "context-md install"
# Lines after a finding's first start below its name.
_INDENT = " " * len("FAIL  ")
_WITHOUT_THE_MOD = f"\n{_INDENT}".join(
    [
        "Without it:",
        "- you type /clear after a wrap-up, unless context.auto_clear is true in tmux",
        "- the compaction point is worked out from a table",
        "- a compaction that fails ends the turn",
        "- there is no line above the prompt, and no notification",
        "- each tool step starts Python",
    ]
)
_DAY_SECONDS = 24 * 3600
_BYTES_WORTH_PRUNING = 50 * 2**20
# Enough of the rehearsal's context for the monitor to warn, and too little for a wrap-up.
_TOKENS_FOR_A_WARNING = 130_000


class Finding(NamedTuple):
    name: str
    ok: bool
    detail: str
    fix: str


def _passed(name: str, detail: str) -> Finding:
    return Finding(name, ok=True, detail=detail, fix="")


def _noted(name: str, detail: str, fix: str) -> Finding:
    return Finding(name, ok=True, detail=detail, fix=fix)


def _failed(name: str, detail: str, fix: str) -> Finding:
    return Finding(name, ok=False, detail=detail, fix=fix)


@click.command(cls=Command, example="context-md doctor")
@claude_option
@json_option
def doctor(claude: str, as_json: bool) -> int:
    """Check the installation. Each fault comes with its fix, and makes the exit code 1."""
    findings = [
        _check_python(),
        *_check_claude_code(claude),
        _check_settings(project()),
        *_check_hooks_are_on(project()),
        *_check_state_folder(),
        *_check_saved_work(project()),
        *_check_hooks_answer(),
        _check_recent_errors(),
    ]
    all_ok = all(finding.ok for finding in findings)

    if as_json:
        show_json({"ok": all_ok, "checks": [finding._asdict() for finding in findings]})
    else:
        for finding in findings:
            _show_finding(finding)
    return 0 if all_ok else 1


def _show_finding(finding: Finding) -> None:
    if not finding.ok:
        show(f"FAIL  {finding.name}: {finding.detail}", "red")
    elif finding.fix:
        show(f"note  {finding.name}: {finding.detail}", "yellow")
    else:
        show(f"ok    {finding.name}: {finding.detail}")
    if finding.fix:
        show(_INDENT + finding.fix)


def _check_python() -> Finding:
    hooks_python = _python_for_hooks()
    if not hooks_python:
        fix = "Put Python 3.9 or newer on PATH, or set CONTEXTMD_PYTHON."
        return _failed("Python", "the hooks will find none on PATH", fix)
    our_version = sys.version.split()[0]
    return _passed("Python", f"{our_version}; the hooks use {hooks_python}")


def _python_for_hooks() -> str | None:
    """In the order in which bin/launch.sh looks."""
    remembered = (files.read_text(paths.state_dir(".python")) or "").strip()
    chosen = os.environ.get("CONTEXTMD_PYTHON")
    if chosen:
        return chosen
    if os.path.exists(remembered):
        return remembered
    return shutil.which("python3") or shutil.which("python")


def _check_claude_code(claude: str) -> Iterator[Finding]:
    try:
        claude_path = program.find(claude)
        version = program.version(claude_path)
        yield _check_version(version)
        installed = plugins.installed(claude_path)
    except Error as error:
        yield _failed("Claude Code", error.fact, error.fix or program.UPDATE_COMMAND)
    except ValueError as error:
        yield _failed("Claude Code", str(error), program.UPDATE_COMMAND)
    else:
        ours = _check_our_plugin(installed)
        yield ours
        if ours.ok and not list(_check_hooks_are_on(project())):
            yield _check_mod(claude_path, version)
        yield _check_other_plugins(installed)


def _check_version(version: str) -> Finding:
    if program.is_supported(version):
        return _passed("Claude Code", version)
    return _failed("Claude Code", version, program.UPDATE_COMMAND)


def _check_our_plugin(installed: list[Plugin]) -> Finding:
    ours = [plugin for plugin in installed if plugin.is_contextmd]
    if not ours:
        return _failed("plugin", "not installed", _INSTALL_COMMAND)
    if not any(plugin.enabled for plugin in ours):
        return _failed("plugin", "installed but disabled", plugins.enable_command(plugins.OUR_ID))
    return _passed("plugin", "enabled")


def _check_mod(claude_path: str, version: str) -> Finding:
    """The hooks are complete without the mod, so its absence is no fault."""
    if not program.has_mods(version):
        return _noted("mod", f"not loaded, as this Claude Code has no mods. {_WITHOUT_THE_MOD}", program.UPDATE_COMMAND)
    try:
        status = program.answer_to(claude_path, "/contextmd:status")
    except Error as error:
        return _noted(
            "mod", f"not known, as no session could be started. {_WITHOUT_THE_MOD}", text.line(error.fact, 300)
        )
    if status_command.MOD_IS_LOADED in status:
        return _passed("mod", "loaded")
    fix = "Your organisation may refuse mods, or this one failed. `claude --debug` logs which."
    return _noted("mod", f"not loaded. {_WITHOUT_THE_MOD}", fix)


def _check_other_plugins(installed: list[Plugin]) -> Finding:
    others = [plugin for plugin in installed if plugin.enabled and not plugin.is_contextmd]
    clashing = [plugin.id for plugin in others if plugins.may_answer_prompts_with(plugin, _KEYWORDS)]
    if not clashing:
        return _passed("other plugins", "none answers the same keywords")
    fix = "; ".join(plugins.disable_command(plugin_id) for plugin_id in clashing)
    return _failed("other plugins", f"{', '.join(clashing)} also answers ralph: and the like", fix)


def _check_settings(root: str) -> Finding:
    problems = Settings(root).problems
    if not problems:
        return _passed("settings", "valid")
    detail = f"\n{_INDENT}".join(problems)
    return _failed("settings", detail, "Correct the file; see context-md config")


def _check_hooks_are_on(root: str) -> Iterator[Finding]:
    """Reports only faults."""
    if switches.hooks_are_disabled():
        yield _failed("hooks", "CONTEXTMD_DISABLE silences them", "unset CONTEXTMD_DISABLE")
    if plugins.all_hooks_are_disabled(root):
        setting = plugins.DISABLE_HOOKS_SETTING
        yield _failed("hooks", f"{setting} is on", f"Remove {setting} from Claude Code's settings.")
    if plugins.managed_settings_block_our_hooks():
        detail = f"the managed setting {plugins.MANAGED_HOOKS_SETTING} keeps them from running"
        yield _failed("hooks", detail, plugins.ASK_FOR_THE_PLUGIN)


def _check_state_folder() -> Iterator[Finding]:
    """Reports only a fault. If the folder is not there yet, the nearest one above it must be writable."""
    folder = paths.state_dir()
    while not os.path.exists(folder):
        folder = os.path.dirname(os.path.abspath(folder))
    is_writable = os.path.isdir(folder) and os.access(folder, os.W_OK)
    if not is_writable:
        yield _failed("state folder", f"{folder} cannot be written", "Set CONTEXTMD_STATE_DIR to a writable folder.")


def _check_saved_work(root: str) -> Iterator[Finding]:
    """Reports nothing if this project has no snapshot and no checkpoint."""
    git = Git.find(root)
    if git is None:
        return
    try:
        refs = saved_refs.read(git)
        size = saved_refs.size(git, refs)
    except Error as error:
        yield _noted("snapshots", f"their size is not known: {text.line(error.fact, 300)}", "git fsck")
        return
    detail = f"they and runs' checkpoints take {text.size(size)} in git"
    if size >= _BYTES_WORTH_PRUNING:
        yield _noted("snapshots", detail, "context-md handoff prune --snapshots")
    elif refs:
        yield _passed("snapshots", detail)


def _check_hooks_answer() -> list[Finding]:
    """Give each of the five executables work in a scratch project, and see that it answers."""
    try:
        shell.require()
    except Error as error:
        return [_failed("shell", error.fact, error.fix)]

    with tempfile.TemporaryDirectory(prefix="contextmd-doctor-") as folder:
        rehearsal = in_scratch_project(Path(folder).resolve())
        queue_file = Path(paths.project_queue(str(rehearsal.project)))
        queue_file.parent.mkdir()
        queue_file.write_text("a queued item")
        rehearsal.write_instructions("an instruction")
        rehearsal.record_reply("Working.", _TOKENS_FOR_A_WARNING)

        return [
            _check_answer(rehearsal.fire_start(), expected="a queued item"),
            _check_answer(rehearsal.fire_prompt("ralph: check the hooks"), expected="ralph started"),
            _check_answer(rehearsal.fire_tool_batch(), expected="context is left"),
            _check_answer(rehearsal.fire_subagent_start(), expected="an instruction"),
            _check_answer(rehearsal.fire_stop("Working."), expected="ralph 1/"),
        ]


def _check_answer(runs: list[HookRun], expected: str) -> Finding:
    run = runs[0]  # an event's later commands run the same executable with other flags
    if expected in run.to_user + run.to_model:
        return _passed(run.executable, f"answered {run.event} in {run.seconds * 1000:.0f} ms")
    output = run.stderr.strip()[-300:] or run.to_user or "no output"
    return _failed(run.executable, f"did not answer {run.event}: {output}", _INSTALL_COMMAND)


def _check_recent_errors() -> Finding:
    since = clock.stamp(time.time() - _DAY_SECONDS)
    lines = (files.read_text(log.path()) or "").split("\n")
    # An entry's first line starts with its time stamp, and stamps sort as text.
    recent = [line for line in lines if line[:1].isdigit() and line >= since]
    errors = [line for line in recent if " error: " in line]
    if not errors:
        return _passed("hook errors", "none in the last day")
    detail = f"{len(errors)} in the last day; the latest: {errors[-1][:300]}"
    return _failed("hook errors", detail, f"Read {log.path()}, and delete it once the cause is fixed.")
