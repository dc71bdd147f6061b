import json
import os
import shutil
import sys
import time
from contextlib import closing

import pytest

from support.node_projects import is_reused, node_repo, stored_installs
from support.packages import NpmRegistry, push_all
from support.removal import expire
from support.world import linux_only, script, tree, until, write

PROGRAM = {"files": {"cli.js": "#!/usr/bin/env node\n"}, "bin": {"tiny": "cli.js"}}
FOR_THIS_MACHINE = f"tool-{sys.platform}-{os.uname().machine.replace('arm64', 'aarch64')}"
MANY_FILES = {"files": {f"lib/{number}.js": str(number) for number in range(1000)}}


def package(name, **fields):
    return json.dumps({"name": name, "version": "1.0.0", **fields})


def edit(path):
    path.write_text(path.read_text().upper())


@pytest.fixture
def stored(world):
    """The entry that the set `first` has left in the store."""
    node_repo(world)
    world.new("first")
    (entry,) = stored_installs(world)
    return entry


@pytest.mark.parametrize("tool", ["npm", "yarn"])
def test_a_reused_tree_equals_a_real_install(world, tool):
    """Its workspace needs another version than the top does, and so has a node_modules too."""
    node_repo(
        world,
        tool,
        fields={"workspaces": ["packages/*"]},
        files={"packages/a/package.json": package("a", dependencies={"tiny": "file:./two.tgz"})},
        dependency=PROGRAM,
        packed={"packages/a/two.tgz": {"name": "tiny", "version": "2.0.0"}},
    )
    real = world.new("real") / "web"
    assert is_reused(world, "reused")
    assert (real / "packages/a/node_modules/tiny").is_dir()
    assert tree(world.root / "reused/web") == tree(real)


def test_npm_believes_the_hidden_lockfile_of_a_reused_tree(world, stored):
    member = world.new("f") / "web"
    said = world.run("npm", "ls", "--loglevel=silly", cwd=member).stderr
    assert "failed to load node_modules/.package-lock.json" not in said


def test_an_edit_in_one_set_reaches_no_other(world, stored):
    edit(world.root / "first/web/node_modules/tiny/index.js")
    edit(world.new("second") / "web/node_modules/tiny/index.js")
    third = world.new("third") / "web/node_modules/tiny/index.js"
    assert third.read_text() == "module.exports = 'tiny'\n"


@pytest.mark.parametrize("tool", ["npm", "yarn"])
def test_the_projects_scripts_run_as_in_a_real_install(world, tool):
    names = ("install", "postinstall", "prepublish", "prepare", "postprepare", "test")
    scripts = {name: f"echo {name} >> ran.log" for name in names}
    # Without the pause, the last file may have the marker's time, and then the tree is not kept.
    pausing = {"name": "esbuild", "scripts": {"postinstall": "sleep 0.03"}}
    node_repo(world, tool, fields={"scripts": scripts}, dependency=pausing)
    real = world.new("real") / "web"
    assert is_reused(world, "reused")
    assert (world.root / "reused/web/ran.log").read_text() == (real / "ran.log").read_text()


def test_a_script_that_fails_after_reuse_fails_the_setup(world):
    node_repo(world, fields={"scripts": {"prepare": 'test -z "$FAIL"'}})
    world.new("first")
    failed = world.poly("new", "f", "--no-launch", env={"FAIL": "1"}, code=1)
    assert "npm ci failed" in failed.stderr


