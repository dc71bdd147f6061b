import shutil

import pytest

from support.world import script, write


def pushed(world):
    return [name for name in ("api", "web", "docs") if "f" in world.branches(world.remote(name))]


@pytest.mark.parametrize("default", ["upstream", "matching"])
def test_only_the_branch_goes_and_only_where_it_has_commits(world, ahead, default):
    main = world.head(world.remote("api"))
    world.config("push.default", default)
    world.config("push.followTags", "true")
    world.git(ahead / "api", "branch", "-qu", "origin/main")
    world.git(ahead / "api", "tag", "-am", "private", "private")
    world.commit(world.code / "api", {"unpushed": "1"})
    assert "would push f (new branch)" in world.poly("push", "f", "-n").stdout
    assert not pushed(world)
    world.poly("push", "f")
    assert pushed(world) == ["api", "web"]
    assert world.head(world.remote("api")) == main
    assert world.git(world.remote("api"), "tag") == ""
    assert world.git(ahead / "api", "rev-parse", "--abbrev-ref", "@{u}") == "origin/f"
    assert world.repos_in("push", "f")["api"]["action"] == "current"


def test_uncommitted_changes_stop_it(world, ahead):
    write(ahead / "docs/forgotten")
    assert "--allow-dirty" in world.poly("push", "f", code=5).stderr
    assert not pushed(world)
    world.poly("push", "f", "--allow-dirty")


@pytest.mark.parametrize(("trouble", "code"), [("unreachable", 4), ("login", 4), ("moved", 5)])
def test_trouble_with_one_remote_is_found_before_any_push(world, ahead, trouble, code):
    if trouble == "unreachable":
        shutil.rmtree(world.remote("web"))
    elif trouble == "login":
        world.git(
            ahead / "web",
            "config",
            "remote.origin.receivepack",
            "echo Permission denied >&2; false",
        )
    else:
        world.upstream("web", {"theirs": "1"}, "f")
    error = world.poly("push", "f", code=code).stderr
    assert error.startswith("error: web: ")
    assert "Nothing was pushed" in error
    assert world.branches(world.remote("api")) == ["main"]


@pytest.mark.parametrize("side", ["server", "client"])
def test_a_rejected_push_is_named_and_a_rerun_finishes(world, ahead, side):
    place = (
        world.remote("web") / "hooks/pre-receive"
        if side == "server"
        else world.code / "web/.git/hooks/pre-push"
    )
    hook = script(place, f"echo x >> {world.base}/ran; echo not on a Friday; exit 1")
    error = world.poly("push", "f", code=1).stderr
    assert "not on a Friday" in error
    assert "Pushed: api. Not pushed: web." in error
    assert (world.base / "ran").read_text() == "x\n"
    hook.unlink()
    world.poly("push", "f")
    assert pushed(world) == ["api", "web"]


def test_a_rebased_branch_goes_with_a_lease(world, ahead):
    world.poly("push", "f")
    for number in "12":
        world.upstream("api", {"base": number})
        world.poly("sync", "f")
    assert world.repos_in("push", "f")["api"]["action"] == "force"
    assert world.head(world.remote("api"), "f") == world.head(ahead / "api")


@pytest.mark.parametrize("when", ["after the sync", "after the check"])
def test_a_teammates_commits_are_never_overwritten(world, ahead, when):
    world.poly("push", "f")
    world.upstream("api", {"base": "1"})
    seed = world.teammate("api", "f")
    theirs = world.commit(seed, {"theirs": "1"})
    push = f"git -C {seed} push -q origin f"
    world.poly("sync", "f")
    if when == "after the sync":
        world.run("sh", "-c", push)
    elif when == "after the check":
        server = script(
            world.base / "server",
            f"[ -e {seed}/asked ] && env -u GIT_DIR {push} >&2; touch {seed}/asked; "
            'exec git-receive-pack "$@"',
        )
        world.git(ahead / "api", "config", "remote.origin.receivepack", server)
    world.git(ahead / "api", "fetch", "-q")  # which defeats a plain --force-with-lease
    world.poly("push", "f", code=1 if when == "after the check" else 5)
    assert world.head(world.remote("api"), "f") == theirs


def test_a_teammates_commit_from_before_the_sync_is_pushed_back_with_ours(world, ahead):
    world.poly("push", "f")
    world.upstream("api", {"base": "1"})
    world.upstream("api", {"theirs": "1"}, branch="f")
    world.poly("sync", "f")
    world.poly("push", "f")
    assert world.git(world.remote("api"), "show", "f:theirs") == "1"


def test_a_refused_set_does_not_hold_up_its_team(world):
    world.pair()
    for name in ("dirty", "ready"):
        world.commit(world.new(name, "--team", "t") / "api", {name: "1"})
    write(world.root / "dirty/api/uncommitted")
    assert "dirty" in world.poly("push", "--team", "t", code=5).stderr
    assert world.branches(world.remote("api")) == ["main", "ready"]


def test_a_member_that_drifted_onto_its_base_is_not_pushed(world, ahead):
    world.git(world.code / "docs", "switch", "-q", "--detach")
    world.git(ahead / "docs", "switch", "-q", "main")
    world.commit(ahead / "docs", {"x": "1"})
    assert "on its base branch" in world.poly("push", "f", code=5).stderr


def test_a_push_remote_of_its_own(world, ahead):
    fork = world.base / "fork.git"
    world.git(world.base, "clone", "-q", "--bare", world.remote("api"), fork)
    world.git(ahead / "api", "remote", "add", "mine", fork)
    world.config("poly.repo.api.pushRemote", "mine")
    world.poly("push", "f")
    assert pushed(world) == ["web"]
    assert "f" in world.branches(fork)
