import pytest

from support.world import write


def test_two_names_never_share_a_folder(world):
    world.repo("api")
    world.new("a/b")
    assert "share a folder" in world.poly("new", "a--b", "--no-launch", code=5).stderr
    assert "only in case" in world.poly("new", "A/B", "--no-launch", code=5).stderr


def test_a_folder_of_the_users_own_is_not_taken_over(world):
    world.repo("api")
    mine = write(world.root / "mine/notes")
    world.poly("new", "mine", "--no-launch", code=5)
    assert mine.exists()


@pytest.mark.parametrize("name", ["größe-功能", "it's", "a;b$(touch${IFS}pwned)`x`"])
def test_odd_names_stay_text(world, name):
    world.pair()
    world.config("poly.postCreate", 'printf %s "$POLY_SET" > name.log')
    folder = world.new(name)
    assert (folder / "api/name.log").read_text() == name
    assert world.poly("paths", name, "--root").stdout == f"{folder}\n"
    world.poly("rm", name, "-y")
    world.poly("restore", name)
    assert not list(world.base.rglob("pwned"))


def test_the_branch_template(world):
    api = world.repo("api")
    world.config("poly.branchTemplate", "{user}/{base}/{name}")
    folder = world.new("f", env={"LOGNAME": "sam"})
    assert world.branches(api) == ["main", "sam/main/f"]
    world.commit(folder / "api", {"x": "1"})
    world.poly("rm", "sam/main/f", "-y")
    assert (world.new("f", "--existing", env={"LOGNAME": "sam"}) / "api/x").exists()
