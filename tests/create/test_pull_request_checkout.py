"""`new --pr`, with the real gh and glab against a stand-in for their servers."""

import os

from support.world import script, write


def test_new_from_a_pull_request(world, forge):
    for name in ("api", "web", "docs"):
        forge.repo(name)
    world.upstream("web", {"base": "1"}, "dev")
    tips = [world.upstream(name, {"x": "1"}, "theirs") for name in ("web", "api")]
    pull = forge.add("acme/web", "theirs", base="dev")
    assert "api#1" in world.poly("new", "--pr", "1", "--no-launch", code=3).stderr
    for spec in ("web#1", pull["url"] + "/files"):
        assert (
            "web#1 is the branch 'theirs'" in world.poly("new", "--pr", spec, "--no-launch").stderr
        )
    repos = world.repos_in("status", "theirs")
    assert [(name, repo["head"], repo["base"]) for name, repo in repos.items()] == [
        ("web", tips[0], "origin/dev"),
        ("api", tips[1], "origin/main"),
    ]


def test_a_fork_gets_nothing_until_it_is_trusted(world, forge):
    for name in ("api", "web", "docs"):
        write(forge.repo(name) / ".env", "SECRET=1\n")
    write(world.code / "api/.git/hooks/post-checkout", "#!/bin/sh\ntouch ~/hooked", 0o755)
    world.config("poly.postCreate", "touch ran.log")
    world.config("poly.trust", "true")
    pull = forge.add_from_fork("api", "main", {"x": "1"})
    forge.add_from_fork("web", "main", {"y": "1"})
    calls = world.recorder("claude")
    assert "--trust" in world.poly("new", "--pr", "api#1", code=5).stderr
    member = world.root / "guest-main/api"
    assert list(world.repos_in("list")) == ["api", "web"]
    assert world.head(member) == pull["head"]
    assert not calls()
    assert not (member / ".env").exists()
    assert not (member / "ran.log").exists()
    assert not (world.home / "hooked").exists()

    world.poly("rm", "guest-main", "-y")
    world.poly("new", "guest-main", "--existing", code=5)  # still known as a stranger's
    assert not (member / ".env").exists()
    world.poly("rm", "guest-main", "-y")
    world.poly("new", "--pr", "api#1", "--trust")
    assert calls()
    assert (member / ".env").exists()
    assert (member / "ran.log").exists()
    fix = world.commit(member, {"fix": "1"})
    world.poly("push", "guest-main")
    assert world.head(world.base / "forks/api.git", "main") == fix
    assert world.head(world.remote("api")) != fix


def test_a_forks_own_git_hooks_are_never_run_for_it(world, forge):
    world.git(forge.repo("api"), "config", "core.hooksPath", ".githooks")
    seed = world.teammate("api", "scratch")
    for hook in ("post-index-change", "post-checkout", "reference-transaction"):
        script(seed / ".githooks" / hook, "touch ~/ran")
    world.git(seed, "add", "-A")
    forge.add_from_fork("api", "theirs", {"x": "1"})
    world.upstream("api", {"y": "1"})
    world.poly("new", "--pr", "1", "--no-launch")
    os.utime(world.root / "theirs/api/README", (1, 1))
    for command in (["list"], ["status"], ["diff"], ["sync"], ["rename", "g"], ["rm", "-y"]):
        world.poly(*command, cwd=world.root / "theirs")
    assert not (world.home / "ran").exists()


def test_the_pull_requests_repo_cannot_be_given_another_base(world, forge):
    forge.repo("api")
    world.upstream("api", {"x": "1"}, "theirs")
    forge.add("acme/api", "theirs")
    error = world.poly("new", "--pr", "1", "-r", "api:main", "--no-launch", code=2).stderr
    assert "takes its base from its pull request" in error


def test_a_pull_request_cannot_be_put_in_a_set_that_is_on_another_branch(world, forge):
    forge.repo("api")
    world.upstream("api", {"x": "1"}, "theirs")
    forge.add("acme/api", "theirs")
    world.new("f")
    assert "no effect" in world.poly("new", "f", "--pr", "1", "--no-launch", code=2).stderr
