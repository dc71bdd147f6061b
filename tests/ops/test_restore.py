import os
import shutil
import stat
import tempfile
from pathlib import Path

import pytest

from support.removal import editing_entry
from support.risks import rebase, staged
from support.world import tree, write


def test_ignored_and_stray_files_come_back_byte_for_byte(world):
    api, _ = world.pair()
    write(api / ".env", "A=1\n")
    folder = world.new("f")
    write(folder / "api/.env", b"A=2\r\n\xff", 0o640)
    write(folder / "api/notes.log")
    write(folder / "plan.md")
    (folder / "api/link.log").symlink_to("/nowhere")
    os.mkfifo(folder / "api/pipe.log")
    world.git(folder / "web", "init", "-q", "node_modules/nested")
    world.commit(folder / "web/node_modules/nested", {"x": "1"})
    world.git(
        folder / "api",
        "update-ref",
        "refs/worktree/mine",
        world.git(folder / "api", "commit-tree", "-m", "m", "HEAD^{tree}"),
    )
    before = tree(folder)
    world.poly("rm", "f", "-y")
    assert stat.S_IMODE((world.root / ".poly/trash").stat().st_mode) == 0o700
    world.collect_garbage(api)
    world.sweep()
    world.poly("restore")
    assert tree(folder) == before
    assert world.git(folder / "api", "log", "-1", "--format=%s", "refs/worktree/mine") == "m"


def test_one_member_goes_and_comes_back(world):
    world.pair()
    folder = world.new("f")
    staged(world, folder / "api")
    before = world.state(folder / "api")
    world.poly("rm", "-r", "api", "-yf", cwd=folder)
    assert list(world.repos_in("list")) == ["web"]
    assert f"cd {folder / 'web'} " in world.poly("link", "f", "--print").stdout
    world.poly("restore", "f")
    assert world.state(folder / "api") == before
    assert set(world.repos_in("list")) == {"api", "web"}


def test_restore_refuses_rather_than_overwrite(world):
    api, _ = world.pair()
    folder = world.new("f")
    write(folder / "api/first.log")
    world.poly("rm", "f", "-y")
    squatter = write(folder / "api/mine")
    world.poly("restore", "f", code=5)
    shutil.rmtree(squatter.parents[1])
    world.new("f")
    first = world.json("restore", "--list")["sets"][0]["id"]
    assert f"git poly restore {first}" in world.poly("restore", "f", code=5).stderr
    moved = world.commit(folder / "api", {"x": "1"})
    world.poly("rm", "f", "-y")
    assert "has moved" in world.poly("restore", first, code=5).stderr
    world.git(api, "branch", "-m", "f", "f-newer")
    world.poly("restore", first)
    assert (folder / "api/first.log").exists()
    assert world.head(api, "f-newer") == moved


def test_a_discovered_set_on_another_file_system(world):
    with tempfile.TemporaryDirectory(
        dir="/dev/shm" if os.path.isdir("/dev/shm") else None
    ) as other:
        paths = [Path(other).resolve() / clone.name for clone in world.pair()]
        for path in paths:
            world.git(world.code / path.name, "worktree", "add", "-q", "-b", "f", path)
        rebase(world, paths[0])
        write(paths[1] / "closed/secret.log", "s", 0o400).parent.chmod(0o500)
        (paths[1] / "link.log").symlink_to("README")
        before = [world.state(path) for path in paths]
        world.poly("rm", "f", "-yf")
        assert os.listdir(other) == []
        world.collect_garbage(world.code / "api")
        world.poly("restore", "f")
        assert [world.state(path) for path in paths] == before


def test_a_shell_left_in_the_trash_cannot_touch_another_set_and_can_restore(world):
    world.pair()
    folder = world.new("f")
    steps = (
        "git poly rm -y && (cd ~ && git poly new g --no-launch) && ! git commit --allow-empty "
        "-m x && git poly restore"
    )
    assert "leave it: cd" in world.run("sh", "-c", steps, cwd=folder / "api").stderr
    assert world.git(folder / "api", "branch", "--show-current") == "f"


@pytest.mark.parametrize("extra", ["f", "--dry-run"])
def test_the_list_takes_nothing_else(world, extra):
    assert "no effect" in world.poly("restore", "--list", extra, code=2).stderr


def test_post_create_is_due_again_after_pre_remove(world):
    world.repo("api")
    database = world.base / "database"
    world.config("poly.postCreate", f"touch {database}")
    world.config("poly.preRemove", f"rm {database}")
    world.new("f")
    world.poly("rm", "f", "-y")
    assert "postCreate is due again" in world.poly("restore", "f").stderr
    world.new("f")
    assert database.exists()


def test_a_secret_is_ignored_again_when_it_is_back(world):
    world.repo("api", {".gitignore": ""})
    world.config("poly.env", "KEY=secret")
    member = world.new("f") / "api"
    world.poly("rm", "f", "-y")
    world.poly("restore", "f")
    assert (member / ".env").exists()
    assert world.status(member) == ""


@pytest.mark.parametrize(
    "damage", [{"items": [{"member": 1}]}, {"removed": None}, {"phase": "?"}, {"items": []}]
)
def test_a_damaged_entry_affects_only_itself(world, folder, damage):
    world.poly("rm", "f", "-y")
    with editing_entry(world) as entry:
        entry.update(damage)
    other = world.new("g")
    world.poly("rm", "g", "-y")
    assert "cannot read" in world.poly("restore", "g").stderr
    assert other.exists()


@pytest.fixture
def old_entry(world):
    """The first release deleted a copied .env, and lent the folder src to another checkout."""
    original = write(world.repo("api", {"src/deep/a": "1\n"}) / ".env", "KEY=old\n")
    commit = world.head(world.new("f") / "api")
    world.poly("rm", "f", "-y")
    (files,) = world.root.glob(".poly/trash/*/files/api")
    (files / ".env").unlink()
    shutil.rmtree(files / "src")
    options = ["-c", "core.autocrlf=false"]
    step = {"submodule": "", "commit": commit, "paths": ["src"], "umask": 18, "options": options}
    with editing_entry(world) as entry:
        del entry["copies_compared"]
        entry["items"][0].update(copies=[".env"], rebuild=[step])
    return original


def test_an_old_entry_gets_back_the_folders_that_it_lent(world, old_entry):
    world.poly("restore", "f")
    assert (world.root / "f/api/src/deep/a").read_text() == "1\n"


def test_an_old_entry_takes_a_copy_from_the_clone_if_that_is_unchanged(world, old_entry):
    world.poly("restore", "f")
    assert (world.root / "f/api/.env").read_text() == "KEY=old\n"


def test_an_old_entry_leaves_out_a_copy_that_has_changed_in_the_clone(world, old_entry):
    write(old_entry, "KEY=new\n")
    assert "left out .env" in world.poly("restore", "f").stderr
    assert not (world.root / "f/api/.env").exists()


def test_the_hint_for_a_member_that_was_added_again_restores_the_old_one(world, folder):
    write(folder / "api/notes")
    world.poly("rm", "f", "-r", "api", "-yf")
    world.poly("add", "api", "--set", "f")
    hint = world.poly("restore", "f", code=5).stderr.partition("remove that one first: ")[2]
    world.run("sh", "-c", hint.replace(" && ", " -y && "))
    assert (folder / "api/notes").exists()


def test_members_that_went_earlier_are_named(world, folder):
    world.poly("rm", "f", "-r", "api", "-y")
    world.poly("rm", "f", "-y")
    assert "still in the trash: api" in world.poly("restore", "f").stderr
