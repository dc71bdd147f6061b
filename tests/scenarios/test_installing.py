"""The package as users get it, outside the checkout. These tests reach the package index."""

import os
import shutil
import subprocess
import sys

import pytest

from support.world import BIN, PROJECT, linux_only


def online(*argv, env=None, **options):
    """With this machine's own settings, which say how to reach the index."""
    done = subprocess.run(
        [*map(str, argv)], env=os.environ | (env or {}), capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture
def source(world):
    """The work tree as a git repo of its own."""
    copy = world.base / "source"
    for name in ("bin", "gitpolytree", "man"):
        shutil.copytree(
            PROJECT / name, copy / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, copy)
    world.git(copy, "init", "-q")
    world.git(copy, "add", "-A")
    world.git(copy, "commit", "-qm", "all")
    world.env["PATH"] = world.env["PATH"].replace(str(BIN), str(world.home / ".local/bin"))
    return copy


@linux_only
@pytest.mark.parametrize("installer", ["pip wheel", "pipx git", "uv"])
def test_the_installed_package_works_without_its_source(world, source, installer):
    local = world.home / ".local"
    if installer == "pip wheel":
        online(sys.executable, "-m", "venv", venv := world.base / "a venv")
        online(
            venv / "bin/python", "-m", "pip", "wheel", "-q", "--no-deps", "-w", world.base, source
        )
        online(
            venv / "bin/python",
            "-m",
            "pip",
            "install",
            "-q",
            "--no-compile",
            *world.base.glob("*.whl"),
        )
        world.env["PATH"] = f"{venv}/bin:{world.env['PATH']}"
    elif installer == "pipx git":
        places = {"PIPX_HOME": "share/pipx", "PIPX_BIN_DIR": "bin", "PIPX_MAN_DIR": "share/man"}
        env = {name: str(local / place) for name, place in places.items()} | {
            "XDG_DATA_HOME": str(local / "share")
        }
        online(BIN / "pipx", "install", f"git+file://{source}", env=env)
    else:
        env = {"UV_TOOL_DIR": str(local / "share/uv/tools"), "UV_TOOL_BIN_DIR": str(local / "bin")}
        online(BIN / "uv", "tool", "install", "--python", sys.executable, source, env=env)
        world.poly("setup")
    shutil.rmtree(source)
    world.pair()
    calls = world.recorder("claude")
    for command in ("git poly {}", "git-poly-{}"):
        for words in ("new f", "link f", "list", "rm f -y"):
            world.run(*command.format(words).split())
    assert len(calls()) == 4
    assert world.json("list")["sets"] == []
    for line, title in (
        ("poly --help", "GIT-POLY(1)"),
        ("help poly-new", "GIT-POLY-NEW(1)"),
        ("poly help new", "GIT-POLY-NEW(1)"),
    ):
        assert world.run("git", *line.split()).stdout.startswith(title)
    assert "mcp extra" in world.poly("mcp", code=3).stderr
    world.poly("setup", "--template", "mine")


def test_a_checkout_makes_its_virtualenv_on_first_use(world, source):
    first = online(
        source / "bin/git-poly",
        "demo",
        env={"TMPDIR": world.env["TMPDIR"]},
        stdin=subprocess.DEVNULL,
    )
    assert "virtualenv" in first.stderr
    assert first.stdout.endswith("checkout-redesign/docs\n")
    assert world.run(source / "bin/git-poly-list", "--json").stderr == ""
