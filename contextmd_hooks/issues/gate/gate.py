"""The Definition of Done, judged on one commit."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager, nullcontext

import orjson

from ...checks import running
from ...core import files, paths, text
from ...core.errors import Error
from ...core.git import Git, clean_environment
from ...core.settings import Settings
from ..store import branches, store
from ..store.model import CLOSED, FAILED, PASSED, UNCHECKED, Gate, Issue, Item
from ..store.repo import Repo
from ..worktrees import provision
from . import coverage, deliverables, secrets

COMMANDS = {"build": "build", "test": "tests", "lint": "lint", "docs": "docs", "security": "security"}


def run(repo: Repo, issue: Issue, *, commit: str = "", role: str = "", env: dict[str, str] | None = None) -> Gate:
    """Judge `commit`, or else the branch's tip together with its work tree, and record the result."""
    role, settings = role or issue.effective_role, repo.settings_of(issue)
    base, base_tip = repo.base_of(issue)
    target = commit or branches.tip(repo, issue) or base_tip
    items = [_committed(repo, issue, target, base, base_tip, whole_work_tree=not commit)]
    if role != "engineer":
        items += deliverables.check(repo, store.read(repo), issue, role, target)
    if role == "engineer" or _brings_code(repo, issue, role, base_tip, target):
        items += _run_checks(repo, issue, target, settings, clean_environment() if env is None else env)
    if leaks := secrets.in_history(repo.git, base_tip, target):
        items = [item for item in items if item.name != "security"]
        detail = f"a secret in {', '.join(leaks[:5])}"
        items.append(Item(name="security", state=FAILED, detail=detail, remedy=secrets.REMEDY_IN_HISTORY))
    for item in items:
        if item.state == UNCHECKED and settings["checks.strict"]:
            item.state, item.detail = FAILED, f"{item.detail}, and checks.strict is on"
    tree = repo.git.resolve(f"{target}^{{tree}}")
    result = Gate(commit=target, tree=tree, role=role, passed=all(i.state != FAILED for i in items), items=items)
    _record(repo, issue, result)
    return result


def _brings_code(repo: Repo, issue: Issue, role: str, base_tip: str, commit: str) -> bool:
    """Code is checked whatever the role. A review that rejects it can be handed in while it still fails."""
    if role == "reviewer" and deliverables.rejects(repo, issue, commit):
        return False
    changed = repo.git("diff", "--name-only", "--no-renames", "-z", f"{base_tip}...{commit}").split("\0")
    return any(name and not name.startswith("docs/") and not name.endswith(".md") for name in changed)


def _record(repo: Repo, issue: Issue, result: Gate) -> None:
    last = store.read(repo).same(issue).gate
    if last and last.passed and last.model_dump(exclude={"at"}) == result.model_dump(exclude={"at"}):
        return
    states = {item.name: item.state for item in result.items}
    codes = {item.name: item.exit_code for item in result.items if item.exit_code is not None}
    facts = {
        "commit": result.commit,
        "role": result.role,
        "passed": result.passed,
        "items": states,
        "exit_codes": codes,
    }
    store.update(repo, issue, "gate", {"gate": result}, **facts)


def _committed(repo: Repo, issue: Issue, commit: str, base: str, base_tip: str, whole_work_tree: bool) -> Item:
    def failed(detail: str) -> Item:
        return Item(name="committed", state=FAILED, detail=detail, remedy=f"Commit the work to {issue.branch}.")

    if whole_work_tree and (folder := repo.checkout_of(issue.branch)) and (changes := uncommitted(folder)):
        return failed(f"{text.plural(len(changes), 'file')} not committed, such as {text.line(changes[0])}")
    landed = issue.status == CLOSED and issue.certificate and issue.certificate.commit == commit
    if not landed and not branches.adds_to(repo, commit, base_tip):
        return failed(f"the branch adds nothing to {base}")
    return Item(name="committed", state=PASSED, detail=commit[:12])


def uncommitted(folder: str) -> list[str]:
    """The work in a checkout that is not committed. contextmd's own untracked files are not work."""
    ours = (paths.PROJECT_SETTINGS.replace(os.sep, "/"), f"{paths.PLANNING}/queue.json")
    return [path for code, path in Git(folder).changes() if not (code == "??" and path in ours)]


