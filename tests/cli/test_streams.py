"""Which stream carries what, and streams that misbehave."""

import json

from support.world import linux_only, write


def test_quiet_prints_nothing(world):
    world.pair()
    result = world.poly("new", "f", "--no-launch", "-q")
    assert result.stdout == ""
    assert result.stderr == ""


def test_only_verbose_shows_the_git_commands(world, folder):
    assert "git status --porcelain" not in world.poly("list").stderr
    assert " status --porcelain=v2" in world.poly("-v", "list").stderr


def test_a_closed_pipe_ends_quietly(world):
    world.pair()
    write(world.new("f") / "api/big", "line\n" * 100_000)
    for args in (["diff", "f"], ["list"], ["run", "--set", "f", "--", "seq", "100000"]):
        with world.start("git-poly", *args) as child:
            child.stdout.close()
            assert child.stderr.read() == ""
        assert child.returncode == 141


@linux_only
def test_a_closed_stdin_is_no_error(world):
    world.pair()
    world.run("sh", "-c", "git-poly new f --no-launch <&-")


@linux_only
def test_a_full_stdout_is_an_error(world, folder):
    assert "No space left" in world.run("sh", "-c", "git-poly list >/dev/full", code=1).stderr


@linux_only
def test_file_names_that_are_not_utf8(world):
    world.pair()
    write(world.new("f") / "api/caf\udce9")
    assert world.poly("diff", "f", "--name-only").stdout == "api/caf\udce9\n"
    assert json.loads(world.poly("diff", "f", "--json").stdout)["ok"]
    assert "caf\udce9" in world.poly("rm", "f", "-y", code=5).stderr
