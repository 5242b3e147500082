"""GitHub's API for one repository: paging, errors and rate limits."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from ...core import clock
from ...core.errors import Error
from ..store.repo import Repo
from . import address, gh
from .gh import Response

_TRIES = 4
_PAGE_SIZE = 100
# In seconds, for a rate limit. The default is multiplied by the number of tries so far.
_DEFAULT_WAIT = 60.0
_LONGEST_WAIT = 120
# GitHub asks for a second between writes when there are many.
_QUICK_WRITES = 30


class Refused(Error):
    """GitHub will not do this one thing. The rest of the sync can go on."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"GitHub answered {status}: {message}")
        self.status = status


class GitHub:
    def __init__(self, repo: Repo, say: Callable[[str], None]) -> None:
        self.host, self.name = address.of(repo)
        self.owner = self.name.partition("/")[0]
        # GitHub's own clock at the first answer, since this machine's may be wrong.
        self.first_answer_at = 0.0
        self._say = say
        self._writes = 0

    def get(self, path: str, **query: object) -> Any:
        if query:
            path += f"?{urlencode(query)}"
        return self._call("GET", f"repos/{self.name}/{path}").body

    def pages(self, path: str, **query: object) -> Iterator[Any]:
        """The items on every page of a list. Empty values are left out of the query."""
        query = {name: value for name, value in query.items() if value}
        query["per_page"] = _PAGE_SIZE
        while True:
            response = self._call("GET", f"repos/{self.name}/{path}?{urlencode(query)}")
            yield from response.body
            next_page = re.search(r'<([^>]+)>;\s*rel="next"', response.headers.get("link", ""))
            if not next_page:
                return
            # Only the link's query is used, so that the token cannot be sent to another host.
            query = dict(parse_qsl(urlsplit(next_page[1]).query))

    def send(self, method: str, path: str, body: dict[str, Any]) -> Any:
        self._pace_write()
        return self._call(method, f"repos/{self.name}/{path}", body).body

    def graphql(self, query: str, **variables: object) -> Any:
        if query.startswith("mutation"):
            self._pace_write()
        response = self._call("POST", "graphql", {"query": query, "variables": variables})
        if response.body.get("errors"):
            raise Refused(HTTPStatus.OK.value, response.message())
        return response.body["data"]

    def _pace_write(self) -> None:
        self._writes += 1
        if self._writes == _QUICK_WRITES + 1:
            self._say("There are many changes, so they go to GitHub at one a second.")
        if self._writes > _QUICK_WRITES:
            time.sleep(1)

    def _call(self, method: str, path: str, body: object = None) -> Response:
        """A write that failed may still have been made, so only one that a rate limit turned away is repeated."""
        for attempt in range(1, _TRIES + 1):
            response = gh.request(self.host, method, path, body)
            if not self.first_answer_at and "date" in response.headers:
                self.first_answer_at = parsedate_to_datetime(response.headers["date"]).timestamp()
            if _is_rate_limited(response):
                self._wait_for_rate_limit(response, attempt)
            elif _is_server_error(response) and method == "GET" and attempt < _TRIES:
                time.sleep(attempt)
            else:
                break
        _raise_for_status(response, self.host)
        return response

    def _wait_for_rate_limit(self, response: Response, attempt: int) -> None:
        wait = _seconds_to_wait(response, attempt)
        if wait > _LONGEST_WAIT or attempt == _TRIES:
            fix = f"What was synced is kept. After {clock.stamp(time.time() + wait)}: context-md sync"
            raise Error("GitHub's rate limit is reached.", fix)
        self._say(f"GitHub's rate limit is reached; waiting {clock.span(wait)}.")
        time.sleep(wait)


def _is_server_error(response: Response) -> bool:
    return response.status >= HTTPStatus.INTERNAL_SERVER_ERROR


def _raise_for_status(response: Response, host: str) -> None:
    if response.status == HTTPStatus.UNAUTHORIZED:
        raise Error(f"GitHub refused the login: {response.message()}", gh.login_command(host))
    succeeded = response.status < HTTPStatus.MULTIPLE_CHOICES
    is_garbled = succeeded and response.body is None
    if _is_server_error(response) or is_garbled:
        raise Error(f"GitHub failed with {response.status}: {response.message()}", gh.TRY_AGAIN)
    if not succeeded:
        raise Refused(response.status, response.message())


def _has_no_requests_left(response: Response) -> bool:
    return response.headers.get("x-ratelimit-remaining") == "0"


def _is_rate_limited(response: Response) -> bool:
    says_so = "rate limit" in response.message().lower()
    if response.status == HTTPStatus.OK:  # GraphQL reports its errors with this status
        return says_so and "errors" in response.body
    if response.status == HTTPStatus.FORBIDDEN:
        return says_so or _has_no_requests_left(response) or "retry-after" in response.headers
    return response.status == HTTPStatus.TOO_MANY_REQUESTS


def _seconds_to_wait(response: Response, attempt: int) -> float:
    retry_after = response.headers.get("retry-after", "")
    if retry_after.isdecimal():
        return float(retry_after)
    reset_at = response.headers.get("x-ratelimit-reset", "")
    if _has_no_requests_left(response) and reset_at.isdecimal():
        return max(int(reset_at) - time.time(), 0) + 1
    return _DEFAULT_WAIT * attempt
