import pytest

from support.packages import GoProxy, push_all
from support.world import write

MODULE = "example.com/lib"


@pytest.fixture
def repos(world):
    """The app in server/ compiles only against the sibling."""
    GoProxy(world).publish(MODULE, "package lib\n")
    files = {
        "server/go.mod": f"module example.com/app\n\ngo 1.21\n\nrequire (\n\t{MODULE} v1.0.0\n)\n",
        "server/app.go": f'package app\n\nimport "{MODULE}"\n\nconst Who = lib.Sibling\n',
        "server/examples/go.mod": "module example.com/sample\n\ngo 1.21\n",
        "server/examples/sample.go": "package sample\n",
    }
    clone = world.repo("app", files)
    world.run("go", "mod", "tidy", cwd=clone / "server")
    push_all(world, clone)
    code = "package lib\n\nconst Sibling = 1\n"
    world.repo("lib", {"go.mod": f"module {MODULE}\n\ngo 1.22.0\n", "lib.go": code})


def builds(world, folder):
    return world.run("go", "build", "./...", cwd=folder, code=None).returncode == 0


def test_go_builds_with_the_sibling_until_it_leaves(world, repos):
    server = world.new("f") / "app/server"
    assert builds(world, server)
    assert builds(world, server / "examples")
    assert world.status(server) == ""
    world.poly("rm", "-y", "f", "-r", "lib")
    assert "undefined: lib.Sibling" in world.run("go", "build", cwd=server, code=1).stderr


def test_a_go_work_that_the_user_has_edited_stays(world, repos):
    go_work = world.new("f") / "app/server/go.work"
    write(go_work, edited := go_work.read_text() + "// mine\n")
    assert "warning" not in world.poly("new", "f", "--no-launch").stderr
    world.poly("rm", "-y", "f", "-r", "lib")
    assert go_work.read_text() == edited


def test_a_tracked_go_work_is_named(world, repos):
    world.upstream("app", {"go.work": "go 1.21\n\nuse ./server\n"})
    assert "go.work is not ours" in world.poly("new", "f", "--no-launch").stderr


def test_our_go_work_expires_from_the_trash(world, repos):
    world.new("f")
    world.poly("rm", "-y", "f")
    world.sweep()
    assert world.json("restore", "--list")["sets"] == []
