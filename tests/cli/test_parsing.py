import pytest

from support.world import script


def test_mistakes_get_the_nearest_real_thing(world):
    world.pair()
    world.new("checkout")
    cases = {
        ("stauts",): "status",
        ("ls",): "list",
        ("rm", "out"): "checkout",
        ("link", "--sandbox", "dokcer"): "docker",
        ("status", "chekcout"): "checkout",
        ("new", "x", "-r", "wbe"): "web",
        ("new", "x", "--agent", "claud"): "claude",
        ("link", "checkout", "--terminal", "tumx", "--agent", "sh"): "tmux",
        ("new", "x", "--no-lanch"): "--no-launch",
        ("paths", "checkout", "-r", "apu"): "api",
    }
    world.config("poly.agent.sh.cmd", "sh")
    for args, meant in cases.items():
        assert f"did you mean '{meant}'?" in world.poly(*args, code=None).stderr


def test_other_programs_on_path_are_commands_too(world):
    script(world.bin / "git-poly-hello", 'echo "hello $1"; exit 7')
    assert world.poly("hello", "there", code=7).stdout == "hello there\n"


@pytest.mark.parametrize(
    "args",
    [
        ("rm", "--team", "", "-y"),
        ("rm", "--team=", "-y"),
        ("rm", "", "-y"),
        ("status", " "),
        ("status", "--set", ""),
        ("new", "--pr", "", "--no-launch"),
        ("new", "g", "-r", "api", "-r", "\t", "--no-launch"),
        ("diff", "--", ""),
    ],
)
def test_an_empty_value_is_not_taken_for_no_value(world, folder, args):
    assert "is empty" in world.poly(*args, cwd=folder / "api", code=2).stderr
    assert [each["name"] for each in world.json("list")["sets"]] == ["f"]


def test_another_programs_words_may_be_empty(world, folder):
    world.poly("run", "--set", "f", "--", "test", "-z", "")


@pytest.mark.parametrize("args", [("f",), ("--set", "f"), ("-z", "f", "-q")])
def test_a_set_is_named_by_an_argument_or_by_an_option(world, folder, args):
    assert world.json("paths", *args)["sets"][0]["name"] == "f"


@pytest.mark.parametrize("args", [("f", "--set", "g"), ("--set", "g", "f")])
def test_a_set_cannot_be_named_both_ways(world, args):
    assert "named twice" in world.poly("paths", *args, code=2).stderr


def test_no_option_is_suggested_for_one_that_is_nothing_like_it(world):
    assert "did you mean" not in world.poly("status", "--onto", "x", code=2).stderr
