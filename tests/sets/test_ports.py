import socket
import sys
from functools import partial

import pytest

from support.world import until, write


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


@pytest.fixture
def waiting(world):
    """api wants the port of a repo that does not exist yet."""
    world.repo("api")
    world.repo("web")
    world.config("poly.repo.api.env", "DOCS={port:docs}")


def test_each_set_has_its_own_stable_ports(world, waiting):
    def ports(name):
        return [repo["port"] for repo in world.repos_in("new", name).values()]

    first = ports("a")
    assert not set(first) & set(ports("A.b"))
    assert ports("a") == first


def test_a_siblings_port_is_filled_in_once_it_joins(world, waiting):
    env = world.new("a") / "api/.env"
    assert not env.exists()
    world.repo("docs")
    port = world.repos_in("add", "docs", "--set", "a")["docs"]["port"]
    assert env.read_text().endswith(f"DOCS={port}\n")
