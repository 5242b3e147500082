"""Showing each issue's status in the Status field of a GitHub project."""

from __future__ import annotations

from http import HTTPStatus
from typing import NamedTuple

from ...core.errors import Error
from ..sharing.outcome import Outcome
from ..store import store
from ..store.model import CLOSED, IN_PROGRESS, OPEN, REVIEW, Issue
from ..store.repo import Repo
from .api import GitHub, Refused
from .outgoing import update_link

# For each status, the first of these options that the project has.
_OPTIONS = {
    OPEN: ("todo", "to do", "backlog", "ready", "open"),
    IN_PROGRESS: ("in progress", "doing"),
    REVIEW: ("in review", "review", "in progress"),
    CLOSED: ("done", "closed"),
}
_FIND_PROJECT = """query($owner: String!, $number: Int!) { repositoryOwner(login: $owner) { ... on ProjectV2Owner {
  projectV2(number: $number) { id field(name: "Status") { ... on ProjectV2SingleSelectField { id options { id name } } } }
} } }"""
_ADD_ITEM = """mutation($project: ID!, $content: ID!) {
  addProjectV2ItemById(input: {projectId: $project, contentId: $content}) { item { id } } }"""
_SET_OPTION = """mutation($project: ID!, $item: ID!, $field: ID!, $option: String!) { updateProjectV2ItemFieldValue(
  input: {projectId: $project, itemId: $item, fieldId: $field, value: {singleSelectOptionId: $option}}
) { projectV2Item { id } } }"""


class _Project(NamedTuple):
    id: str
    status_field_id: str
    # The id of each option of that field, by its name in lower case.
    options: dict[str, str]

    def option_for(self, status: str) -> str:
        for name in _OPTIONS.get(status, ()):
            if name in self.options:
                return self.options[name]
        return ""


class _Outdated(NamedTuple):
    issue: Issue
    node_id: str


def update(repo: Repo, github: GitHub, outcome: Outcome) -> None:
    setting = repo.settings["github.project"].strip()
    if not setting:
        return
    owner, _, number = setting.rpartition("/")
    if not number.isdecimal():
        raise Error(f"github.project must be a number, or owner/number, not {setting!r}.")
    try:
        _set_statuses(repo, github, owner or github.owner, int(number), outcome)
    except Refused as refusal:
        fix = "gh auth refresh --scopes project"
        outcome.problems.append(f"project {setting} was not updated. {refusal.fact}\n  {fix}")


def _set_statuses(repo: Repo, github: GitHub, owner: str, number: int, outcome: Outcome) -> None:
    outdated = _outdated(repo)
    if not outdated:
        return
    project = _find_project(github, owner, number)
    for issue, node_id in outdated:
        # Adding an item that is already there returns it.
        added = github.graphql(_ADD_ITEM, project=project.id, content=node_id)
        item = added["addProjectV2ItemById"]["item"]["id"]
        option = project.option_for(issue.status)
        if option:
            github.graphql(_SET_OPTION, project=project.id, item=item, field=project.status_field_id, option=option)
        else:
            example = _OPTIONS[issue.status][0]
            outcome.problems.append(f"project {number} has no Status option for {issue.status}, such as {example!r}")
        update_link(repo, issue, project_status=issue.status)
        outcome.github_pushed.append(issue.number)


def _outdated(repo: Repo) -> list[_Outdated]:
    """The issues whose present status the project does not show."""
    found = []
    for issue in store.read(repo).all():
        link = issue.github
        if link is None or link.gone or link.project_status == issue.status:
            continue
        if issue.status == CLOSED and not link.project_status:
            continue  # it was closed before it was ever in the project, so it is left out
        found.append(_Outdated(issue, link.node_id))
    return found


def _find_project(github: GitHub, owner: str, number: int) -> _Project:
    account = github.graphql(_FIND_PROJECT, owner=owner, number=number)["repositoryOwner"] or {}
    project = account.get("projectV2") or {}
    field = project.get("field") or {}
    if not field.get("options"):
        raise Refused(HTTPStatus.NOT_FOUND.value, "there is no such project with a Status field")
    options = {option["name"].lower(): option["id"] for option in field["options"]}
    return _Project(project["id"], field["id"], options)
