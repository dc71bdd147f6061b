"""Stop `new --take` before each git call and write. The work always ends up in the set."""

import pytest

from gitpolytree.sets.taking import cleaning

from support.crashing import steps, stop_at
from support.world import write

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture
def api(direct):
    world = direct.world
    clone = world.repo("api")
    world.commit(clone, {"committed": "x"})
    write(clone / "README", "staged")
    world.git(clone, "add", "README")
    write(clone / "README", "edited")
    write(clone / "untracked", "new")
    direct.jobs = 1
    return clone


def take(direct):
    return direct.new("f", repos=["api"], take=True, fetch=False, setup=False)


def work_in(world, folder):
    contents = {path.name: path.read_text() for path in folder.glob("[!.]*")}
    return contents, world.git(folder, "status", "--porcelain=v2"), world.head(folder)


# A full disk only bites at the next write, and the two branches share most of their steps.
@pytest.mark.parametrize(("how", "branch"), [("kill", "main"), ("kill", "f"), ("full", "main")])
def test_a_take_can_be_stopped_at_any_step(direct, api, how, branch):
    world = direct.world
    if branch != "main":
        world.git(api, "switch", "-qc", branch)
        world.git(api, "branch", "-qf", "main", "origin/main")
    before, pushed = work_in(world, api), world.head(api, "origin/main")
    world.run("cp", "-a", api, world.base / "as-it-was")

    for number in steps(how):
        stopped = stop_at(number, how, lambda: take(direct))
        direct.recover("f")
        if direct.ctx.store.load("f"):
            assert work_in(world, world.root / "f/api") == before
            assert world.git(api, "status", "--porcelain", "-b") == "## main...origin/main"
            assert world.head(api) == pushed
            world.run("rm", "-rf", api, world.root)
            world.run("cp", "-a", world.base / "as-it-was", api)
        else:
            assert work_in(world, api) == before
        if not stopped:
            break
    assert number > 50


@pytest.fixture
def cut_short(direct, api, monkeypatch):
    """The set has the work, and the clone has not been touched yet."""
    with monkeypatch.context() as patch:
        patch.setattr(cleaning, "finish", lambda ctx, record: pytest.exit("crash"))
        with pytest.raises(pytest.exit.Exception):
            take(direct)
    return api


def test_a_file_that_was_edited_after_a_crash_stays(direct, cut_short):
    write(cut_short / "untracked", "written since")
    direct.recover("f")
    assert direct.world.status(cut_short) == "?? untracked"
    assert (cut_short / "untracked").read_text() == "written since"


@pytest.mark.parametrize("command", [("commit", "-qm", "since"), ("add", "-A")])
def test_a_clone_in_which_git_was_used_after_a_crash_stays(direct, cut_short, command):
    direct.world.git(cut_short, *command)
    before = work_in(direct.world, cut_short)
    direct.recover("f")
    assert work_in(direct.world, cut_short) == before


def test_the_clone_stays_if_the_set_has_lost_the_work(direct, cut_short):
    before = work_in(direct.world, cut_short)
    (direct.world.root / "f/api/untracked").unlink()
    direct.recover("f")
    assert work_in(direct.world, cut_short) == before
