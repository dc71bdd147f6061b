from support.world import until, write


def test_list_shows_the_most_recently_used_first(world):
    world.pair()
    old = world.new("old")
    world.new("new")
    assert [line.split()[0] for line in world.poly("list").stdout.splitlines()] == ["new", "old"]
    world.commit(old / "api", {"x": "1"})
    write(old / "web/y")
    assert world.poly("list").stdout.splitlines()[0] == "old  api (1 ahead), web (dirty)  now"


def test_list_watch_follows_changes(world):
    world.pair()
    folder = world.new("f")
    log = world.base / "watch"
    with open(log, "w") as out, world.start("git-poly", "list", "--watch", stdout=out) as child:
        until(lambda: "api, web" in log.read_text())
        write(folder / "api/x")
        until(lambda: "api (dirty)" in log.read_text())
        child.terminate()
