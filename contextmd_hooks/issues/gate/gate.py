"""The Definition of Done, judged on one commit."""

from __future__ import annotations

import os

from ...checks.originals import comparison
from ...checks.originals.comparison import Comparison
from ...core import added_secrets, paths, text
from ...core.git import Git, clean_environment
from ..store import branches, store, texts
from ..store.checklist import FAILED, PASSED, UNCHECKED, Gate, Item
from ..store.model import CLOSED, ENGINEER, REVIEWER, Issue
from ..store.repo import Base, Repo
from . import analysis, deliverables, design, mended_merge, original_tests, project_checks, rejections

_OUR_FILES = (paths.PROJECT_SETTINGS.replace(os.sep, "/"), f"{paths.PLANNING}/queue.json")


def run(
    repo: Repo, issue: Issue, *, commit: str = "", role: str = "", env: dict[str, str] | None = None, report: str = ""
) -> Gate:
    """Judge `commit`, or else the branch's tip together with its work tree, and record the result.

    A worker's loop deals with changed tests itself. It is told of them in the file `report`, and they do not fail it.
    """
    role = role or issue.effective_role
    if env is None:
        env = clean_environment()
    settings = repo.settings_of(issue)
    base = repo.base_of(issue)
    base_tip = base.tip
    target = commit or branches.tip(repo, issue) or base_tip
    snapshot = store.read(repo)
    issue = snapshot.same(issue)  # it may have been rejected since the caller read it

    items = [_committed(repo, issue, target, base, with_work_tree=not commit)]
    is_a_rejection = role == REVIEWER and deliverables.rejects(repo, issue, target)
    if not is_a_rejection:
        items += design.items(repo, issue, role, target, base)
        items += rejections.items(repo, issue, target)
        items += mended_merge.items(repo, issue, target, base)
    if role != ENGINEER:
        items += deliverables.check(repo, snapshot, issue, role, target)
    tests = Comparison(comparison.UNCHANGED)
    # Code is checked whatever the role. But a review that rejects the code can be handed in while that fails.
    if role == ENGINEER or (not is_a_rejection and design.changes_code(repo, target, base)):
        start = repo.git.ask("merge-base", base_tip, target) or base_tip
        checked, tests = project_checks.run(repo, issue, start, target, settings, env)
        items += checked
    else:
        analysis.publish(repo, issue, target, None)
    if tests.outcome != comparison.UNCHANGED:
        is_approved = original_tests.is_approved(repo, issue, target, tests)
        is_strict = settings["checks.strict"] and not report
        items.append(original_tests.item(tests, is_approved=is_approved, is_strict=is_strict))
    if report:
        comparison.save(tests, report)

    leaks = added_secrets.in_history(repo.git, base_tip, target)
    if leaks:
        items = _with_failed_security(items, leaks)
    if settings["checks.strict"]:
        _fail_unchecked(items)
    for item in items:
        item.detail = texts.cleaned(item.detail)  # it may quote a command or a URL

    tree = repo.git.resolve(f"{target}^{{tree}}")
    passed = all(item.state != FAILED for item in items)
    result = Gate(commit=target, tree=tree, role=role, passed=passed, items=items, changed_tests=tests.doubt)
    _record(repo, issue, result)
    return result


def summary(result: Gate) -> str:
    """What failed, on one line."""
    return "; ".join(f"{item.name}: {item.detail}" for item in result.items if item.state == FAILED)


def uncommitted(folder: str, *options: str) -> list[str]:
    """The work in a checkout that is not committed. contextmd's own untracked files are not work.

    `options` are for `git status`.
    """
    found = []
    for status, path in Git(folder).changes(*options):
        is_ours = status == "??" and path in _OUR_FILES
        if not is_ours:
            found.append(path)
    return found


def _committed(repo: Repo, issue: Issue, commit: str, base: Base, with_work_tree: bool) -> Item:
    problem = ""
    if with_work_tree:
        problem = _work_tree_problem(repo, issue)
    if not problem and not _has_work(repo, issue, commit, base.tip):
        problem = f"the branch adds nothing to {base.name}"

    if problem:
        return Item(name="committed", state=FAILED, detail=problem, remedy=f"Commit the work to {issue.branch}.")
    return Item(name="committed", state=PASSED, detail=commit[:12])


def _work_tree_problem(repo: Repo, issue: Issue) -> str:
    folder = repo.checkout_of(issue.branch)
    if not folder:
        return ""
    changes = uncommitted(folder)
    if not changes:
        return ""
    return f"{text.plural(len(changes), 'file')} not committed, such as {text.line(changes[0])}"


def _has_work(repo: Repo, issue: Issue, commit: str, base_tip: str) -> bool:
    """A commit that closed the issue counts, although it adds nothing to the base once it is merged."""
    if issue.status == CLOSED and issue.certificate and issue.certificate.commit == commit:
        return True
    return branches.adds_to(repo, commit, base_tip)


def _with_failed_security(items: list[Item], leaks: list[str]) -> list[Item]:
    """A secret replaces the result of the project's own security check."""
    others = [item for item in items if item.name != "security"]
    detail = f"a secret in {', '.join(leaks[:5])}"
    return [*others, Item(name="security", state=FAILED, detail=detail, remedy=added_secrets.REMEDY_IN_HISTORY)]


def _fail_unchecked(items: list[Item]) -> None:
    for item in items:
        if item.state == UNCHECKED:
            item.state = FAILED
            item.detail = f"{item.detail}, and checks.strict is on"


def _record(repo: Repo, issue: Issue, result: Gate) -> None:
    """Store the result with the issue, unless it only repeats the last pass."""
    last = store.read(repo).same(issue).gate
    if last and last.passed and last.model_dump(exclude={"at"}) == result.model_dump(exclude={"at"}):
        return
    store.update(
        repo,
        issue,
        "gate",
        {"gate": result},
        commit=result.commit,
        role=result.role,
        passed=result.passed,
        items={item.name: item.state for item in result.items},
        exit_codes={item.name: item.exit_code for item in result.items if item.exit_code is not None},
    )
