import json
import shutil
import sys
import zipfile

import pytest

from gitpolytree.provision.installers import INSTALLERS

from support.world import PROJECT, write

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


def node_project(folder, **fields):
    return {f"{folder}package.json": json.dumps(fields), f"{folder}package-lock.json": "{}"}


def fake_npm(world):
    return world.recorder("npm", "os.makedirs('node_modules/p', exist_ok=True)")


def test_projects_in_subfolders_are_installed_but_not_examples(world):
    files = {".gitignore": "", "stray/package-lock.json": "{}"}
    for folder in ("backend/", "apps/web/", "examples/a/", "src/__fixtures__/b/"):
        files |= node_project(folder)
    world.repo("api", files)
    world.recorder("npm", "os.makedirs('node_modules'); open('node_modules/x', 'w')")
    said = world.poly("new", "f", "--no-launch")
    assert "npm ci in apps/web, npm ci in backend\n" in said.stdout
    assert "not installing in examples/a and src/__fixtures__/b" in said.stderr
    assert world.status(world.root / "f/api") == ""


def test_a_workspaces_packages_are_installed_by_its_root_alone(world):
    world.repo("api", node_project("", workspaces=["libs/*"]) | node_project("libs/a/"))
    fake_npm(world)
    assert world.repos_in("new", "f")["api"]["setup"] == ["npm ci"]


@pytest.mark.parametrize("install", ["auto", "cd ui && npm ci"])
def test_what_git_clean_took_comes_back(world, install):
    write(world.repo("api", node_project("ui/")) / ".env")
    world.config("poly.install", install)
    fake_npm(world)
    member = world.new("f") / "api"
    world.git(member, "clean", "-qfdx")
    assert world.repos_in("list")["api"]["stale"]
    world.poly("link", "f", "--no-launch")
    assert (member / "ui/node_modules/p").exists()
    assert (member / ".env").exists()


def test_only_the_deleted_folder_is_installed_again(world):
    world.repo("api", node_project("a/") | node_project("b/"))
    fake_npm(world)
    shutil.rmtree(world.new("f") / "api/b/node_modules")
    assert world.repos_in("new", "f")["api"]["setup"] == ["npm ci in b"]


def test_a_dry_run_shows_the_installs_and_hooks(world):
    world.repo("api", node_project("ui/"))
    world.config("poly.postCreate", "make seed")
    shown = world.poly("new", "f", "--dry-run", "--no-launch").stdout
    assert "npm ci in ui" in shown
    assert "make seed" in shown


def test_an_install_does_not_wait_for_a_sibling_that_it_does_not_use(world):
    """web's submodule can be checked out only once api's install has run."""
    gate = world.base / "installed"
    world.repo("api", node_project(""))
    world.repo("lib", {".gitattributes": "README filter=gate\n"}, register=False)
    web = world.repo("web")
    world.git(web, "submodule", "-q", "add", world.remote("lib"), "lib")
    publish(world, web)
    world.config("filter.gate.smudge", f"until [ -e {gate} ]; do sleep 0.02; done; cat")
    world.recorder("npm", f"open({str(gate)!r}, 'w')")
    assert world.repos_in("new", "f")["web"]["setup"] == ["1 submodule"]


def test_husky_sets_up_its_hooks_because_ci_is_not_set(world):
    world.env |= OFFLINE
    husky = PROJECT / ".cache/node/node_modules/husky/bin.js"
    prepare = f'test "$CI" = true || node {husky}'
    web = world.repo("web", {"package.json": json.dumps({"scripts": {"prepare": prepare}})})
    write(web / "pnpm-lock.yaml", "lockfileVersion: '9.0'\nimporters:\n  .: {}\n")
    publish(world, web)
    assert (world.new("f") / "web/.husky/_/pre-commit").exists()
