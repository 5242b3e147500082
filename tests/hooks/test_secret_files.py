"""No commit, snapshot or checkpoint that contextmd makes by itself takes in a secret file or a private key."""

import base64
import os
import random

import pytest

from contextmd_hooks.core import added_secrets, snapshot
from contextmd_hooks.core.git import Git
from contextmd_hooks.runner.checkpoints import checkpoint
from contextmd_hooks.session.handoff import commit

from ..support import plans

HEADER = "-----BEGIN RSA PRIVATE KEY-----"
TOKEN = "ghp_" + base64.b32encode(random.Random(0).randbytes(25)).decode()[:36].replace("A", "a").replace("E", "e")


def key(seed=0):
    body = base64.encodebytes(random.Random(seed).randbytes(400)).decode()
    return f"{HEADER}\n{body}{HEADER.replace('BEGIN', 'END')}\n"


def stage(repo, files):
    for name, content in files.items():
        repo.write(name, content)
    repo.git("add", "-A")


def test_a_staged_env_file_stops_the_wrap_up_commit_and_the_user_is_told(repo):
    head = repo.commit({".planning/STATE.md": "# State\n"})
    stage(repo, {"app.py": "edited", ".env": "MODE=live"})
    assert "not committed: there may be a secret in .env." in repo.session().wrap_up().user
    assert repo.git("rev-parse", "HEAD") == head and repo.git("diff", "--cached", "--name-only") == ".env\napp.py"


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("deploy/.dev.vars", "", "deploy/.dev.vars"),
        ("deploy", key(), "deploy:2"),
        ("app.py", f"import os\nAUTH = '{TOKEN}'\n", "app.py:2"),
        ("settings.json", f'{{"auth": "{TOKEN}"}}', "settings.json:1"),
    ],
    ids=["name", "key", "token", "in a file that git does not diff"],
)
def test_a_staged_secret_is_named_by_its_place_and_not_committed(repo, in_process, name, content, place):
    head = repo.commit({".gitattributes": "*.json -diff\n"})
    stage(repo, {name: content})
    repo.write(name, "it is what is staged that counts")
    said = commit.commit_staged(str(repo.project))
    assert f"a secret in {place}." in said and TOKEN not in said and repo.git("rev-parse", "HEAD") == head


def test_what_only_resembles_a_secret_or_removes_one_is_committed(repo, in_process):
    repo.commit({".env": "MODE=live", "test_tls.py": key()})
    repo.git("rm", "-q", ".env")
    lookalikes = {".env.example": "MODE=", "secrets.py": f"HEADER = '{HEADER}'\n", "test_tls.py": key() + "# edited\n"}
    stage(repo, {**lookalikes, "fake.py": f"'{TOKEN}'  # pragma: allowlist secret\n"})
    assert "was committed as" in commit.commit_staged(str(repo.project))


def test_a_tracked_file_with_a_secrets_name_is_judged_by_what_is_added(repo, in_process):
    repo.commit({".npmrc": "save-exact=true\n"})
    stage(repo, {".npmrc": "save-exact=true\nengine-strict=true\n"})
    assert "was committed as" in commit.commit_staged(str(repo.project))
    stage(repo, {".npmrc": f"save-exact=true\n_authToken={random.Random(0).randbytes(16).hex()}\n"})
    assert "a secret in .npmrc:2." in commit.commit_staged(str(repo.project))


def test_a_plans_item_that_adds_a_token_is_sent_back_and_its_secret_files_stay_out_of_the_commit(repo):
    head = repo.commit({"plan.md": plans.checklist("a", "b")})
    session = repo.session(pid=os.getpid())
    session.prompt("ralph: --plan plan.md --until true")
    stage(repo, {"a": f"AUTH = '{TOKEN}'\n", ".env": "MODE=live", "deploy": key()})
    session.tool()
    assert "a secret in a:1" in session.stop("CONTEXTMD_DONE").model and repo.git("rev-parse", "HEAD") == head

    repo.write("a", "AUTH = os.environ['AUTH']\n")
    session.tool()
    assert "item 2/2" in session.stop("CONTEXTMD_DONE").user
    assert repo.git("show", "--name-only", "--format=") == "a\nplan.md"


@pytest.mark.parametrize("kind", ["snapshot", "checkpoint"])
def test_secret_files_are_left_out_and_their_lookalikes_are_not(repo, in_process, kind):
    repo.commit({"test_tls.py": key(1), "test_replaced.py": key(2)})
    secret = dict.fromkeys(["id_rsa_work", "client_secret_1.json", ".dev.vars", "terraform.tfstate.backup"], "x")
    secret |= {"notes.txt": "Mine:\n" + key(), "wide.txt": key().encode("utf-16"), "test_replaced.py": key()}
    secret |= {"project-1.json": {"private_key": key()}}
    harmless = dict.fromkeys(["id_rsa.pub", ".env.example", "secrets.py"], "x")
    harmless |= {"pem.py": f"if line == '{HEADER}':\n    read_the_body()\n", "test_tls.py": key(1) + "# edited\n"}
    for name, content in (secret | harmless).items():
        repo.write(name, content)

    git = Git(str(repo.project))
    if kind == "snapshot":
        made, left_out, _ = snapshot.take(git, "name", git.changes())
    else:
        made = checkpoint.take(git, name="")
        left_out = checkpoint.about(git, made).left_out
    assert repo.git("diff", "--name-only", "HEAD", made).split("\n") == sorted(harmless)
    assert {entry.split()[0] for entry in left_out} == secret.keys()


def test_a_deleted_file_is_not_read_in_the_search_for_secrets(repo, in_process, monkeypatch):
    repo.commit({"video.bin": b"\0frames of any size"})
    repo.git("rm", "-q", "video.bin")
    repo.write("new.py", "added = True\n")
    repo.git("add", "new.py")
    patches = []
    monkeypatch.setattr(added_secrets, "in_patch", lambda patch, **_: patches.append(patch) or [])

    assert "was committed as" in commit.commit_staged(str(repo.project))
    (patch,) = patches
    assert "added = True" in patch and "frames" not in patch
