import shlex
import shutil
import sys

import pytest

from support.packages import Wheels, push_all, pyproject
from support.world import write

SIBLING = "WHO = 'sibling'\n"


@pytest.fixture
def wheels(world):
    published = Wheels(world)
    published.publish("lib")
    return published


def library(world, *dependencies, version="1.0", name="lib", code=SIBLING):
    manifest = pyproject(name, *dependencies, version=version, is_library=True)
    return world.repo(name, {"pyproject.toml": manifest, f"src/{name}/__init__.py": code})


def application(world, *dependencies, folder="."):
    clone = world.repo("app", {f"{folder}/pyproject.toml": pyproject("app", *dependencies)})
    world.run("uv", "lock", cwd=clone / folder)
    push_all(world, clone)


def who(world, project, module="lib"):
    code = f"import {module}; print({module}.WHO)"
    return world.run("uv", "run", "python", "-B", "-c", code, cwd=project).stdout.strip()


def test_uv_run_gets_the_sibling_and_git_sees_nothing(world, wheels):
    application(world, "lib>=1")
    library(world)
    assert "uv sync, uses ../lib" in world.poly("new", "f", "--no-launch").stdout
    assert who(world, world.root / "f/app") == "sibling"
    assert world.status(world.root / "f/app") == ""
    assert world.status(world.root / "f/lib") == ""


def test_a_second_setup_runs_no_tool(world, wheels):
    application(world, "lib")
    library(world)
    world.new("f")
    log = world.root / ".poly/sets/f/members/app/setup.log"
    before = log.read_text()
    assert "uses" not in world.poly("new", "f", "--no-launch").stdout
    assert log.read_text() == before


def test_a_subfolder_that_needs_it_through_a_published_package(world, wheels):
    wheels.publish("middle", "from lib import WHO", requires=["lib"])
    application(world, "middle", folder="backend")
    library(world)
    assert who(world, world.new("f") / "app/backend", "middle") == "sibling"


def test_what_the_library_has_come_to_need_is_there(world, wheels):
    wheels.publish("extra")
    application(world, "lib")
    library(world, "extra", "base", code="import extra\nfrom base import WHO\n")
    library(world, name="base")
    assert who(world, world.new("f") / "app") == "sibling"


def test_run_says_how_to_bring_back_a_deleted_virtualenv(world, wheels):
    application(world, "lib")
    library(world)
    app = world.new("f") / "app"
    shutil.rmtree(app / ".venv")
    said = world.poly("run", "true", cwd=app).stderr
    world.run(*shlex.split(said.partition("install them: ")[2].splitlines()[0]))
    assert who(world, app) == "sibling"


def test_add_says_who_uses_the_new_library(world, wheels):
    application(world, "lib")
    library(world)
    world.new("f", "-r", "app")
    assert "app: uses ../lib" in world.poly("add", "lib", "--set", "f").stderr


def test_the_wire_comes_back_after_a_reinstall(world, wheels):
    application(world, "lib")
    library(world)
    app = world.new("f") / "app"
    world.run("uv", "venv", "--clear", cwd=app)
    assert "app may no longer use lib" in world.poly("status", "f").stdout
    world.new("f")
    assert who(world, app) == "sibling"


def test_the_wire_follows_add_rm_and_restore(world, wheels):
    application(world, "lib")
    library(world)
    app = world.new("f", "-r", "app") / "app"
    world.poly("add", "lib", cwd=app)
    assert who(world, app) == "sibling"
    world.poly("rm", "-y", "f", "-r", "lib")
    assert who(world, app) == "published"
    world.poly("restore")
    assert who(world, app) == "sibling"


@pytest.mark.parametrize("repo", ["app", "lib"])
def test_turning_it_off_brings_the_published_package_back(world, wheels, repo):
    application(world, "lib")
    library(world)
    app = world.new("f") / "app"
    world.config(f"poly.repo.{repo}.wire", "off")
    assert "no longer uses ../lib" in world.poly("new", "f", "--no-launch").stdout
    assert who(world, app) == "published"


def test_a_version_outside_the_range_is_wired_and_named(world, wheels):
    application(world, "lib<2")
    library(world, version="2.1")
    assert "app asks for lib <2, but ../lib is 2.1" in world.poly("new", "f", "--no-launch").stderr
    assert world.repos_in("status", "f")["app"]["uses"] == ["lib"]


def test_the_app_sees_the_siblings_version_and_an_installer_does_not(world, wheels):
    """Poetry and pip would uninstall it, for being another version than the locked one."""
    application(world, "lib")
    library(world, version="1.5")
    python = world.new("f") / "app/.venv/bin/python"
    code = "import sys; from importlib.metadata import *; print(version('lib'), "
    code += "*(each.version for each in distributions(name='lib', path=list(sys.path))))"
    assert world.run(python, "-c", code).stdout == "1.5 1.0\n"


def test_a_virtualenv_that_the_users_install_made(world):
    world.repo("app", {"requirements.txt": "My_Lib>=1  # ours\n"})
    setup = "from setuptools import setup\nsetup(name='my-lib', version='1')\n"
    world.repo("other", {"examples/setup.py": setup})
    world.repo("lib", {"pyproject.toml": pyproject("my.lib"), "my_lib.py": SIBLING})
    command = shlex.join([sys.executable, "-m", "venv", "--without-pip", "env"])
    world.config("poly.repo.app.install", command)
    python = world.new("f") / "app/env/bin/python"
    assert world.run(python, "-c", "import my_lib; print(my_lib.WHO)").stdout == "sibling\n"


def test_an_import_that_finds_something_else_is_named(world, wheels):
    application(world, "lib")
    library(world)
    app = world.new("f", "-r", "app") / "app"
    write(world.base / "elsewhere/lib.py")
    first = f"import sys; sys.path.insert(0, {str(world.base / 'elsewhere')!r})\n"
    write(next(app.glob(".venv/lib/*/site-packages")) / "z.pth", first)
    assert "`import lib` finds" in world.poly("add", "lib", cwd=app).stderr
    assert world.repos_in("status", "f")["app"]["uses"] == []


def test_a_wired_virtualenv_expires_from_the_trash(world, wheels):
    application(world, "lib")
    library(world)
    world.new("f")
    world.poly("rm", "-y", "f")
    world.sweep()
    assert world.json("restore", "--list")["sets"] == []


def test_a_missing_virtualenv_is_named_once_for_all_libraries(world):
    world.repo("app", {"requirements.txt": "lib\nother\n"})
    library(world)
    library(world, name="other")
    world.new("f")
    assert world.poly("status", "f").stdout.count("has no virtualenv") == 1
