"""Stop each change before every git call and every write, then recover."""

import itertools
import os
import signal
import tempfile
from pathlib import Path

import pytest

from support.crashing import steps, stop_at
from support.world import linux_only, script, tree, until, write

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def is_incomplete(listed):
    return any(line.state.health == "incomplete" for line in listed.members)


@pytest.mark.parametrize("how", ["kill", "full"])
def test_new_can_be_stopped_at_any_step(direct, how):
    world = direct.world
    clones = world.pair()
    write(clones[0] / ".env", "secret")
    tip = world.upstream("web", {"README": "newer"})
    folder = world.root / "f"
    direct.jobs = 1
    for number in steps(how):
        world.git(clones[1], "update-ref", "refs/remotes/origin/main", "main")
        stopped = stop_at(number, how, lambda: direct.new("f"))
        if (listed := direct.sets().get("f")) and not is_incomplete(listed):
            assert [line.state.health for line in listed.members] == ["ok", "ok"]
        note = None
        if (folder / "web/README").exists():
            note = write(folder / "web/note", str(number))
        assert not direct.new("f").failure
        assert (folder / "api/.env").read_text() == "secret"
        assert world.status(folder / "api") == ""
        if note and not note.exists():
            assert str(number) in [
                path.read_text() for path in world.root.glob(".poly/trash/*/files/web/note")
            ]
        elif note:
            note.unlink()
        assert world.status(folder / "web") == ""
        assert note or world.head(folder / "web") == tip
        direct.rm("f")
        for clone in clones:
            assert world.branches(clone) == ["main"]
            assert world.worktrees(clone) == []
        world.run("rm", "-rf", world.root / ".poly/trash")
        if not stopped:
            break
    assert number > 30


@pytest.mark.parametrize("how", ["kill", "full"])
@pytest.mark.parametrize("change", ["rm", "restore"])
@pytest.mark.parametrize("place", ["recorded", "other-disk"])
def test_rm_and_restore_can_be_stopped_at_any_step(direct, change, how, place):
    world = direct.world
    api, web = world.pair()
    with tempfile.TemporaryDirectory(
        dir="/dev/shm" if os.path.isdir("/dev/shm") else None
    ) as other:
        folder = world.root / "f" if place == "recorded" else Path(other).resolve()
        if place == "recorded":
            direct.new("f")
            write(folder / "stray")
        else:
            for clone in (api, web):
                world.git(clone, "worktree", "add", "-q", "-b", "f", folder / clone.name)
        write(folder / "api/staged")
        world.git(folder / "api", "add", "staged")
        write(folder / "api/staged", "edited again")
        write(folder / "web/.env")

        def state():
            return (
                tree(folder),
                world.git(folder / "api", "show", ":staged"),
                world.status(folder / "web"),
            )

        before = state()
        direct.jobs = 1
        act = {"rm": lambda: direct.rm("f", force=True), "restore": lambda: direct.restore("f")}
        for number in steps(how):
            if change == "restore":
                act["rm"]()
            stopped = stop_at(number, how, act[change])
            if (listed := direct.sets().get("f")) and not is_incomplete(listed):
                assert state() == before
            world.git(api, "prune", "--expire=now")
            direct.recover("f")
            if "f" not in direct.sets():
                assert world.worktrees(api) == []
                assert world.worktrees(web) == []
                assert not tree(folder)
                direct.restore("f")
            assert state() == before
            assert direct.trash() == []
            if not stopped:
                break
    assert number > 25
    assert how == "full" or any("an interrupted" in warning for warning in direct.warnings)