def _run_checks(repo: Repo, issue: Issue, commit: str, settings: Settings, env: dict[str, str]) -> list[Item]:
    """A pass is kept in this clone alone, so that no other machine's word is taken for it."""
    deciding = [f"checks.{name}" for name in (*COMMANDS, "coverage_file", "min_coverage")] + ["worktree.setup"]
    inputs = [repo.git.resolve(f"{commit}^{{tree}}"), *(settings[key] for key in deciding)]
    cache = repo.private("passes", paths.key(repr(inputs)) + ".json")
    if kept := files.read_bytes(cache):
        return [_with_remedy(Item.model_validate(item)) for item in orjson.loads(kept)]
    wanted = {name: settings[f"checks.{name}"] for name in COMMANDS if settings[f"checks.{name}"].strip()}
    found = _in_fresh_worktree(repo, issue, commit, settings, wanted, env) if wanted else {}
    if "set-up" in found:
        return list(found.values())
    order = ["build"] * ("build" in found) + ["tests", "coverage", "lint", "docs", "security"]
    items = [
        _with_remedy(found.get(name) or Item(name=name, state=UNCHECKED, detail="nothing checks this"))
        for name in order
    ]
    if wanted and all(item.state != FAILED for item in items):
        files.write_atomic(cache, orjson.dumps([item.model_dump() for item in items]))
    return items


def _with_remedy(item: Item) -> Item:
    if item.state == UNCHECKED and item.name == "coverage":
        item.remedy = "Have checks.test write a Cobertura or LCOV report, and name it in checks.coverage_file."
    elif item.state == UNCHECKED:
        item.remedy = f'context-md config checks.{"test" if item.name == "tests" else item.name} "COMMAND"'
    return item


def _in_fresh_worktree(
    repo: Repo, issue: Issue, commit: str, settings: Settings, wanted: dict[str, str], env: dict[str, str]
) -> dict[str, Item]:
    turn: AbstractContextManager[object] = repo.lock("gate", 6 * 3600) if settings["checks.serial"] else nullcontext()
    found = {}
    with turn, provision.temporary(repo, settings, commit) as (folder, slot):
        env = provision.environment(env, issue, slot)
        try:
            provision.prepare(repo, settings, folder, env)
        except provision.SetupFailed as error:
            remedy = "Correct worktree.setup, or what it installs."
            return {
                "set-up": Item(name="set-up", state=FAILED, detail=error.summary, output=error.output, remedy=remedy)
            }
        named = settings["checks.coverage_file"]
        reports = [os.path.join(folder, place) for place in ([named] if named else coverage.USUAL_PLACES)]
        for report in reports:  # one that was committed says nothing about this commit
            if paths.inside(os.path.dirname(report), folder):
                files.remove(report)
        prepared = settings["worktree.copy"] or settings["worktree.setup"]
        hint = (
            ""
            if prepared
            else "\nIt ran in a fresh worktree. If it needs ignored files, set worktree.copy or worktree.setup."
        )
        planned = [running.Check(name, command, folder) for name, command in wanted.items()]
        for result in running.run(planned, settings["checks.timeout"], env):
            name = COMMANDS[result.check.name]
            found[name] = Item(
                name=name,
                state=PASSED if result.passed else FAILED,
                detail="ran out of time" if result.exit_code is None else f"exit {result.exit_code}",
                exit_code=result.exit_code,
                output="" if result.passed else result.output,
                remedy="" if result.passed else f"Make this pass, and commit: {result.check.command}{hint}",
            )
        if report := next(filter(os.path.exists, reports), reports[0] if named else ""):
            found["coverage"] = _coverage(report, os.path.relpath(report, folder), settings["checks.min_coverage"])
    return found


def _coverage(report: str, name: str, least: int) -> Item:
    try:
        if not os.path.exists(report):
            raise Error("the checks did not write it")
        share = coverage.percent(report)
    except Error as error:
        remedy = "Have checks.test write this report as Cobertura or LCOV."
        return Item(name="coverage", state=FAILED, detail=f"{name}: {error.fact}", remedy=remedy)
    detail = f"{int(share * 10 + 1e-6) / 10:g}% of lines; {least}% is needed"
    enough = share + 1e-9 >= least
    return Item(
        name="coverage", state=PASSED if enough else FAILED, detail=detail, remedy="" if enough else "Add tests."
    )


def summary(result: Gate) -> str:
    return "; ".join(f"{item.name}: {item.detail}" for item in result.items if item.state == FAILED)
