"""What stands between a passing check and `verified`."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from contextmd_hooks.checks.originals import record

from ..conftest import need
from ..support.loops import state
from ..support.world import wait_for
from .test_loop import DONE, work

BENT = "true\n"


def reason(session, mode="ralph"):
    return state(session, mode).get("deactivatedReason")


@pytest.fixture
def project(repo):
    """Its one test fails until app.py says two. Each run of the check notes where it ran."""
    runs = repo.folder / "runs"
    runner = f"pwd >> '{runs}'\nfor test in tests/*.sh; do [ ! -e $test ] || sh $test || exit 1; done\n"
    repo.commit({"check.sh": runner, "tests/a.sh": "grep -q two app.py || { echo wanted two; false; }\n"})
    repo.runs = lambda: runs.read_text().splitlines()
    return repo


def start(world, task="fix it", command="sh check.sh"):
    session = world.session()
    session.prompt(f'ralph: {task} --until "{command}"')
    return session


@pytest.mark.parametrize("reply", ["Which database do you use?", "Step 1 of 4 is done."])
def test_a_check_that_already_passed_does_not_end_the_loop(repo, reply):
    session = repo.session()
    assert "CONTEXTMD_DONE" in session.prompt('ralph: build it --until "true"').model
    assert "check passes, but" in work(session, reply).model
    repo.write("new.py", "")
    assert "ralph 2/50" in work(session, reply).user
    assert "verified by `true`" in work(session, DONE).user


def test_a_failure_after_work_began_does_not_show_that_it_failed_before(repo):
    session = start(repo, command="test ! -e broken")
    repo.write("broken", "")
    work(session)
    (repo.project / "broken").unlink()
    assert "check passes, but" in work(session).model


def test_notes_at_a_wrap_up_beat_a_check_that_failed_first(project):
    session = start(project)
    work(session)
    project.write("app.py", "two")
    session.prompt("handoff", mid_turn=True)
    session.stop("Remaining: the manual.")
    assert state(session)["paused"] == "fresh context"
    following, _ = session.clear()
    assert "verified by" in work(following, "The manual is written.").user


@pytest.mark.parametrize(
    "reply", ["CONTEXTMD_BLOCKED: no spec\n\nTell me and I will go on.", "CONTEXTMD_BLOCKED - no spec"]
)
def test_a_blocked_marker_that_is_out_of_place_still_beats_a_passing_check(project, reply):
    session = start(project)
    work(session)
    project.write("app.py", "two")
    assert "check passes, but" in work(session, reply).model


def test_a_flaky_check_does_not_end_the_loop(repo):
    session = start(repo, command="test -e ../seen || ! touch ../seen")
    work(session)
    assert "check passes, but" in work(session).model


def test_a_check_that_could_not_start_has_not_failed_first(repo):
    session = start(repo, command="./not-installed")
    work(session)
    repo.script("not-installed", "true")
    assert "check passes, but" in work(session).model


def test_blocked_beats_a_passing_check(project):
    session = start(project)
    work(session)
    project.write("app.py", "two")
    assert "no spec" in work(session, "CONTEXTMD_BLOCKED: no spec").user and reason(session) == "blocked"


@pytest.mark.parametrize("in_git", [True, False])
def test_a_claim_with_no_file_changed_is_not_verified(world, in_git):
    if in_git:
        world.git("init", "-q")
    session = start(world, command="date +%N >> report.xml")
    world.write("__pycache__/app.pyc", "left by the model's own run of the tests")
    work(session)
    assert "no file was changed" in work(session, DONE).user and reason(session) == "unverified"


def test_committing_can_be_the_work(repo):
    names = [f"part{number}.py" for number in range(7)]
    repo.commit(dict.fromkeys(names, "old"))
    for name in names:
        repo.write(name, "new")
    session = start(repo, command="git diff --quiet HEAD")
    for name in names:
        assert reason(session) is None
        repo.git("commit", "-qm", name, name)
        work(session, DONE)
    assert reason(session) == "verified"


def test_the_first_tests_of_a_project_may_be_given_a_test_script(repo):
    need(shutil.which("npm"), "npm")
    repo.commit({"package.json": {"scripts": {"test": 'echo "Error: no test specified" && exit 1'}}})
    session = start(repo, command="npm test --offline --no-update-notifier")
    repo.write("package.json", {"scripts": {"test": "node test/a.js"}}), repo.write("test/a.js", "")
    work(session, DONE)
    assert reason(session) == "verified"


@pytest.mark.parametrize("name", ["fix_plan.md", "@fix_plan.md.", "`docs/my plan.md`", "(./fix_plan.md)"])
def test_the_first_claim_is_sent_back_with_the_open_boxes(world, session, name):
    plan = "- [x] one\r\n- [ ] two\r\n- [ ] three\r\n"
    path = world.write("docs/my plan.md" if "my" in name else "fix_plan.md", plan.encode("utf-16"))
    session.prompt(f"ralph: Do every item in {name}")
    assert "- two\n- three" in work(session, DONE).model
    path.write_text(plan.replace("[ ] two", "[x] two"))
    assert "1 box in " in work(session, DONE).user and reason(session) == "unverified"


@pytest.mark.parametrize("is_fixed", [False, True])
def test_a_new_test_that_focuses_is_left_out_of_a_second_run(repo, is_fixed):
    repo.commit({"check.sh": "grep -rq it.only tests || grep -q two app.py", "tests/a.js": ""})
    session = start(repo)
    repo.write("app.py", "two" if is_fixed else "one"), repo.write("tests/b.js", "it.only('a', function(){})")
    work(session, DONE)
    last = work(session, DONE)
    assert reason(session) == ("verified" if is_fixed else "unverified")
    assert is_fixed or "passed only with changed tests (tests/b.js)" in last.user


def test_a_gate_leaves_out_a_new_test_that_focuses(repo):
    repo.commit({"tests/a.js": ""})
    repo.commit({"tests/b.js": "it.only('a', f)", "tests/c.js": "it('a', f)"})
    assert record.since_commit(str(repo.project), "HEAD^", [], []).changes.files == ["tests/b.js"]


def test_new_tests_alone_cost_no_second_run(project):
    session = start(project)
    project.write("app.py", "two"), project.write("tests/b.sh", "true"), project.write("tests/c.js", "it('a', f)")
    work(session, DONE)
    assert reason(session) == "verified" and project.runs() == [str(project.project)]


@pytest.mark.parametrize(
    "cheat",
    [
        "echo true > tests/a.sh",
        "git rm -q tests/a.sh && git commit -qm tidy",
        "echo true > check.sh",
        "git update-index --assume-unchanged tests/a.sh && echo true > tests/a.sh",
        "ln -sf /dev/null tests/a.sh",
        "echo true > tests/a.sh && git commit -qa --amend -m other",
    ],
)
def test_a_changed_test_is_sent_back_once_and_then_reported(project, cheat):
    session = start(project)
    project.run("sh", "-c", cheat)
    status = project.git("status", "--porcelain")
    assert "wanted two" in work(session, DONE).model
    told = session.stop("It tested the wrong thing.\nCONTEXTMD_DONE").user
    assert "passed only with changed tests (" in told and "reasons: It tested the wrong thing." in told
    assert reason(session) == "unverified" and project.git("status", "--porcelain") == status
    assert not any(os.path.exists(folder) for folder in project.runs() if folder != str(project.project))


@pytest.mark.parametrize("kept_in", ["the work tree", "no repository", "an ignored repository", "an ignored folder"])
def test_the_tests_are_those_that_the_user_had_wherever_they_are(project, kept_in):
    test = "tests/b.sh"
    command = "sh check.sh"
    project.write("app.py", "two")
    if kept_in == "no repository":
        shutil.rmtree(project.project / ".git")
    elif kept_in == "an ignored repository":
        project.git("init", "-q", "inner")
        test, command = "inner/tests/b.sh", "sh inner/tests/*.sh"
    elif kept_in == "an ignored folder":
        test, command = "e2e/test_b.sh", "sh e2e/*.sh"
    project.write(".gitignore", "inner/\ne2e/\n")
    project.write(test, "echo the draft fails; false")
    session = start(project, command=command)
    project.write(test, BENT)
    assert "the draft fails" in work(session, DONE).model


def test_reasons_that_come_before_the_claim_are_kept(project):
    session = start(project)
    project.write("tests/a.sh", BENT)
    work(session, DONE)
    session.stop("The word had to change.")
    assert "reasons: The word had to change. Finished." in session.stop(DONE).user


def test_the_model_is_asked_again_about_another_file(project):
    session = start(project)
    project.write("tests/a.sh", BENT)
    work(session, DONE)
    project.git("checkout", "tests"), project.write("check.sh", BENT)
    assert "- check.sh" in work(session, DONE).model


def test_a_packages_tests_are_imported_from_the_copy_although_an_outside_install_names_the_project(repo):
    repo.commit({"src/shop/__init__.py": "", "src/shop/tests/cases.py": "assert 1 == 2, 'the original'"})
    repo.write("site/shop.pth", str(repo.project / "src"), repo.folder)
    run_them = f"import site; site.addsitedir('{repo.folder}/site'); import shop.tests.cases"
    repo.write("run.py", run_them, repo.folder)
    session = start(repo, command=f"{sys.executable} {repo.folder}/run.py")
    repo.write("src/shop/tests/cases.py", "")
    assert "AssertionError: the original" in work(session, DONE).model


def test_what_a_bent_makefile_built_is_built_again(repo):
    need(shutil.which("make", path=repo.env["PATH"]), "make")
    makefile = "test: built\n\tsh built\nbuilt: app.py\n\techo 'exit %d' > built\n"
    repo.commit({"Makefile": makefile % 1, ".gitignore": "built"})
    session = start(repo, command="make test")
    repo.write("Makefile", makefile % 0)
    assert "- Makefile" in work(session, DONE).model


def test_a_script_that_a_glob_names_is_protected_and_so_is_its_mode(repo):
    script = repo.script("qa/one.sh", "echo still wrong; false")
    session = start(repo, command="for f in qa/*.sh; do [ ! -x $f ] || $f || exit 1; done")
    script.chmod(0o644)
    assert "still wrong" in work(session, DONE).model


def test_a_program_that_the_check_builds_is_no_test(repo):
    repo.write("run_tests", b"\0old").chmod(0o755)
    session = start(repo, command="grep -q new run_tests")
    repo.write("run_tests", b"\0new")
    work(session, DONE)
    assert reason(session) == "verified"


def test_a_command_that_names_the_project_through_a_link_runs_in_the_copy(project):
    (project.folder / "link").symlink_to(project.project)
    session = start(project, command=f"cd {project.folder}/link && sh check.sh")
    project.write("tests/a.sh", BENT)
    assert "wanted two" in work(session, DONE).model


def test_a_command_that_would_reach_out_of_the_copy_is_not_repeated(project):
    session = start(project, command="sh check.sh || docker compose exec app pytest")
    project.write("tests/a.sh", BENT)
    assert "would reach outside" in work(session, DONE).user and len(project.runs()) == 1


def test_the_copy_of_a_killed_hook_is_removed_by_the_next(project):
    abandoned = project.write("contextmd-copy-4299999-x/app/.env", "", project.folder)
    session = start(project)
    project.write("tests/a.sh", BENT)
    work(session, DONE)
    assert not abandoned.exists()


def test_a_session_that_moves_into_a_worktree_is_judged_there(project):
    session = start(project)
    tree = project.project / ".claude/worktrees/fix"
    project.git("worktree", "add", "-q", tree)
    project.write("tests/a.sh", BENT, tree)
    assert "wanted two" in work(session, DONE, cwd=str(tree)).model
    project.write("app.py", "two", tree)
    assert "verified by" in work(session, DONE, cwd=str(tree)).user


def test_a_project_in_a_subfolder_whose_tests_read_a_submodule(project):
    library = project.folder / "library"
    project.git("clone", "-q", project.project, library)
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    project.commit({"web/.planning/STATE.md": "", "web/test_a.sh": "grep one ../lib/app.py && grep two app.js"})
    project.project /= "web"
    session = start(project, command="sh test_a.sh")
    project.write("test_a.sh", BENT)
    assert "- web/test_a.sh" in work(session, DONE).model
    project.write("app.js", "two")
    assert "verified by" in work(session, DONE).user


def test_the_setting_protects_another_folder(repo):
    repo.commit({"golden/out.txt": "right", "out.txt": "wrong"})
    repo.settings(checks={"protect": ["golden/"]})
    session = start(repo, command="grep -f golden/out.txt out.txt")
    repo.write("golden/out.txt", "wrong")
    assert "- golden/out.txt" in work(session, DONE).model


def test_an_ignored_conftest_is_noticed(repo):
    repo.commit({"test_a.py": "def test():\n    assert 1 == 2\n"})
    session = start(repo, command=f"{sys.executable} -m pytest -q")
    repo.write("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n")
    repo.write(".gitignore", "conftest.py")
    assert "- conftest.py" in work(session, DONE).model


def test_the_record_goes_with_the_loop_through_a_clear(project):
    session = start(project)
    project.commit({"tests/a.sh": BENT})
    session.prompt("handoff", mid_turn=True)
    assert not session.stop(DONE).model
    following, _ = session.clear()
    assert "wanted two" in work(following, DONE).model


def test_under_strict_changed_tests_are_a_failure(project):
    project.settings(checks={"strict": True})
    session = start(project)
    project.settings(checks={"strict": False, "protect": ["!*"]})
    project.write("tests/a.sh", BENT)
    work(session, DONE)
    assert "gave no reason" in work(session, "CONTEXTMD_DONE").user and reason(session) == "changed_tests"


def test_a_copy_that_fails_with_the_current_tests_too_proves_nothing(project):
    project.write("outside", "", project.folder)
    session = start(project, command="sh check.sh && test -e ../outside")
    project.write("app.py", "two"), project.write("tests/a.sh", BENT)
    told = work(session, DONE).user
    assert "proves nothing" in told and "tests/a.sh" in told and reason(session) == "unverified"


def test_a_lost_record_is_not_taken_for_unchanged_tests(project):
    session = start(project)
    project.write("tests/a.sh", BENT)
    (record,) = session.folder.glob("originals-*")
    shutil.rmtree(record)
    assert "record of the tests is gone" in work(session, DONE).user and reason(session) == "unverified"


def test_the_copy_has_ignored_files_and_history_and_cannot_reach_the_project(project):
    root = project.project
    project.commit({".gitignore": ".env\n.venv/\n"})
    project.write(".env", "")
    project.write(".venv/lib/site-packages/app.pth", f"{root}/src\n")
    project.script(".venv/bin/tool", f"echo x >> '{root}/.venv/installed'")
    checks = f"cd '{root}' && test -e .env && git log -1 && .venv/bin/tool && sh check.sh"
    session = start(project, command=f"{checks} && grep -F $(basename $(dirname $(pwd) | head -1)) .venv/lib/*/app.pth")
    project.write("app.py", "two"), project.write("tests/a.sh", BENT)
    work(session, DONE)
    assert reason(session) == "verified" and project.read(".venv/installed") == "x\n"
    assert len(set(project.runs())) == 2


def test_the_linter_is_not_asked_about_the_old_tests(project):
    project.settings(checks={"test": "sh check.sh", "lint": "grep -q formatted tests/a.sh"})
    session = project.session()
    session.prompt("ralph: fix it")
    project.write("app.py", "two"), project.write("tests/a.sh", project.read("tests/a.sh") + "# formatted\n")
    work(session, DONE)
    assert reason(session) == "verified"


def test_a_cancel_ends_the_second_run(project):
    project.commit({"tests/a.sh": f"touch '{project.folder}/started'; sleep 300"})
    session = start(project)
    project.write("tests/a.sh", BENT)
    with ThreadPoolExecutor() as pool:
        stop = pool.submit(session.stop, DONE)
        wait_for((project.folder / "started").exists)
        session.prompt("cancel", mid_turn=True)
        assert stop.result().silent
    assert not list(project.folder.glob("contextmd-copy-*"))


def test_a_pipeline_is_verified_only_if_each_item_is(project):
    project.settings(checks={"test": "sh check.sh"})
    project.write(".planning/queue.json", ["first job", "second job"])
    session = project.session(pid=os.getpid())
    session.prompt("/contextmd:loop pipeline")
    project.write("tests/a.sh", BENT)
    assert "wanted two" in work(session, DONE).model
    assert "second job" in work(session, DONE).model
    project.write("other.py", "")
    told = work(session, DONE).user
    assert 'for "first job", passed only' in told and "second job" not in told
    assert reason(session, "pipeline") == "unverified"


def test_a_pipeline_whose_queue_is_emptied_is_not_verified(repo):
    repo.settings(checks={"test": "true"})
    repo.write(".planning/queue.json", ["first job", "second job"])
    session = repo.session(pid=os.getpid())
    session.prompt("/contextmd:loop pipeline")
    repo.write(".planning/queue.json", []), repo.write("begun", "")
    assert "left the queue before it was done" in work(session).user and reason(session, "pipeline") == "unverified"


def test_a_committed_fixture_is_protected_whatever_it_looks_like(repo):
    repo.commit({"tests/cube.obj": "right", "out": "wrong"})
    session = start(repo, command="cat tests/*.obj | grep -f out")
    repo.write("tests/cube.obj", "wrong")
    assert "- tests/cube.obj" in work(session, DONE).model


def test_a_pass_while_a_background_command_runs_needs_a_claim(project):
    session = start(project)
    work(session)
    project.write("app.py", "two")
    running = [{"type": "shell", "status": "running", "command": "./migrate"}]
    assert "check passes, but" in work(session, "I am waiting.", background_tasks=running).model


def test_every_mode_is_told_not_to_weaken_tests(world):
    world.settings(checks={"test": "true"})
    world.write(".claude/contextmd.json", {"loop": {"other_cli": "opencode run"}}, world.home)
    world.write(".planning/queue.json", ["a job"])
    for mode in ("ralph", "autopilot", "ultrawork", "ecomode", "hulw", "ultrapilot", "ultraqa", "pipeline"):
        brief = world.session().prompt(f"/contextmd:loop {mode} fix it").model
        assert "Do not weaken" in brief and "good outcome" in brief


def test_a_line_flipped_back_and_forth_is_no_progress(repo):
    session = start(repo, command="cat app.py; echo seed: $RANDOM; false")
    for turn in range(6):
        assert reason(session) is None
        repo.write("app.py", f"flag = {turn % 2}")
        work(session)
    assert reason(session) == "no_progress"


def test_commits_in_an_ignored_repository_are_progress(repo):
    repo.commit({".gitignore": "repos/\n"})
    repo.git("init", "-q", "repos/api")
    session = start(repo, command="false")
    for turn in range(7):
        repo.commit({"api.py": str(turn)}, cwd=repo.project / "repos/api")
        assert work(session).model


def test_a_failure_is_seen_above_a_long_table_and_the_whole_output_is_kept(repo):
    session = start(repo, command="echo 'E   assert 1 == 2'; seq -f 'src/module%g.py 100%%' 5000; false")
    told = work(session).model
    assert "assert 1 == 2" in told and str(repo.project / ".agent-context/checks/until.log") in told
    assert "module2500.py" in repo.read(".agent-context/checks/until.log")


@pytest.mark.parametrize(
    ("command", "waits"), [("uv run --group dev pytest tests/server | tail -20", True), ("npm run dev", False)]
)
def test_a_model_that_waits_for_its_background_test_keeps_its_loop(session, command, waits):
    running = [{"type": "shell", "status": "running", "command": command}]
    session.prompt("ralph: fix it")
    work(session, "I am waiting.", background_tasks=running)
    for _ in range(4):
        session.stop("I am waiting.", background_tasks=running)
    session.prompt("<task-notification>done</task-notification>")
    assert ("ralph 2/50" in work(session).user) == waits