def test_an_amend_can_be_stopped_at_any_step(direct):
    world = direct.world
    world.repo("api")
    direct.new("f")
    member = world.root / "f/api"
    world.commit(member, {"x": "first"}, "mine")
    direct.jobs = 1

    def amend():
        direct.commit("f", None, amend=True, all_tracked=True)

    for number in itertools.count():
        write(member / "x", str(number))
        stopped = stop_at(number, "kill", amend)
        assert (member / "x").read_text() == str(number)
        if world.status(member):
            amend()
        assert world.subjects(member, "origin/main..") == ["mine"]
        assert world.git(member, "show", "HEAD:x") == str(number)
        if not stopped:
            break
    assert number > 5


def test_rename_can_be_stopped_at_any_step(direct):
    world = direct.world
    clones = world.pair()
    direct.new("f")
    direct.jobs = 1
    for number in itertools.count():
        stopped = stop_at(number, "kill", lambda: direct.rename("f", f"name{number}"))  # noqa: B023
        direct.recover("f")
        branch = direct.sets()["f"].record.branch
        assert [world.branches(clone) for clone in clones] == [sorted(["main", branch])] * 2
        if not stopped:
            break
    assert branch == f"name{number}"


@pytest.mark.parametrize("then", ["new", "rm", "doctor"])
def test_kill_in_the_middle_of_a_checkout(world, then):
    api = world.repo("api")
    web = world.repo("web", {".gitattributes": "m filter=slow\n", "m": "1", "z": "2"})
    slow = script(
        world.base / "slow",
        f"[ -e {world.base}/waiting ] || {{ touch {world.base}/waiting; sleep 60; }}; cat",
    )
    world.git(web, "config", "filter.slow.smudge", slow)
    with world.start("git-poly", "new", "f", "--no-launch", start_new_session=True) as child:
        until((world.base / "waiting").exists)
        os.killpg(child.pid, signal.SIGKILL)
    assert "incomplete" in world.poly("list").stdout
    assert "git poly new f" in world.poly("link", "f", "--print", code=5).stderr
    if then == "new":
        result = world.poly("new", "f", "--no-launch")
        assert "undid an interrupted creation" in result.stderr
        assert "web  retried" in result.stdout
        assert (world.root / "f/web/z").exists()
        assert world.status(world.root / "f/web") == ""
    else:
        world.poly(*{"rm": ("rm", "f", "-y"), "doctor": ("doctor", "--fix")}[then])
        world.assert_nothing_made(api, web)
    assert world.json("restore", "--list")["sets"] == []


@linux_only
def test_a_disk_that_really_fills(world):
    api = world.repo("api")
    web = world.repo("web", {"big": os.urandom(3 << 20)})
    world.root.mkdir()
    steps = (
        'mount -t tmpfs -o size=1m none "$0" && git poly new f --no-launch; echo $? $(ls "$0"); '
        "git poly list"
    )
    result = world.run("unshare", "-rm", "sh", "-c", steps, world.root)
    assert result.stdout == "1\n"
    assert "Nothing was created" in result.stderr
    world.assert_nothing_made(api, web)


def test_sixteen_commands_at_once(world):
    clones = [world.repo(name) for name in ("api", "web", "docs")]
    for number in range(6):
        world.new(f"old{number}")
    world.upstream("api", {"x": "1"})
    commands = [("rm", f"old{number}", "-y") for number in range(6)]
    commands += [
        ("new", name, "--no-launch")
        for name in ("a", "b", "c", "d", "e", "f", "same", "same", "same")
    ]
    commands.append(("new", "--no-launch"))
    children = [world.start("git", "poly", *command) for command in commands]
    results = [(*child.communicate(), child.returncode) for child in children]
    assert [(err, code) for _, err, code in results if code or "lock" in err] == []
    assert sum("created" in out for out, _, _ in results[12:15]) == 1
    sets = world.json("list")["sets"]
    assert len({repo["port"] for each in sets for repo in each["repos"]}) == 24
    assert len(sets) == 8
    for clone in clones:
        assert len(world.worktrees(clone)) == 8
        assert len(world.branches(clone)) == 9
        assert world.run("git", "fsck", "--no-dangling", cwd=clone).stderr == ""
