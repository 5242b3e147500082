"""Calling GitHub through `gh api`, which has the user's login: paging, errors and rate limits."""

from __future__ import annotations

import re
import subprocess
import time
from collections.abc import Callable, Iterator
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import orjson

from ...core import clock, text
from ...core.errors import Error
from ...core.git import clean_environment
from ..sharing.outcome import Offline
from ..store.repo import Repo

_TRIES, _LONGEST_WAIT = 4, 120
# GitHub asks for a second between writes when there are many.
_QUICK_WRITES = 30


class Refused(Error):
    """GitHub will not do this one thing. The rest of the sync can go on."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"GitHub answered {status}: {message}")
        self.status = status


def repository(repo: Repo) -> str:
    given = repo.settings["github.repo"] or (repo.git.ask("config", f"remote.{repo.remote}.url") if repo.remote else "")
    found = re.fullmatch(r"(?:(?:https?|ssh|git)://[^/]+/|[^/:]+:)?([\w.-]+/[\w.-]+?)(?:\.git)?/?", given.strip())
    if not found or ".." in found[1].split("/"):
        raise Error("It is not known which GitHub repository this is.", "context-md config github.repo OWNER/NAME")
    return found[1]


class GitHub:
    def __init__(self, repo: Repo, say: Callable[[str], None]) -> None:
        self.name, self._say = repository(repo), say
        self.owner = self.name.partition("/")[0]
        # GitHub's own clock at the first answer, since this machine's may be wrong.
        self.first_answer_at = 0.0
        self._writes = 0

    def get(self, path: str, **query: object) -> Any:
        return self._call("GET", f"repos/{self.name}/{path}" + (f"?{urlencode(query)}" if query else ""))[1]

    def pages(self, path: str, **query: object) -> Iterator[Any]:
        query = {name: value for name, value in query.items() if value} | {"per_page": 100}
        while True:
            headers, items = self._call("GET", f"repos/{self.name}/{path}?{urlencode(query)}")
            yield from items
            if not (following := re.search(r'<([^>]+)>;\s*rel="next"', headers.get("link", ""))):
                return
            query = dict(parse_qsl(urlsplit(following[1]).query))  # never its host: the token goes with the request

    def send(self, method: str, path: str, body: dict[str, Any]) -> Any:
        self._pace()
        return self._call(method, f"repos/{self.name}/{path}", body)[1]

    def graphql(self, query: str, **variables: object) -> Any:
        if query.startswith("mutation"):
            self._pace()
        answer = self._call("POST", "graphql", {"query": query, "variables": variables})[1]
        if answer.get("errors"):
            raise Refused(200, _message(answer))
        return answer["data"]

    def _pace(self) -> None:
        self._writes += 1
        if self._writes == _QUICK_WRITES + 1:
            self._say("There are many changes, so they go to GitHub at one a second.")
        if self._writes > _QUICK_WRITES:
            time.sleep(1)

    def _call(self, method: str, path: str, body: object = None) -> tuple[dict[str, str], Any]:
        """A write that failed may still have been made, so only one that a rate limit turned away is repeated."""
        for attempt in range(1, _TRIES + 1):
            status, headers, answer = _gh(method, path, body)
            if not self.first_answer_at and "date" in headers:
                self.first_answer_at = parsedate_to_datetime(headers["date"]).timestamp()
            if (wait := _rate_limited_for(status, headers, answer, attempt)) is not None:
                if wait > _LONGEST_WAIT or attempt == _TRIES:
                    fix = f"What was synced is kept. After {clock.stamp(time.time() + wait)}: context-md sync"
                    raise Error("GitHub's rate limit is reached.", fix)
                self._say(f"GitHub's rate limit is reached; waiting {clock.span(wait)}.")
                time.sleep(wait)
            elif status >= 500 and method == "GET" and attempt < _TRIES:
                time.sleep(attempt)
            else:
                break
        if status == 401:
            raise Error(f"GitHub refused the login: {_message(answer)}", "gh auth login")
        if status >= 500 or (status < 300 and answer is None):
            raise Error(
                f"GitHub failed with {status}: {_message(answer)}", "Nothing is lost or sent twice by: context-md sync"
            )
        if status >= 300:
            raise Refused(status, _message(answer))
        return headers, answer


def _gh(method: str, path: str, body: object) -> tuple[int, dict[str, str], Any]:
    argv = ["gh", "api", "--include", "--method", method, path, *(["--input", "-"] if body else [])]
    env = {k: v for k, v in clean_environment().items() if k not in ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG")}
    try:
        stdin = orjson.dumps(body) if body else b""
        done = subprocess.run(argv, input=stdin, capture_output=True, env=env, timeout=120, check=False)
    except FileNotFoundError:
        raise Error(
            "gh is not on PATH, and GitHub is reached through it.", "Install it from https://cli.github.com"
        ) from None
    except subprocess.TimeoutExpired:
        raise Offline("GitHub", "It did not answer in 120 s.") from None
    head, payload = (*re.split(rb"\r?\n\r?\n", done.stdout, maxsplit=1), b"")[:2]
    first, *lines = head.decode(errors="replace").splitlines() or [""]
    if not (status := re.match(r"HTTP/\S+ (\d{3})", first)):
        if b"gh auth login" in done.stderr or done.returncode == 4:
            raise Error("gh is not logged in.", "gh auth login")
        raise Offline("GitHub", text.line(done.stderr.decode(errors="replace"), 300))
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    try:
        return int(status[1]), headers, orjson.loads(payload)
    except orjson.JSONDecodeError:
        return int(status[1]), headers, None


def _message(answer: Any) -> str:
    fields = answer if isinstance(answer, dict) else {}
    details = [
        e.get("message") or f"{e.get('field')} is {e.get('code')}" if isinstance(e, dict) else str(e)
        for e in fields.get("errors") or ()
    ]
    return text.line("; ".join(filter(None, [fields.get("message"), *details])), 300) or "it gave no reason"


def _rate_limited_for(status: int, headers: dict[str, str], answer: Any, attempt: int) -> float | None:
    spent = headers.get("x-ratelimit-remaining") == "0"
    said = "rate limit" in _message(answer).lower()
    in_graphql = status == 200 and isinstance(answer, dict) and "errors" in answer and said
    if not (status == 429 or in_graphql or (status == 403 and (spent or said or "retry-after" in headers))):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if spent and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(int(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
    return 60.0 * attempt
