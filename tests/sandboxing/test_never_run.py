"""Docker and Seatbelt cannot run here, so what they would be given is checked as text."""

import shlex

from gitpolytree.model import Launch
from gitpolytree.sandboxes import seatbelt
from gitpolytree.sandboxes.base import Box, Mount, Proxy

from support.world import script, write


def test_docker_gets_what_podman_gets(world):
    world.pair()
    world.config("poly.image", "mine")
    world.config("poly.network", "none")
    world.new("f")
    lines = {}
    for engine in ("docker", "podman"):
        world.recorder(engine)
        argv = world.json("link", "f", "--sandbox", engine, env={"ANTHROPIC_API_KEY": "KEY"})[
            "launch"
        ]["argv"]
        lines[engine] = [
            word for word in argv[1:] if not word.startswith(("--http-proxy", "--userns"))
        ]
    assert lines["docker"] == lines["podman"]
    assert "=KEY" not in "".join(lines["docker"])
    objects = world.code / "api/.git/objects"
    assert {
        "--cap-drop=ALL",
        "--network=none",
        "--env=ANTHROPIC_API_KEY",
        f"--mount=type=bind,source={objects},target={objects},readonly",
    } <= set(lines["docker"])


def make_box(folder, network="none", proxy=None):
    mounts = [
        Mount("/s/f/api/.git", source="/pointer"),
        Mount("/s/f/api", True),
        Mount("/s/f"),
        Mount('/s/f/d"ocs'),
    ]
    return Box(
        "label",
        str(folder),
        "/home",
        mounts,
        ["/tool"],
        ["/Users/me"],
        {"/s/f/api": "/private/git"},
        [],
        network,
        proxy,
    )


def test_the_seatbelt_profile(tmp_path):
    launch = seatbelt.Seatbelt().wrap(
        make_box(tmp_path), Launch(["agent"], {}, "/s/f/api", ("TERM",)), terminal=False
    )
    assert launch.argv[:2] == ["/usr/bin/sandbox-exec", "-p"]
    assert launch.argv[3:] == ["agent"]
    assert launch.inherit == ("TERM",)
    rules = launch.argv[2].splitlines()
    assert rules[:2] == ["(version 1)", "(deny default)"]
    assert launch.argv[2].count("(") == launch.argv[2].count(")")
    assert [rule for rule in rules if "file-write* (subpath" in rule] == [
        '(deny file-write* (subpath "/s/f"))',
        '(allow file-write* (subpath "/s/f/api"))',
        '(deny file-write* (subpath "/s/f/api/.git"))',
        '(deny file-write* (subpath "/s/f/d\\"ocs"))',
    ]
    assert '(deny file-read-data (subpath "/Users/me"))' in rules
    assert "network" not in launch.argv[2]
    allowing = seatbelt.profile(
        make_box(tmp_path, "allow", Proxy("/socket", 4000)), None
    ).splitlines()
    assert [rule for rule in allowing if "network" in rule] == [
        '(allow network-outbound (remote ip "localhost:4000"))'
    ]


def test_seatbelts_stand_in_for_git_picks_the_private_folder(world):
    member = write(world.base / "it's/deep/file").parents[1]
    box = make_box(world.base)._replace(git_dirs={str(member): "/private/git"})
    stand_in = write(
        world.base / "git",
        seatbelt.git_stand_in(box, str(script(world.base / "real", 'echo "$GIT_DIR $1"'))),
        0o755,
    )
    assert (
        world.run(
            "sh", "-c", f"{stand_in} -C {shlex.quote(str(member))}/deep status; {stand_in} init"
        ).stdout
        == "/private/git status\n init\n"
    )
