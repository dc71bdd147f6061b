"""Closing this machine's other addresses to a sandbox.

Many servers listen on every address, so closing the loopback alone would leave them open.
"""

import re

from gitpolytree import files

_LOCAL_ADDRESS = re.compile(r"-- ([\d.]+)\n\s+/32 host LOCAL")

# Port 53 stays open, because this machine may be the sandbox's name server.
_SCRIPT = """\
PATH=$PATH:/usr/sbin:/sbin
command -v ip >/dev/null || { echo "there is no ip; install the package iproute2" >&2; exit 127; }
ip -batch - <<END || exit
rule add priority 100 dport 53 lookup main
%s
END
"""


def closing_script() -> str:
    """For a shell that may change the sandbox's network. The sandbox itself cannot undo it."""
    addresses = sorted(set(_LOCAL_ADDRESS.findall(files.read_text("/proc/net/fib_trie"))))
    rules = []
    for address in addresses:
        for protocol in (6, 17):  # TCP and UDP; an image may have no file of their names
            rules.append(f"rule add priority 101 to {address} ipproto {protocol} prohibit")
    return _SCRIPT % "\n".join(rules)
