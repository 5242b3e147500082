"""Timing commands against each other, in a scratch home and project."""

from __future__ import annotations

import json
import os
import random
import statistics
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLI = str(ROOT / "bin/context-md")


@dataclass
class Case:
    argv: list[str]
    # Called before each run, outside the timing; returns its standard input.
    prepare: Callable[[], str] = str
    env: dict[str, str] = field(default_factory=dict)
    # A run whose output lacks this did not do the work being timed. None means it must print nothing.
    expect: str | None = None


class Report:
    def __init__(self) -> None:
        self.misses = 0

    def row(self, name: str, value: float, unit: str, target: float, *, at_least: bool = False, note: str = "") -> None:
        met = value >= target if at_least else value <= target
        self.misses += not met
        goal = f"{'>=' if at_least else '<='} {target:g}"
        print(f"  {name:<52}{value:9.2f} {unit:<4}{goal:<9}{'ok' if met else 'MISS':<6}{note}")


def sentences() -> Iterator[str]:
    """Endless prose of about 100 characters a piece, in which nothing repeats. It is the same in every run."""
    chance = random.Random(0)
    words = (ROOT / "LICENSE").read_text().lower().split()
    while True:
        yield " ".join(chance.choices(words, k=16))


class Scratch:
    probes: list[Path] = []
    repositories = ""

    def __init__(self, folder: Path, python: str, rounds: int) -> None:
        self.folder, self.rounds = folder, rounds
        self.project = folder / "project"
        self.project.mkdir()
        locate = "import os, sys; print(os.path.realpath(sys._base_executable), end='')"
        self.python = subprocess.check_output([python, "-c", locate], text=True)
        self.bare = Case([self.python, "-I", "-S", "-c", "pass"])
        (folder / "bin").mkdir()
        (folder / "bin/python3").symlink_to(self.python)
        self.env = {
            "HOME": str(folder),
            "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "CLAUDE_PLUGIN_ROOT": str(ROOT),
            "CLAUDE_PROJECT_DIR": str(self.project),
            "CLAUDE_PID": str(os.getpid()),
        }
        (folder / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n")
        self.git("init", "-q", "-b", "main")
        self.git("commit", "-q", "--allow-empty", "-m", "first")

    def build_environment(self) -> None:
        """Let `context-md` do its first-use set-up, which is kept in .cache/ between runs."""
        self.env["XDG_DATA_HOME"] = str(ROOT / ".cache/bench")
        subprocess.run([CLI, "--version"], env={**os.environ, **self.env}, check=True, capture_output=True)

    def git(self, *args: str) -> None:
        subprocess.run(["git", *args], cwd=self.project, env=self.env, check=True, capture_output=True)

    def transcript(self, size: int, tokens: int = 50_000) -> Path:
        """Rows of about 1 KB with the mix of a working session, ending on a count of `tokens`."""

        def row(kind: str, content: object, **message: object) -> str:
            body = {"role": kind, "content": content, **message}
            common = {"parentUuid": str(uuid.uuid4()), "isSidechain": False, "type": kind, "cwd": str(self.project)}
            return json.dumps({**common, "message": body, "uuid": str(uuid.uuid4())}, separators=(",", ":")) + "\n"

        usage = {"input_tokens": 3, "cache_read_input_tokens": tokens, "output_tokens": 90}
        words = sentences()

        def step() -> str:
            call_id = uuid.uuid4().hex
            call = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": f"pytest -k {call_id}"}}
            said = {"type": "text", "text": " ".join(next(words) for _ in range(3))}
            result = {"type": "tool_result", "tool_use_id": call_id, "content": "a line of output\n" * 70}
            return row("assistant", [said, call], usage=usage) + row("user", [result])

        path = self.folder / f"{size}-{tokens}.jsonl"
        with path.open("w") as file:
            while file.tell() < size:
                file.write(row("user", next(words)) + "".join(step() for _ in range(10)))
        return path

    def event(self, name: str, transcript: Path, session: str = "bench", **fields: object) -> str:
        common = {"session_id": session, "transcript_path": str(transcript), "cwd": str(self.project)}
        window = {"context_window": {"context_window_size": 200_000}}
        return json.dumps({"hook_event_name": name, **common, **window, **fields})

    def run(self, case: Case) -> float:
        stdin, env = case.prepare().encode(), {**self.env, **case.env}
        started = time.perf_counter()
        done = subprocess.run(case.argv, input=stdin, capture_output=True, cwd=self.project, env=env, check=True)
        seconds = time.perf_counter() - started
        output = done.stdout.decode()
        if (output if case.expect is None else case.expect not in output) or done.stderr:
            raise SystemExit(f"{case.argv} did not do the work being timed:\n{output}{done.stderr.decode()}")
        return seconds

    def times(self, cases: dict[str, Case], rounds: int = 0) -> dict[str, float]:
        """Run the cases interleaved in shuffled order, after a round that warms the caches."""
        times: dict[str, list[float]] = {name: [] for name in cases}
        order, shuffler = list(cases), random.Random(0)
        for _ in range((rounds or self.rounds) + 1):
            for name in order:
                times[name].append(self.run(cases[name]))
            shuffler.shuffle(order)
        log = self.folder / ".omc/state/contextmd/hooks.log"
        if log.exists() and "error" in log.read_text():
            raise SystemExit(f"A hook failed:\n{log.read_text()[:2000]}")
        return {name: _typical(seconds[1:]) for name, seconds in times.items()}


def _typical(seconds: list[float]) -> float:
    """The mean, less a fifth at each end. Where cores differ in speed, a median jumps between them."""
    cut = len(seconds) // 5
    return statistics.fmean(sorted(seconds)[cut : len(seconds) - cut])


def hook_commands(event: str) -> dict[str, list[str]]:
    """The hooks of an event that Claude Code waits for, by name, as it runs them."""
    groups = json.loads((ROOT / "hooks.json").read_text())["hooks"][event]
    waited = [hook["command"] for group in groups for hook in group["hooks"] if not hook.get("asyncRewake")]
    return {_hook_name(command): ["/bin/sh", "-c", command] for command in waited}


def _hook_name(command: str) -> str:
    module, *flags = command.partition("set -- ")[2].partition(";")[0].split()
    is_a_later_part = "--part" in flags and flags[-1] != "1"
    return module.replace("_", "-") + (f" (part {flags[-1]})" if is_a_later_part else "")
