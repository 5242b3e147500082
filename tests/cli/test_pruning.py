"""`handoff prune` on what is saved in git, and what `doctor` and `runs` then say."""

import os
import random

import pytest

from contextmd_hooks.cli.setup import doctor
from contextmd_hooks.core import snapshot
from contextmd_hooks.core.errors import Error
from contextmd_hooks.core.git import Git
from contextmd_hooks.runner import pruning
from contextmd_hooks.session.handoff import chains

from ..support.recorded import Recorded

MB = 2**20


def refs(world):
    return world.git("for-each-ref", "--format=%(refname)", "refs/context").splitlines()


def on_disk(world):
    return sum(path.stat().st_size for path in (world.project / ".git/objects").rglob("*") if path.is_file())


def save(world, name, status, chain="", session="a-session", **files):
    """A handoff with a snapshot of these files."""
    for file, content in files.items():
        world.write(file, content)
    git = Git(str(world.project))
    commit = snapshot.take(git, name, git.changes()).commit
    meta = f"session: {session}\nstatus: {status}\nchain: {chain or name}\nsnapshot: {commit}\n"
    world.write(".agent-context/.gitignore", "*")
    world.write(f".agent-context/handoffs/{name}.md", f"---\n{meta}previous: {chain}\n---\n\n# Handoff\n")


@pytest.mark.parametrize("storage", ["files", "reftable"])
def test_files_that_change_at_every_stop_are_measured_and_pruned_down_to_the_newest(world, storage, request):
    if storage == "reftable":
        request.getfixturevalue("current_git")
    request.getfixturevalue("in_process")
    world.git("init", "-q", *(["--ref-format=reftable"] if storage == "reftable" else []))
    noise = random.Random(0).randbytes
    world.commit({"committed.bin": noise(MB)})
    assert not list(doctor._check_saved_work(str(world.project)))
    world.write("steady.bin", noise(MB))
    for _ in range(4):
        newest = noise(MB)
        save(world, "work", "unfinished", output=newest)
    (finding,) = doctor._check_saved_work(str(world.project))
    assert "take 5 MB" in finding.detail

    assert "nothing to remove" in world.cli("handoff", "prune", "--yes").stdout
    assert "To go: 3 snapshots (3 MB in git)" in world.cli("handoff", "prune", "--snapshots").stdout
    said = world.cli("handoff", "prune", "--snapshots", "--yes").stdout
    assert "frees about 3 MB" in said and "git gc --prune=now" in said
    world.git("gc", "-q", "--prune=now")
    assert round(on_disk(world) / MB) == 3

    assert not world.json("handoff", "prune", "--snapshots", "--yes")["removed"]

    save(world, "work", "unfinished", output="later")
    (world.project / "output").unlink()
    world.cli("handoff", "restore", "--earlier", 1)
    assert (world.project / "output").read_bytes() == newest


def test_doctor_gives_the_command_once_there_is_much_to_prune(repo, in_process, monkeypatch):
    monkeypatch.setattr(doctor, "_BYTES_WORTH_PRUNING", 1)
    save(repo, "work", "unfinished", draft="x")
    (finding,) = [check for check in repo.json("doctor", code=None)["checks"] if check["name"] == "snapshots"]
    assert finding["ok"] and "1 KB" in finding["detail"] and not finding["fix"]
    (finding,) = doctor._check_saved_work(str(repo.project))
    assert finding.ok and finding.fix == "context-md handoff prune --snapshots"


def test_only_snapshots_that_are_replaced_or_whose_work_is_over_go(repo, in_process):
    save(repo, "first", "resumed", draft="1")
    save(repo, "second", "unfinished", chain="first", draft="2")
    save(repo, "being-resumed", "resumed", draft="3")
    save(repo, "done", "finished", draft="4")
    save(repo, "lost", "unfinished", draft="5")
    save(repo, "issue-7-forced", "unfinished", draft="6")
    for name in ("lost", "issue-7-forced"):
        (repo.project / f".agent-context/handoffs/{name}.md").unlink()

    def pruned(*options):
        return [os.path.basename(ref) for ref in repo.json("handoff", "prune", "--yes", *options)["snapshots"]]

    assert pruned("--snapshots") == ["first"]
    assert pruned("--snapshots", "--older-than", 0) == ["done", "issue-7-forced"] and len(repo.handoffs()) == 4
    repo.git("gc", "-q", "--prune=now")
    assert "may have been pruned" in repo.cli("handoff", "restore", "done", code=2).stderr
    assert pruned("--older-than", 0) == [] and not repo.handoffs()
    assert [os.path.basename(ref) for ref in refs(repo)] == ["being-resumed", "lost", "second"]


def test_an_old_runs_checkpoints_go_and_its_commands_say_so(repo, in_process):
    run = Recorded(repo.project)
    with run.session():
        repo.write("new.py", "by the model\n")
    run.end()
    repo.git("update-ref", "refs/context/plans/in-hand", "HEAD")
    assert not repo.json("handoff", "prune", "--snapshots", "--yes")["removed"]
    assert f"no diff and no undo: {run.record.id}" in repo.cli("handoff", "prune", "--older-than", 0, "--yes").stdout
    assert refs(repo) == ["refs/context/plans/in-hand"]

    assert "were pruned, so there is no diff" in repo.cli("runs", "diff", code=2).stderr
    assert "were pruned, so nothing was undone" in repo.cli("runs", "undo", "--to", 0, code=2).stderr
    repo.git("gc", "-q", "--prune=now")
    shown = repo.cli("runs", "show").stdout
    assert "new.py  +1 -0" in shown and "up to session 1 were pruned" in shown
    (session,) = repo.json("runs", "show", "--html", "page.html")["timeline"]
    assert session["checkpoint_pruned"] and not session["checkpoint"] and "was pruned" in repo.read("page.html")

    with run.session():
        repo.write("later.py", "carried on\n")
    run.end()
    assert "up to session 1 were pruned" in repo.cli("runs", "diff", code=2).stderr
    assert "+carried on" in repo.cli("runs", "diff", "--session", 2).stdout
    repo.cli("runs", "undo", "--to", 1)
    assert (repo.project / "new.py").exists() and not (repo.project / "later.py").exists()


def test_nothing_of_a_live_run_goes_even_if_it_is_carried_on_while_the_user_is_asked(repo, in_process):
    project = str(repo.project)
    run = Recorded(repo.project)
    with run.session() as entry:
        save(repo, "its-handoff", "finished", session=entry.session_id, draft="x")
    while_idle = pruning.plan(project, chains.read_all(project), before=float("inf"), only_in_git=False)
    assert while_idle.runs == [run.record.id] and while_idle.snapshots and while_idle.files

    with run.record.running():
        assert not repo.json("handoff", "prune", "--older-than", 0, "--yes")["removed"]
        with pytest.raises(Error, match="has just been carried on"):
            pruning.carry_out(project, while_idle)
    assert len(refs(repo)) == 2 and repo.handoffs()


def test_a_live_run_keeps_its_replaced_and_earlier_snapshots_too(repo, in_process):
    run = Recorded(repo.project)
    with run.session() as entry:
        save(repo, "first", "resumed", draft="1")
        for draft in ("2", "3"):
            save(repo, "second", "unfinished", chain="first", session=entry.session_id, draft=draft)

    def would_go():
        plan = repo.json("handoff", "prune", "--snapshots")
        return len(plan["snapshots"]), plan["earlier_snapshots"]

    with run.record.running():
        assert would_go() == (0, 0)
    assert would_go() == (1, 1)
