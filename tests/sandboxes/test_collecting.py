"""How commits that are made in a sandbox reach the clone."""

import os
import signal

from support.world import linux_only

pytestmark = linux_only


def test_git_works_inside_and_the_commits_arrive(world, sandbox):
    sandbox.agent("""
        echo 1 > one; git add one; git commit -qm one; git commit -q --amend -m amended
        git gc -q; git branch -m better
        cd ../web; git switch -qc side origin/main; git commit -q --allow-empty -m side
        git switch -q f; echo 2 > two; git add two; git commit -qm two; git rebase -q side
        git -C ../docs log -1 >/dev/null
    """)
    assert sandbox.subjects(sandbox.api, "better") == ["amended", "start"]
    assert sandbox.subjects(sandbox.web) == [
        "two",
        "side",
        "start",
    ]
    assert world.git(sandbox.web, "log", "-1", "--format=%ae", "f") == "test@example.invalid"
    assert [world.status(sandbox.folder / name) for name in ("api", "web")] == ["", ""]
    assert (sandbox.folder / "api/one").stat().st_uid == os.getuid()
    world.commit(sandbox.folder / "web", {"three": "3"}, "on the host")
    assert (
        sandbox.agent("git -C ../web log -1 --format=%s; git -C ../web status --short").stdout
        == "on the host\n"
    )


def test_after_a_crash_the_commits_come_back_and_nothing_is_left_running(world, sandbox):
    with sandbox.start("git commit -q --allow-empty -m before") as child:
        child.send_signal(signal.SIGKILL)
    assert world.repos_in("status", "f")["api"]["ahead"] == 1
    world.poly("rm", "f", "-yf")
    if sandbox.kind != "os":
        mounts = world.run(sandbox.kind, "ps", "-a", "--format={{.Mounts}}", "--no-trunc").stdout
        assert str(world.base) not in mounts


def test_when_both_sides_commit_both_lines_are_kept(world, os_sandbox):
    child = os_sandbox.start("git commit -q --allow-empty -m inside")
    world.git(os_sandbox.folder / "api", "commit", "-q", "--allow-empty", "-m", "host")
    assert "on the branch 'f-sandbox'" in os_sandbox.finish(child)
    assert [os_sandbox.subjects(os_sandbox.api, branch)[0] for branch in ("f", "f-sandbox")] == [
        "host",
        "inside",
    ]
    assert world.poly("status", "f").stderr == ""
    os_sandbox.agent("git commit -q --allow-empty -m next")
    assert os_sandbox.subjects(os_sandbox.api) == ["next", "host", "start"]


def test_commits_come_back_while_the_agent_still_runs(world, os_sandbox):
    child = os_sandbox.start("echo 1 > one; git add one; git commit -qm one")
    assert world.poly("diff", "f", "--committed", "--name-only").stdout == "api/one\n"
    assert "still running" in world.poly("rm", "f", "-y", code=5).stderr
    os_sandbox.finish(child)
    world.land("api", "f", "ff-only")
    assert world.json("prune", "-n")["sets"][0]["removed"]


def test_rm_and_restore_lose_nothing_that_is_still_in_the_sandbox(world, os_sandbox):
    os_sandbox.agent(
        "echo 1 > s; git add s; git stash -q; git commit -q --allow-empty -m a; git bisect start"
    )
    assert "in the sandbox" in world.poly("rm", "f", "-y", code=5).stderr
    world.poly("rm", "f", "-yf")
    world.git(os_sandbox.api, "branch", "-D", "f")
    world.collect_garbage(os_sandbox.api)
    world.sweep()
    world.poly("restore", "f")
    assert os_sandbox.agent("git stash pop -q; cat s; git log -1 --format=%s").stdout == "1\na\n"


def test_commits_on_another_branch_are_kept_on_a_side_branch(os_sandbox):
    said = os_sandbox.agent("git switch -qc other; git commit -q --allow-empty -m away").stderr
    assert "the agent left the set's branch" in said
    assert os_sandbox.subjects(os_sandbox.api, "f-sandbox") == ["away", "start"]


def test_a_side_branch_never_takes_a_name_that_is_in_use(world, os_sandbox):
    world.git(os_sandbox.api, "branch", "f-sandbox/mine")
    os_sandbox.agent("git switch -q --detach; git commit -q --allow-empty -m away")
    assert os_sandbox.subjects(os_sandbox.api, "f-sandbox-2") == ["away", "start"]


def test_a_commit_that_adds_a_submodule_waits_until_the_agent_exits(world, os_sandbox):
    add = "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib"
    child = os_sandbox.start(f"{add}; git commit -qm lib")
    world.poly("status", "f")
    while_running = os_sandbox.subjects(os_sandbox.api)
    os_sandbox.finish(child)
    assert while_running == ["start"]
    assert os_sandbox.subjects(os_sandbox.api) == ["lib", "start"]


def test_find_runs_in_the_locale_whose_messages_we_can_read(world, os_sandbox):
    calls = world.recorder("find")
    os_sandbox.agent("true", env={"LC_ALL": "C.UTF-8", "LANGUAGE": "de"})
    assert {call["env"]["LC_ALL"] for call in calls()} == {"C"}


AWAY_AND_BACK = "git switch -qc try/it; git commit -q --allow-empty -m away; git switch -q f"


def test_a_branch_that_the_agent_came_back_from_is_kept_and_named(world, os_sandbox):
    os_sandbox.agent(AWAY_AND_BACK)
    assert os_sandbox.subjects(os_sandbox.api, "f-sandbox") == ["away", "start"]
    assert world.repos_in("status", "f")["api"]["side_branches"] == ["f-sandbox"]
    world.git(os_sandbox.api, "branch", "-D", "f-sandbox")
    assert world.repos_in("status", "f")["api"]["side_branches"] == []


def test_the_hint_joins_a_side_branch_whose_files_are_in_the_worktree(world, os_sandbox):
    said = os_sandbox.agent("git switch -qc other; echo 1 > a; git add a; git commit -qm a").stderr
    world.run("sh", "-c", said.partition("to join them: ")[2].splitlines()[0])
    assert os_sandbox.subjects(os_sandbox.api) == ["a", "start"]


def test_leaving_the_sandbox_warns_of_a_stash_in_it(world, os_sandbox):
    os_sandbox.agent("echo 1 > s; git add s; git stash -q")
    assert (
        "api: what was stashed"
        in world.poly("link", "f", "--sandbox", "none", "--prompt", ":").stderr
    )


def test_a_launch_warns_of_an_operation_that_the_agent_cannot_continue(world, os_sandbox):
    world.git(os_sandbox.folder / "api", "bisect", "start")
    assert "in progress outside the sandbox" in os_sandbox.agent("true").stderr


def test_the_brief_says_not_to_commit_during_an_operation_outside(world, os_sandbox):
    world.git(os_sandbox.folder / "api", "bisect", "start")
    assert "edit the files, and do not commit" in os_sandbox.agent('cat "$POLY_BRIEF"').stdout


def test_a_set_can_leave_its_sandbox_without_a_launch(world, os_sandbox):
    world.poly("link", "f", "--sandbox", "none", "--no-launch")
    assert world.json("status", "f")["sets"][0]["sandbox"] == "none"
