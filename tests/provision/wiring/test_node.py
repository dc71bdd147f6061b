import os
import shutil
import time

import pytest

from support.packages import NpmRegistry, package_json, push_all
from support.world import linux_only, script, write

SIBLING = "exports.who = 'sibling'\n"
both_tools = pytest.mark.parametrize("tool", ["npm", "pnpm"])


@pytest.fixture
def registry(world):
    opened = NpmRegistry(world)
    opened.publish("@acme/lib")
    yield opened
    opened.close()


def locked_repo(world, tool, name, files):
    clone = world.repo(name, files)
    only_lock = "--package-lock-only" if tool == "npm" else "--lockfile-only"
    world.run(tool, "install", only_lock, cwd=clone)
    push_all(world, clone)


def application(world, tool="npm", **dependencies):
    manifest = package_json("app", dependencies={"@acme/lib": "^1.0.0", **dependencies})
    locked_repo(world, tool, "app", {"package.json": manifest})


def library(world, version="1.0.0"):
    world.repo("lib", {"package.json": package_json("@acme/lib", version), "index.js": SIBLING})


def value(world, folder, expression="require('@acme/lib').who"):
    return world.run("node", "-p", expression, cwd=folder).stdout.strip()


@both_tools
def test_a_workspace_gets_the_sibling_until_it_leaves(world, registry, tool):
    registry.publish(
        "middle", "exports.who = require('@acme/lib').who", dependencies={"@acme/lib": "1"}
    )
    files = {
        "package.json": package_json("root", workspaces=["apps/*"], dependencies={"middle": "1"}),
        "pnpm-workspace.yaml": "packages:\n  - apps/*\n",
        "apps/site/package.json": package_json("site", dependencies={"@acme/lib": "^1.0.0"}),
    }
    locked_repo(world, tool, "app", files)
    library(world)
    site = world.new("f") / "app/apps/site"
    both = "[require('@acme/lib').who, require('middle').who].join()"
    assert value(world, site, both) == "sibling,sibling"
    assert world.status(site) == ""

    world.poly("rm", "-y", "f", "-r", "lib")
    assert value(world, site, both) == "published,published"


@both_tools
def test_a_peer_dependency_is_one_copy(world, registry, tool):
    registry.publish("react")
    application(world, tool, react="1")
    manifest = package_json(
        "@acme/lib", peerDependencies={"react": "1"}, devDependencies={"react": "1"}
    )
    files = {"package.json": manifest, "index.js": "exports.react = require('react')"}
    locked_repo(world, tool, "lib", files)
    folder = world.new("f")
    assert value(world, folder / "app", "require('@acme/lib').react === require('react')") == "true"

    world.poly("rm", "-y", "f", "-r", "app")
    assert value(world, folder / "lib", "require.resolve('react')").startswith(f"{folder}/lib/")


def test_the_wire_comes_back_after_a_reinstall_and_names_a_range(world, registry):
    application(world)
    library(world, "2.0.0")
    app = world.new("f") / "app"
    world.run("npm", "ci", cwd=app)
    assert "app may no longer use lib" in world.poly("status", "f").stdout
    said = world.poly("new", "f", "--no-launch").stderr
    assert value(world, app) == "sibling"
    assert "app asks for @acme/lib ^1.0.0, but ../lib is 2.0.0" in said


def test_a_wired_and_built_set_expires_from_the_trash(world, registry):
    application(world)
    world.repo("lib", {"package.json": package_json("@acme/lib", main="out.js")})
    world.config("poly.repo.lib.build", "echo > out.js")
    world.new("f")
    world.poly("rm", "-y", "f")
    world.sweep()
    assert world.json("restore", "--list")["sets"] == []


@pytest.fixture
def unlocked_app(world):
    """It has nothing to install, which keeps these tests quick."""
    world.repo("app", {"package.json": package_json("app", dependencies={"@acme/lib": "1"})})


def built_library(world, script="mkdir -p dist && cp source.js dist/index.js"):
    manifest = package_json("@acme/lib", main="dist/index.js", scripts={"build": script})
    files = {"packages/lib/package.json": manifest, "packages/lib/source.js": SIBLING}
    world.repo("lib", files)


def test_a_library_is_built_and_built_again_once_it_is_edited(world, unlocked_app):
    built_library(world)
    folder = world.new("f")
    assert value(world, folder / "app") == "sibling"
    assert world.status(folder / "lib") == ""
    assert "older than" not in world.poly("status", "f").stdout

    write(folder / "lib/packages/lib/source.js", "exports.who = 'edited'")
    assert "the build of lib/packages/lib is older" in world.poly("status", "f").stdout
    world.new("f")
    assert value(world, folder / "app") == "edited"


