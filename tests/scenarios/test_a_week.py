"""One feature, from `new` to `prune` and back."""

from support.world import write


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
