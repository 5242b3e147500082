"""How many of the facts that a successor needs are in a handoff, on real transcripts cut where they compacted."""

from __future__ import annotations

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from tests.support.world import World

from .measure import Report, Scratch


class Texts(NamedTuple):
    injected: str
    on_disk: str
    # Claude Code's own summary. Empty if the transcript has none after the cut.
    native: str


def score(scratch: Scratch, report: Report) -> None:
    if not scratch.probes:
        print("  (give a file of probes with --probes; see docs/benchmarks.md)")
    for file in scratch.probes:
        print(f"  {file.name}")
        _score_file(file, scratch, report)


def _score_file(file: Path, scratch: Scratch, report: Report) -> None:
    found = dict.fromkeys(Texts._fields, 0)
    total = 0
    for probe in json.loads(file.read_text(encoding="utf-8-sig")):
        rows = _transcript(probe, file.parent, scratch).split(b"\n")
        texts = _hand_off(rows[: probe["cut_line"]], rows[probe["cut_line"] :], scratch)
        missed = {place: _missing(probe["facts"], text) for place, text in texts._asdict().items()}
        total += len(probe["facts"])
        counts = []
        for place, text in texts._asdict().items():
            present = len(probe["facts"]) - len(missed[place])
            found[place] += present
            counts.append(f"{place.replace('_', ' ')} {present} in {len(text):,} characters")
        print(f"  {probe.get('repo', probe['path'])}, of {len(probe['facts'])} facts: {'; '.join(counts)}")
        for fact in missed["injected"]:
            print(f"      not {'on disk' if fact in missed['on_disk'] else 'injected'}: {fact}")

    native = f"Claude Code's own summary has {100 * found['native'] / total:.0f}%"
    report.row(f"facts injected, of {total}", 100 * found["injected"] / total, "%", 80, at_least=True, note=native)
    report.row(f"facts on disk, of {total}", 100 * found["on_disk"] / total, "%", 95, at_least=True)


def _missing(facts: list[dict[str, Any]], text: str) -> list[str]:
    plain = _plain(text)
    return [fact["fact"] for fact in facts if not any(_plain(words) in plain for words in fact["any_of"])]


def _plain(text: str) -> str:
    """Without regard to case, spacing or quoting."""
    return " ".join(word for word in text.lower().split() if word.strip(">"))


def _transcript(probe: dict[str, Any], folder: Path, scratch: Scratch) -> bytes:
    if "repo" not in probe:
        return (folder / str(probe["path"])).read_bytes()
    owner, _, name = probe["repo"].partition("/")
    source = scratch.repositories.format(owner=owner, name=name)
    clone = Path(source)
    if not clone.is_dir():
        # Only the one commit, and then the one file, is downloaded.
        clone = scratch.folder / "clones" / owner / name
        if not clone.exists():
            _git(scratch.folder, "init", "-q", "--bare", str(clone))
            _git(clone, "remote", "add", "origin", source)
        _git(clone, "fetch", "-q", "--depth=1", "--filter=blob:none", "origin", probe["commit"])
    return _git(clone, "show", f"{probe['commit']}:{probe['path']}")


def _git(folder: Path, *args: str) -> bytes:
    done = subprocess.run(["git", "-C", folder, *args], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise SystemExit("A transcript could not be fetched. --repositories can name local clones.")
    return done.stdout


def _hand_off(before: list[bytes], after: list[bytes], scratch: Scratch) -> Texts:
    """The user says "handoff" and clears at once, so the model adds nothing. Of git, only the branch's name is known."""
    world = World(Path(tempfile.mkdtemp(dir=scratch.folder)))
    branches = [row["gitBranch"] for row in map(_parse, before) if row.get("gitBranch") not in (None, "", "HEAD")]
    world.git("init", "-q", "-b", branches[-1] if branches else "main")
    session = world.session()
    session.transcript.write_bytes(b"\n".join(before) + b"\n")
    session.fire("UserPromptSubmit", prompt="handoff")
    _, start = session.clear()
    if world.log() or not start.model:
        raise SystemExit(f"No handoff was resumed:\n{world.log()}")

    saved = [path.read_text() for path in (world.project / ".agent-context/handoffs").rglob("*") if path.is_file()]
    summaries = [row["message"]["content"] for row in map(_parse, after) if row.get("isCompactSummary")]
    native = summaries[0] if summaries else ""
    if not isinstance(native, str):
        native = "\n".join(block.get("text", "") for block in native)
    return Texts(start.model, "\n".join(saved), native)


def _parse(line: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(line))
    except ValueError:
        return {}
