"""A scratch home and project, in which the commands of hooks.json are run as Claude Code runs them."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HOOKS = json.loads((ROOT / "hooks.json").read_text())["hooks"]
PLUGIN_FILES = (".claude-plugin", "agents", "bin", "commands", "contextmd_hooks", "hooks.json", "mod", "pyproject.toml")
# What pip, uv and npm need to reach their registries from an emptied environment.
NETWORK = {k: v for k, v in os.environ.items() if re.search(r"^(PIP|UV)_|SSL_CERT|CA_BUNDLE|_PROXY$", k, re.I)}


def copy_plugin(target, source=ROOT):
    target.mkdir(parents=True)
    for name in (*PLUGIN_FILES, "LICENSE", "README.md"):
        if (source / name).is_dir():
            shutil.copytree(source / name, target / name, ignore=shutil.ignore_patterns("__pycache__", "types"))
        elif (source / name).exists():
            shutil.copy(source / name, target / name)
    return target


def commands(event):
    return [hook["command"] for group in HOOKS[event] for hook in group["hooks"]]


def both_stop_hooks():
    """context-monitor and persistent-mode, as they are registered by hand."""
    (only,) = commands("Stop")
    return [only.replace("persistent_mode --every-stop", name) for name in ("context_monitor", "persistent_mode")]


def wait_for(condition, seconds=40, explain=lambda: ""):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{explain()}"
        time.sleep(0.05)
    return result


class Outcome:
    """What all the hooks of one event said."""

    def __init__(self, event, results):
        self.wake = "".join(done.stderr for done in results if done.returncode == 2)
        for done in results:
            assert done.returncode == 0 or (done.returncode == 2 and "--wake" in done.args[-1]), done.stderr
            assert done.returncode == 2 or not done.stderr, done.stderr
        printed = [done.stdout for done in results if done.stdout]
        # Only here does Claude Code take plain text, as instructions for its summariser.
        plain = [text for text in printed if event == "PreCompact" and not text.startswith("{")]
        self.summariser = "".join(plain)
        self.outputs = [json.loads(text) for text in printed if text not in plain]
        specific = [output["hookSpecificOutput"] for output in self.outputs if "hookSpecificOutput" in output]
        assert all(part["hookEventName"] == event for part in specific)
        self.parts = [part["additionalContext"] for part in specific if "additionalContext" in part]
        assert all(len(part.encode("utf-16-le", "surrogatepass")) <= 20_000 for part in self.parts)
        self.model = "\n".join(self.parts)
        self.user = "\n".join(output["systemMessage"] for output in self.outputs if "systemMessage" in output)
        self.reply = "\n".join(output["reason"] for output in self.outputs if output.get("decision") == "block")
        self.halted = any(output.get("continue") is False for output in self.outputs)
        self.silent = not self.outputs and not self.wake

    def __repr__(self):
        return f"Outcome({self.outputs}, wake={self.wake!r})"


class World:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.project = folder / "my app"
        self.state = self.home / ".omc/state/contextmd"
        (self.home / ".claude").mkdir(parents=True)
        self.project.mkdir()
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        )
        self.env = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join(
                [os.path.dirname(sys.executable), os.path.dirname(shutil.which("git")), os.defpath]
            ),
            "LANG": "C.UTF-8",
            "TMPDIR": str(folder),
            "GIT_CONFIG_NOSYSTEM": "1",
            "CONTEXTMD_PYTHON": sys.executable,
            # A run's systemd-inhibit must not reach the real machine.
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/no-bus",
        }
        # Put before every command, by tests that confine it.
        self.prefix = []
        # What runs the commands of hooks.json.
        self.shell = ["/bin/sh"]
        self._pids = iter(range(4_200_000, 4_300_000))

    def run(self, *argv, cwd=None, env=None, stdin="", code=0, timeout=200):
        words = [str(word) for word in (*self.prefix, *argv)]
        done = self.execute(words, cwd or self.project, {**self.env, **(env or {})}, stdin, timeout)
        assert code is None or done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def execute(self, argv, cwd, env, stdin, timeout):
        return subprocess.run(
            argv,
            cwd=cwd,
            env=env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
        )

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.rstrip("\n")

    def cli(self, *args, **options):
        done = self.run(ROOT / "bin/context-md", *args, **options)
        assert "Traceback" not in done.stderr and "bug in contextmd" not in done.stderr, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self.cli(*args, "--json", **options).stdout)

    def write(self, name, content, base=None):
        path = (base or self.project) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def script(self, name, body, base=None):
        path = self.write(name, f"#!/bin/sh\n{body}\n", base)
        path.chmod(0o755)
        return path

    def read(self, name):
        return (self.project / name).read_text(encoding="utf-8")

    def commit(self, files=None, message="change", cwd=None):
        for name, content in (files or {}).items():
            self.write(name, content, cwd)
        self.git("add", "-A", cwd=cwd)
        self.git("commit", "-qm", message, cwd=cwd)
        return self.git("rev-parse", "HEAD", cwd=cwd)

    def settings(self, **sections):
        self.write(".claude/contextmd.json", sections)

    def handoffs(self):
        return sorted((self.project / ".agent-context/handoffs").glob("*.md"))

    def journals(self):
        return sorted((self.project / ".agent-context/handoffs").glob("*.journal.txt"))

    def notes(self):
        return sorted((self.project / ".agent-context/handoffs/notes").glob("*.md"))

    def log(self):
        path = self.state / "hooks.log"
        return path.read_text() if path.exists() else ""

    def session(self, pid=None, window=200_000, **env):
        return Session(self, pid or next(self._pids), window, env)


class Session:
    """Plays one Claude Code session: writes its transcript and sends its events."""

    def __init__(self, world, pid, window, env):
        self.world, self.pid, self.window, self.extra_env = world, pid, window, env
        self.id = str(uuid.uuid4())
        self.transcript = world.folder / f"{self.id}.jsonl"
        self.folder = world.state / self.id
        self.turn = str(uuid.uuid4())

    @property
    def env(self):
        return {
            "CLAUDE_PLUGIN_ROOT": str(ROOT),
            "CLAUDE_PROJECT_DIR": str(self.world.project),
            "CLAUDE_PID": str(self.pid),
            "CLAUDE_CODE_ENTRYPOINT": "cli",
            **self.extra_env,
        }

    def payload(self, event, **fields):
        payload = {
            "hook_event_name": event,
            "session_id": self.id,
            "transcript_path": str(self.transcript),
            "cwd": str(self.world.project),
            "prompt_id": self.turn,
        }
        if self.window and event in ("PostToolBatch", "PostToolUse", "Stop", "StopFailure"):
            payload["context_window"] = {"context_window_size": self.window}
        return {**payload, **fields}

    def fire(self, event, via=None, **fields):
        stdin = json.dumps(self.payload(event, **fields))

        def run(command):
            return self.world.run(*self.world.shell, "-c", command, env=self.env, stdin=stdin, code=None)

        with ThreadPoolExecutor() as pool:
            return Outcome(event, list(pool.map(run, via or commands(event))))

    def row(self, kind, **fields):
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"type": kind, **fields}, separators=(",", ":"), ensure_ascii=False) + "\n")

    def said(self, content, **fields):
        self.row("user", message={"role": "user", "content": content}, **fields)

    def replied(self, content, tokens, **fields):
        usage = tokens if isinstance(tokens, dict) else {"input_tokens": 0, "cache_read_input_tokens": tokens}
        content = [{"type": "text", "text": content}] if isinstance(content, str) else content
        self.row("assistant", message={"role": "assistant", "content": content, "usage": usage}, **fields)

    def start(self, source="startup", **fields):
        return self.fire("SessionStart", source=source, **fields)

    def prompt(self, text, mid_turn=False):
        if not mid_turn:
            self.turn = str(uuid.uuid4())
        outcome = self.fire("UserPromptSubmit", prompt=text)
        if text.startswith("/contextmd:resume") and not outcome.reply:
            outcome.parts += self.fire("UserPromptExpansion", prompt=text).parts
            outcome.model = "\n".join(outcome.parts)
        if mid_turn:
            self.row("attachment", attachment={"type": "queued_command", "prompt": text, "commandMode": "prompt"})
        elif not outcome.reply:
            self.said(text)
        return outcome

    def tool(self, tokens=20_000, name="Bash", result="", error=False, **given):
        call = f"toolu_{uuid.uuid4().hex}"
        given = given or {"command": "ls"}
        self.replied([{"type": "tool_use", "id": call, "name": name, "input": given}], tokens)
        self.said([{"type": "tool_result", "tool_use_id": call, "content": result, "is_error": error}])
        batch = [{"tool_name": name, "tool_input": given, "tool_use_id": call, "tool_response": result}]
        return self.fire("PostToolBatch", tool_calls=batch)

    def stop(self, reply="Some steps remain.", tokens=20_000, **fields):
        self.replied(reply, tokens)
        return self.fire("Stop", **{"last_assistant_message": reply, "background_tasks": [], **fields})

    def wrap_up(self, task="Build the exporter", notes="Remaining: write the tests."):
        if task:
            self.prompt(task)
        self.tool(145_000)
        return self.stop(notes, 146_000)

    def compact(self, summary=""):
        self.fire("PreCompact", trigger="auto")
        outcome = self.start("compact")
        if summary:
            self.fire(
                "PostCompact", compact_summary=f"<analysis>Thoughts.</analysis>\n<summary>\n{summary}\n</summary>"
            )
        self.row("system", subtype="compact_boundary", compactMetadata={"postTokens": 9_000})
        if summary:
            self.said(f"This session is being continued from before.\n\nSummary:\n{summary}", isCompactSummary=True)
        return outcome

    def clear(self):
        """The session that follows `/clear`, and what its start said."""
        self.fire("SessionEnd", reason="clear")
        following = type(self)(self.world, self.pid, self.window, self.extra_env)
        return following, following.start("clear")
