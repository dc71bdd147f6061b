"""The process that keeps a set's network up. It runs in that network's folder.

The network belongs to a holder, which is a small shell script in bubblewrap or in a container.
The two pass connections through Unix sockets, in a folder that no sandbox is given:

    a browser -> a port of the set -> keeper | `in`       | holder -> a server inside
    a server outside <- keeper               | `out-PORT` | holder <- localhost:PORT inside
"""

import os
import re
import socket
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial

from gitpolytree import files, locks, process, signals
from gitpolytree.config.keys import Network, Sandbox
from gitpolytree.errors import PolyError
from gitpolytree.sandboxes import bubblewrap, network, own_addresses, proxy, relay
from gitpolytree.sandboxes.container import Container
from gitpolytree.sandboxes.network import NetworkPlan
from gitpolytree.sets import sandbox_state, stored

_START_SECONDS = 600  # an image may have to be pulled first
_TICK_SECONDS = 0.04

# Runs a program until the process whose id is $0 ends, however that happens.
_WHILE_WE_LIVE = '(while kill -0 "$0"; do sleep 1; done; kill 0) 2>/dev/null & exec "$@"'

# Its arguments are the ports that lead out. It keeps a list of the ports that are listened on.
_HOLDER = """\
trap exit TERM
command -v socat >/dev/null || { echo "the image has no socat; add it" >&2; exit 127; }
echo $$ >pid
socat UNIX-LISTEN:in,fork,backlog=128 'EXEC:sh inward,nofork' 2>/dev/null &
for port; do
    socat -t 600 "TCP4-LISTEN:$port,bind=127.0.0.1,reuseaddr,fork,backlog=128" \\
        "UNIX-CONNECT:out-$port" &
done
before=unknown
pause=0.01
while [ -e inward ]; do
    now=$(grep -h ' 0A ' /proc/net/tcp /proc/net/tcp6 2>/dev/null)
    [ "$now" = "$before" ] || { echo "$now" >draft && mv draft listening; }
    before=$now
    [ ! -e started ] || pause=0.2
    sleep $pause & wait $!
done
"""
_INWARD = 'read -r address && exec socat -t 600 FD:0,shut-down "$address"\n'
_LISTENER = re.compile(r"^ *\d+: ([0-9A-F]+):([0-9A-F]{4}) ", re.M)
_IPV6_LOOPBACK = "00000000000000000000000001000000"


