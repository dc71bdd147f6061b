def commits_in(world, *args):
    repos = world.json("log", "f", *args)["sets"][0]["repos"]
    return {repo["name"]: repo["commits"] for repo in repos}


def test_log_shows_only_the_sets_own_commits_newest_first(world, folder):
    world.commit(folder / "api", {"x": "1"}, "first")
    world.commit(folder / "api", {"x": "2"}, "second")
    world.upstream("api", {"base": "1"})
    world.poly("sync", "f")
    assert [commit["subject"] for commit in commits_in(world)["api"]] == ["second", "first"]


def test_commits_that_are_not_pushed_are_marked(world, folder):
    world.commit(folder / "api", {"x": "1"}, "first")
    world.poly("push", "f")
    world.commit(folder / "api", {"x": "2"}, "second")
    lines = world.poly("log", "f").stdout.splitlines()
    assert ["not pushed" in line for line in lines] == [True, False]


def test_log_can_be_limited_to_a_member(world, folder):
    assert list(commits_in(world, "-r", "web")) == ["web"]


def test_patches_have_the_members_name_in_their_paths(world, folder):
    world.commit(folder / "web", {"x": "1"})
    assert "+++ b/web/x" in world.poly("log", "f", "-p").stdout


def test_a_set_with_no_commits_says_so(world, folder):
    assert "no commits yet" in world.poly("log", "f").stderr


def test_a_merged_set_says_that_its_commits_are_merged(world, folder):
    world.commit(folder / "api", {"x": "1"})
    world.poly("merge", "f", "--direct", "-y")
    assert "commits are merged" in world.poly("log", "f").stderr
