"""What a sandbox reaches, and what reaches it. Every server here is the test's own."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.sandboxes import SandboxedSet
from support.world import BIN, linux_only, script, until

pytestmark = linux_only

# It answers each connection with one line, and returns once it is listening.
SERVE = (
    'serve() { socat TCP-LISTEN:$1,bind=127.0.0.1,fork "SYSTEM:echo $2" >/dev/null 2>&1 & '
    "until socat -u TCP:127.0.0.1:$1 - >/dev/null 2>&1; do sleep 0.02; done; }; "
)


@pytest.fixture
def servers():
    class Hello(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"hello\n")

        def log_message(self, *args):
            pass

    pair = [ThreadingHTTPServer(("127.0.0.1", 0), Hello) for _ in range(2)]
    for server in pair:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield [server.server_port for server in pair]
    for server in pair:
        server.shutdown()
        server.server_close()


def answer(port):
    """What the server on this port says, or None if there is none."""
    try:
        with socket.create_connection(("127.0.0.1", port)) as connection:
            return connection.makefile().read()
    except ConnectionError:
        return None


def test_by_default_it_reaches_other_hosts_and_only_the_named_port_of_this_one(world, sandbox, lab):
    world.config("poly.allowHost", "localhost:7001")
    here = ["TCP-LISTEN:7001,bind=127.0.0.1", "TCP-LISTEN:7002", "ABSTRACT-LISTEN:a"]
    children = [
        world.start(*lab.enter, "socat", f"{address},fork,reuseaddr", "SYSTEM:echo here")
        for address in here
    ]
    gateway = "172.17.0.1" if sandbox.kind == "docker" else "10.0.2.2"
    tried = {
        f"TCP:{lab.SERVER}:80": "beyond",
        "TCP:127.0.0.1:7001": "here",
        "TCP:127.0.0.1:7002": "closed",
        f"TCP:{gateway}:7002": "closed",
        f"TCP:{lab.MACHINE}:7002": "closed",
        "ABSTRACT-CONNECT:a": "closed",
    }
    commands = "; ".join(f"socat -u {to},connect-timeout=1 - || echo closed" for to in tried)
    try:
        result = world.run(*lab.enter, "git", "poly", "link", "f", "--prompt", commands)
    finally:
        for child in children:
            child.kill()
            child.communicate()
    assert dict(zip(tried, result.stdout.split(), strict=True)) == tried


@pytest.mark.parametrize(
    ("unmade", "network"),
    [("os", "open"), ("os", "allow"), ("os", "none"), ("podman", "open"), ("docker", "none")],
    indirect=["unmade"],
)
def test_a_server_inside_is_reached_from_outside_and_from_the_sets_other_sandboxes(
    world, unmade, network
):
    world.config("poly.network", network)
    world.config("poly.allowHost", "example.invalid")
    sandbox = unmade.make()
    port = world.repos_in("status", "f")["api"]["port"]
    child = sandbox.start(f"{SERVE} serve {port} inside")
    try:
        assert until(lambda: answer(port)) == "inside\n"
        assert sandbox.agent(f"socat -u TCP:127.0.0.1:{port} -").stdout == "inside\n"
        assert answer(port) == "inside\n"
    finally:
        sandbox.finish(child)
    until(lambda: answer(port) is None)


def test_a_port_of_the_set_is_closed_outside_until_something_listens_inside(world, os_sandbox):
    port = world.repos_in("status", "f")["api"]["port"]
    child = os_sandbox.start("true")
    reply = answer(port)
    os_sandbox.finish(child)
    assert reply is None


def test_with_allow_only_the_named_hosts_are_reached(world, sandbox, lab):
    world.config("poly.repo.web.network", "allow")  # the strictest member's value wins
    world.config("poly.allowHost", f"{lab.SERVER}:8000")
    commands = f"""
        for to in {lab.SERVER}:8000 {lab.SERVER}:80 {lab.SERVER}:8000@{lab.SERVER}; do
            curl -s -o /dev/null -w '%{{http_code}} ' http://$to/
        done
        socat -u TCP:{lab.SERVER}:80 - || echo closed"""
    result = world.run(*lab.enter, "git", "poly", "link", "f", "--prompt", commands)
    assert result.stdout == "200 403 403 closed\n"


def test_with_allow_a_named_port_of_this_machine_is_reached(world, os_sandbox, servers):
    allowed, other = servers
    world.config("poly.network", "allow")
    world.config("poly.allowHost", "example.invalid", f"localhost:{allowed}")
    commands = f"refused 'curl -fs localhost:{other}'; curl -fsS localhost:{allowed}"
    assert os_sandbox.agent(commands).stdout == "hello\n"


def test_with_none_not_even_a_named_port_is_reached(world, os_sandbox, servers):
    world.config("poly.allowHost", f"localhost:{servers[0]}")
    world.git(os_sandbox.docs, "config", "poly.network", "none")
    os_sandbox.agent(f"refused 'curl -fs localhost:{servers[0]}'")


def test_this_machine_cannot_be_allowed_as_a_whole(world, os_sandbox):
    world.config("poly.allowHost", "localhost")
    assert "as in localhost:5432" in os_sandbox.agent("true", code=2).stderr


def test_a_missing_helper_is_named(world):
    sandbox = SandboxedSet(world, "os").make()
    for program in ("bwrap", "socat", "nsenter", "sh"):
        script(world.bin / program, "exit 0")
    result = sandbox.agent("true", env={"PATH": f"{world.bin}:{BIN}"}, code=None)
    assert "install the package slirp4netns" in result.stderr


def test_no_agent_starts_when_the_helper_fails(world, os_sandbox):
    script(world.bin / "slirp4netns", "echo cannot open /dev/net/tun >&2; exit 1")
    result = os_sandbox.agent("echo ran", code=1)
    assert result.stdout == ""
    assert "set poly.network to allow or none" in result.stderr
