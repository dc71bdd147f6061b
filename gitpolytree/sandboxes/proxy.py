"""`poly.network=allow`: the sandbox has no network, and its only way out is tinyproxy.

agent -> port 3128 -> socat | Unix socket | socat -> tinyproxy -> an allowed host
(in the sandbox)                            (outside it)
"""

import os
import re
import shutil
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from gitpolytree import files, process
from gitpolytree.errors import NotFoundError, PolyError, UsageError
from gitpolytree.process import Launch

_HOST = re.compile(
    r"(?:https?://)?(?P<wildcard>\*\.|\.)?"
    r"(?P<name>[a-z0-9_-]+(?:\.[a-z0-9_-]+)*)\.?(?P<port>:\d+)?/?"
)
_SETTINGS = """\
Port {port}
Listen 127.0.0.1
Timeout 3600
MaxClients 200
LogLevel Critical
Filter "allowed"
FilterURLs Yes
FilterExtended Yes
FilterDefaultDeny Yes
"""
_START_SECONDS = 10

# Runs a program until the process whose id is $0 ends, however that happens.
_WHILE_WE_LIVE = '"$@" & while kill -0 "$0"; do sleep 1; done; kill 0'

# Turns the socket in the folder $0 into a port, waits for that port, and then runs a program.
_INNER_PORT = 3128
_INNER_LISTEN = f"TCP-LISTEN:{_INNER_PORT},bind=127.0.0.1,reuseaddr,fork"
_INNER_SCRIPT = f"""\
command -v socat >/dev/null || {{ echo "git poly: the sandbox has no socat" >&2; exit 127; }}
(cd "$0" && exec socat {_INNER_LISTEN} UNIX-CONNECT:socket) </dev/null >/dev/null 2>&1 &
n=0; until grep -q ':{_INNER_PORT:04X} ' /proc/net/tcp || [ $((n += 1)) -gt 300 ]
do sleep 0.01; done
exec "$@"
"""


def check(hosts: Sequence[str]) -> None:
    """Raise unless the proxy can run here for these values of poly.allowHost."""
    on_linux = sys.platform == "linux"
    if not on_linux:  # containers then run in a virtual machine, which the socket cannot reach
        raise PolyError("poly.network=allow works only on Linux", "set it to open or none")
    _rules(hosts)
    for program in ("tinyproxy", "socat"):
        if not shutil.which(program):
            message = f"poly.network=allow needs {program}, which is not installed"
            raise NotFoundError(message, f"install the package {program}")


def _rules(hosts: Sequence[str]) -> list[str]:
    if not hosts:
        raise UsageError(
            "poly.network is allow, but there is no poly.allowHost",
            "name the agent's API at least: "
            "git config --global --add poly.allowHost api.anthropic.com",
        )
    return [_rule(host) for host in hosts]


def _rule(host: str) -> str:
    """tinyproxy matches it against `http://host:port/path`, or `host:port` for CONNECT."""
    match = _HOST.fullmatch(host.lower())
    if not match:
        hint = "write HOST, *.DOMAIN or HOST:PORT"
        raise UsageError(f"poly.allowHost is '{host}', not a host", hint)

    name = match["name"].replace(".", r"\.")
    if match["wildcard"]:
        name = r"([a-z0-9_-]+\.)+" + name
    if not match["port"]:
        port = "(:[0-9]+)?"
    elif match["port"] == ":80":
        port = "(:80)?"
    else:
        port = match["port"]
    return f"^(http://)?{name}{port}(/.*)?$"


@contextmanager
def running(hosts: Sequence[str]) -> Iterator[str]:
    """Run the outer half. It gives the socket's path, in a folder that holds nothing else."""
    port = _free_port()
    with files.temporary_folder() as folder, ExitStack() as programs:
        files.write(f"{folder}/allowed", "\n".join(_rules(hosts)) + "\n")
        files.write(f"{folder}/proxy.conf", _SETTINGS.format(port=port))
        os.mkdir(f"{folder}/shared")

        # The paths are relative, because a socket's path cannot be long.
        tinyproxy = ["tinyproxy", "-d", "-c", "proxy.conf"]
        socat = ["socat", "UNIX-LISTEN:shared/socket,fork", f"TCP:127.0.0.1:{port}"]
        for argv in (tinyproxy, socat):
            child = process.detach(["sh", "-c", _WHILE_WE_LIVE, str(os.getpid()), *argv], folder)
            programs.callback(process.end, child)

        socket_path = f"{folder}/shared/socket"
        _wait_until_ready(socket_path, port)
        yield socket_path


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        _, port = probe.getsockname()
    return int(port)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _wait_until_ready(socket_path: str, port: int) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not (os.path.exists(socket_path) and _is_listening(port)):
        if time.monotonic() > deadline:
            message = "the proxy for poly.network=allow did not start"
            raise PolyError(message, "check tinyproxy and socat")
        time.sleep(0.005)


def routed_through(socket_path: str | None, launch: Launch) -> Launch:
    """The launch with the inner half started before it, if there is a proxy."""
    if not socket_path:
        return launch
    names = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
    env = dict.fromkeys(names, f"http://127.0.0.1:{_INNER_PORT}")
    env["NODE_USE_ENV_PROXY"] = "1"
    argv = ["sh", "-c", _INNER_SCRIPT, os.path.dirname(socket_path), *launch.argv]
    return launch._replace(argv=argv, env={**env, **launch.env})
