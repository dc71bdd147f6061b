"""A stable block of ports for each set, and one port of it for each member.

A block is claimed by a link that is named after its first port, and points at the set's key.
"""

import errno
import os
import socket
import zlib

from gitpolytree import files, locks
from gitpolytree.errors import PolyError
from gitpolytree.sets.model import Record
from gitpolytree.sets.store import Store

BLOCK_SIZE = 10
_BLOCKS = range(20000, 32000, BLOCK_SIZE)  # below the ports that systems hand out at random


def assign(store: Store, record: Record) -> Record:
    """Give each member a port. Those it has stay, unless another set has claimed them since."""
    with locks.hold(store.ensure(store.paths.ports)):
        blocks = [block for block in record.port_blocks if _claim(store, record, block)]
        while len(blocks) * BLOCK_SIZE < len(record.members):
            blocks.append(_claim_another(store, record, blocks))

    unused = [port for block in blocks for port in _ports_of(block)]
    without_port = []
    for member in record.members:
        if member.port in unused:
            unused.remove(member.port)
        else:
            without_port.append(member)
    for member in without_port:
        record = record.with_members(member._replace(port=unused.pop(0)))
    return record._replace(port_blocks=tuple(blocks))


def _ports_of(block: int) -> range:
    return range(block, block + BLOCK_SIZE)


def _claim_another(store: Store, record: Record, taken: list[int]) -> int:
    # Starting by its folder gives a set the same ports when it is made again.
    start = zlib.crc32(os.fsencode(record.paths.folder)) % len(_BLOCKS)
    for offset in range(len(_BLOCKS)):
        block = _BLOCKS[(start + offset) % len(_BLOCKS)]
        if block in taken or not all(_is_free(port) for port in _ports_of(block)):
            continue
        if _claim(store, record, block):
            return block
    raise PolyError("every block of ports is taken", "remove finished sets: git poly prune")


def _claim(store: Store, record: Record, block: int) -> bool:
    link = os.path.join(store.paths.ports, str(block))
    owner = os.readlink(link) if os.path.islink(link) else None
    if owner == record.key:
        return True
    # A set's lock is held from before its claim until its record is written.
    if owner and (owner in store.set_keys() or store.is_locked(owner)):
        return False
    files.discard(link)
    os.symlink(record.key, link)
    return True


def _is_free(port: int) -> bool:
    for family in (socket.AF_INET, socket.AF_INET6):
        try:
            with socket.socket(family) as probe:
                probe.bind(("", port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return False
    return True
