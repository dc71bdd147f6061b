"""People press Ctrl-C more than once, and the terminal sends each one to git as well as to us."""

import os
import signal
import time

import pytest

from support.world import script, until


@pytest.fixture
def start(world):
    """Starts a command as a terminal would, in a process group of its own."""
    children = []

    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def start_command(*words):
        options = {"start_new_session": True, "preexec_fn": heed_ctrl_c}
        children.append(world.start("git-poly", *words, **options))
        return children[-1]

    yield start_command
    for child in children:
        if child.poll() is None:
            os.killpg(child.pid, signal.SIGKILL)
        child.communicate()


def press_ctrl_c(child, times):
    """Returns the command's messages."""
    for _ in range(times):
        if child.poll() is not None:
            break
        os.killpg(child.pid, signal.SIGINT)
        time.sleep(0.01)
    return child.communicate(timeout=30)[1]


def set_behind_a_slow_filter(world, slow_when):
    """Returns the members of a set, whose sync writes files through a filter that may hang."""
    for name in ("api", "web"):
        world.repo(name, {".gitattributes": "slow filter=lfs\n", "slow": "old"})
    folder = world.new("f")
    for name in ("api", "web"):
        world.commit(folder / name, {"own": "1"}, "own work")
        world.upstream(name, {"README": "newer", "slow": "new"})

    wait = f'touch {world.base}/waiting-for-"$content"; sleep 60'
    code = f'content=$(cat); if {slow_when}; then {wait}; fi; printf %s "$content"'
    world.config("filter.lfs.smudge", str(script(world.base / "filter", code)))
    return [folder / "api", folder / "web"]


def assert_as_before(world, members):
    for member in members:
        assert (member / "slow").read_text() == "old"
        assert world.git(member, "log", "-1", "--format=%s") == "own work"
        assert world.git(member, "status", "--porcelain") == ""
    assert "incomplete" not in world.poly("list").stdout


def test_a_creation_is_undone_whole(world, start):
    api, web = world.pair()
    wait = f"touch {world.base}/waiting; sleep 60; git-upload-pack"
    world.git(web, "config", "remote.origin.uploadpack", wait)

    child = start("new", "f", "--no-launch")
    until((world.base / "waiting").exists)
    assert "Nothing was created" in press_ctrl_c(child, times=60)
    world.assert_nothing_made(api, web)


def test_a_sync_is_rolled_back_whole(world, start):
    members = set_behind_a_slow_filter(world, '[ "$content" = new ]')
    child = start("sync", "f")
    until((world.base / "waiting-for-new").exists)
    press_ctrl_c(child, times=60)
    assert_as_before(world, members)


def test_a_rollback_that_hangs_can_be_left_for_later(world, start):
    members = set_behind_a_slow_filter(world, "true")
    child = start("sync", "f")
    until((world.base / "waiting-for-new").exists)
    os.killpg(child.pid, signal.SIGINT)
    until((world.base / "waiting-for-old").exists)
    assert "doctor --fix" in press_ctrl_c(child, times=2000)

    world.config("filter.lfs.smudge", "cat")
    world.poly("doctor", "--fix")
    assert_as_before(world, members)


def test_an_undo_that_is_done_says_so(world, start):
    """Otherwise the user would undo again, and go back further than they meant to."""
    world.repo("api")
    member = world.new("f") / "api"
    world.upstream("api", {"news": "1"})
    world.poly("sync", "f")
    # The first git that runs after the journal has come and gone is held up.
    journal, began, late = world.root / ".poly/journal/f.json", world.base / "b", world.base / "l"
    real_git = (world.bin / "git").resolve()
    script(
        world.bin / "git",
        f"""if [ -e {journal} ]; then touch {began}
        elif [ -e {began} ] && [ ! -e {late} ]; then touch {late}; sleep 0.5; fi
        exec {real_git} "$@" """,
    )
    child = start("undo", "f")
    until(late.exists)
    assert "To take this back" in press_ctrl_c(child, times=1)
    assert child.returncode == 0
    assert not (member / "news").exists()


def test_a_submodules_fetch_keeps_the_terminal_to_ask_for_a_password(world, start):
    world.repo("sub", register=False)
    api = world.repo("api")
    world.add_submodule(api, "sub")
    member = world.new("f") / "api"
    newer = world.upstream("sub", {"README": "newer"})
    world.git(api / "sub", "pull", "-q")
    world.git(api, "commit", "-qam", "newer sub")
    world.git(api, "push", "-q")
    noted = world.base / "session"
    note = f"python3 -c 'import os; print(os.getsid(0))' >{noted}; git-upload-pack"
    world.git(member / "sub", "config", "remote.origin.uploadpack", note)

    child = start("sync", "f")
    assert child.wait(30) == 0
    assert world.head(member / "sub") == newer
    assert int(noted.read_text()) == child.pid
