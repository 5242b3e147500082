"""Pulling and pushing issue branches. One is only ever moved forward, unless what it replaces holds no work of this clone's."""

from __future__ import annotations

from ...core import files, text
from ...core.errors import Error
from ...core.git import Git, complaint
from ..store import branches, store
from ..store.model import BRANCH, CLOSED, Issue
from ..store.repo import Repo
from . import claims, remote
from .outcome import Outcome


def sync(repo: Repo, theirs: dict[str, str], outcome: Outcome, *, pull: bool, push: bool, everything: bool) -> None:
    """Without `everything`, the branches of closed issues and those with nothing on them yet are left alone."""
    ours = {name: tip for name, tip in repo.branches().items() if BRANCH.match(name)}
    differing = [name for name in {**ours, **theirs} if ours.get(name) != theirs.get(name)]
    empty = branches.untouched(repo, [ours[name] for name in differing if name in ours])
    names = [name for name in differing if everything or name in theirs or ours[name] not in empty]
    snapshot = store.read(repo) if names else store.Snapshot(repo, "")
    numbers = {int(match[1]) for name in names if (match := BRANCH.match(name))} & snapshot.blobs.keys()
    issues = [i for i in snapshot.load(sorted(numbers)) if everything or i.status != CLOSED]
    issues = [i for i in issues if ours.get(i.branch) != theirs.get(i.branch)]
    remote.fetch_branches(repo, [issue.branch for issue in issues if issue.branch in theirs])
    empty |= branches.untouched(repo, [theirs[i.branch] for i in issues if i.branch in theirs])
    for issue in issues:
        name, here, there = issue.branch, ours.get(issue.branch, ""), theirs.get(issue.branch, "")
        if here in empty and there in empty:
            continue
        if _follows(repo, issue, here, there, empty):
            if pull and _went(outcome, name, "" if outcome.dry_run else _move(repo, name, here, there)):
                outcome.branches_pulled.append(name)
            continue
        if not everything and not there and _was_there(repo, name, here):
            continue  # it was deleted there
        if (
            _went(outcome, name, _disagreement(repo, issue, here, there, empty))
            and push
            and (everything or here not in empty)
        ):
            refusal = _claimed_elsewhere(repo, issue) or (
                "" if outcome.dry_run else remote.push_branch(repo, name, here, there)
            )
            outcome.branches_pushed += [name] if _went(outcome, name, refusal) else []


def _went(outcome: Outcome, name: str, refusal: str) -> bool:
    if refusal:
        outcome.problems.append(f"{name} was not synced: {refusal}")
    return not refusal


def _disagreement(repo: Repo, issue: Issue, here: str, there: str, empty: set[str]) -> str:
    """Why a person must choose between the two tips; nothing if ours can replace theirs."""
    theirs, force = f"{repo.remote}/{issue.branch}", f"git push --force-with-lease {repo.remote} {issue.branch}"
    landed = issue.certificate
    behind = landed and landed.commit == here and not branches.is_merged(repo, issue, here)
    if landed and behind and there and not repo.git.is_ancestor(there, here):
        return f"it was merged into {landed.base}, but this clone's does not show that. Pull it, and sync again."
    shared = _last_shared(repo, issue.branch, here) if there else ""
    if shared and not repo.git.is_ancestor(shared, there) and not branches.untouched(repo, [shared]):
        return (
            f"commits that it has were removed on {repo.remote}. To drop them too, on that branch: "
            f"git rebase --fork-point {theirs}; to put them back: {force}"
        )
    if _gives_way(repo, issue, there, here, empty):
        return ""
    if there in repo.git.ask("reflog", "show", "--format=%H", f"refs/heads/{issue.branch}", "--").split():
        return f"you have rewritten it since it was pushed. To replace the remote's: {force}"
    return f"it has diverged. To join the two, on that branch: git merge {theirs}"


