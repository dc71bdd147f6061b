"""`poly.network=allow`: tinyproxy, outside the box, is the box's only way out."""

import os
import re
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from gitpolytree import files, process
from gitpolytree.errors import NotFoundError, PolyError, UsageError
from gitpolytree.sandboxes.base import Proxy

_HOST = re.compile(r"(?:https?://)?(\*\.|\.)?([a-z0-9_-]+(?:\.[a-z0-9_-]+)*)\.?(:\d+)?/?")
# Ends the programs when we end, however that happens.
_WHILE_WE_LIVE = '"$@" & while kill -0 "$0"; do sleep 1; done; kill 0'


def rules(hosts: Sequence[str]) -> list[str]:
    """Matched against `http://host:port/path`, or against `host:port` for CONNECT."""
    if not hosts:
        hint = (
            "name the agent's API at least: git config --global --add poly.allowHost "
            "api.anthropic.com"
        )
        raise UsageError("poly.network is allow, but there is no poly.allowHost", hint)
    found = []
    for host in hosts:
        if not (match := _HOST.fullmatch(host.lower())):
            raise UsageError(
                f"poly.allowHost is '{host}', not a host", "write HOST, *.DOMAIN or HOST:PORT"
            )
        below = r"([a-z0-9_-]+\.)+" if match[1] else ""
        port = {None: "(:[0-9]+)?", ":80": "(:80)?"}.get(match[3], match[3])
        found.append("^(http://)?" + below + match[2].replace(".", r"\.") + port + "(/.*)?$")
    return found


def check(hosts: Sequence[str]) -> None:
    rules(hosts)
    for program in ("tinyproxy", "socat"):
        if not process.which(program):
            raise NotFoundError(
                f"poly.network=allow needs {program}, which is not installed",
                f"install the package {program}",
            )


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(hosts: Sequence[str]) -> Iterator[Proxy]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with files.temporary_folder() as folder, ExitStack() as programs:
        files.write(f"{folder}/allowed", "\n".join(rules(hosts)) + "\n")
        settings = [
            f"Port {port}",
            "Listen 127.0.0.1",
            "Timeout 3600",
            "MaxClients 200",
            "LogLevel Critical",
        ]
        settings += [
            'Filter "allowed"',
            "FilterURLs Yes",
            "FilterExtended Yes",
            "FilterDefaultDeny Yes",
        ]
        files.write(f"{folder}/proxy.conf", "\n".join(settings) + "\n")
        os.mkdir(f"{folder}/door")
        for argv in (
            ["tinyproxy", "-d", "-c", "proxy.conf"],
            ["socat", "UNIX-LISTEN:door/socket,fork", f"TCP:127.0.0.1:{port}"],
        ):
            child = process.detach(["sh", "-c", _WHILE_WE_LIVE, str(os.getpid()), *argv], folder)
            programs.callback(process.end, child, True)
        deadline = time.monotonic() + 10
        while not (os.path.exists(f"{folder}/door/socket") and _is_listening(port)):
            if time.monotonic() > deadline:
                raise PolyError(
                    "the proxy for poly.network=allow did not start", "check tinyproxy and socat"
                )
            time.sleep(0.005)
        yield Proxy(f"{folder}/door/socket", port)
