"""A set's first sandbox, which starts in the middle of a command."""

import pytest

from support.sandboxes import SandboxedSet
from support.world import linux_only, script, tree, write

pytestmark = linux_only


@pytest.fixture
def hook_log(world, folder):
    """A git hook notes each time that it runs in the set's api once that has been sandboxed."""
    log = world.base / "hook.log"
    body = f'[ "$PWD" = {folder}/api ] && [ -e inside.log ] && echo "$0" >> {log}; exit 0'
    for name in ("reference-transaction", "post-index-change"):
        script(world.code / "api/.git/hooks" / name, body)
    world.config("poly.agent", "script")
    world.config("poly.agent.script.cmd", "sh -ec")
    return log


def test_the_users_own_git_still_runs_its_hooks(world, folder, hook_log):
    world.poly("link", "f", "--sandbox", "os", "--prompt", "touch inside.log")
    world.git(folder / "api", "commit", "-q", "--allow-empty", "-m", "on the host")
    assert hook_log.exists()


def test_collecting_from_the_first_sandbox_runs_no_git_hook(world, folder, hook_log):
    commands = "touch inside.log one; git add one; git commit -qm one; git branch -m better"
    world.poly("link", "f", "--sandbox", "os", "--prompt", commands)
    assert world.git(folder / "api", "log", "-1", "--format=%s %D") == "one HEAD -> better"
    assert not hook_log.exists()


@pytest.mark.parametrize("step", ["install", "preLaunch"])
def test_no_git_hook_runs_after_a_step_in_the_first_sandbox(world, folder, hook_log, step):
    world.config(f"poly.repo.api.{step}", "touch inside.log one; git add one; git commit -qm one")
    write(folder / "api/untracked")
    world.poly("link", "f", "--sandbox", "os", "--prompt", "true")
    assert (folder / "api/inside.log").exists()
    assert not hook_log.exists()


def test_the_printed_command_runs_in_the_sandbox(world):
    SandboxedSet(world, "os").make()
    line = world.poly("link", "f", "--print", "--prompt", "echo $POLY_SANDBOX").stdout
    assert world.run("sh", "-c", line).stdout == "os\n"


def where(world, *flags):
    return world.poly("link", "f", *flags, "--prompt", "echo ${POLY_SANDBOX:-outside}").stdout


def test_a_set_stays_in_its_sandbox_until_it_is_told_to_leave(world, folder, hook_log):
    flags = ([], ["--sandbox=os"], [], ["--sandbox=none"], [])
    assert [where(world, *each).strip() for each in flags] == [
        "outside",
        "os",
        "os",
        "outside",
        "outside",
    ]


def test_a_set_that_the_first_release_sandboxed_stays_so(world, folder, hook_log):
    write(world.root / ".poly/sets/f/box/os", "")
    assert where(world) == "os\n"


def test_a_stricter_member_that_is_added_wins(world, hook_log):
    world.new("g", "-r", "api", "--sandbox", "none")
    world.config("poly.repo.web.sandbox", "os")
    world.poly("add", "web", "--set", "g")
    assert world.json("status", "g")["sets"][0]["sandbox"] == "os"


def test_printing_copies_no_login_and_marks_nothing(world, folder):
    write(world.home / ".claude/.credentials.json")
    before = tree(world.root)
    world.poly("link", "f", "--agent", "claude", "--sandbox", "os", "--print")
    assert tree(world.root) == before
