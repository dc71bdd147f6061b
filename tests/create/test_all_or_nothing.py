import shutil
import signal

import pytest

from support.world import script, until


def test_unreachable_remote_creates_nothing(world):
    api, web = world.pair()
    shutil.rmtree(world.remote("web"))
    error = world.poly("new", "f", "--no-launch", code=4).stderr
    assert "web: cannot reach" in error
    assert "--no-fetch" in error
    world.assert_nothing_made(api, web)
    world.new("f", "--no-fetch")


def test_a_failing_hook_undoes_everything(world):
    api, web = world.pair()
    script(web / ".git/hooks/post-checkout", "echo no thanks; exit 3")
    error = world.poly("new", "f", "--no-launch", code=1).stderr
    assert "web: the post-checkout hook failed" in error
    assert "no thanks" in error
    world.assert_nothing_made(api, web)


def test_what_cannot_be_undone_is_named(world):
    api = world.repo("api")
    script(api / ".git/hooks/post-checkout", "git commit -q --allow-empty -m mine; exit 1")
    assert "the branch 'f' was kept" in world.poly("new", "f", "--no-launch", code=1).stderr
    assert world.git(api, "log", "-1", "--format=%s", "f") == "mine"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("stuck_in", ["hook", "fetch"])
def test_a_signal_undoes_everything(world, number, stuck_in):
    api, web = world.pair()
    wait = f"touch {world.base}/waiting; sleep 60"
    if stuck_in == "hook":
        script(web / ".git/hooks/post-checkout", wait)
    else:
        world.git(web, "config", "remote.origin.uploadpack", f"{wait}; git-upload-pack")

    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with world.start("git-poly", "new", "f", "--no-launch", preexec_fn=heed_ctrl_c) as child:
        until((world.base / "waiting").exists)
        child.send_signal(number)
        assert "Nothing was created" in child.communicate(timeout=20)[1]
    assert child.returncode == 130
    world.assert_nothing_made(api, web)


@pytest.mark.parametrize(("key", "verb"), [("smudge", "smudge"), ("process", "filter-process")])
def test_a_missing_filter_is_named(world, key, verb):
    api = world.repo("api")
    web = world.repo("web", {".gitattributes": "secret filter=crypt\n", "secret": "1"})
    world.git(web, "config", f"filter.crypt.{key}", f"no-such-crypt {verb}")
    world.git(web, "config", "filter.crypt.required", "true")
    assert "crypt' filter" in world.poly("new", "f", "--no-launch", code=1).stderr
    world.assert_nothing_made(api, web)


def test_a_missing_filter_is_named_in_any_language(world):
    web = world.repo("web", {".gitattributes": "secret filter=crypt\n", "secret": "1"})
    world.git(web, "config", "filter.crypt.smudge", "false")
    world.git(web, "config", "filter.crypt.required", "true")
    german = {"LANGUAGE": "de"}
    assert "'crypt' filter" in world.poly("new", "f", "--no-launch", env=german, code=1).stderr


def test_a_burst_of_ctrl_c_undoes_everything(world):
    """One Ctrl-C reaches `git poly` twice, as git passes its own on."""
    api, web = world.pair()
    wait = f"touch {world.base}/waiting; sleep 60; git-upload-pack"
    world.git(web, "config", "remote.origin.uploadpack", wait)

    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with world.start("git-poly", "new", "f", "--no-launch", preexec_fn=heed_ctrl_c) as child:
        try:
            until((world.base / "waiting").exists)
            for _ in range(300):
                child.send_signal(signal.SIGINT)
            assert "Nothing was created" in child.communicate(timeout=20)[1]
        finally:
            child.kill()
    world.assert_nothing_made(api, web)