DOUBTFUL = {
    "a script patches a dependency": {
        "fields": {"scripts": {"postinstall": "cat README >> node_modules/tiny/index.js"}}
    },
    "a script runs the tool again": {
        "fields": {
            "scripts": {"postinstall": "touch node_modules/tiny/x && npm i --ignore-scripts"}
        }
    },
    "a preinstall script": {"fields": {"scripts": {"preinstall": "true"}}},
    "a dependency has a script": {"dependency": {"scripts": {"postinstall": "touch ../../x.log"}}},
    "a tree holds its own path": {
        "dependency": {"name": "esbuild", "scripts": {"postinstall": "pwd > here"}}
    },
    "a dependencies script": {"fields": {"scripts": {"dependencies": "true"}}},
    "a script asks which command runs it": {
        "fields": {"scripts": {"prepare": 'test "$npm_command" = ci || true'}}
    },
    "a workspace has a script": {
        "fields": {"workspaces": ["a"]},
        "files": {"a/package.json": package("a", scripts={"prepare": "true"})},
    },
    "the install makes a source file executable": {
        "fields": {"workspaces": ["a"]},
        "files": {"a/package.json": package("a", bin="cli.js"), "a/cli.js": ""},
    },
    "an optional package failed": {
        "fields": {"optionalDependencies": {"broken": "file:./broken.tgz"}},
        "packed": {"broken.tgz": {"name": "broken", "scripts": {"install": "false"}}},
    },
    "an optional package with another name for this processor failed": {
        "fields": {"optionalDependencies": {FOR_THIS_MACHINE: "file:./broken.tgz"}},
        "packed": {"broken.tgz": {"name": FOR_THIS_MACHINE, "scripts": {"install": "false"}}},
    },
    "npm copies a folder": {
        "fields": {"dependencies": {"a": "file:a"}},
        "files": {"a/package.json": package("a"), ".npmrc": "install-links=true\n"},
    },
    "yarn copies a folder": {
        "tool": "yarn",
        "fields": {"dependencies": {"a": "file:a"}},
        "files": {"a/package.json": package("a")},
    },
}


@pytest.mark.parametrize("case", DOUBTFUL)
def test_an_install_that_may_differ_next_time_is_not_kept(world, case):
    node_repo(world, **DOUBTFUL[case])
    assert (world.new("f") / "web/node_modules").is_dir()
    assert stored_installs(world) == []


def test_a_tree_is_not_kept_if_an_optional_package_failed_beside_another_version(world):
    with closing(NpmRegistry(world)) as registry:
        registry.publish("a")
        registry.publish("a", version="2.0.0", scripts={"install": "false"})
        registry.publish("tiny", optionalDependencies={"a": "2.0.0"})
        manifest = package("web", dependencies={"a": "1.0.0", "tiny": "1.0.0"})
        clone = world.repo("web", {"package.json": manifest})
        world.run("npm", "install", "--package-lock-only", cwd=clone)
        push_all(world, clone)
        assert (world.new("f") / "web/node_modules/a").is_dir()
    assert stored_installs(world) == []


@pytest.mark.parametrize("tool", ["npm", "yarn"])
def test_a_tree_is_not_kept_if_a_script_deleted_a_workspaces_dependencies(world, tool):
    node_repo(
        world,
        tool,
        fields={"workspaces": ["a"], "scripts": {"postinstall": "rm -r a/node_modules"}},
        files={"a/package.json": package("a", dependencies={"tiny": "file:./two.tgz"})},
        packed={"a/two.tgz": {"name": "tiny", "version": "2.0.0"}},
    )
    world.new("f")
    assert stored_installs(world) == []


def other_manifest(world):
    manifest = json.loads((world.code / "web/package.json").read_text())
    world.upstream("web", {"package.json": json.dumps(manifest | {"license": "MIT"})})


def node_chosen_by_folder(world):
    node, other = (world.bin / "node").resolve(), world.base / "other-node.js"
    write(
        other, "Object.defineProperty(process, 'versions', {value: {...process.versions, v8: 1}})"
    )
    (world.bin / "node").unlink()
    choose = f'[ ! -e .nvmrc ] || set -- -r {other} "$@"'
    script(world.bin / "node", f'{choose}\nexec {node} "$@"')
    world.upstream("web", {".nvmrc": "other"})


