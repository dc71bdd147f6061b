"""`poly.network=allow`: the sandbox's only way out is tinyproxy, which runs outside it."""

import re
from collections.abc import Sequence

from gitpolytree import files
from gitpolytree.errors import UsageError

INNER_PORT = 19128  # just below the ports of sets
_URL = f"http://127.0.0.1:{INNER_PORT}"
_OWN_SERVERS = "localhost,127.0.0.1,::1,0.0.0.0,.localhost"
VARIABLES = {
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), _URL),
    **dict.fromkeys(("NO_PROXY", "no_proxy"), _OWN_SERVERS),
    "NODE_USE_ENV_PROXY": "1",
}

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


def command(hosts: Sequence[str], port: int) -> list[str]:
    """Write tinyproxy's files into the current folder, and give the command that starts it."""
    files.write("./allowed", "\n".join(rules(hosts)) + "\n")
    files.write("./proxy.conf", _SETTINGS.format(port=port))
    return ["tinyproxy", "-d", "-c", "proxy.conf"]


def rules(hosts: Sequence[str]) -> list[str]:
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
