"""The files that a check's command names. It does no I/O, so some of what it finds are not files at all."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator

# What these are given is the work that is being judged, and not the test of it.
_INSPECTORS = frozenset(
    """test [ [[ grep egrep fgrep rg cat head tail wc ls stat touch tee rm echo sed awk jq
    ruff mypy pyright pylint flake8 black isort py_compile eslint prettier biome tsc shellcheck markdownlint yamllint
    cc gcc g++ clang clang++ rustc javac gofmt rubocop hadolint actionlint pdflatex latexmk""".split()  # noqa: SIM905
)
# These only start the program that follows them.
_WRAPPERS = frozenset("! if then env time uv uvx poetry pipenv npx pnpm yarn bundle run exec python python3 -m".split())  # noqa: SIM905
_SHELLS = ("sh", "bash", "zsh", "dash")
_SEPARATORS = frozenset("&& || ; | & ( )".split())  # noqa: SIM905


def in_command(command: str, folder: str) -> list[str]:
    """`folder` is where the command runs. It and the results are relative to the project's root, or absolute."""
    found = []
    for words in _simple_commands(command):
        program = next((word for word in words if word not in _WRAPPERS and "=" not in word), "")
        if program == "cd":
            folder = posixpath.join(folder, words[-1])
        elif script := _inline_script(program, words):
            found += in_command(script, folder)
        elif posixpath.basename(program) not in _INSPECTORS:
            found += [posixpath.normpath(posixpath.join(folder, name)) for name in _names(words)]
    return found


def _inline_script(program: str, words: list[str]) -> str:
    """What follows the flag in `sh -c` or `bash -lc`."""
    if posixpath.basename(program) not in _SHELLS:
        return ""
    arguments = words[words.index(program) + 1 :]
    for before, word, after in zip(["", *arguments], arguments, arguments[1:]):
        if re.fullmatch("-[a-z]*c[a-z]*", word):
            return after
        is_the_shells_own = word.startswith("-") or before.endswith("o")  # as in `-o pipefail`
        if not is_the_shells_own:
            break
    return ""


def _simple_commands(command: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(command.replace("\n", ";"), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        tokens = list(lexer)
    except ValueError:  # an open quote, which the shell will report
        tokens = command.split()

    words: list[str] = []
    for token in tokens:
        if token in _SEPARATORS:
            yield words
            words = []
        else:
            words.append(token)
    yield words


def _names(words: list[str]) -> Iterator[str]:
    """As in `check.sh`, `--config=ci.ini` and `test_io.py::test_read`, but not the output in `> report.txt`."""
    for before, word in zip(["", *words], words):
        is_output = before.endswith(">") or before in ("-o", "--output")
        name = word.partition("::")[0].rpartition("=")[2]
        if name and not is_output and not name.startswith("-"):
            yield name
