from support.world import until, write


def test_list_shows_the_most_recently_used_first(world):
    world.pair()
    old = world.new("old")
    world.new("new")
    assert [line.split()[0] for line in world.poly("list").stdout.splitlines()] == ["new", "old"]
    world.commit(old / "api", {"x": "1"})
    assert world.poly("list").stdout.startswith("old ")


def states(world, *args):
    return {each["name"]: each["state"] for each in world.json("list", *args)["sets"]}


def test_each_set_has_one_state_and_its_next_step(world):
    world.repo("api")
    for name in ("unpushed", "pushed", "merged"):
        world.commit(world.new(name) / "api", {name: "1"})
    world.commit(world.new("conflict") / "api", {"README": "ours"})
    write(world.new("dirty") / "api/new")
    world.new("untouched")
    world.poly("push", "pushed")
    world.land("api", "merged")
    world.upstream("api", {"README": "theirs"})

    listed = world.json("list", "--fetch")["sets"]
    assert [each["state"] for each in listed] == [each["name"] for each in listed]
    assert {each["name"]: each["next"] for each in listed} == {
        "unpushed": "git poly push unpushed",
        "pushed": "git poly sync pushed",
        "merged": "git poly prune",
        "conflict": "git poly sync conflict",
        "dirty": "git poly commit --set dirty -A -m MESSAGE",
        "untouched": "git poly sync untouched",
    }


def test_the_remote_is_asked_only_with_fetch(world, folder):
    world.commit(folder / "api", {"x": "1"})
    world.land("api", "f")
    assert states(world) == {"f": "unpushed"}
    assert states(world, "--fetch") == {"f": "merged"}


def test_a_remembered_answer_follows_every_change(world, folder):
    world.commit(folder / "api", {"x": "1"})
    assert states(world) == {"f": "unpushed"}
    world.git(folder / "api", "push", "-q", "origin", "f")
    assert states(world) == {"f": "pushed"}
    world.git(folder / "api", "commit", "-q", "--amend", "-m", "reworded")
    assert states(world) == {"f": "unpushed"}


def test_a_set_shows_its_task_or_else_its_latest_subject(world, folder):
    world.commit(folder / "api", {"x": "1"}, "Add the endpoint")
    world.new("g", "--prompt", "Make it fast")
    shown = world.poly("list").stdout
    assert "Add the endpoint" in shown
    assert "Make it fast" in shown


def test_status_outside_a_set_shows_the_list(world, folder):
    assert world.poly("status").stdout == world.poly("list").stdout


def test_list_watch_follows_changes(world):
    world.pair()
    folder = world.new("f")
    log = world.base / "watch"
    with open(log, "w") as out, world.start("git-poly", "list", "--watch", stdout=out) as child:
        until(lambda: "api, web" in log.read_text())
        write(folder / "api/x")
        until(lambda: "api (dirty)" in log.read_text())
        child.terminate()


def test_a_member_whose_remote_is_ahead_is_marked(world, folder):
    world.commit(folder / "api", {"x": "1"})
    world.poly("push", "f")
    world.upstream("api", {"theirs": "1"}, branch="f")
    assert "api (1 ahead, 1 to pull)" in world.poly("list", "--fetch").stdout
