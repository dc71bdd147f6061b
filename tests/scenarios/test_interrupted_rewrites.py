"""Signals and a full disk in `sync` and `undo` leave each member as before or as after."""

import os
import signal
import sys

import pytest

from gitpolytree.ops.sync import SyncStep

from support.crashing import steps, stop_at
from support.world import linux_only, script, tree, until, write

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

COMMITS = 6


def picture(world, member):
    """All that a user sees of a member. A rebase gives new ids, so subjects stand for commits."""
    return (
        tree(member),
        world.git(member, "log", "--format=%s"),
        world.git(member, "symbolic-ref", "-q", "HEAD", code=None),
        world.git(member, "ls-files", "-sv"),
        world.status(member),
    )


def keep_copy(world):
    """Returns a function that puts the whole HOME back as it is now."""
    copy = world.base / "copy"
    world.run("cp", "-a", world.home, copy)
    line = 'chmod -R u+w "$1"; rm -rf "$1"; cp -a "$0" "$1"'
    return lambda: world.run("sh", "-c", line, copy, world.home, cwd=world.base)


@pytest.fixture
def member(world):
    """It has commits, an ignored and an untracked file, and a base that has moved on."""
    # Undo would write the files of any other filter from its own copies, and not through git.
    world.repo("api", {".gitattributes": "slow* filter=lfs\n", "slow-base": "old"})
    made = world.new("f") / "api"
    for number in range(COMMITS):
        name = "slow-own" if number == COMMITS // 2 else f"own{number}"
        world.commit(made, {name: "1"}, f"commit {number}")
    write(made / ".env", "secret")
    write(made / "untracked", "draft")
    world.upstream("api", {"README": "newer", "slow-base": "new", "z": "1"})
    world.git(made, "fetch", "-q")
    return made


def both_ends(world, member, *command):
    """The member before and after the command, and a function that goes back to before."""
    reset = keep_copy(world)
    before = picture(world, member)
    world.poly(*command)
    after = picture(world, member)
    reset()
    return before, after, reset


def prepare_undo(world, member):
    world.poly("sync", "f")
    write(member / "staged")
    world.git(member, "add", "staged")
    (member / ".env").unlink()


def stall_git_at(world, path):
    """The next time that git writes this file, it waits. Returns the mark that it has got there."""
    mark = world.base / "stalled"
    wait = f'[ "$1" = {path} ] && [ ! -e {mark} ] && {{ touch {mark}; sleep 2; }}; exec cat'
    world.config("filter.lfs.smudge", f"{script(world.base / 'slow', wait)} %f")
    return mark


def interrupt(world, command, mark, number, kill):
    def restore_signals():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    options = {"start_new_session": True, "preexec_fn": restore_signals}
    with world.start("git-poly", *command, **options) as child:
        until(mark.exists)
        kill(child.pid, number)
        return child.wait()


@pytest.mark.parametrize(
    ("command", "path"),
    [
        (["sync", "f"], "slow-base"),
        (["sync", "f"], "slow-own"),
        (["sync", "f", "--merge"], "slow-base"),
        (["undo", "f"], "slow-base"),
    ],
    ids=["checkout", "pick", "merge", "undo"],
)
class TestInTheMiddleOfGitsWork:
    @pytest.fixture
    def ends(self, world, member, command):
        if command[0] == "undo":
            prepare_undo(world, member)
        return both_ends(world, member, *command)

    def test_ctrl_c_rolls_back_at_once(self, world, member, command, path, ends):
        code = interrupt(world, command, stall_git_at(world, path), signal.SIGINT, os.killpg)
        assert code == 130
        assert picture(world, member) == ends[0]

    def test_kill_is_rolled_back_by_the_next_command(self, world, member, command, path, ends):
        interrupt(world, command, stall_git_at(world, path), signal.SIGKILL, os.killpg)
        assert "incomplete" in world.poly("list").stdout
        world.poly("doctor", "--fix")
        assert picture(world, member) == ends[0]
        world.poly(*command)
        assert picture(world, member) == ends[1]

    def test_git_may_outlive_us(self, world, member, command, path, ends):
        interrupt(world, command, stall_git_at(world, path), signal.SIGKILL, os.kill)
        world.poly("doctor", "--fix")
        assert picture(world, member) in ends[:2]


