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


@dataclass
class Listing:
    store: str
    branches: dict[str, str]


def git(repo: Repo) -> Git:
    return Git(repo.root, 600, {"LC_ALL": "C", SYNCING: "1"})


def _reach(repo: Repo, *arguments: str, stdin: bytes = b"") -> str:
    try:
        done = git(repo).run(*arguments, stdin=stdin, timeout=60 if arguments[0] == "ls-remote" else None)
    except Error as error:
        raise Offline(repo.remote, error.fact) from None
    if done.returncode:
        raise Offline(repo.remote, text.line(complaint(done), 300))
    return done.stdout.decode(errors="replace")


def look(repo: Repo, *branches: str) -> Listing:
    """Ask the remote for its store and `branches`, and fetch the store if it is new. The caller has the sync lock."""
    refs = _list(repo, REF, *(f"refs/heads/{name}" for name in branches))
    tip, known = refs.get(REF, ""), repo.git.resolve(REMOTE_REF)
    if tip and tip != known:
        _fetch(repo, [f"+{REF}:{REMOTE_REF}"])
        tip = repo.git.resolve(REMOTE_REF)
    elif known and not tip:
        repo.git("update-ref", "-d", REMOTE_REF)
    return Listing(tip, {name[11:]: at for name, at in refs.items() if name.startswith("refs/heads/")})


def tip_of(repo: Repo, branch: str) -> str:
    return _list(repo, f"refs/heads/{branch}").get(f"refs/heads/{branch}", "")


def _list(repo: Repo, *patterns: str) -> dict[str, str]:
    lines = _reach(repo, "ls-remote", repo.remote, *patterns).splitlines()
    return {name: tip for tip, _, name in (line.partition("\t") for line in lines)}


def _fetch(repo: Repo, refspecs: list[str]) -> None:
    options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--refmap=")
    _reach(repo, "fetch", *options, "--stdin", repo.remote, stdin="\n".join(refspecs).encode())


def fetch_branches(repo: Repo, names: list[str]) -> None:
    if names:
        _fetch(repo, [f"+refs/heads/{name}:refs/remotes/{repo.remote}/{name}" for name in names])


def push_store(repo: Repo, commit: str) -> str:
    """Returns why it was refused, or nothing. The project's pre-push hook is for code, and this holds none."""
    done = git(repo).run(
        "push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", repo.remote, f"{commit}:{REF}"
    )
    if done.returncode:
        return text.line(complaint(done), 400)
    repo.git("update-ref", REMOTE_REF, commit)
    return ""


def push_branch(repo: Repo, name: str, commit: str, replacing: str = "") -> str:
    """Returns why it was refused, or nothing. Only the commit `replacing` may be overwritten."""
    lease = [f"--force-with-lease=refs/heads/{name}:{replacing}"] if replacing else []
    # Not under LC_ALL=C: the project's hooks and checks run in this push.
    hooked = repo.git.using(**{SYNCING: "1"})
    done = hooked.run("push", "--quiet", *lease, repo.remote, f"{commit}:refs/heads/{name}", timeout=3600)
    if done.returncode:
        return complaint(done)
    files.write_atomic(repo.private("pushed", name), commit.encode(), durable=False)
    return ""


def last_pushed(repo: Repo, name: str) -> str:
    """What we last pushed to a branch. Git's own record of that goes with `fetch --prune`."""
    return files.read_text(repo.private("pushed", name)) or ""
