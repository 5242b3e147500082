import pytest

from contextmd_hooks.core import secret_files, snapshot_files
from contextmd_hooks.core.git import Change, Git

SECRET = """id_rsa id_rsa_work .ssh/id_ed25519-old id_rsa.bak client_secret_1.json client_secret_1-a.apps.example.json
    .dev.vars .dev.vars.staging terraform.tfstate.backup terraform.tfstate.1700000000.backup prod.auto.tfvars.json
    .env .env.local .env~ .env_prod api/prod.env server.key.orig AuthKey_A1.p8 serviceAccountKey.json secrets.yaml"""
HARMLESS = """id_rsa.pub id_rsa_work.pub id_rsa_test.py .env.example .env-sample .env.example.bak .dev.vars.example
    secrets.py credentials.ts client_secret.go tfstate.go environment.yml keys.json main.tf notes.bak .env/bin/activate"""


@pytest.mark.parametrize("name", SECRET.split())
def test_a_secret_file_is_known_by_its_name(name):
    assert secret_files.named_as_secret(name)


@pytest.mark.parametrize("name", HARMLESS.split())
def test_a_name_that_is_only_near_one_is_not(name):
    assert not secret_files.named_as_secret(name)


def test_a_crowded_folder_of_any_name_gets_room_last():
    crowd = {f"app/build/{number}.o": 10 for number in range(50)}
    own = {"zebra.py": 900, "app/main.py": 900, "app/deep/er/util.py": 900}
    order = snapshot_files.by_worth({"a.pyc": 1, **crowd, **own, "vendor/edited.c": 4_000_000}, {"vendor/edited.c"})
    assert order == ["vendor/edited.c", *own, *crowd, "a.pyc"]


def test_large_files_do_not_crowd_out_a_small_one(world):
    for number in range(10):
        with (world.project / f"{number}.bin").open("wb") as file:
            file.truncate(5 * 2**20)
    world.write("z.py", "mine")
    chosen = snapshot_files.choose(
        Git(str(world.project)), [Change("??", path.name) for path in sorted(world.project.iterdir())]
    )
    assert "z.py" in chosen.paths and chosen.left_out == ["9.bin (over the snapshot's total limit)"]


def test_a_tracked_edit_inside_an_installed_folder_is_kept():
    edit = Change(" M", "web/node_modules/patched.js")
    installed = [Change("??", f"web/node_modules/a/node_modules/{number}.js") for number in range(300)]
    assert snapshot_files.without_installed([*installed, edit]) == ([edit], {"web/node_modules/": 300})
