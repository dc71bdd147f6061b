"""A stable block of ports for each set, and one port of it for each member.

A block is claimed by a link `<root>/.poly/ports/<first port>` that names the set's folder.
"""

import errno
import os
import socket
import zlib
from collections.abc import Iterator

from gitpolytree import files
from gitpolytree.errors import PolyError
from gitpolytree.model import Record
from gitpolytree.sets.store import Store

BLOCK = 10
_FIRST_PORTS = range(20000, 32000, BLOCK)  # below the ports that systems hand out at random


def _is_free(port: int) -> bool:
    for family in (socket.AF_INET, socket.AF_INET6):
        try:
            with socket.socket(family) as probe:
                probe.bind(("", port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return False
    return True


def _claim(store: Store, record: Record, block: int) -> bool:
    path = store.path("ports", str(block))
    owner = os.readlink(path) if os.path.islink(path) else None
    if owner != record.folder:
        # A set's lock is held from before its claim until its record is written.
        if owner and (owner in store.folders() or store.is_locked(owner)):
            return False
        files.discard(path)
        os.symlink(record.folder, path)
    return True


def _new_blocks(store: Store, record: Record) -> Iterator[int]:
    # Starting by name gives a set the same ports when it is made again.
    start = zlib.crc32(os.fsencode(record.path)) % len(_FIRST_PORTS)
    for block in (*_FIRST_PORTS[start:], *_FIRST_PORTS[:start]):
        free = block not in record.port_blocks and all(map(_is_free, range(block, block + BLOCK)))
        if free and _claim(store, record, block):
            yield block
    raise PolyError("every block of ports is taken", "remove finished sets: git poly prune")


def assign(store: Store, record: Record) -> Record:
    """Give each member a port. Those it has stay, unless another set has claimed them since."""
    with files.lock(store.ensure("ports")):
        blocks = [block for block in record.port_blocks if _claim(store, record, block)]
        fresh = _new_blocks(store, record)
        while len(blocks) * BLOCK < len(record.members):
            blocks.append(next(fresh))
    ports = [port for block in blocks for port in range(block, block + BLOCK)]
    holders = {m.port: m for m in reversed(record.members) if m.port in ports}
    unused = (port for port in ports if port not in holders)
    members = [
        m if holders.get(m.port or 0) is m else m._replace(port=next(unused))
        for m in record.members
    ]
    return record._replace(members=(*members,), port_blocks=(*blocks,))
