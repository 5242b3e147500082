"""How a swarm ends, once no issue is ready or in progress."""

from ..support.loops import state
from .helpers import configure, create, depending_on, worked_on


def swarm_over_first_issue(repo):
    session = repo.session()
    session.prompt("/contextmd:loop swarm")
    repo.cli("subagent", "complete", 1)
    return session


def test_with_no_checks_it_is_unverified(repo):
    worked_on(repo)
    session = swarm_over_first_issue(repo)
    assert "not verified" in session.stop().user
    assert state(session, "swarm")["deactivatedReason"] == "unverified"


def test_an_issue_that_was_never_begun_is_named(repo):
    worked_on(repo)
    create(repo, body=depending_on(1))
    session = swarm_over_first_issue(repo)
    assert "#2 waits for #1" in session.stop().user
    assert state(session, "swarm")["deactivatedReason"] == "blocked"


def test_it_is_verified_once_a_gate_has_checked_each_issue(repo):
    configure(repo, checks={"test": "true"})
    worked_on(repo)
    session = swarm_over_first_issue(repo)
    assert "verified by its gate" in session.stop().user
    assert state(session, "swarm")["deactivatedReason"] == "verified"
