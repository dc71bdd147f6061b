import json

import pytest

from gitpolytree.provision import installers, reach
from gitpolytree.sets.model import Member
from gitpolytree.sets.store import Store

from support.world import write


def node(**fields):
    return {"package.json": json.dumps(fields), "package-lock.json": "{}"}


def postinstall(code, **others):
    return node(scripts={"postinstall": code, **others})


def needs_the_set(world, files, command=None, links=None):
    record = Store(str(world.root)).blank("f", "f")
    members = [Member(name, "", record.paths.worktree(name), "f") for name in ("api", "lib")]
    folder = world.root / "f/api"
    for name, content in {"README": "", **files}.items():
        write(folder / name, content)
    for name, target in (links or {}).items():
        (folder / name).symlink_to(target)
    world.git(folder, "init", "-q")
    world.git(folder, "add", "-A")
    projects, listed = installers.projects(str(folder)), installers.list_files(str(folder))
    record = record.with_members(*members)
    return reach.install_needs_the_set(record, members[0], command, projects, listed)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (node(dependencies={"x": "file:../lib"}), None),
        (node(workspaces=["../*"]), None),
        ({"Cargo.lock": "", "crates/a/Cargo.toml": 'x = { path = "../../../lib" }'}, None),
        ({"go.sum": "", "go.work": "use ../lib"}, None),
        (postinstall("cp $POLY_SET_DIR/x ."), None),
        (postinstall("npm run gen", gen="cd .. && ls"), None),
        (postinstall("node a") | {"a.js": "require('./b/c')", "b/c.js": "join('..', x)"}, None),
        ({"uv.lock": "", "setup.py": 'Path(__file__).parent.parent / "lib"'}, None),
        ({"Makefile": "deps:\n\tcp ../lib/x ."}, "make deps"),
        (
            {"bin/setup": '. "$(dirname "$0")/more.sh"', "bin/more.sh": "git poly paths"},
            "bin/setup",
        ),
        ({"dev.txt": "-e ../lib"}, "pip install -r dev.txt"),
        ({}, 'cat "$(dirname "$PWD")/lib/README"'),
    ],
)
def test_an_install_that_shows_a_way_out_needs_the_set(world, files, command):
    assert needs_the_set(world, files, command)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (node(dependencies={"x": "file:../library", "lib": "1.0.0"}), None),
        (node(scripts={"prepare": "husky", "test": "cd .. && ls"}), None),
        (node(scripts="not an object"), None),
        (postinstall("node a.js") | {"a.js": "f(...args); require('./a')"}, None),
        (node() | {"src/a.js": "import x from '../lib'"}, None),
        ({"Makefile": "deps:\n\tgo build ./..."}, "make deps"),
        ({"tool": b"\0 ../lib"}, "./tool"),
        (node(name="lib"), "npm install && cat package.json"),
    ],
)
def test_an_install_that_stays_in_its_member_does_not(world, files, command):
    assert not needs_the_set(world, files, command)


@pytest.mark.parametrize(("target", "expected"), [("../lib", True), ("README", False)])
def test_a_tracked_link_can_be_the_way_out(world, target, expected):
    assert needs_the_set(world, node(), links={"vendored": target}) is expected
