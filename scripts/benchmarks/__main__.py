from __future__ import annotations

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from . import (
    chains,
    commits,
    faults,
    finishes,
    first_use,
    hooks,
    issues,
    peers,
    planning,
    probes,
    redaction,
    runs,
    steps,
)
from .measure import Report, Scratch

SECTIONS = {
    "idle": hooks.idle,
    "step": steps.added_to_a_step,
    "peers": peers.compared,
    "help": hooks.command_help,
    "first-use": first_use.against_a_virtual_environment,
    "work": hooks.work,
    "chain": chains.hundred_contexts,
    "search": chains.search,
    "run": runs.between_sessions,
    "report": runs.long_report,
    "issues": issues.at_scale,
    "sync": issues.unchanged_sync,
    "planning": planning.large_roadmap,
    "plan": planning.large_plan,
    "git-hooks": issues.git_hooks,
    # These count, and time nothing.
    "probes": probes.score,
    "text": runs.added_text,
    "finishes": finishes.caught,
    "commits": commits.flagged,
    "faults": faults.injected,
    "redaction": redaction.error_rates,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of: {', '.join(SECTIONS)}")
    parser.add_argument("--rounds", type=int, default=100, help="runs of each case")
    parser.add_argument("--python", default=sys.executable, help="the interpreter that the hooks find")
    parser.add_argument(
        "--probes",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="the facts that the section `probes` looks for",
    )
    parser.add_argument(
        "--repositories",
        default="https://github.com/{owner}/{name}",
        metavar="TEMPLATE",
        help="the URL or the local clone of each repository that `probes` and `commits` read (default: %(default)s)",
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, trimmed means of {options.rounds} rounds")
    report = Report()
    for name in options.sections or SECTIONS:
        with tempfile.TemporaryDirectory(prefix="contextmd-bench-") as folder:
            print(f"\n{name}")
            scratch = Scratch(Path(folder).resolve(), options.python, options.rounds)
            scratch.probes = options.probes
            scratch.repositories = options.repositories
            SECTIONS[name](scratch, report)
    print(f"\n{report.misses} missed")
    return 1 if report.misses else 0


if __name__ == "__main__":
    sys.exit(main())
