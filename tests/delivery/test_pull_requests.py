"""The real gh and glab, against a stand-in for their servers."""

import os

from support.world import script, write

ODD = '-t "quoted" $(touch pwned) `x`; größe'


def feature(forge, *args):
    for name in ("api", "web", "docs"):
        forge.repo(name)
    folder = forge.world.new("f", *args)
    for name in ("api", "web"):
        forge.world.commit(folder / name, {"x": "1"}, f"Change {name}\n\nBecause.")
    return folder


def test_one_linked_pull_request_per_changed_repo(world, forge):
    folder = feature(forge, "--issue", "#12")
    printed = world.poly(
        "push", "f", "--pr", "--title", ODD, "--body", f"{ODD}\nmore", "--draft"
    ).stdout
    (api,) = forge.of("api")
    (web,) = forge.of("web")
    assert len(forge.pulls) == 2
    assert api["url"] in printed
    assert api["title"] == ODD
    assert api["draft"] is True
    assert api["base"] == "main"
    assert api["body"].startswith(f"{ODD}\nmore\n\n")
    assert f"- web: {web['url']}" in api["body"]
    assert "Issue: #12" in api["body"]
    assert "Issue: acme/api#12" in web["body"]

    edits = forge.edits
    world.poly("push", "f", "--pr")
    assert len(forge.pulls) == 2
    assert forge.edits == edits
    api["body"] = f"Above\r\n{api['body']}\r\nBelow"
    world.commit(folder / "docs", {"x": "1"}, "Say so\n\nIn full.")
    world.poly("push", "f", "--pr")
    (docs,) = forge.of("docs")
    assert docs["title"] == "Say so"
    assert docs["body"][:9] == "In full.\n"
    assert api["body"].startswith(f"Above\r\n{ODD}")
    assert api["body"].endswith("-->\r\nBelow")
    assert docs["url"] in api["body"]
    assert api["body"].count("git-poly:begin") == 1


def test_status_shows_our_pull_request_and_not_a_strangers(world, forge):
    feature(forge)
    forge.add("acme/web", "f", owner="guest")
    assert world.repos_in("status", "f", "--pr")["web"]["pr"] is None
    world.poly("push", "f", "--pr")
    ours = forge.of("web")[1]
    ours["checks"] = "failing"
    assert f"#{ours['number']} open, checks failing" in world.poly("status", "f", "--pr").stdout
    assert forge.of("web")[0]["body"] == ""


def test_logged_out_or_rate_limited_is_found_before_any_push(world, forge):
    feature(forge)
    forge.log_in("")
    assert "auth login" in world.poly("push", "f", "--pr", code=4).stderr
    forge.log_in("dummy")
    forge.limited = True
    assert "try again later" in world.poly("push", "f", "--pr", code=4).stderr
    assert world.branches(world.remote("api")) == ["main"]
    assert "1 ahead" in world.poly("status", "f", "--pr", code=4).stdout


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


def test_a_week(world, forge):
    for name in ("api", "web", "shared", "docs", "mobile", "infra", "data", "tools"):
        forge.repo(name)
    folder = world.new("checkout", "-r", "api", "-r", "web", "-r", "shared", "--ref", "docs")
    here = {"cwd": folder / "api"}
    world.poly("add", "mobile", **here)
    for name in ("api", "web", "mobile"):
        write(folder / name / "README", "redesigned\n")
    write(folder / "web/notes.log", "keep me")
    world.poly("commit", "-am", "Redesign the checkout", **here)

    world.upstream("api", {"README": "hotfix\n"})
    world.upstream("web", {"other": "1"})
    manual = world.upstream("docs", {"page": "1"})
    assert world.repos_in("status", "--fetch", **here)["api"]["conflicts"] == ["README"]
    world.poly("sync", code=5, **here)
    write(folder / "api/README", "hotfix, redesigned\n")
    world.git(folder / "api", "add", "README")
    world.poly("sync", "--continue", **here)
    assert world.head(folder / "docs") == manual

    world.poly("push", "--pr", **here)
    assert sorted(pull["project"] for pull in forge.pulls) == [
        "acme/api",
        "acme/mobile",
        "acme/web",
    ]
    assert all(
        other["url"] in pull["body"]
        for pull in forge.pulls
        for other in forge.pulls
        if other is not pull
    )
    for name in ("api", "web", "mobile"):
        world.land(name, "checkout")
        world.git(world.remote(name), "branch", "-D", "checkout")
    assert world.json("status", "--fetch", **here)["sets"][0]["next"] == "git poly prune"
    before = [world.state(folder / name) for name in ("api", "web", "docs")]
    world.poly("prune", "-y")
    world.assert_nothing_made(*world.code.iterdir())
    world.collect_garbage(world.code / "api")
    world.poly("restore", "checkout")
    assert [world.state(folder / name) for name in ("api", "web", "docs")] == before