def test_continue_after_a_kill_starts_again_and_keeps_every_commit(world, member):
    _, after, _ = both_ends(world, member, "sync", "f")
    interrupt(world, ["sync", "f"], stall_git_at(world, "slow-own"), signal.SIGKILL, os.killpg)
    assert "rolled back" in world.poly("sync", "f", "--continue").stderr
    assert picture(world, member) == after


def test_a_rollback_leaves_later_edits_to_other_files_alone(world, member):
    interrupt(world, ["sync", "f"], stall_git_at(world, "slow-own"), signal.SIGKILL, os.killpg)
    write(member / ".gitignore", "edited after the crash")
    world.poly("doctor", "--fix", code=None)
    assert (member / ".gitignore").read_text() == "edited after the crash"


def test_a_dry_run_clears_nothing_up(world, member):
    interrupt(world, ["sync", "f"], stall_git_at(world, "slow-own"), signal.SIGKILL, os.killpg)
    assert "doctor --fix" in world.poly("sync", "f", "--dry-run", code=5).stderr
    assert "incomplete" in world.poly("list").stdout


def test_an_interrupted_continue_returns_to_the_resolution(world, member):
    world.upstream("api", {"own0": "theirs"})
    world.poly("sync", "f", code=5)
    write(member / "own0", "resolved")
    world.git(member, "add", "own0")
    before, after, _ = both_ends(world, member, "sync", "f", "--continue")
    command = ["sync", "f", "--continue"]
    interrupt(world, command, stall_git_at(world, "slow-own"), signal.SIGINT, os.killpg)
    assert picture(world, member) == before
    world.poly(*command)
    assert picture(world, member) == after


@pytest.mark.parametrize("how", ["kill", "full"])
@pytest.mark.parametrize("change", ["sync", "undo", "abort"])
def test_before_every_step(direct, member, change, how):
    world = direct.world
    command, act = ["sync", "f"], lambda: direct.sync("f")
    if change == "undo":
        prepare_undo(world, member)
        command, act = ["undo", "f"], lambda: direct.undo("f")
    if change == "abort":
        world.upstream("api", {"own1": "theirs"})
        world.poly("sync", "f", code=5)
        command, act = ["sync", "f", "--abort"], lambda: direct.sync("f", step=SyncStep.ABORT)
    before, after, reset = both_ends(world, member, *command)

    direct.jobs = 1
    for number in steps(how):
        stopped = stop_at(number, how, act)
        direct.recover("f")
        assert picture(world, member) in (before, after)
        assert world.run("git", "fsck", "--no-dangling", cwd=member).stderr == ""
        if not stopped:
            break
        reset()
    assert picture(world, member) == after


# It runs in its own mount namespace, with HOME on a disk that it fills a little less each time.
FILL_THE_DISK = """
import os, subprocess, sys
home, copy, *command = sys.argv[1:]
def sh(line):
    return subprocess.run(["sh", "-c", line, home, copy], capture_output=True, text=True)
def picture():
    look = "git log --format=%s; git status -sb; git ls-files -s; cksum * .env"
    return sh(f'cd "$0"/polytree/f/api && {{ {look}; }}').stdout
reset = 'rm -rf "$0"/* "$0"/.[a-z]*; cp -a "$1"/. "$0"'
assert sh(f'mount -t tmpfs -o size=8m none "$0" && {{ {reset}; }}').returncode == 0
before = picture()
subprocess.run(command, check=True, capture_output=True)
after = picture()
for free in range(256, 2000, 16):
    sh(reset)
    disk = os.statvfs(home)
    sh(f'fallocate -l {disk.f_bavail * disk.f_frsize - free * 1024} "$0"/fill')
    code = subprocess.run(command, capture_output=True).returncode
    sh('rm "$0"/fill; git poly doctor --fix --no-fetch')
    print(code, {before: "before", after: "after"}.get(picture(), "neither"))
    if code == 0:
        break
"""


@linux_only
@pytest.mark.parametrize("command", ["sync", "undo"])
def test_a_disk_that_really_fills(world, member, command):
    if command == "undo":
        world.commit(member, {"large": os.urandom(100_000)})
        world.poly("sync", "f")
        world.commit(member, {"large": None})
    keep_copy(world)
    argv = (sys.executable, "-c", FILL_THE_DISK, world.home, world.base / "copy")
    result = world.run("unshare", "-rm", *argv, "git-poly", command, "f", cwd="/")
    tries = result.stdout.splitlines()
    assert len(tries) > 2
    assert [line for line in tries if "neither" in line] == []
    assert tries[-1] == "0 after"
