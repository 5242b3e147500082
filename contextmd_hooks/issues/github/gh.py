"""One request to GitHub through `gh api`, which has the user's login."""

from __future__ import annotations

import re
import subprocess
from typing import Any, NamedTuple

import orjson

from ...core import text
from ...core.errors import Error
from ...core.git import clean_environment
from ..sharing.outcome import Offline

TRY_AGAIN = "Nothing is lost or sent twice by: context-md sync"
_TIMEOUT = 120
_EXIT_NOT_LOGGED_IN = 4
_MAX_MESSAGE_LENGTH = 300
# These would put colours or debugging lines into the output.
_OUTPUT_VARIABLES = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG")


class Response(NamedTuple):
    status: int
    # By their names in lower case.
    headers: dict[str, str]
    # None if it is not JSON.
    body: Any

    def message(self) -> str:
        """GitHub's reason for a failure, as one line."""
        parts = []
        if isinstance(self.body, dict):
            parts.append(self.body.get("message"))
            for error in self.body.get("errors") or ():
                parts.append(_error_in_words(error))
        message = "; ".join(part for part in parts if part)
        return text.line(message, _MAX_MESSAGE_LENGTH) or "it gave no reason"


def _error_in_words(error: object) -> str:
    if not isinstance(error, dict):
        return str(error)
    return error.get("message") or f"{error.get('field')} is {error.get('code')}"


def login_command(host: str) -> str:
    return f"gh auth login --hostname {host}" if host else "gh auth login"


def has_login(host: str) -> bool:
    """It makes no request."""
    return _run(host, ["auth", "token", "--hostname", host]).returncode == 0


def request(host: str, method: str, path: str, body: object) -> Response:
    """GitHub's response, whatever its status. It is an Error only if there is none."""
    arguments = ["api", "--include", "--method", method, path]
    stdin = b""
    if body:
        arguments += ["--input", "-"]
        stdin = orjson.dumps(body)
    done = _run(host, arguments, stdin)
    response = _parse(done.stdout)
    if response:
        return response
    if b"gh auth login" in done.stderr or done.returncode == _EXIT_NOT_LOGGED_IN:
        fix = (
            f"{login_command(host)}\n  If the issues are on another host: context-md config github.repo HOST/OWNER/NAME"
        )
        raise Error(f"gh is not logged in to {host or 'GitHub'}.", fix)
    if done.returncode < 0:
        raise Error(f"gh was killed by signal {-done.returncode}.", TRY_AGAIN)
    if done.returncode == 0:
        printed = text.line(done.stdout.decode(errors="replace"), _MAX_MESSAGE_LENGTH) or "nothing"
        raise Error(f"gh gave no response from GitHub. It printed: {printed}", "See what `gh` is on PATH: gh --version")
    raise Offline("GitHub", text.line(done.stderr.decode(errors="replace"), _MAX_MESSAGE_LENGTH))


def _run(host: str, arguments: list[str], stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    argv = ["gh", *arguments]
    env = {name: value for name, value in clean_environment().items() if name not in _OUTPUT_VARIABLES}
    if host:
        env["GH_HOST"] = host  # unlike `--hostname`, this may have a port
    try:
        return subprocess.run(argv, input=stdin, capture_output=True, env=env, timeout=_TIMEOUT, check=False)
    except FileNotFoundError:
        fix = "Install it from https://cli.github.com"
        raise Error("gh is not on PATH, and GitHub is reached through it.", fix) from None
    except OSError as error:
        raise Error(
            f"gh cannot be started: {error.strerror}.", "Install it again from https://cli.github.com"
        ) from None
    except subprocess.TimeoutExpired:
        raise Offline("GitHub", f"It did not answer in {_TIMEOUT} s.") from None


def _parse(output: bytes) -> Response | None:
    """`--include` prints a status line, the headers, an empty line and the body."""
    head, *rest = re.split(rb"\r?\n\r?\n", output, maxsplit=1)
    lines = head.decode(errors="replace").splitlines()
    if not lines:
        return None
    status = re.match(r"HTTP/\S+ (\d{3})", lines[0])
    if not status:
        return None
    headers = {}
    for line in lines[1:]:
        name, _, value = line.partition(":")
        headers[name.lower()] = value.strip()
    try:
        body = orjson.loads(b"".join(rest))
    except orjson.JSONDecodeError:
        body = None
    return Response(int(status[1]), headers, body)
