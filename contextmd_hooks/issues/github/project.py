"""Showing each issue's status in the Status field of a GitHub project."""

from __future__ import annotations

from ...core.errors import Error
from ..sharing.outcome import Outcome
from ..store import store
from ..store.model import CLOSED, IN_PROGRESS, OPEN, REVIEW
from ..store.repo import Repo
from .api import GitHub, Refused
from .outgoing import amend_link

# For each status, the first of these options that the project has.
_OPTIONS = {
    OPEN: ("todo", "to do", "backlog", "ready", "open"),
    IN_PROGRESS: ("in progress", "doing"),
    REVIEW: ("in review", "review", "in progress"),
    CLOSED: ("done", "closed"),
}
_FIND = """query($owner: String!, $number: Int!) { repositoryOwner(login: $owner) { ... on ProjectV2Owner {
  projectV2(number: $number) { id field(name: "Status") { ... on ProjectV2SingleSelectField { id options { id name } } } }
} } }"""
_ADD = """mutation($project: ID!, $content: ID!) {
  addProjectV2ItemById(input: {projectId: $project, contentId: $content}) { item { id } } }"""
_SET = """mutation($project: ID!, $item: ID!, $field: ID!, $option: String!) { updateProjectV2ItemFieldValue(
  input: {projectId: $project, itemId: $item, fieldId: $field, value: {singleSelectOptionId: $option}}
) { projectV2Item { id } } }"""


def update(repo: Repo, github: GitHub, outcome: Outcome) -> None:
    if not (setting := repo.settings["github.project"].strip()):
        return
    owner, _, number = setting.rpartition("/")
    if not number.isdecimal():
        raise Error(f"github.project must be a number, or owner/number, not {setting!r}.")
    try:
        _update(repo, github, owner or github.owner, int(number), outcome)
    except Refused as refusal:
        outcome.problems.append(
            f"project {setting} was not updated. {refusal.fact}\n  gh auth refresh --scopes project"
        )


def _update(repo: Repo, github: GitHub, owner: str, number: int, outcome: Outcome) -> None:
    # An issue that was closed before it was ever on the board is left off it.
    behind = [
        (issue, link)
        for issue in store.read(repo).all()
        if (link := issue.github)
        and not link.gone
        and link.project_status != issue.status
        and (link.project_status or issue.status != CLOSED)
    ]
    if not behind:
        return
    project = (github.graphql(_FIND, owner=owner, number=number)["repositoryOwner"] or {}).get("projectV2")
    if not project or not (project["field"] or {}).get("options"):
        raise Refused(404, "there is no such project with a Status field")
    options = {option["name"].lower(): option["id"] for option in project["field"]["options"]}
    for issue, link in behind:
        option = next((options[name] for name in _OPTIONS.get(issue.status, ()) if name in options), "")
        # Adding an item that is already there returns it.
        item = github.graphql(_ADD, project=project["id"], content=link.node_id)["addProjectV2ItemById"]["item"]["id"]
        if option:
            github.graphql(_SET, project=project["id"], item=item, field=project["field"]["id"], option=option)
        else:
            outcome.problems.append(
                f"project {number} has no Status option for {issue.status}, such as {_OPTIONS[issue.status][0]!r}"
            )
        amend_link(repo, issue, project_status=issue.status)
        outcome.github_pushed.append(issue.number)
