"""Passing connections on, each in a thread of its own."""

import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from gitpolytree import process

_CHUNK_BYTES = 1 << 16


def listen_at(path: str) -> socket.socket:
    return socket.create_server(path, family=socket.AF_UNIX)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def serve(listener: socket.socket, handle: Callable[[socket.socket], None]) -> None:
    """Accept connections in the background, until `close` is called."""

    def handle_and_close(client: socket.socket) -> None:
        with client, suppress(OSError):
            handle(client)

    def accept() -> None:
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                threading.Thread(target=handle_and_close, args=[client], daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()


def close(listener: socket.socket) -> None:
    with listener, suppress(OSError):
        listener.shutdown(socket.SHUT_RDWR)  # this wakes the thread that is accepting


def to_local_port(port: int, client: socket.socket) -> None:
    with socket.create_connection(("localhost", port)) as server:
        _exchange(client, server)


def to_socket(path: str, client: socket.socket, *, greeting: str) -> None:
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(path)
        server.sendall(greeting.encode())
        _exchange(client, server)


def to_program(argv: Sequence[str], client: socket.socket) -> None:
    with client.makefile("rb") as incoming, client.makefile("wb") as outgoing:
        process.run(argv, stdin=incoming, stdout=outgoing)


def _exchange(one: socket.socket, other: socket.socket) -> None:
    back = threading.Thread(target=_copy, args=[other, one], daemon=True)
    back.start()
    _copy(one, other)
    back.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(_CHUNK_BYTES):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
