"""An install that has a path to another member comes after that member's install."""

import json
import random

import pytest

from gitpolytree.launch.installing import install_order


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


def test_a_failed_install_holds_up_no_other(world):
    world.git(world.repo("api"), "config", "poly.install", "cp ../lib/README copy.log")
    world.git(world.repo("lib"), "config", "poly.install", "exit 3")
    assert "lib: install failed" in world.poly("new", "f", "--no-launch", code=1).stderr
    assert (world.root / "f/api/copy.log").exists()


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