class _Keeper:
    def __init__(self, plan: NetworkPlan, on_exit: ExitStack) -> None:
        self._plan = plan
        self._on_exit = on_exit
        self._name = f"git-poly-network-{os.urandom(6).hex()}"
        self._shared = self._name  # relative, because a socket's path cannot be long
        self._closes_addresses = plan.network is Network.OPEN and sys.platform == "linux"
        self._programs: list[process.Child] = []
        self._shown: dict[int, socket.socket] = {}

    def start(self) -> str:
        """Returns what a sandbox needs to join."""
        plan = self._plan
        files.write(f"{self._shared}/inward", _INWARD)
        self._on_exit.callback(files.remove_tree, self._shared)

        outward = {port: port for port in plan.local_ports}
        if plan.hosts:
            outward[proxy.INNER_PORT] = self._start_proxy()
        for inner_port, port in outward.items():
            listener = relay.listen_at(f"{self._shared}/out-{inner_port}")
            relay.serve(listener, partial(relay.to_local_port, port))

        self._start_holder(list(map(str, outward)))
        self._wait_for(lambda: os.path.exists(f"{self._shared}/listening"))
        self._wait_for(lambda: outward.keys() <= self._listening().keys())
        files.write(f"{self._shared}/started", "")
        if plan.kind is not Sandbox.OS:
            if self._closes_addresses:
                Container(plan.kind).run_as_root(self._name, own_addresses.closing_script())
            return self._name

        pid = files.read_text(f"{self._shared}/pid").strip()
        if plan.network is Network.OPEN:
            options = ["--configure", "--mtu=65520", "--disable-host-loopback"]
            self._run(["slirp4netns", *options, pid, "tap0"])
            self._wait_for(lambda: "tap0\t00000000" in files.read_text(f"/proc/{pid}/net/route"))
        return pid

    def _start_proxy(self) -> int:
        port = relay.free_port()
        self._run(proxy.command(self._plan.hosts, port))
        self._wait_for(lambda: relay.is_listening(port))
        return port

    def _start_holder(self, ports: list[str]) -> None:
        plan = self._plan
        shared = os.path.abspath(self._shared)
        if plan.kind is Sandbox.OS:
            first = own_addresses.closing_script() if self._closes_addresses else ""
            argv = ["sh", "-c", first + _HOLDER, "holder", *ports]
            self._run(bubblewrap.network_holder(shared, argv))
            return
        engine = Container(plan.kind)
        engine.check()
        argv = ["sh", "-c", _HOLDER, "holder", *ports]
        self._run(engine.network_holder(plan, self._name, shared, argv))
        self._on_exit.callback(self._stop_container, self._programs[-1])

    def _stop_container(self, client: process.Child) -> None:
        """The script ends when this file has gone, and the engine then removes the container."""
        files.discard(f"{self._shared}/inward")
        deadline = time.monotonic() + 10
        while client.poll() is None and time.monotonic() < deadline:
            time.sleep(0.01)

    def _run(self, argv: Sequence[str]) -> None:
        watched = ["sh", "-c", _WHILE_WE_LIVE, str(os.getpid()), *argv]
        child = process.detach(watched, ".", sys.stderr.buffer)
        self._programs.append(child)
        self._on_exit.callback(process.end, child)

    def is_whole(self) -> bool:
        return all(child.poll() is None for child in self._programs)

    def _wait_for(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not condition():
            if not self.is_whole():
                sys.exit(1)  # the program has said why
            if time.monotonic() > deadline:
                sys.exit("it timed out")
            time.sleep(0.005)

    def _listening(self) -> dict[int, str]:
        """For each port that is listened on inside, the address by which socat reaches it."""
        found: dict[int, str] = {}
        for host, digits in _LISTENER.findall(files.read_text(f"{self._shared}/listening")):
            port = int(digits, 16)
            is_ipv6 = host in (_IPV6_LOOPBACK, "0" * 32)
            found.setdefault(port, f"TCP6:[::1]:{port}" if is_ipv6 else f"TCP4:127.0.0.1:{port}")
        return found

    def show_ports(self) -> None:
        """A port is open outside only while it is inside, so that a refusal means "not serving"."""
        of_the_set = {int(port) for port in files.read_text(network.PORTS).split()}
        wanted = (of_the_set & self._listening().keys()) - set(self._plan.local_ports)
        for port in self._shown.keys() - wanted:
            relay.close(self._shown.pop(port))
        for port in wanted - self._shown.keys():
            with suppress(OSError):  # something outside has it for now
                self._shown[port] = socket.create_server(("127.0.0.1", port))
                relay.serve(self._shown[port], partial(self._pass_inward, port))

    def _pass_inward(self, port: int, client: socket.socket) -> None:
        address = self._listening().get(port)
        if not address:
            return
        if sys.platform == "linux":
            relay.to_socket(f"{self._shared}/in", client, greeting=f"{address}\n")
        else:  # a Unix socket does not lead into the engine's virtual machine
            argv = [self._plan.kind, "exec", "--interactive", self._name, "socat", "-", address]
            relay.to_program(argv, client)


def _keep(plan: NetworkPlan) -> None:
    with sandbox_state.sharing(f"./{network.KEEPER}"), ExitStack() as on_exit:
        keeper = _Keeper(plan, on_exit)
        files.write(f"./{network.READY}", keeper.start())
        while True:
            # A session joins under this lock, so it never joins a network that is going.
            with locks.hold_if_free(".") as is_free:
                if is_free and not (keeper.is_whole() and sandbox_state.is_shared(network.USERS)):
                    files.discard(network.READY)
                    return
            keeper.show_ports()
            time.sleep(_TICK_SECONDS)


def main() -> None:
    try:
        with signals.handling(signals.STOP, sys.exit):
            if plan := stored.read(network.PLAN, NetworkPlan.from_fields):
                _keep(plan)
    except (PolyError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
