import json

import pytest

from gitpolytree.provision.wiring import pins
from gitpolytree.sets.store import Store

from support.packages import package_json, pyproject

LOCKS = {
    "package-lock.json": json.dumps({"packages": {"node_modules/lib": {"version": "VERSION"}}}),
    "pnpm-lock.yaml": "packages:\n\n  lib@VERSION:\n    resolution: {}\n",
    "yarn.lock": 'lib@^1.0.0:\n  version "VERSION"\n',
}


def make(world, app, lib):
    world.repo("app", app)
    world.repo("lib", lib)
    return world.new("f", "--no-setup")


def record_of(world):
    return Store(str(world.root)).load("f")


def sentences(world):
    record = record_of(world)
    found = pins.old_pins_of_each(record, [record.member("app")])
    return [pin.sentence for pin in found["app"]]


@pytest.mark.parametrize("lockfile", LOCKS)
def test_a_lockfile_is_old_from_the_librarys_change_until_the_bump(inside, lockfile):
    app = {
        "package.json": package_json("app", dependencies={"lib": "^1.0.0"}),
        lockfile: LOCKS[lockfile].replace("VERSION", "1.0.0"),
    }
    folder = make(inside, app, {"package.json": package_json("lib")})
    assert sentences(inside) == []
    inside.commit(folder / "lib", {"package.json": package_json("lib", "1.1.0")})
    assert sentences(inside) == [f"app/{lockfile} pins lib 1.0.0; bump it to 1.1.0"]
    inside.commit(folder / "app", {lockfile: LOCKS[lockfile].replace("VERSION", "1.1.0")})
    assert sentences(inside) == []


def test_a_pin_stays_old_after_the_library_has_landed_and_the_set_is_synced(inside):
    folder = make(inside, {"requirements.txt": "lib==1.0"}, {"pyproject.toml": pyproject("lib")})
    inside.commit(folder / "lib", {"lib.py": ""})
    inside.land("lib", "f")
    inside.poly("sync", "f")
    assert len(sentences(inside)) == 1


def test_a_range_that_leaves_the_new_version_out_is_old(inside):
    app = {"package.json": package_json("app", dependencies={"lib": "^1.0.0"})}
    folder = make(inside, app, {"package.json": package_json("lib")})
    inside.commit(folder / "lib", {"package.json": package_json("lib", "2.0.0")})
    assert sentences(inside) == ["app/package.json pins lib ^1.0.0; bump it to 2.0.0"]


def test_a_change_without_a_new_version_asks_for_a_release(inside):
    folder = make(inside, {"requirements.txt": "lib==1.0"}, {"pyproject.toml": pyproject("lib")})
    inside.commit(folder / "lib", {"lib.py": ""})
    assert sentences(inside) == [
        "app/requirements.txt pins lib 1.0; bump it to a release that has the change to lib"
    ]


def test_a_commit_from_before_the_change_is_old(inside):
    folder = make(inside, {}, {"go.mod": "module x.io/lib\n"})

    def pin_the_head():
        version = f"v0.0.0-20250101000000-{inside.head(folder / 'lib')[:12]}"
        inside.commit(folder / "app", {"go.mod": f"module x.io/app\nrequire x.io/lib {version}\n"})

    pin_the_head()
    inside.commit(folder / "lib", {"lib.go": ""})
    assert len(sentences(inside)) == 1
    pin_the_head()
    assert sentences(inside) == []


def test_a_library_comes_first_even_if_its_tests_use_the_app(inside):
    app = {"package.json": package_json("app", dependencies={"lib": "1"})}
    make(inside, app, {"package.json": package_json("lib", devDependencies={"app": "1"})})
    assert [member.name for member in pins.libraries_first(record_of(inside))] == ["lib", "app"]


def test_status_names_an_old_pin_once_the_library_has_landed(inside):
    folder = make(inside, {"requirements.txt": "lib==1.0"}, {"pyproject.toml": pyproject("lib")})
    inside.commit(folder / "lib", {"lib.py": ""})
    inside.commit(folder / "app", {"app.py": ""})
    assert "pins lib" not in inside.poly("status", "f").stdout
    inside.land("lib", "f")
    assert "app/requirements.txt pins lib 1.0" in inside.poly("status", "f", "--fetch").stdout
