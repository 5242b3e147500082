"""Secrets on their way to the store, to GitHub and to the site."""

import json

from ..issues.helpers import create, shown
from ..issues.test_store import tamper
from ..support.secret_corpus import filled
from .test_dashboard import site

BODY = filled(
    "It fails with postgres://app:«‹human›»@db/shop⏎after ‹begin:RSA› is read.⏎"
    "AWS_SECRET_ACCESS_KEY=«‹b64:40›»⏎Authorization: Bearer «‹url:40›»"
)
STORED = "[redacted]".join(BODY.pieces[::2])
LINE = filled("Log in with password «‹human›»")


def holds_a_secret(text):
    return any(secret in text for secret in BODY.pieces[1::2] + LINE.pieces[1::2])


def test_no_way_into_the_store_takes_a_secret_and_each_names_the_line(repo):
    repo.write("plan.md", f"- [ ] {LINE.text}\n")
    said = repo.cli("issue", "create", "--title", LINE.text, "--body", BODY.text).stderr
    said += repo.cli("issue", "comment", 1, "--body", f"Also:\n{LINE.text}").stderr
    said += repo.cli("issue", "import", "plan.md").stderr
    for place in ("1 of the title", "lines 1, 3, 4 of the body", "line 2 of the comment", "of the title of issue 2"):
        assert place in said
    assert shown(repo, 1)["body"] == STORED
    assert not holds_a_secret(said + repo.git("log", "-p", "--all") + repo.git("branch"))
    assert repo.cli("issue", "import", "plan.md").stderr == ""


def test_what_an_author_wrote_on_github_is_not_stored_and_not_overwritten(team, github):
    github.open(LINE.text, BODY.text), github.comment(1, LINE.text)
    said = team.cli("sync").stdout
    assert "lines 1, 3, 4 of the body of issue 1" in said and "of a comment on issue 1" in said
    assert shown(team, 1)["body"] == STORED and github.writes() == []

    team.cli("issue", "edit", 1, "--body", f"{STORED}\nMore."), team.cli("sync")
    assert github.issues[1]["body"] == f"{BODY.text}\nMore."
    tip = team.git("rev-parse", "refs/context/store")
    assert "Everything is in sync" in team.cli("sync", "--all").stdout
    assert team.git("rev-parse", "refs/context/store") == tip and len(github.writes()) == 1
    assert not holds_a_secret(team.git("log", "-p", "--all"))


def test_what_an_earlier_release_stored_reaches_neither_the_site_nor_github(team, github):
    create(team)
    issue = json.loads(team.git("show", "refs/context/store:issues/0/1.json"))
    issue |= {"title": LINE.text, "body": BODY.text, "comments": [{"id": "a" * 32, "author": "x", "body": LINE.text}]}
    tamper(team, "issues/0/1.json", json.dumps(issue))
    pages = "".join(site(team).values())
    assert "[redacted]" in pages and not holds_a_secret(pages)
    assert "of the body of issue 1" in team.cli("sync").stdout
    assert github.comments and not holds_a_secret(json.dumps([github.issues, github.comments]))


def test_a_secret_that_an_earlier_release_took_in_is_no_conflict_with_an_edit(team, github):
    github.open("From there", BODY.text), team.cli("sync")
    issue = json.loads(team.git("show", "refs/context/store:issues/0/1.json"))
    issue["github"]["synced"]["body"] = BODY.text
    issue["body"] = f"{BODY.text}\nMore."
    tamper(team, "issues/0/1.json", json.dumps(issue))
    assert team.json("sync", "--all")["conflicts"] == []
    assert github.issues[1]["body"] == f"{BODY.text}\nMore." and shown(team, 1)["body"] == f"{STORED}\nMore."