CHANGES = {
    "manifest": other_manifest,
    "user's npmrc": lambda world: write(world.home / ".npmrc", "bin-links=false\n"),
    "npm variable": lambda world: world.env.update(NPM_CONFIG_OMIT="dev"),
    "NODE_ENV": lambda world: world.env.update(NODE_ENV="production"),
    "node": node_chosen_by_folder,
    "switched off": lambda world: world.config("poly.reuseInstalls", "false"),
}


def test_after_each_change_it_installs(world, stored):
    for number, (what, change) in enumerate(CHANGES.items()):
        change(world)
        assert not is_reused(world, f"f{number}"), what


def test_another_umask_installs(world, stored):
    assert not is_reused(world, "f", umask=0o027)


@linux_only
def test_what_a_sandbox_installed_is_not_kept(world):
    node_repo(world)
    assert (world.new("f", "--sandbox=os") / "web/node_modules/tiny").is_dir()
    assert stored_installs(world) == []


@pytest.mark.parametrize("forge", ["github"], indirect=True)
def test_what_a_fork_installed_is_not_kept_even_if_it_is_trusted(world, forge):
    node_repo(world, forge=forge)
    forge.add_from_fork("web", "theirs", {"x": "1"})
    world.poly("new", "--pr", "1", "--no-launch", "--trust")
    assert (world.root / "theirs/web/node_modules/tiny").is_dir()
    assert stored_installs(world) == []


def test_a_damaged_entry_gives_way_to_a_real_install(world, stored):
    edit(stored / "tree/node_modules/tiny/index.js")
    assert not is_reused(world, "second")
    assert is_reused(world, "third")


def test_sets_that_are_made_at_once_all_get_the_tree(world, stored):
    children = [world.start("git", "poly", "new", name, "--no-launch") for name in "ab"]
    assert all("(reused)" in child.communicate()[0] for child in children)


def test_the_store_is_private_and_doctor_shows_it(world, stored):
    assert stored.parent.stat().st_mode & 0o077 == 0
    assert "1 kept for reuse (web)" in world.poly("doctor", code=None).stdout


def test_idle_entries_and_what_a_crash_left_are_deleted(world, stored):
    left = write(stored.parent / "drafts/crashed/x")
    os.utime(left.parent, (0, time.time() - 60))
    idle = shutil.copytree(stored, stored.parent / "idle")
    os.utime(idle / "about.json", (0, time.time() - 15 * 86400))
    world.poly("doctor", "--fix", code=None)
    assert not left.exists()
    assert stored_installs(world) == [stored]


def test_only_the_entries_that_were_used_last_are_kept(world, stored):
    for number in range(20):
        shutil.copytree(stored, stored.parent / f"old{number}")
    world.new("f")
    assert stored in stored_installs(world)
    assert len(stored_installs(world)) == 12


def with_a_spare(world, tool="npm"):
    node_repo(world, tool, dependency=MANY_FILES)
    world.new("first")
    (entry,) = stored_installs(world)
    until((entry / "spare").exists)
    return entry / "spare/node_modules/tiny"


def in_the_trash(world, set_name):
    return list(world.root.glob(f".poly/trash/*-{set_name}/**/node_modules/tiny/index.js"))


@pytest.mark.parametrize("tool", ["npm", "yarn"])
def test_the_spare_is_renamed_in_and_expires_like_a_real_install(world, tool):
    inode = with_a_spare(world, tool).stat().st_ino
    member = world.new("f") / "web"
    assert (member / "node_modules/tiny").stat().st_ino == inode
    assert tree(member) == tree(world.root / "first/web")
    expire(world)
    assert in_the_trash(world, "f") == []


def test_an_edited_spare_is_not_used(world):
    edit(with_a_spare(world) / "index.js")
    assert tree(world.new("f") / "web") == tree(world.root / "first/web")


def test_a_hand_edit_in_a_reused_tree_does_not_expire(world, stored):
    edit(world.new("f") / "web/node_modules/tiny/index.js")
    expire(world)
    assert len(in_the_trash(world, "f")) == 1
