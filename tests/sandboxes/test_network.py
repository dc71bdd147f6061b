import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.world import linux_only

pytestmark = linux_only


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
    yield [f"127.0.0.1:{server.server_port}" for server in pair]
    for server in pair:
        server.shutdown()
        server.server_close()


def test_the_network_is_open_until_a_member_narrows_or_closes_it(world, sandbox, servers):
    allowed, other = servers
    assert sandbox.agent(f"curl -fsS http://{other}/").stdout == "hello\n"
    world.config("poly.repo.web.network", "allow")  # the strictest member's value wins
    world.config("poly.allowHost", allowed)
    attempts = (
        f"http://{other}/",
        f"--proxytunnel http://{other}/",
        f"--noproxy 127.0.0.1 http://{allowed}/",
        f"http://{allowed}@{other}/",
    )
    refusals = "".join(f"refused 'curl -fs {attempt}'\n" for attempt in attempts)
    assert (
        sandbox.agent(
            f"{refusals}curl -fsS http://{allowed}/; curl -fsS --proxytunnel http://{allowed}/"
        ).stdout
        == "hello\n" * 2
    )
    world.git(sandbox.docs, "config", "poly.network", "none")
    sandbox.agent(f"refused 'curl -fs http://{allowed}/'")
