"""An install that has a path to another member comes after that member's install."""

import json
import random

import pytest

from gitpolytree.launch.installing import install_order
from gitpolytree.provision import reach
from gitpolytree.sets.model import Member
from gitpolytree.sets.store import Store

from support.world import write


def slow_lib(world):
    world.git(world.repo("lib"), "config", "poly.install", "sleep 0.3; echo built >built.log")


@pytest.mark.parametrize("flags", [[], ["-j1"], ["-j2"]])
@pytest.mark.parametrize("path", ["../lib", '"$POLY_SET_DIR"/lib', "${POLY_SET_DIR}/lib"])
def test_it_gets_what_the_other_install_has_made(world, path, flags):
    world.git(world.repo("api"), "config", "poly.install", f"cp {path}/built.log .")
    slow_lib(world)
    assert (world.new("f", *flags) / "api/built.log").read_text() == "built\n"


def test_a_path_in_a_manifest_counts(world):
    manifest = json.dumps({"dependencies": {"lib": "file:../lib"}})
    world.repo("api", {"package.json": manifest, "package-lock.json": "{}"})
    slow_lib(world)
    world.config("poly.reuseInstalls", "false")
    calls = world.recorder("npm", "open('../lib/built.log')")
    world.new("f")
    assert len(calls()) == 1


def test_members_that_name_each_other_both_install(world):
    for name, other in (("api", "lib"), ("lib", "api")):
        command = f"ls ../{other} && echo {name} >>{world.base}/order"
        world.git(world.repo(name), "config", "poly.install", command)
    world.new("f")
    assert (world.base / "order").read_text() == "lib\napi\n"


@pytest.mark.parametrize("flags", [[], ["-j1"]])
def test_after_a_failed_install_those_that_name_it_are_left_for_the_retry(world, flags):
    fixed = world.base / "fixed"
    world.git(world.repo("api"), "config", "poly.install", "ls ../lib >seen.log")
    world.git(world.repo("lib"), "config", "poly.install", f"[ -e {fixed} ] && touch built.log")
    world.git(world.repo("web"), "config", "poly.install", "touch done.log")
    error = world.poly("new", "f", "--no-launch", *flags, code=1).stderr
    assert "lib: install failed" in error
    assert "api: not installed, because it has a path to lib" in error
    assert (world.root / "f/web/done.log").exists()

    fixed.touch()
    world.poly("link", "f", "--no-launch")
    assert "built.log" in (world.root / "f/api/seen.log").read_text()


@pytest.mark.parametrize(
    ("files", "command", "expected"),
    [
        ({}, 'pip install -e "../lib[dev]"', ["lib"]),
        ({}, "ls ../library ../web/src", ["web"]),
        ({"requirements.txt": "-e ../lib[dev]"}, None, ["lib"]),
        ({"requirements/dev.txt": "-e ../lib"}, "pip install -r requirements/dev.txt", ["lib"]),
        ({"bin/setup": "make -C ../lib"}, "./bin/setup", ["lib"]),
        ({"package.json": '{"workspaces": ["../*"]}'}, None, ["lib", "web"]),
        ({"ui/package.json": '"file:../../lib"'}, None, ["lib"]),
        ({"packages/a/package.json": '"file:../lib"'}, None, []),
        ({"package-lock.json": '"file:../lib"'}, None, []),
    ],
)
def test_which_members_an_install_names(world, files, command, expected):
    record = Store(str(world.root)).blank("f", "f")
    members = [Member(name, "", record.paths.worktree(name), "f") for name in ("api", "lib", "web")]
    for path, content in files.items():
        write(world.root / "f/api" / path, content)
    manifests = [path for path in files if path.endswith((".json", "requirements.txt"))]
    record = record.with_members(*members)
    assert reach.siblings_named(record, members[0], command, manifests) == expected


@pytest.mark.parametrize("seed", range(20))
def test_without_a_circle_each_comes_after_all_that_it_names(seed):
    chance = random.Random(seed)
    names = [f"repo{number}" for number in range(12)]
    after = {
        name: [*chance.sample(names[:place], chance.randint(0, place)), "a-reference"]
        for place, name in enumerate(names)
    }
    chance.shuffle(names)
    order = install_order(names, after)
    assert sorted(order) == sorted(names)
    for place, name in enumerate(order):
        assert set(after[name]).isdisjoint(order[place:])
