import shutil

from support.world import write


def test_status_shows_each_repo_what_will_clash_and_the_next_step(world, folder):
    world.commit(folder / "api", {"README": "mine\n"})
    world.poly("push", "f")
    world.commit(folder / "api", {"more": "1"})
    write(folder / "web/new/file")
    write(world.new("rival") / "web/new/file")
    world.upstream("api", {"README": "theirs\n"})
    assert world.repos_in("status", "f")["api"]["behind"] == 0
    assert world.poly("status", "f", "--fetch").stdout.splitlines() == [
        "f, in ~/polytree/f",
        "  api  clean        2 ahead, 1 behind origin/main  1 to push",
        "  web  1 untracked  at origin/main",
        "! api  will conflict with its base in README",
        "! web  the set rival also changes new/file",
        "next: git poly commit --set f -A -m MESSAGE",
    ]
    shutil.rmtree(world.base / "remotes")
    assert world.repos_in("status", "f")["api"]["conflicts"] == ["README"]
