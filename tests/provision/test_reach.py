import json

import pytest

from gitpolytree.provision import installers, reach
from gitpolytree.sets.model import Member
from gitpolytree.sets.store import Store

from support.world import write

LFS_HOOK = """#!/bin/sh
command -v git-lfs >/dev/null 2>&1 || { echo >&2 "\\n'git-lfs' was not found.\\n"; exit 2; }
git lfs post-checkout "$@"
"""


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
    listed = installers.list_files(str(folder))
    record = record.with_members(*members)
    return not reach.stays_in_its_member(record, members[0], command, listed)


def python(text):
    return {"uv.lock": "", "pyproject.toml": text}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (node(dependencies={"x": "file:../lib"}), None),
        (node(scripts={"postinstall": "test -d ../lib"}), None),
        (node() | {".yarnrc": "yarn-path ../lib/yarn.js"}, None),
        (node(workspaces=["../*"]), None),
        ({"Cargo.lock": "", "crates/a/Cargo.toml": 'x = { path = "../../../lib" }'}, None),
        ({"go.sum": "", "go.mod": "", "go.work": "use ../lib"}, None),
        (postinstall("cp $POLY_SET_DIR/x ."), None),
        (postinstall("tsc"), None),
        (postinstall("husky && npm run build"), None),
        (node() | {"packages/a/package.json": '{"scripts": {"prepare": "node a"}}'}, None),
        (python("") | {"setup.py": ""}, None),
        (python('[build-system]\nbuild-backend = "maturin"'), None),
        (python("[tool.hatch.build.hooks.custom]"), None),
        (python('[tool.hatch.version]\nsource = "code"'), None),
        (python("") | {"hatch.toml": ""}, None),
        ({}, "make deps"),
        ({}, "python3 -m tools.gen"),
        ({}, "sh -c 'make'"),
        ({}, '"./setup"'),
        ({}, "echo `make`"),
        ({}, 'echo "a $(make) b"'),
        ({}, "echo \\'; make; echo \\'"),
        ({}, "A=1 make >log 2>&1"),
        ({}, "for r in lib; do cat $(dirname $PWD)/$r; done"),
        ({}, "ls ${PWD%/*}"),
        ({}, "cat ~/polytree/f/lib/README"),
        ({}, "git poly paths"),
        ({"setup": "sh more.sh", "more.sh": "make"}, "./setup"),
        ({"setup": "#!/usr/bin/env python3\nexit()"}, "./setup"),
        ({"setup": "true", "a/setup": "make"}, "cd a && ./setup"),
        ({"setup": "./setup"}, "./setup"),
        ({"true": "make"}, "./true"),
        ({"dev.txt": "-e ../lib"}, "pip install -r dev.txt"),
        ({"requirements.txt": "-r dev.txt"}, "pip install -r requirements.txt"),
    ],
)
def test_an_install_that_may_use_a_sibling_needs_the_set(world, files, command):
    assert needs_the_set(world, files, command)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (node(dependencies={"x": "file:../library", "lib": "1.0.0"}), None),
        (node(scripts={"prepare": "husky || true", "test": "cd .. && ls"}), None),
        (node(scripts={"preinstall": "npx only-allow pnpm"}), None),
        (node(scripts="not an object"), None),
        (node() | {"src/a.js": "import x from '../lib'"}, None),
        (python('[build-system]\nbuild-backend = "hatchling.build"'), None),
        (node(), "cd ui && CI=1 npm install >log 2>&1  # make"),
        ({}, "yarn --frozen-lockfile; echo 'a; make' \"$POLY_REPO $(date +%s)\" >>log"),
        ({}, "if [ ! -e .env ]; then cp .env.example .env; fi"),
        ({}, "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt"),
        ({"bin/setup": "#!/usr/bin/env bash\nset -e\nuv sync \\\n  --frozen\n"}, "bin/setup"),
        ({"hook": LFS_HOOK}, "sh hook"),
    ],
)
def test_one_that_is_plain_does_not(world, files, command):
    assert not needs_the_set(world, files, command)


@pytest.mark.parametrize(("target", "expected"), [("../lib", True), ("README", False)])
def test_a_tracked_link_can_be_the_way_out(world, target, expected):
    assert needs_the_set(world, node(), links={"vendored": target}) is expected


def test_a_variable_can_be_the_way_out(world, monkeypatch):
    monkeypatch.setenv("LIB_DIR", "../lib")
    assert needs_the_set(world, {}, 'cp "$LIB_DIR/x" .')


@pytest.mark.parametrize(("script", "expected"), [("tsc", True), ("true", False)])
def test_a_submodules_scripts_count(world, script, expected):
    sub = world.repo("sub", postinstall(script), register=False)
    world.git(world.home, "clone", "-q", sub, world.root / "f/api/sub")
    assert needs_the_set(world, node() | {".gitmodules": ""}) is expected
