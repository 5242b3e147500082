"""Which repository on which host the issues are synced with."""

from __future__ import annotations

import os
import re
import subprocess
from typing import NamedTuple

from ...core import shell
from ...core.errors import Error
from ..store import store
from ..store.repo import Repo
from . import gh

_PUBLIC_HOST = "github.com"
_SSH_TIMEOUT = 10
_HTTPS_PORT = "443"

_HOST = r"(?P<host>\w[\w.-]*)"
_PORT = r"(?::(?P<port>\d*))?"
_NAME = r"(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
_SSH_FORMS = (rf"ssh://(?:[^/]*@)?{_HOST}(?::\d*)?/{_NAME}", rf"(?:[^/:]*@)?{_HOST}:/?{_NAME}")
_OTHER_FORMS = (rf"https?://(?:[^/]*@)?{_HOST}{_PORT}/{_NAME}", rf"git://{_HOST}(?::\d*)?/{_NAME}", _NAME)
# Only for the setting. As a remote's URL, this would be a folder.
_HOST_AND_NAME = rf"{_HOST}{_PORT}/{_NAME}"
# What people call an ssh alias of github.com: `github-work`, `github.com-work`.
_USUAL_ALIAS = r"github(?:\.com[-_])?[\w-]*"


class Address(NamedTuple):
    # Empty leaves the choice to gh.
    host: str
    # OWNER/NAME
    name: str


class _Url(NamedTuple):
    host: str = ""
    name: str = ""
    is_ssh: bool = False


def of(repo: Repo) -> Address:
    """The host is `GH_HOST`, else the one in `github.repo`, else the remote's."""
    setting = repo.settings["github.repo"].strip()
    remote = _remote_url(repo)
    given = _parse(setting, _HOST_AND_NAME) if setting else remote
    if not given.name:
        raise Error("It is not known which GitHub repository this is.", "context-md config github.repo OWNER/NAME")
    if os.environ.get("GH_HOST"):
        return Address(os.environ["GH_HOST"], given.name)
    host = _api_host(repo, given if given.host else remote)
    if setting and not given.host and _is_a_mirror(repo, host):
        host = ""
    return Address(host, given.name)


def _is_a_mirror(repo: Repo, host: str) -> bool:
    """Issues that are linked although gh has no login there were synced with gh's default, as release 0.1.0 did."""
    if host in ("", _PUBLIC_HOST) or gh.has_login(host):
        return False
    return any(issue.github for issue in store.read(repo).all())


def _remote_url(repo: Repo) -> _Url:
    """`insteadOf` may lead to a mirror, so it is followed only from a shorthand such as `gh:`."""
    if not repo.remote:
        return _Url()
    written = _parse(repo.git.ask("config", f"remote.{repo.remote}.url"))
    if "." in written.host:
        return written
    expanded = _parse(repo.git.ask("remote", "get-url", repo.remote))
    return expanded if expanded.name else written


def _parse(url: str, *more_forms: str) -> _Url:
    for form in (*_OTHER_FORMS, *more_forms, *_SSH_FORMS):
        found = re.fullmatch(form, url.strip())
        if not found or ".." in found["name"].split("/"):
            continue
        parts = found.groupdict(default="")
        host = parts.get("host", "")
        if parts.get("port", "") not in ("", _HTTPS_PORT):
            host += f":{parts['port']}"
        return _Url(host, parts["name"], is_ssh=form in _SSH_FORMS)
    return _Url()


def _api_host(repo: Repo, url: _Url) -> str:
    host = url.host.lower()
    if url.is_ssh and not _is_public(host):
        host = _without_alias(repo, url.host)
    return _PUBLIC_HOST if _is_public(host) else host


def _is_public(host: str) -> bool:
    return host == _PUBLIC_HOST or host.endswith(f".{_PUBLIC_HOST}")


def _without_alias(repo: Repo, written: str) -> str:
    """The host that a name in an ssh URL stands for."""
    name = written.lower()
    real = _ssh_host_name(repo, written) or name
    if real == name:
        is_unknown_alias = re.fullmatch(_USUAL_ALIAS, name) and not gh.has_login(name)
        return "" if is_unknown_alias else name
    # ssh may reach a server through a tunnel, or by an inner name at which its API is not served.
    is_the_servers_own = "." in name and not _is_public(real) and gh.has_login(name)
    return name if is_the_servers_own else real


def _ssh_host_name(repo: Repo, name: str) -> str:
    """What the ssh that git uses would connect to. `-G` only prints its settings."""
    ssh = os.environ.get("GIT_SSH_COMMAND") or repo.git.ask("config", "core.sshCommand") or "ssh"
    argv = [shell.sh(), "-c", f'{ssh} -G "$1"', "sh", name]
    try:
        done = subprocess.run(argv, input=b"", capture_output=True, cwd=repo.root, timeout=_SSH_TIMEOUT, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    found = re.search(r"(?m)^hostname (\S+)", done.stdout.decode(errors="replace"))
    return found[1].lower() if found else ""
