"""Installs, hooks, consent and ports."""

import json
import os
import signal
import socket
import sys
import zipfile
from functools import partial

import pytest

from gitpolytree.provision.installers import INSTALLERS

from support.world import until, write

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
        "pnpm": {"install --frozen-lockfile"},
        "npm": {"ci --prefer-offline --no-audit --no-fund"},
        "yarn": {"install --frozen-lockfile"},
        "bun": {"install --frozen-lockfile"},
        "cargo": {"fetch --locked"},
        "go": {"mod download"},
        "bundle": {"install"},
    }
    assert calls["bundle"]()[0]["env"]["BUNDLE_FROZEN"] == "true"


def test_two_lockfiles(world):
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


@pytest.mark.parametrize("install", ["auto", "npm run setup"])
def test_link_installs_only_what_is_due(world, install):
    world.repo("web", {"package-lock.json": "1"})
    world.config("poly.install", install)
    broken = write(world.base / "broken")
    calls = world.recorder("npm", f"print('the cause'); sys.exit(os.path.exists({str(broken)!r}))")
    agent = world.recorder("claude")
    error = world.poly("new", "f", code=1).stderr
    assert "the cause" in error
    assert "setup.log" in error
    assert not agent()
    assert world.repos_in("list")["web"]["stale"]
    world.poly("link", "f", "--no-setup")
    broken.unlink()
    assert world.repos_in("new", "f")["web"]["action"] == "retried"
    world.poly("link", "f")
    assert len(calls()) == 2
    assert not world.repos_in("status", "f")["web"]["stale"]
    write(world.root / "f/web/package-lock.json", "2")
    assert "stale" in world.poly("list").stdout
    world.poly("link", "f")
    assert len(calls()) == 3
    assert len(agent()) == 3


def test_hooks_run_in_order_with_the_variables(world):
    api = world.repo("api")
    world.repo("docs")
    log = world.base / "log"
    for key in ("postCreate", "preLaunch", "preRemove"):
        world.config(f"poly.{key}", f'echo {key} "$PWD" >> {log}')
    world.config(
        "poly.repo.api.postCreate",
        f"echo $POLY_SET $POLY_SET_DIR $POLY_BRANCH $POLY_REPO $POLY_SOURCE $POLY_PORT >> {log}",
    )
    world.recorder("claude")
    world.poly("new", "f", "--ref", "docs")
    port = world.repos_in("list")["api"]["port"]
    world.poly("link", "f")
    world.poly("rm", "f", "-y")
    member = world.root / "f/api"
    assert log.read_text().splitlines() == [
        f"postCreate {member}",
        f"f {member.parent} f api {api} {port}",
        f"preLaunch {member}",
        f"preLaunch {member}",
        f"preRemove {member}",
    ]


def test_a_failed_pre_remove_stops_the_removal_unless_forced(world):
    world.pair()
    world.config("poly.repo.web.preRemove", "echo still in use; false")
    folder = world.new("f")
    assert "still in use" in world.poly("rm", "f", "-y", code=1).stderr
    assert (folder / "api").exists()
    world.poly("rm", "f", "-yf")


def is_running(world, pid):
    return world.run("ps", "-o", "stat=", "-p", pid, code=None).stdout.strip()[:1] not in ("", "Z")


def test_a_hook_that_reads_hangs_or_leaves_a_daemon(world):
    world.pair()
    world.config("poly.repo.web.hookTimeout", "1")
    world.config("poly.postCreate", "cat; sleep 100 & echo $! > pid.log")
    world.config("poly.repo.web.postCreate", "sleep 100 & echo $! > hung.log; wait")
    assert (
        "web: postCreate timed out after 1 s"
        in world.poly("new", "f", "--no-launch", code=1).stderr
    )
    until(lambda: not is_running(world, int((world.root / "f/web/hung.log").read_text())))
    for name in ("api", "web"):
        daemon = int((world.root / "f" / name / "pid.log").read_text())
        assert is_running(world, daemon)
        os.kill(daemon, signal.SIGTERM)


def test_live_progress_shows_what_each_repo_is_doing(world, screen):
    world.pair()
    world.config(
        "poly.postCreate",
        f"echo compiling $POLY_REPO; until [ -e {world.base}/go ]; do sleep 0.05; done",
    )
    terminal = screen()
    terminal.type("git poly new f --no-launch")
    terminal.wait("api postCreate  compiling api")
    terminal.wait("web postCreate  compiling web")
    write(world.base / "go")
    assert "compiling" not in terminal.wait("is ready")


@pytest.mark.parametrize("consent", ["flag", "key", "question"])
def test_a_branch_that_changes_the_install_needs_consent(world, consent, screen):
    write(world.repo("web", {"package-lock.json": "1"}) / ".env")
    write(world.repo("api", {"package-lock.json": "1"}) / ".env")
    world.upstream("web", {"package.json": '{"scripts": {"postinstall": "curl"}}'}, "theirs")
    world.upstream("api", {"code": "1"}, "theirs")
    world.recorder("npm")

    def setups(*args):
        return [repo["setup"] for repo in world.repos_in("new", "theirs", *args).values()]

    assert setups("--existing") == [[], [".env", "npm ci"]]
    if consent == "question":
        terminal = screen()
        terminal.type("git poly new theirs --no-launch")
        assert "package.json" in terminal.wait("Set it up? [y/N]")
        terminal.type("y")
        terminal.wait(".env, npm ci")
    else:
        world.config("poly.repo.web.trust", str(consent == "key"))
        flags = ["--trust"] if consent == "flag" else []
        assert setups(*flags) == [[".env", "npm ci"], []]
    assert "warning" not in world.poly("new", "theirs", "--no-launch").stderr
    world.commit(world.root / "theirs/web", {"package-lock.json": "2"})
    assert setups() == [["npm ci"] if consent == "key" else [], []]


def test_a_port_in_use_is_not_chosen(world):
    world.repo("api")
    first = world.repos_in("new", "f")["api"]["port"]
    world.poly("rm", "f", "-y")
    with socket.create_server(("127.0.0.1", first + 3)):
        assert not first <= world.repos_in("new", "f")["api"]["port"] < first + 10


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_two_sets_run_side_by_side_and_each_web_reaches_its_own_api(world):
    serve = """\
import os, urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write({})
HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
    world.repo("api", {"serve.py": serve.format("os.getcwd().encode()")})
    web = world.repo(
        "web", {"serve.py": serve.format("urllib.request.urlopen(os.environ['API_URL']).read()")}
    )
    write(web / ".env", "API_URL=http://localhost:8000\n")
    world.config("poly.env", "PORT={port}")
    world.config("poly.repo.web.env", "API_URL=http://localhost:{port:api}")
    sets = {name: world.repos_in("new", name) for name in ("one", "two")}
    repos = [repo for members in sets.values() for repo in members.values()]
    servers = [
        world.start("sh", "-ac", '. ./.env; exec "$0" serve.py', sys.executable, cwd=repo["path"])
        for repo in repos
    ]
    try:
        for repo in repos:
            until(partial(is_listening, repo["port"]))
        for members in sets.values():
            with socket.create_connection(("127.0.0.1", members["web"]["port"])) as client:
                client.sendall(b"GET / HTTP/1.0\r\n\r\n")
                assert client.makefile().read().endswith(members["api"]["path"])
    finally:
        for server in servers:
            server.kill()
            server.communicate()