def test_a_build_that_the_user_ran_counts(world, unlocked_app):
    built_library(world)
    package = world.new("f") / "lib/packages/lib"
    write(package / "source.js", "exports.who = 'edited'")
    later = time.time() + 1
    os.utime(package / "dist/index.js", (later, later))
    assert "older than" not in world.poly("status", "f").stdout


def test_a_failed_build_is_named_and_stops_nothing(world, unlocked_app):
    built_library(world)
    world.config("poly.repo.lib.build", "echo it broke; exit 3")
    assert "it broke" in world.poly("new", "f", "--no-launch").stderr
    assert "lib is not built for its siblings" in world.poly("status", "f").stdout


@linux_only
def test_a_build_runs_in_the_sets_sandbox(world, unlocked_app):
    built_library(world)
    world.config("poly.repo.lib.build", 'echo "$POLY_SANDBOX" > where.log')
    folder = world.new("f", "--sandbox", "os")
    assert (folder / "lib/where.log").read_text() == "os\n"
    assert world.repos_in("status", "f")["app"]["uses"] == ["lib"]


def test_a_node_modules_that_is_the_clones_is_left_alone(world, unlocked_app):
    published = write(world.code / "app/node_modules/@acme/lib/index.js")
    world.config("poly.repo.app.symlink", "node_modules")
    library(world)
    assert "its node_modules is a link" in world.poly("new", "f", "--no-launch").stderr
    assert not published.parent.is_symlink()


def test_plug_n_play_is_named(world):
    manifest = package_json("app", dependencies={"@acme/lib": "1"})
    world.repo("app", {"package.json": manifest, ".pnp.cjs": ""})
    library(world)
    assert "Plug'n'Play cannot be wired" in world.poly("new", "f", "--no-launch").stderr


def test_a_branch_that_is_not_trusted_is_not_wired_in(world, unlocked_app):
    library(world)
    world.upstream("lib", {"package.json": package_json("@acme/lib", "1.1.0")}, "theirs")
    world.upstream("app", {"code": ""}, "theirs")
    assert "lib is not trusted" in world.poly("new", "theirs", "--existing", "--no-launch").stderr
    assert not (world.root / "theirs/app/node_modules").exists()
    world.new("theirs", "--trust")
    assert value(world, world.root / "theirs/app") == "sibling"


def test_two_members_with_one_package_are_named(world, unlocked_app):
    library(world)
    world.repo("copy", {"package.json": package_json("@acme/lib")})
    assert "each provide it" in world.poly("new", "f", "--no-launch").stderr
    world.config("poly.repo.copy.wire", "off")
    assert value(world, world.new("f") / "app") == "sibling"


def test_a_damaged_manifest_is_named(world, unlocked_app):
    world.repo("lib", {"package.json": "{"})
    assert "lib: package.json cannot be read" in world.poly("new", "f", "--no-launch").stderr


@pytest.mark.parametrize("command", [("run", "-r", "app", "true"), ("dev", "--detach")])
def test_commands_put_back_a_wire_that_was_undone(world, unlocked_app, command):
    library(world)
    world.config("poly.repo.app.dev", "true")
    app = world.new("f") / "app"
    (app / "node_modules/@acme/lib").unlink()
    assert "may no longer use" not in world.poly(*command, cwd=app).stderr
    assert value(world, app) == "sibling"


def test_run_warns_of_an_undone_wire_while_the_set_is_being_changed(world, unlocked_app):
    library(world)
    app = world.new("f") / "app"
    (app / "node_modules/@acme/lib").unlink()
    script(world.code / "app/.git/hooks/pre-commit", "git poly run -r app true 2> ~/said")
    write(app / "notes")
    world.poly("commit", "-A", "-m", "Add notes", cwd=app)
    assert "app may no longer use lib" in (world.home / "said").read_text()


def test_run_wires_again_after_the_dependencies_were_gone_for_a_while(world, registry):
    application(world)
    library(world)
    app = world.new("f") / "app"
    shutil.rmtree(app / "node_modules")
    world.poly("run", "-r", "app", "npm", "ci", cwd=app)
    world.poly("run", "-r", "app", "true", cwd=app)
    assert value(world, app) == "sibling"


def test_status_does_not_claim_a_wire_that_was_undone(world, unlocked_app):
    library(world)
    (world.new("f") / "app/node_modules/@acme/lib").unlink()
    assert "app uses" not in world.poly("status", "f").stdout


def test_run_warns_of_a_librarys_build_until_the_hint_is_followed(world, unlocked_app):
    library(world)
    world.config("poly.repo.lib.build", "echo > out.js")
    folder = world.new("f")
    (folder / "lib/out.js").unlink()
    warning = world.poly("run", "-r", "app", "true", cwd=folder).stderr
    assert "the build of lib was deleted" in warning
    world.run(*warning.partition("build it again: ")[2].split())
    assert world.poly("run", "-r", "app", "true", cwd=folder).stderr == ""
