"""The git remote's copy of the store and of the issue branches."""

from __future__ import annotations

from dataclasses import dataclass

from ...core import files, text
from ...core.errors import Error
from ...core.git import Git, complaint
from ..store.repo import Repo
from ..store.store import REF, REMOTE_REF
from .outcome import Offline

# Set for our own pushes, so that the pre-push hook does not start a sync inside a sync.
SYNCING = "CONTEXTMD_SYNCING"

# In seconds.
_LIST_TIMEOUT = 60
_TRANSFER_TIMEOUT = 600
_HOOKED_PUSH_TIMEOUT = 3600
# How much of git's own message is quoted.
_MAX_CAUSE_LENGTH = 300
_MAX_REFUSAL_LENGTH = 400


@dataclass
class Listing:
    """The tips that the remote has."""

    store: str
    branches: dict[str, str]


def _git(repo: Repo) -> Git:
    return Git(repo.root, _TRANSFER_TIMEOUT, {"LC_ALL": "C", SYNCING: "1"})


def _run_online(repo: Repo, *arguments: str, stdin: bytes = b"", timeout: float | None = None) -> str:
    """The output of a git command that needs the remote. Any failure is raised as Offline."""
    try:
        done = _git(repo).run(*arguments, stdin=stdin, timeout=timeout)
    except Error as error:
        raise Offline(repo.remote, error.fact) from None
    if done.returncode:
        raise Offline(repo.remote, text.line(complaint(done), _MAX_CAUSE_LENGTH))
    return done.stdout.decode(errors="replace")


def look(repo: Repo, *branches: str) -> Listing:
    """Ask the remote for its store and `branches`, and fetch the store if it is new. The caller has the sync lock."""
    refs = _list_refs(repo, REF, *(f"refs/heads/{name}" for name in branches))
    tip = refs.get(REF, "")
    known_tip = repo.git.resolve(REMOTE_REF)
    if tip and tip != known_tip:
        _fetch(repo, [f"+{REF}:{REMOTE_REF}"])
        tip = repo.git.resolve(REMOTE_REF)  # it may have moved again since it was listed
    elif known_tip and not tip:
        repo.git("update-ref", "-d", REMOTE_REF)
    heads = {ref.removeprefix("refs/heads/"): commit for ref, commit in refs.items() if ref.startswith("refs/heads/")}
    return Listing(tip, heads)


def tip_of(repo: Repo, branch: str) -> str:
    ref = f"refs/heads/{branch}"
    return _list_refs(repo, ref).get(ref, "")


def _list_refs(repo: Repo, *patterns: str) -> dict[str, str]:
    listing = _run_online(repo, "ls-remote", repo.remote, *patterns, timeout=_LIST_TIMEOUT)
    refs = {}
    for line in listing.splitlines():
        commit, _, ref = line.partition("\t")
        refs[ref] = commit
    return refs


def _fetch(repo: Repo, refspecs: list[str]) -> None:
    options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--refmap=")
    _run_online(repo, "fetch", *options, "--stdin", repo.remote, stdin="\n".join(refspecs).encode())


def fetch_branches(repo: Repo, names: list[str]) -> None:
    if names:
        _fetch(repo, [f"+refs/heads/{name}:refs/remotes/{repo.remote}/{name}" for name in names])


def push_store(repo: Repo, commit: str) -> str:
    """Returns why it was refused, or nothing."""
    # The project's pre-push hook is for code, and the store holds none.
    options = ("--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
    done = _git(repo).run("push", *options, repo.remote, f"{commit}:{REF}")
    if done.returncode:
        return text.line(complaint(done), _MAX_REFUSAL_LENGTH)
    repo.git("update-ref", REMOTE_REF, commit)
    return ""


def push_branch(repo: Repo, name: str, commit: str, replacing: str = "") -> str:
    """Returns why it was refused, or nothing. Only the commit `replacing` may be overwritten."""
    options = ["--quiet"]
    if replacing:
        options.append(f"--force-with-lease=refs/heads/{name}:{replacing}")
    # Not under LC_ALL=C: the project's hooks and checks run in this push.
    git = repo.git.using(**{SYNCING: "1"})
    done = git.run("push", *options, repo.remote, f"{commit}:refs/heads/{name}", timeout=_HOOKED_PUSH_TIMEOUT)
    if done.returncode:
        return complaint(done)
    files.write_atomic(repo.private("pushed", name), commit.encode(), durable=False)
    return ""


def last_pushed(repo: Repo, name: str) -> str:
    """What we last pushed to a branch. Git's own record of that is deleted by `fetch --prune`."""
    return files.read_text(repo.private("pushed", name)) or ""
