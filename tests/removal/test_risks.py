"""What counts as work that a removal could lose."""

import pytest

from support.risks import RISKS, cherry_pick, merge, rebase
from support.world import linux_only, script, until, write


@pytest.mark.parametrize("risk", RISKS, ids=lambda risk: risk.__name__)
def test_work_stops_the_removal_and_survives_force(world, risk):
    _, web = world.pair()
    folder = world.new("f")
    member = folder / "web"
    risk(world, member)
    before = world.state(member)
    assert RISKS[risk] in world.poly("rm", "f", "-y", code=5).stderr
    assert (folder / "api/README").exists()
    assert list(world.repos_in("list")) == ["api", "web"]

    world.poly("rm", "f", "-y", "--force")
    assert not folder.exists()
    assert world.worktrees(web) == []
    if "f" in world.branches(web):
        world.git(web, "branch", "-D", "f")
    world.collect_garbage(web)
    world.new("usurper")  # takes the worktree's id
    world.sweep()
    world.poly("restore", "f")
    assert world.state(member) == before
    world.git(web, "fsck", "--no-dangling")
    if risk in (rebase, merge, cherry_pick):
        world.git(member, "add", "README")
        world.git(member, risk.__name__.replace("_", "-"), "--continue")
        assert (member / "later").exists()


def with_submodule(world):
    world.repo("lib", register=False)
    api = world.repo("api")
    world.add_submodule(api, "lib", "vendor/lib")
    return world.new("f") / "api"


def test_a_clean_submodule_is_no_obstacle(world):
    assert (with_submodule(world) / "vendor/lib/README").exists()
    world.poly("rm", "f", "-y")


@pytest.mark.parametrize("work", ["edit", "commit", "stash"])
def test_work_in_a_submodule(world, work):
    member = with_submodule(world)
    lib = member / "vendor/lib"
    world.config("diff.ignoreSubmodules", "all")
    write(lib / "README", "edited\n")
    if work == "commit":
        world.git(lib, "commit", "-qam", "unpushed")
        world.git(member, "-c", "diff.ignoreSubmodules=none", "commit", "-qam", "bump")
    elif work == "stash":
        world.git(lib, "stash", "-q")
    member_before = world.state(member)
    lib_before = world.state(lib)
    world.poly("rm", "f", "-y", code=5)
    world.poly("rm", "f", "-yf")
    world.new("usurper")
    world.sweep()
    world.poly("restore", "f")
    assert world.state(member) == member_before
    assert world.state(lib) == lib_before
    assert world.git(lib, "rev-parse", "--show-toplevel") == str(lib)


def test_a_running_agent_stops_the_removal(world):
    world.pair()
    world.new("f")
    calls = world.recorder("claude", "import time; time.sleep(60)")
    with world.start("git-poly", "link", "f") as agent:
        until(calls)
        assert world.json("list")["sets"][0]["running"] == ["claude"]
        assert "claude is still running" in world.poly("rm", "f", "-y", code=5).stderr
        agent.kill()
    world.poly("rm", "f", "-y")


def test_work_that_arrives_after_the_check_is_not_lost(world):
    api, web = world.pair()
    folder = world.new("f")
    late = (
        "echo late > late; git add late; git commit -qm late; echo staged > s; git add s; "
        "echo later > s"
    )
    world.config("poly.repo.api.preRemove", late)
    world.config("poly.repo.web.preRemove", f"git switch -q --detach; {late}")
    world.poly("rm", "f", "-y")
    assert world.git(api, "show", "f:late") == "late"
    world.collect_garbage(api, web)
    world.sweep()
    world.poly("restore", "f")
    for name in ("api", "web"):
        assert world.git(folder / name, "show", "HEAD:late") == "late"
        assert world.git(folder / name, "show", ":s") == "staged"
        assert (folder / name / "s").read_text() == "later\n"


MANY_FILES = {
    f"{top}/{sub}/file{n}.txt": f"{top} {n}\n" for top in "abc" for sub in "xy" for n in range(45)
}


@linux_only
@pytest.mark.parametrize("change", ["same size", "deleted", "untracked", "hidden", "committed"])
def test_rm_sees_a_change_made_in_the_second_of_the_checkout(world, change):
    edit = "echo a 9 > a/x/file1.txt"
    commands = {
        "same size": edit,
        "deleted": "rm a/x/file1.txt",
        "untracked": "touch a/x/new",
        "hidden": f"git update-index --assume-unchanged a/x/file1.txt; {edit}",
        "committed": "git update-ref --no-deref HEAD $(git commit-tree -m x HEAD^{tree})",
    }
    script(world.repo("api", MANY_FILES) / ".git/hooks/post-checkout", commands[change])
    world.new("f")
    world.poly("rm", "f", "-y", code=5)
