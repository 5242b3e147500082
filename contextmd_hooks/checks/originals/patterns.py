"""Which files are tests, or say how the tests are run. It does no I/O."""

from __future__ import annotations

import fnmatch
import re
from enum import Enum, auto
from functools import cache
from pathlib import PurePosixPath


class Kind(Enum):
    TEST = auto()
    # A runner's settings. A new one can change how every test runs.
    SETTINGS = auto()
    # Settings that also describe a package, so a new one may only belong to new code.
    MANIFEST = auto()


def _any_of(globs: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs.split())))


_TEST_FOLDER = _any_of("""
    test tests Test Tests *.Test *.Tests *.UnitTests *Tests spec specs e2e cypress testdata androidTest
    __tests__ __snapshots__ __mocks__ __fixtures__ integration_test unit_tests integration_tests
""")
_BY_NAME = {
    Kind.SETTINGS: _any_of("""
        conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py .coveragerc
        sitecustomize.py pytest.py
        jest.config.* jest.setup.* vitest.config.* vitest.setup.* vitest.workspace.* setupTests.* .mocharc.*
        ava.config.* karma.conf.* playwright.config.* cypress.config.* .taprc .nycrc* .c8rc* .npmrc bunfig.toml
        .rspec spec_helper.rb test_helper.rb phpunit.xml* nextest.toml *.runsettings
    """),
    Kind.MANIFEST: _any_of("""
        pyproject.toml setup.cfg package.json deno.json vite.config.* Cargo.toml pom.xml build.gradle build.gradle.kts
        pnpm-workspace.yaml lerna.json turbo.json nx.json
        Makefile makefile GNUmakefile justfile Justfile Taskfile.y*ml Rakefile
    """),
    Kind.TEST: _any_of("""
        test_*.py test_*.c test_*.cpp test_*.sh test_*.rb test-*.js *_test.* *_tests.* *_unittest.* *_spec.rb
        *.test.* *.spec.[jt]s* *.spec.[cm][jt]s *.cy.[jt]s* test.* tests.* *.snap *.bats *.feature
        *Test.java *Tests.java *Test.kt *Test.php *Test.cs *Tests.cs *Tests.swift *Spec.scala *Test.scala
        run_tests* run-tests* runtests*
    """),
}


class Patterns:
    """`protect` is the setting. `named` holds the files that a check's command names."""

    def __init__(self, protect: list[str], named: list[str]) -> None:
        self._protect = [pattern.strip() for pattern in protect if pattern.strip()]
        self.named = frozenset(named)
        self._named_globs = [name for name in named if "*" in name]

    def kind(self, path: str, *, by_folder: bool = True) -> Kind | None:
        """None if the file is not protected. Without `by_folder`, being in a test folder is not enough."""
        usual = _usual_kind(path, by_folder)
        for pattern in reversed(self._protect):  # as in .gitignore, the last that matches decides
            if not _matches(path, pattern.removeprefix("!")):
                continue
            if pattern.startswith("!"):
                return None
            return usual or Kind.TEST
        if usual is None and self._is_named(path):
            return Kind.TEST
        return usual

    def _is_named(self, path: str) -> bool:
        return path in self.named or any(PurePosixPath("/" + path).match("/" + glob) for glob in self._named_globs)


def _usual_kind(path: str, by_folder: bool) -> Kind | None:
    folder, _, name = path.rpartition("/")
    for kind, names in _BY_NAME.items():
        if names.match(name):
            return kind
    if by_folder and _is_in_test_folder(folder):
        return Kind.TEST
    return None


@cache
def _is_in_test_folder(folder: str) -> bool:
    return any(map(_TEST_FOLDER.match, folder.split("/")))


def _matches(path: str, pattern: str) -> bool:
    """A pattern matches a file or a folder at any depth."""
    pattern = pattern.replace("\\", "/").replace("**/", "*").removeprefix("./").strip("/")
    return fnmatch.fnmatchcase(f"/{path}/", f"*/{pattern}/*")
