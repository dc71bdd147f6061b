"""A set's private network, which all of its sandboxes share.

So the agent reaches the servers of `git poly dev` on localhost, and none of them reaches this
machine's. The first session starts network_keeper.py, which keeps it up until the last has left.
"""

import os
import re
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from os.path import join
from typing import NamedTuple

from gitpolytree import files, hashing, locks, process, text
from gitpolytree.config.keys import Network, Sandbox
from gitpolytree.errors import NotFoundError, PolyError, UsageError
from gitpolytree.sandboxes import proxy
from gitpolytree.sandboxes.base import Mount
from gitpolytree.sets import sandbox_state, stored
from gitpolytree.sets.stored import Fields, Json

# The files in a network's folder.
PLAN = "plan.json"
PORTS = "ports"  # the set's, which are shown outside
USERS = "users"  # each session shares a lock on it
KEEPER = "keeper"  # the keeper has a lock on it
READY = "ready"  # holds the process id, or the container's name, whose network is to be joined

_LOCAL_HOST = re.compile(r"(?:https?://)?(?:localhost|127\.0\.0\.1|\[::1\])(?::(\d+))?/?", re.I)
_LOCAL_SERVICE = re.compile(
    r"(?:url|registry|index|proxy)\W{1,8}https?://(?:localhost|127\.0\.0\.1):(\d+)", re.I
)
_HIGHEST_PORT = 65535
_SLIRP_NAME_SERVER = "10.0.2.3"
_STOP_SECONDS = 30


class NetworkPlan(NamedTuple):
    kind: Sandbox
    network: Network
    local_ports: list[int]  # the ports of this machine that can be reached
    hosts: list[str]  # what the proxy lets through
    image: str = ""
    label: str = ""

    def as_json(self) -> Json:
        return self._asdict()

    @classmethod
    def from_fields(cls, fields: Fields) -> "NetworkPlan":
        return cls(
            kind=fields.choice("kind", Sandbox),
            network=fields.choice("network", Network),
            local_ports=fields.list_of("local_ports", int),
            hosts=fields.list_of("hosts", str),
            image=fields.get("image", str),
            label=fields.get("label", str),
        )


def check(kind: Sandbox, network: Network, allowed: Sequence[str]) -> NetworkPlan:
    """Raise unless this machine can give this network. `allowed` is poly.allowHost."""
    plan = _plan(kind, network, allowed)
    if sys.platform != "linux":
        # Containers then run in a virtual machine, which our sockets cannot reach.
        if network is Network.ALLOW:
            raise PolyError("poly.network=allow works only on Linux", "set it to open or none")
        if plan.local_ports:
            hint = "remove it; the sandbox reaches this machine as host.docker.internal"
            raise PolyError("localhost in poly.allowHost works only on Linux", hint)
        return plan

    if kind is Sandbox.OS:
        _require("socat", "the os sandbox", package="socat")
        _require("nsenter", "the os sandbox", package="util-linux")
    if network is Network.OPEN and kind is not Sandbox.DOCKER:
        _require("slirp4netns", "the sandbox's network", package="slirp4netns")
    if plan.hosts:
        proxy.rules(plan.hosts)
        _require("tinyproxy", "poly.network=allow", package="tinyproxy")
    return plan


def _require(program: str, what: str, *, package: str) -> None:
    if not shutil.which(program):
        message = f"{what} needs {program}, which is not installed"
        raise NotFoundError(message, f"install the package {package}")


def _plan(kind: Sandbox, network: Network, allowed: Sequence[str]) -> NetworkPlan:
    if network is Network.NONE:
        return NetworkPlan(kind, network, local_ports=[], hosts=[])
    if network is Network.ALLOW and not allowed:
        raise UsageError(
            "poly.network is allow, but there is no poly.allowHost",
            "name the agent's API at least: "
            "git config --global --add poly.allowHost api.anthropic.com",
        )

    ports = set()
    hosts = []
    for value in allowed:
        local = _LOCAL_HOST.fullmatch(value)
        if not local:
            hosts.append(value)
        elif local[1] and 0 < int(local[1]) <= _HIGHEST_PORT:
            ports.add(int(local[1]))
        else:
            hint = "name each port of this machine that the sandbox may reach, as in localhost:5432"
            raise UsageError(f"poly.allowHost is '{value}', which names no port", hint)
    return NetworkPlan(kind, network, sorted(ports), hosts if network is Network.ALLOW else [])


def closed_ports_named_in(settings: str, plan: NetworkPlan) -> list[int]:
    """The ports of this machine on which a model or a registry is expected, but not reached."""
    named = {int(port) for port in _LOCAL_SERVICE.findall(settings)}
    return [] if plan.network is Network.NONE else sorted(named - set(plan.local_ports))


@contextmanager
def joined(networks: str, plan: NetworkPlan, ports: Sequence[int]) -> Iterator[str]:
    """Keep the network up, and give what READY holds. `networks` is the set's folder for them."""
    # Each plan has a network of its own, so a session never gets an earlier and wider one.
    folder = join(networks, hashing.digest(repr(plan))[:12])
    os.makedirs(folder, exist_ok=True)
    with ExitStack() as on_exit:
        on_exit.callback(_wait_until_shared_or_gone, folder)
        with locks.hold(folder):
            on_exit.enter_context(sandbox_state.sharing(join(folder, USERS)))
            files.write(join(folder, PORTS), " ".join(map(str, ports)))
            if not (_has_keeper(folder) and os.path.exists(join(folder, READY))):
                _start_keeper(folder, plan)
            holder = files.read_text(join(folder, READY))
        yield holder


def name_server_mounts(networks: str, plan: NetworkPlan) -> list[Mount]:
    """This machine's name server may be on its loopback, so slirp4netns has to ask it for us."""
    if plan.kind is not Sandbox.OS or plan.network is not Network.OPEN:
        return []
    lines = files.read_text("/etc/resolv.conf").splitlines()
    kept = [line for line in lines if line.startswith(("search", "domain", "options"))]
    path = join(networks, "resolv.conf")
    files.write_if_changed(path, "\n".join([f"nameserver {_SLIRP_NAME_SERVER}", *kept, ""]))
    return [Mount("/etc/resolv.conf", source=path)]


def _has_keeper(folder: str) -> bool:
    return sandbox_state.is_shared(join(folder, KEEPER))


def _start_keeper(folder: str, plan: NetworkPlan) -> None:
    files.discard(join(folder, READY))
    stored.write(join(folder, PLAN), plan.as_json(), durable=False)
    argv = [*process.PYTHON_MODULE, "gitpolytree.sandboxes.network_keeper"]
    with process.scratch_file() as errors:
        keeper = process.detach(argv, folder, errors)
        try:
            while not os.path.exists(join(folder, READY)):
                if keeper.poll() is not None:
                    errors.seek(0)
                    raise _failure(errors.read().decode(errors="replace"))
                time.sleep(0.005)
        except BaseException:
            if keeper.poll() is None:
                process.end(keeper)
            raise


def _failure(said: str) -> PolyError:
    hint = "fix that; the sandbox is never given this machine's own network instead"
    if "/dev/net/tun" in said:
        hint = "let your user open /dev/net/tun, or set poly.network to allow or none"
    return PolyError(f"the sandbox's network did not start:{text.tail(said)}", hint)


def _wait_until_shared_or_gone(folder: str) -> None:
    """So that the set's ports are free again, and no container is left, when our command ends."""
    deadline = time.monotonic() + _STOP_SECONDS
    while _has_keeper(folder) and time.monotonic() < deadline:
        if sandbox_state.is_shared(join(folder, USERS)):
            return
        time.sleep(0.01)
