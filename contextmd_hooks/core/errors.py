"""The one kind of failure that is shown to users without a traceback."""

import sys


class Error(Exception):
    """A fact, and optionally what to do about it."""

    def __init__(self, fact: str, fix: str = "") -> None:
        super().__init__(f"{fact}\n{fix}" if fix else fact)
        self.fact = fact
        self.fix = fix


class NewerFormat(Error):
    """Stored data is refused, because this release would overwrite what it does not understand."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} was written by a newer contextmd.", "Update the plugin.")


def lacking_library(error: ModuleNotFoundError) -> Error:
    fact = f"{sys.executable} lacks the library {error.name}."
    return Error(fact, "Install it there. Or, if that chose this Python, unset CONTEXTMD_PYTHON.")


def fact_of(error: BaseException) -> str:
    """The cause alone, for a message that has no room for what to do about it."""
    return error.fact if isinstance(error, Error) else describe(error)


def describe(error: BaseException) -> str:
    """Any exception as one message that names its cause."""
    if isinstance(error, Error):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        if error.filename:
            return f"{error.strerror}: {error.filename}"
        return error.strerror
    return f"{type(error).__name__}: {error}"
