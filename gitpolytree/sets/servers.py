"""The servers that `dev` has started: where they are, whether they answer, and ending them."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.config.settings import Config
from gitpolytree.errors import PolyError
from gitpolytree.sets import marked_processes, stored
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Fields

GRACE_SECONDS = 5  # for a server to end by itself, before it is killed

_KEEPER_SECONDS = 40  # it may also have a sandbox to close
_CONNECT_SECONDS = 0.3


class ServerRun(NamedTuple):
    """The last start of a member's server."""

    command: str
    port: int
    mark: str  # its processes bear this
    keeper: str  # the mark of the process that started it, and watches over it
    ended: bool = False
    exit_code: int | None = None  # if it ended by itself


class Server(NamedTuple):
    url: str
    serving: bool
    log: str


def is_turned_off(config: Config) -> bool:
    return config.get("dev").strip().lower() == "off"


def command_in(config: Config) -> str:
    """The repo's poly.dev, or nothing if it has no server."""
    return "" if is_turned_off(config) else config.get("dev")


def lock_file(record: Record) -> str:
    """Held while servers are being started."""
    return record.paths.servers_lock


def last_run(record: Record, member: Member) -> ServerRun | None:
    def build(fields: Fields) -> ServerRun | None:
        if not fields.optional("mark", str):
            return None
        return ServerRun(
            command=fields.get("command", str),
            port=fields.get("port", int),
            mark=fields.get("mark", str),
            keeper=fields.get("keeper", str),
            ended=fields.flag("ended"),
            exit_code=fields.optional("exit_code", int),
        )

    return stored.read_cache(record.paths.member(member.name).server, build)


def write_run(record: Record, member: Member, run: ServerRun) -> None:
    data = {
        "command": run.command,
        "port": run.port,
        "mark": run.mark,
        "keeper": run.keeper,
        "ended": run.ended,
        "exit_code": run.exit_code,
    }
    stored.write(record.paths.member(member.name).server, data, durable=False)


def url_of(member: Member) -> str | None:
    return _url(member.port) if member.port else None


def _url(port: int) -> str:
    return f"http://localhost:{port}"


def of_member(record: Record, member: Member) -> Server | None:
    """None if `dev` has never run there. This starts no process."""
    run = last_run(record, member)
    if not run:
        return None
    serving = not run.ended and answers(run.port)
    return Server(_url(run.port), serving, record.paths.member(member.name).server_log)


def expected(record: Record, member: Member, *, has_command: bool) -> Server | None:
    """The server that the member has or would have, even if the user has started it by hand."""
    run = last_run(record, member)
    is_running = run is not None and not run.ended
    if member.reference or not member.port or not (has_command or is_running):
        return None
    log = record.paths.member(member.name).server_log
    return Server(_url(member.port), answers(member.port), log)


def answers(port: int) -> bool:
    """Whether something accepts a connection. Nothing is sent, so no request is logged."""
    for family, address in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        with suppress(OSError), socket.socket(family) as connection:
            connection.settimeout(_CONNECT_SECONDS)
            connection.connect((address, port))
            return True
    return False


def _runs(record: Record) -> dict[Member, ServerRun]:
    found = {member: last_run(record, member) for member in record.members}
    return {member: run for member, run in found.items() if run}


def running(record: Record) -> list[str]:
    """The members whose server has a process, or is about to get one."""
    runs = _runs(record)
    if not runs:
        return []
    marks = {each.mark for each in marked_processes.everyone()}
    return [
        member.name
        for member, run in runs.items()
        if run.mark in marks or (run.keeper in marks and not run.ended)
    ]


def members_by_process(record: Record) -> dict[int, str]:
    """Whose server each process belongs to."""
    names = {run.mark: member.name for member, run in _runs(record).items()}
    return {each.pid: names[each.mark or ""] for each in marked_processes.bearing(names)}


def stop(record: Record, *, dry_run: bool) -> list[str]:
    """End the set's servers with all that they started. Returns the names of their members."""
    names = running(record)
    if not dry_run:
        end_runs(record, list(_runs(record).values()))
    return names


def end_runs(record: Record, runs: Sequence[ServerRun]) -> None:
    """The keepers go first, because many servers take a second signal to mean "at once"."""
    if not runs:
        return
    keepers = {run.keeper for run in runs}
    marked_processes.ask_to_end(marked_processes.bearing(keepers))
    marked_processes.wait_for(lambda: marked_processes.bearing(keepers), _KEEPER_SECONDS)

    # If a keeper was killed, its servers are still there.
    marks = {run.mark for run in runs}
    left = marked_processes.end(keepers | marks, GRACE_SECONDS)
    if left:
        pids = [str(pid) for pid in left]
        message = f"{record.name}: could not end the process {text.listing(pids)}"
        raise PolyError(message, f"it may be another user's: sudo kill {' '.join(pids)}")
    for member, run in _runs(record).items():
        if run.mark in marks and not run.ended:
            write_run(record, member, run._replace(ended=True))
