import fcntl
import os
import shutil
import stat
import tempfile
from pathlib import Path

import pytest

from support.world import linux_only, script, tree, until, write


def conflict(world, member):
    world.git(member, "branch", "other", "HEAD")
    world.commit(member, {"README": "mine\n"})
    world.git(member, "switch", "-q", "other")
    world.commit(member, {"README": "theirs\n"})
    world.commit(member, {"later": "1"})
    world.git(member, "switch", "-q", "f")


def modified(world, member):
    write(member / "README", "edited\n")


def staged(world, member):
    write(member / "new", "only in the index\n")
    world.git(member, "add", "new")
    (member / "new").unlink()


def untracked(world, member):
    world.config("status.showUntrackedFiles", "no")
    write(member / "deep/new")


def assume_unchanged(world, member):
    world.git(member, "update-index", "--assume-unchanged", "README")
    modified(world, member)


def skip_worktree(world, member):
    world.git(member, "update-index", "--skip-worktree", "README")
    modified(world, member)


def rebase(world, member):
    conflict(world, member)
    world.git(member, "rebase", "other", code=1)
    world.git(member, "branch", "-D", "other")


def merge(world, member):
    conflict(world, member)
    world.git(member, "merge", "other", code=1)
    world.git(member, "branch", "-D", "other")


def cherry_pick(world, member):
    conflict(world, member)
    world.git(member, "cherry-pick", "other~", "other", code=1)
    world.git(member, "branch", "-D", "other")


def bisect(world, member):
    for number in range(3):
        world.commit(member, {"n": str(number)})
    world.git(member, "bisect", "start", "HEAD", "HEAD~3")


def detached(world, member):
    world.git(member, "switch", "-q", "--detach")
    world.commit(member, {"lonely": "1"})


def locked(world, member):
    world.git(member, "worktree", "lock", "--reason", "on a stick", ".")


RISKS = {
    modified: "1 modified",
    staged: "1 staged",
    untracked: "1 untracked",
    assume_unchanged: "hidden",
    skip_worktree: "hidden",
    rebase: "a rebase is in progress",
    merge: "a merge is in progress",
    cherry_pick: "a cherry-pick is in progress",
    bisect: "a bisect is in progress",
    detached: "only on a detached HEAD",
    locked: "locked: on a stick",
}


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
    world.git(api, "submodule", "-q", "add", world.remote("lib"), "vendor/lib")
    world.git(api, "commit", "-qm", "add lib")
    world.git(api, "push", "-q")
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


def test_which_branches_are_kept(world):
    clones = {
        name: world.repo(name)
        for name in (
            "untouched",
            "open",
            "pushed",
            "merged",
            "older",
            "held",
            "renamed",
            "switched",
        )
    }
    world.git(clones["older"], "branch", "f")
    folder = world.new("f", "--existing", *(f"-r{name}" for name in clones))
    for name in ("open", "pushed", "merged"):
        world.commit(folder / name, {"x": "1"})
    world.git(folder / "pushed", "push", "-q", "origin", "f")
    world.git(folder / "merged", "push", "-qu", "origin", "f")
    world.land("merged", "f")
    world.git(clones["merged"], "fetch", "-q")
    world.git(folder / "held", "switch", "-q", "--detach")
    world.git(clones["held"], "switch", "-q", "f")
    world.git(folder / "renamed", "branch", "-m", "g")
    world.git(folder / "switched", "switch", "-qc", "stranger")
    assert world.repos_in("status", "f")["renamed"]["drifted"]
    assert (
        "open       removed  branch f kept (1 commit not merged)"
        in world.poly("rm", "f", "-y").stdout
    )
    left = {
        name: [b for b in world.branches(clone) if b != "main"] for name, clone in clones.items()
    }
    assert left == {
        "untouched": [],
        "open": ["f"],
        "pushed": ["f"],
        "merged": [],
        "older": ["f"],
        "held": ["f"],
        "renamed": ["g"],
        "switched": ["stranger"],
    }
    assert 'branch "f"' not in (clones["merged"] / ".git/config").read_text()
    world.poly("restore", "f")
    assert world.git(folder / "merged", "rev-parse", "--abbrev-ref", "@{u}") == "origin/f"
    world.poly("rm", "f", "-y", "--keep-branch")
    assert "f" in world.branches(clones["untouched"])


def test_without_a_terminal_yes_is_required(world):
    world.pair()
    folder = world.new("f")
    assert "-y" in world.poly("rm", "f", code=2).stderr
    assert "would go" in world.poly("rm", "f", "-n").stdout
    assert (folder / "api/README").exists()


def test_several_sets_go_together_or_not_at_all(world):
    world.pair()
    first = world.new("a")
    second = world.new("b")
    write(second / "web/x")
    world.poly("rm", "a", "-y", "b", code=5)
    assert first.exists()


def test_a_member_deleted_by_hand_clears_only_its_own_registration(world):
    api, _ = world.pair()
    world.git(api, "worktree", "add", "-q", world.base / "unplugged")
    shutil.rmtree(world.base / "unplugged")
    shutil.rmtree(world.new("f") / "api")
    assert world.repos_in("list")["api"]["health"] == "missing"
    world.poly("rm", "f", "-y")
    assert world.worktrees(api) == [str(world.base / "unplugged")]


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


def test_a_hook_that_changes_its_own_set_does_not_hang(world):
    world.pair()
    world.config("poly.preRemove", script(world.base / "hook", 'git poly rm -y "$POLY_SET"'))
    world.new("f")
    assert "locked by the command" in world.poly("rm", "f", "-y", code=1).stderr


def test_a_command_waits_for_the_set_lock(world):
    world.pair()
    folder = world.new("f")
    with open(world.root / ".poly/locks/f") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        child = world.start("git-poly", "rm", "f", "-y")
        assert "waiting" in child.stderr.readline()
        assert folder.exists()
    child.communicate()
    assert child.returncode == 0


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