def _claimed_elsewhere(repo: Repo, issue: Issue) -> str:
    """A push under its holder's feet would make their own push fail."""
    claim = issue.claim
    held = claim and claim.clone != repo.clone_id and not claims.is_dead(repo, claim)
    return f"{claim.owner} has the issue, in another clone" if claim and held else ""


def _last_shared(repo: Repo, name: str, here: str) -> str:
    """The latest commit of ours that the remote's branch is known to have been at."""
    return repo.git.ask("merge-base", "--fork-point", f"refs/remotes/{repo.remote}/{name}", here)


def _is_copy(repo: Repo, name: str, here: str) -> bool:
    """Whether all that the branch holds came by a sync."""
    return here == files.read_text(repo.private("pulled", name))


def _was_there(repo: Repo, name: str, here: str) -> bool:
    return (
        _is_copy(repo, name, here) or here == remote.last_pushed(repo, name) or here == _last_shared(repo, name, here)
    )


def _follows(repo: Repo, issue: Issue, here: str, there: str, empty: set[str]) -> bool:
    return _gives_way(repo, issue, here, there, empty) or bool(there and _is_copy(repo, issue.branch, here))


def _gives_way(repo: Repo, issue: Issue, old: str, new: str, empty: set[str]) -> bool:
    """Whether nothing is lost by moving a branch from `old` to `new`. A merged commit lives on in the base."""
    if not old or not new:
        return not old
    if repo.git.is_ancestor(old, new):
        return True
    if old in empty:  # but a branch that was begun again does not go back to its merged work
        return not (issue.certificate and issue.certificate.commit == new)
    return branches.is_merged(repo, issue, old) and not repo.git.is_ancestor(new, old)


def _move(repo: Repo, name: str, old: str, new: str) -> str:
    if not (folder := repo.checkout_of(name) if old else ""):
        done = repo.git.run("update-ref", "--create-reflog", "-m", "contextmd: sync", f"refs/heads/{name}", new, old)
    elif Git(folder).changes():
        return f"it is checked out in {folder} with uncommitted work"
    else:
        done = Git(folder, 600).run("checkout", "--quiet", "--no-overwrite-ignore", "-B", name, new)
    if done.returncode:
        return text.line(complaint(done), 300)
    builds_on_ours = old and repo.git.is_ancestor(old, new) and not branches.untouched(repo, [old])
    if not builds_on_ours or _is_copy(repo, name, old):
        files.write_atomic(repo.private("pulled", name), new.encode(), durable=False)
    return ""


def pull_one(repo: Repo, issue: Issue) -> None:
    """Before work begins: take up whatever another clone has pushed for this issue."""
    there, here = remote.tip_of(repo, issue.branch), repo.git.resolve(f"refs/heads/{issue.branch}")
    if there and there != here:
        remote.fetch_branches(repo, [issue.branch])
        if _follows(repo, issue, here, there, branches.untouched(repo, [here])):
            _move(repo, issue.branch, here, there)


def push_one(repo: Repo, issue: Issue, commit: str) -> None:
    refusal = ""
    if (there := remote.tip_of(repo, issue.branch)) and there != commit:
        remote.fetch_branches(repo, [issue.branch])
        refusal = _disagreement(repo, issue, commit, there, branches.untouched(repo, [there]))
    refusal = refusal or remote.push_branch(repo, issue.branch, commit, there)
    if refusal:
        raise Error(
            f"The gate passed, but {issue.branch} could not be pushed: {refusal}",
            f"Nothing is lost. When that is mended: context-md subagent complete {issue.number}",
        )


def publish_handed_in(repo: Repo, issue: Issue) -> str:
    """See that the remote has the work under the branch's present name, which a new number changes. Returns why not."""
    if not repo.remote or remote.tip_of(repo, issue.branch):
        return ""
    if not issue.head or not repo.git.resolve(f"{issue.head}^{{commit}}"):
        return f"{issue.branch} is not on {repo.remote}"
    return remote.push_branch(repo, issue.branch, issue.head)
