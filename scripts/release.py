"""Makes sure that a change reaches installed users. Run it as `.venv/bin/python -m scripts.release`.

Claude Code updates a plugin only when its version changes. So releases.txt holds a fingerprint of each version's
files, and CI fails while the files differ from their version's. This script then gives them a new version.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path

RECORD = "releases.txt"
MANIFEST = ".claude-plugin/plugin.json"
PACKAGE = "contextmd_hooks/__init__.py"
# These change nothing in an install. Any other file counts, so that a new kind of file cannot be overlooked.
_NOT_SHIPPED = (
    *(".ci", ".claude", ".github", ".gitignore", "docs", "mod/tests", "scripts", "tests"),
    *("CHANGELOG.md", "README.md", RECORD),
)
_COMMAND = ".venv/bin/python -m scripts.release"


def fingerprint(root: Path) -> str:
    """Of the files as git would commit them, so it is the same whatever line endings a checkout has."""
    exclusions = [f":(exclude){name}" for name in _NOT_SHIPPED]
    listed = _git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *exclusions)
    names = sorted({name for name in listed.split("\0") if (root / name).is_file()})
    ids = _git(root, "hash-object", "--stdin-paths", stdin="\n".join(names))
    return hashlib.sha256(f"{names}{ids}".encode()).hexdigest()[:16]


def _git(root: Path, *arguments: str, stdin: str = "") -> str:
    return subprocess.check_output(["git", *arguments], cwd=root, input=stdin, encoding="utf-8")


def version_of(root: Path) -> str:
    return str(json.loads((root / MANIFEST).read_text(encoding="utf-8"))["version"])


def releases(root: Path) -> list[tuple[str, str]]:
    """Each version with its fingerprint, oldest first."""
    lines = (root / RECORD).read_text(encoding="utf-8").splitlines()
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    return [(version, files) for version, files in rows]


def problem(root: Path) -> str:
    """Why installed users would not get these files. Empty if they would."""
    recorded = releases(root)
    versions = [_numbers(version) for version, _ in recorded]
    if versions != sorted(set(versions)):
        return f"The versions in {RECORD} must rise from line to line. Delete your own line, and run:\n  {_COMMAND}"
    if recorded[-1] != (version_of(root), fingerprint(root)):
        return f"The plugin has changed since {recorded[-1][0]}, and installed users would not get that. Run:\n  {_COMMAND}"
    return ""


def release(root: Path, wanted: str | None) -> str:
    """Give the files a version, which is the next patch unless one is wanted. Returns it."""
    latest = releases(root)[-1][0]
    major, minor, patch = _numbers(latest)
    # The manifest may have been raised by hand.
    version = wanted or max(f"{major}.{minor}.{patch + 1}", version_of(root), key=_numbers)
    if _numbers(version) <= _numbers(latest):
        raise SystemExit(f"{latest} has been released, so {version} would not reach its users.")

    for name, before_the_version in ((MANIFEST, '"version": '), (PACKAGE, "__version__ = ")):
        text = (root / name).read_text(encoding="utf-8")
        text = re.sub(f'{before_the_version}"[^"]*"', f'{before_the_version}"{version}"', text)
        (root / name).write_text(text, encoding="utf-8")
    with (root / RECORD).open("a", encoding="utf-8") as record:
        record.write(f"{version} {fingerprint(root)}\n")
    return version


def _numbers(version: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d+\.\d+\.\d+", version):
        raise SystemExit(f"{version!r} is not a version such as 0.3.0.")
    return tuple(map(int, version.split(".")))


def main() -> None:
    parser = argparse.ArgumentParser(prog=_COMMAND, description="Give a changed plugin a new version.")
    parser.add_argument("version", nargs="?", help="the default is the next patch")
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a new version is needed")
    options = parser.parse_args()
    root = Path.cwd()

    if options.check:
        sys.exit(problem(root) or 0)
    if options.version or problem(root):
        print(f"This is now {release(root, options.version)}. Say in CHANGELOG.md what users will notice, and commit.")
    else:
        print(f"Nothing that users install has changed since {version_of(root)}.")


if __name__ == "__main__":
    main()
