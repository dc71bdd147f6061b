import os

import pytest

from support.direct import Direct
from support.forge import Forge
from support.screen import Screen
from support.world import World


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


@pytest.fixture
def inside(world, monkeypatch):
    """The world, for tests that call the package in this process."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "XDG_", "POLY_")):
            monkeypatch.delenv(name)
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    return world


@pytest.fixture
def screen(world):
    opened = []

    def open_screen(*args, **options):
        opened.append(Screen(world, *args, **options))
        return opened[-1]

    yield open_screen
    for each in opened:
        each.close()


@pytest.fixture
def has_reftable(world):
    version = world.git(world.home, "version").split()[2].split(".")
    return (int(version[0]), int(version[1])) >= (2, 45)


@pytest.fixture
def direct(inside, monkeypatch):
    monkeypatch.setattr("gitpolytree.removal.sweeper.start", lambda ctx: None)
    return Direct(inside)


@pytest.fixture(params=["github", "gitlab"])
def forge(world, request):
    for program in ("gh", "glab"):
        assert (world.bin / program).exists(), f"{program} is not installed"
    opened = Forge(world, request.param)
    yield opened
    opened.close()


@pytest.fixture
def folder(world):
    """The folder of the set `f`, which has api and web."""
    world.pair()
    return world.new("f")


@pytest.fixture
def agent_set(world):
    """The folder of the set `f`. api and web have rules for agents, and docs is a reference."""
    world.repo("api", {"AGENTS.md": "api rule"})
    world.repo("web", {"AGENTS.md": "web rule", "CLAUDE.md": "web claude rule"})
    world.repo("docs")
    return world.new("f", "--ref", "docs")
