import os
import signal

import pytest

from support.world import script, until


def test_hooks_run_in_order_with_the_variables(world):
    api = world.repo("api")
    world.repo("docs")
    log = world.base / "log"
    for key in ("postCreate", "preLaunch", "preRemove"):
        world.config(f"poly.{key}", f'echo {key} "$PWD" >> {log}')
    world.config(
        "poly.repo.api.postCreate",
        f"echo $POLY_SET $POLY_SET_DIR $POLY_BRANCH $POLY_REPO $POLY_SOURCE $POLY_PORT >> {log}",
    )
    world.recorder("claude")
    world.poly("new", "f", "--ref", "docs")
    port = world.repos_in("list")["api"]["port"]
    world.poly("link", "f")
    world.poly("rm", "f", "-y")
    member = world.root / "f/api"
    assert log.read_text().splitlines() == [
        f"postCreate {member}",
        f"f {member.parent} f api {api} {port}",
        f"preLaunch {member}",
        f"preLaunch {member}",
        f"preRemove {member}",
    ]


def test_a_failed_pre_remove_stops_the_removal_unless_forced(world):
    world.pair()
    world.config("poly.repo.web.preRemove", "echo still in use; false")
    folder = world.new("f")
    assert "still in use" in world.poly("rm", "f", "-y", code=1).stderr
    assert (folder / "api").exists()
    world.poly("rm", "f", "-yf")


def test_a_hook_that_reads_hangs_or_leaves_a_daemon(world):
    world.pair()
    world.config("poly.repo.web.hookTimeout", "1")
    world.config("poly.postCreate", "cat; sleep 100 & echo $! > pid.log")
    world.config("poly.repo.web.postCreate", "sleep 100 & echo $! > hung.log; wait")
    assert (
        "web: postCreate timed out after 1 s"
        in world.poly("new", "f", "--no-launch", code=1).stderr
    )
    until(lambda: not world.is_running(int((world.root / "f/web/hung.log").read_text())))
    for name in ("api", "web"):
        daemon = int((world.root / "f" / name / "pid.log").read_text())
        assert world.is_running(daemon)
        os.kill(daemon, signal.SIGTERM)


@pytest.mark.parametrize("key", ["postCreate", "install"])
def test_a_hook_that_would_wait_for_its_own_set_is_refused(world, key):
    world.repo("api")
    world.config(f"poly.{key}", "git poly sync")
    error = world.poly("new", "f", "--no-launch", code=1).stderr
    assert "locked by the command that is running this hook" in error


def test_an_agent_is_not_marked_as_a_hook(world):
    world.repo("api")
    calls = world.recorder("claude")
    world.poly("new", "f")
    assert "POLY_IN_HOOK" not in calls()[0]["env"]


def test_a_new_post_create_runs_once_at_the_next_link(world):
    world.repo("api")
    world.config("poly.postCreate", "echo old >> ran.log")
    member = world.new("f") / "api"
    world.config("poly.postCreate", "echo new >> ran.log")
    world.poly("link", "f", "--no-launch")
    world.poly("link", "f", "--no-launch")
    assert (member / "ran.log").read_text() == "old\nnew\n"


def test_a_post_checkout_hook_that_needs_the_install_runs_again_after_it(world):
    script(world.repo("api") / ".git/hooks/post-checkout", "cp installed.log hook.log")
    world.config("poly.install", "touch installed.log")
    assert (world.new("f") / "api/hook.log").exists()


def test_a_post_checkout_hook_is_not_passed_on_to_the_repos_that_it_works_in(world):
    other = world.repo("other", register=False)
    asked = f"git -C {other} config core.hooksPath >seen.log; true"
    script(world.repo("api") / ".git/hooks/post-checkout", f"unset GIT_DIR; {asked}")
    assert (world.new("f") / "api/seen.log").read_text() == ""
