"""`context-md doctor`."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import click

from ...claude import host
from ...claude.program import PLUGIN, call, find
from ...claude.rehearsal import Rehearsal
from ...core import clock, files, log, paths, switches
from ...core.errors import Error
from ...core.fastjson import objects
from ...core.settings import Settings
from ..options import Command, claude_option, json_option
from ..output import project, show, show_json

_OLDEST_HOST = (2, 1, 240)
_EVENTS: dict[str, dict[str, object]] = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "ralph: check the hooks"},
    "PostToolBatch": {},
    "SubagentStart": {"agent_type": "Explore"},
    "Stop": {"last_assistant_message": "Working."},
}
# Each hook is given work, and must answer it.
_EXPECTED = {
    ("SessionStart", "session-start-queue"): "a queued item",
    ("UserPromptSubmit", "detect-handoff"): "ralph started",
    ("PostToolBatch", "context-monitor"): "context is left",
    ("SubagentStart", "inject-claude-md --part 1"): "an instruction",
    ("Stop", "persistent-mode --every-stop"): "ralph 1/",
}


@dataclass
class Finding:
    name: str
    ok: bool
    detail: str
    fix: str = ""


@click.command(cls=Command, example="context-md doctor")
@claude_option
@json_option
def doctor(claude: str, as_json: bool) -> int:
    """Check the installation. Each fault comes with its fix, and makes the exit code 1."""
    findings = [_python(), *_host(claude), *_settings(project()), *_hooks(), _recent_errors()]
    for finding in findings:
        finding.fix = "" if finding.ok else finding.fix
    if as_json:
        show_json({"ok": all(f.ok for f in findings), "checks": [asdict(f) for f in findings]})
    for finding in () if as_json else findings:
        show(f"{'ok  ' if finding.ok else 'FAIL'}  {finding.name}: {finding.detail}", None if finding.ok else "red")
        if finding.fix:
            show(f"      {finding.fix}")
    return 0 if all(finding.ok for finding in findings) else 1


def _python() -> Finding:
    remembered = (files.read_text(paths.state_dir(".python")) or "").strip()
    found = os.environ.get("CONTEXTMD_PYTHON") or (remembered if os.path.exists(remembered) else "")
    found = found or shutil.which("python3") or shutil.which("python") or ""
    detail = f"{sys.version.split()[0]}; the hooks use {found}" if found else "the hooks will find none on PATH"
    return Finding("Python", bool(found), detail, "Put Python 3.9 or newer on PATH, or set CONTEXTMD_PYTHON.")


def _host(claude: str) -> Iterator[Finding]:
    try:
        program = find(claude)
        version = call(program, "--version").strip()
        numbers = tuple(map(int, re.findall(r"\d+", version)[:3]))
        yield Finding("Claude Code", numbers >= _OLDEST_HOST, version, "claude update")
        plugins = objects(json.loads(call(program, "plugin", "list", "--json")))
    except (Error, ValueError) as error:
        yield Finding(
            "Claude Code", False, getattr(error, "fact", str(error)), getattr(error, "fix", "") or "claude update"
        )
        return
    ours = [plugin for plugin in plugins if str(plugin.get("id")).startswith("contextmd@")]
    enabled = any(plugin.get("enabled") for plugin in ours)
    detail = "enabled" if enabled else "installed but disabled" if ours else "not installed"
    yield Finding("plugin", enabled, detail, f"claude plugin enable {PLUGIN}" if ours else "context-md install")
    rivals = [str(p.get("id")) for p in plugins if p not in ours and p.get("enabled") and _answers_keywords(p)]
    detail = f"{', '.join(rivals)} also answers ralph: and the like" if rivals else "none answers the same keywords"
    yield Finding("other plugins", not rivals, detail, "; ".join(f"claude plugin disable {name}" for name in rivals))


def _answers_keywords(plugin: dict[str, Any]) -> bool:
    folder = str(plugin.get("installPath") or "")
    hooked = mentions = False
    for root, folders, names in islice(os.walk(folder) if os.path.isabs(folder) else (), 300):
        folders[:] = [name for name in folders if name not in ("node_modules", ".git", "tests", "docs")]
        for path in (os.path.join(root, name) for name in names):
            if path.endswith((".json", ".js", ".mjs", ".cjs", ".ts", ".py", ".sh")) and 0 < files.size(path) < 2**20:
                content = files.read_bytes(path) or b""
                hooked = hooked or (path.endswith(".json") and b'"UserPromptSubmit"' in content)
                mentions = mentions or bool(re.search(rb"\b(?:ralph|ultrawork|cancelomc)\b", content))
                if hooked and mentions:
                    return True
    return False


def _settings(root: str) -> Iterator[Finding]:
    problems = Settings(root).problems
    yield Finding(
        "settings", not problems, "\n      ".join(problems) or "valid", "Correct the file; see context-md config"
    )
    if switches.hooks_are_disabled():
        yield Finding("hooks", False, "CONTEXTMD_DISABLE silences them", "unset CONTEXTMD_DISABLE")
    layers = host.settings(root, "disableAllHooks")
    if layers and layers[-1].get("disableAllHooks"):
        yield Finding("hooks", False, "disableAllHooks is on", "Remove disableAllHooks from Claude Code's settings.")
    state = paths.state_dir()
    while not os.path.exists(state):
        state = os.path.dirname(os.path.abspath(state))
    if not (os.path.isdir(state) and os.access(state, os.W_OK)):
        yield Finding(
            "state folder", False, f"{state} cannot be written", "Set CONTEXTMD_STATE_DIR to a writable folder."
        )


def _hooks() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory(prefix="contextmd-doctor-") as folder:
        stage = Rehearsal(Path(folder).resolve())
        (stage.project / ".planning").mkdir()
        (stage.project / ".planning/queue.json").write_text("a queued item")
        (stage.project / "CLAUDE.md").write_text("an instruction")
        stage.record("assistant", "Working.", 130_000)
        for event, fields in _EVENTS.items():
            for fired in stage.fire(event, **fields):
                if expected := _EXPECTED.get((event, fired.hook)):
                    ok = expected in fired.to_user + fired.to_model
                    detail = f"answered {event} in {fired.seconds * 1000:.0f} ms"
                    failure = f"did not answer {event}: {fired.stderr.strip()[-300:] or fired.to_user or 'no output'}"
                    yield Finding(fired.hook.split()[0], ok, detail if ok else failure, "context-md install")


def _recent_errors() -> Finding:
    since = clock.stamp(time.time() - 24 * 3600)
    lines = (files.read_text(log.path()) or "").split("\n")
    errors = [line for line in lines if line[:1].isdigit() and line >= since and " error: " in line]
    detail = f"{len(errors)} in the last day; the latest: {errors[-1][:300]}" if errors else "none in the last day"
    return Finding("hook errors", not errors, detail, f"Read {log.path()}, and delete it once the cause is fixed.")
