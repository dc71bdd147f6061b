import os
import shutil
import stat
import tempfile
from pathlib import Path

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
    assert "--host web" in world.poly("link", "f", "--print", code=5).stderr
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
