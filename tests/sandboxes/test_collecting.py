"""How commits that are made in a box reach the clone."""

import os
import signal

from support.world import linux_only

pytestmark = linux_only


def test_git_works_inside_and_the_commits_arrive(world, box):
    box.agent("""
        echo 1 > one; git add one; git commit -qm one; git commit -q --amend -m amended
        git gc -q; git branch -m better
        cd ../web; git switch -qc side origin/main; git commit -q --allow-empty -m side
        git switch -q f; echo 2 > two; git add two; git commit -qm two; git rebase -q side
        git -C ../docs log -1 >/dev/null
    """)
    assert box.subjects(box.api, "better") == ["amended", "start"]
    assert box.subjects(box.web) == [
        "two",
        "side",
        "start",
    ]
    assert world.git(box.web, "log", "-1", "--format=%ae", "f") == "test@example.invalid"
    assert [world.status(box.folder / name) for name in ("api", "web")] == ["", ""]
    assert (box.folder / "api/one").stat().st_uid == os.getuid()
    world.commit(box.folder / "web", {"three": "3"}, "on the host")
    assert (
        box.agent("git -C ../web log -1 --format=%s; git -C ../web status --short").stdout
        == "on the host\n"
    )


def test_after_a_crash_the_commits_come_back_and_nothing_is_left_running(world, box):
    with box.start("git commit -q --allow-empty -m before") as child:
        child.send_signal(signal.SIGKILL)
    assert world.repos_in("status", "f")["api"]["ahead"] == 1
    world.poly("rm", "f", "-yf")
    if box.kind == "podman":
        assert (
            str(world.base)
            not in world.run("podman", "ps", "-a", "--format={{.Mounts}}", "--no-trunc").stdout
        )


def test_when_both_sides_commit_both_lines_are_kept(world, os_box):
    child = os_box.start("git commit -q --allow-empty -m boxed")
    world.git(os_box.folder / "api", "commit", "-q", "--allow-empty", "-m", "host")
    assert "on the branch 'f-sandbox'" in os_box.finish(child)
    assert [os_box.subjects(os_box.api, branch)[0] for branch in ("f", "f-sandbox")] == [
        "host",
        "boxed",
    ]
    assert world.poly("status", "f").stderr == ""
    os_box.agent("git commit -q --allow-empty -m next")
    assert os_box.subjects(os_box.api) == ["next", "host", "start"]


def test_commits_come_back_while_the_agent_still_runs(world, os_box):
    child = os_box.start("echo 1 > one; git add one; git commit -qm one")
    assert world.poly("diff", "f", "--committed", "--name-only").stdout == "api/one\n"
    assert "still running" in world.poly("rm", "f", "-y", code=5).stderr
    os_box.finish(child)
    world.land("api", "f", "ff-only")
    assert world.json("prune", "-n")["sets"][0]["removed"]


def test_rm_and_restore_lose_nothing_that_is_still_in_the_box(world, os_box):
    os_box.agent(
        "echo 1 > s; git add s; git stash -q; git commit -q --allow-empty -m a; git bisect start"
    )
    assert "in the sandbox" in world.poly("rm", "f", "-y", code=5).stderr
    world.poly("rm", "f", "-yf")
    world.git(os_box.api, "branch", "-D", "f")
    world.collect_garbage(os_box.api)
    world.sweep()
    world.poly("restore", "f")
    assert os_box.agent("git stash pop -q; cat s; git log -1 --format=%s").stdout == "1\na\n"
