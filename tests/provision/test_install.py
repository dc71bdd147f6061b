import json
import sys
import zipfile

import pytest

from gitpolytree.provision.installers import INSTALLERS

from support.world import write

OFFLINE = {
    "UV_OFFLINE": "1",
    "UV_PYTHON": sys.executable,
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
    "pnpm_config_offline": "true",
}


def publish(world, clone):
    world.git(clone, "add", "-A")
    world.git(clone, "commit", "-qm", "lock")
    world.git(clone, "push", "-q")


def test_uv_for_real(world):
    world.env |= OFFLINE
    project = (
        '[project]\nname = "api"\nversion = "1"\nrequires-python = ">=3.11"\n'
        'dependencies = ["tiny"]\n[tool.uv.sources]\n'
        'tiny = { path = "tiny-1-py3-none-any.whl" }\n'
    )
    api = world.repo("api", {"pyproject.toml": project})
    with zipfile.ZipFile(api / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "print('tiny works')")
        wheel.writestr(
            "tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n"
        )
        wheel.writestr(
            "tiny-1.dist-info/WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        )
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    world.run("uv", "lock", cwd=api)
    publish(world, api)
    assert "uv sync" in world.poly("new", "f", "--no-launch").stdout
    member = world.root / "f/api"
    assert world.run(member / ".venv/bin/python", "-c", "import tiny").stdout == "tiny works\n"
    assert world.status(member) == ""


@pytest.mark.parametrize("tool", ["npm", "pnpm"])
def test_node_for_real(world, tool):
    world.env |= OFFLINE
    files = {
        ".gitignore": "",
        "package.json": json.dumps({"name": "web", "dependencies": {"tiny": "file:tiny"}}),
        "tiny/package.json": json.dumps({"name": "tiny", "version": "1.0.0"}),
        "tiny/index.js": "console.log('tiny works')",
    }
    web = world.repo("web", files)
    world.run(
        tool, "install", "--package-lock-only" if tool == "npm" else "--lockfile-only", cwd=web
    )
    publish(world, web)
    member = world.new("f") / "web"
    assert world.run("node", "-e", "require('tiny')", cwd=member).stdout == "tiny works\n"
    assert world.status(member) == ""


def test_each_lockfile_has_its_frozen_install(world):
    calls = {tool: world.recorder(tool) for tool in {installer.tool for installer in INSTALLERS}}
    for number, installer in enumerate(INSTALLERS):
        world.repo(f"r{number}", {installer.lockfile: ""}, remote=False)
    world.new("f")
    assert {tool: {" ".join(call["argv"]) for call in seen()} for tool, seen in calls.items()} == {
        "uv": {"sync --frozen"},
        "poetry": {"install --no-interaction"},
        "pnpm": {"install --frozen-lockfile --config.confirmModulesPurge=false"},
        "npm": {"ci --prefer-offline --no-audit --no-fund"},
        "yarn": {"install --frozen-lockfile"},
        "bun": {"install --frozen-lockfile"},
        "cargo": {"fetch --locked"},
        "go": {"mod download"},
        "bundle": {"install"},
    }
    assert calls["bundle"]()[0]["env"]["BUNDLE_FROZEN"] == "true"


def test_of_two_lockfiles_pnpm_wins_unless_the_package_names_its_manager(world):
    locks = {"yarn.lock": "", "pnpm-lock.yaml": ""}
    world.repo("api", locks)
    world.repo("web", locks | {"package.json": '\ufeff{"packageManager": "yarn@4.1.0"}'})
    world.recorder("yarn")
    world.recorder("pnpm")
    assert [repo["setup"] for repo in world.repos_in("new", "f").values()] == [
        ["pnpm install"],
        ["yarn install"],
    ]


def test_a_missing_tool_is_a_note(world):
    world.repo("api", {"bun.lock": ""})
    assert "bun is not installed" in world.poly("new", "f", "--no-launch").stderr


def test_never_install_through_a_link(world):
    write(world.repo("web", {"package-lock.json": "{}"}) / "node_modules/p/index.js")
    world.config("poly.symlink", "node_modules")
    calls = world.recorder("npm")
    assert "node_modules is a link" in world.poly("new", "f", "--no-launch").stderr
    assert not calls()
