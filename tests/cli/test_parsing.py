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
