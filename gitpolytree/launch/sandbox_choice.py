"""Which sandbox and which network a set gets, and whether this machine can provide them."""

from __future__ import annotations

from enum import StrEnum
from typing import TypeVar

from gitpolytree import files, text
from gitpolytree.config.keys import Network, Sandbox
from gitpolytree.errors import UsageError
from gitpolytree.git import layout
from gitpolytree.sandboxes import base as sandboxes
from gitpolytree.sandboxes import bubblewrap, container, network, private_git
from gitpolytree.sets import sandbox_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record

CONTAINERS = (Sandbox.DOCKER, Sandbox.PODMAN)

Level = TypeVar("Level", bound=StrEnum)


def kind_for(ctx: Context, record: Record, asked: Sandbox | None = None) -> Sandbox:
    """The flag, or else the set's own sandbox, or else the strictest that any member wants."""
    return asked or sandbox_state.chosen(record) or _strictest(ctx, record, "sandbox", Sandbox)


def remember(ctx: Context, record: Record, kind: Sandbox | None) -> Record:
    """Make this the set's sandbox from now on. What was written inside then runs only inside."""
    before = sandbox_state.kind(record)
    if kind is None or kind is before:
        return record
    if kind is Sandbox.NONE:
        back = text.command("link", record.name, "--sandbox", before)
        ctx.events.note(f"{record.name} has left its sandbox; to go back: {back}")
        for member in record.writable:
            if private_git.has_stash(record.paths.member(member.name).sandbox_git_dir):
                ctx.events.warn(f"{member.name}: what was stashed in the sandbox stays in there")
    else:
        check(ctx, record, kind)

    ctx.store.ensure(ctx.store.paths.private)
    if record.discovered:
        files.write(record.paths.sandbox_mark(kind), "")
        return record
    with ctx.locked(record.key):
        if current := ctx.store.load(record.key):
            ctx.store.save(current._replace(sandbox=kind))
    return record._replace(sandbox=kind)


def network_for(ctx: Context, record: Record) -> Network:
    return _strictest(ctx, record, "network", Network)


def _strictest(ctx: Context, record: Record, key: str, levels: type[Level]) -> Level:
    """The enum lists its values from the most open to the strictest."""
    with_a_clone = [member for member in record.members if layout.git_dir(member.clone)]
    configs = [ctx.config, *ctx.configs_of(with_a_clone)]
    wanted = [levels(config.get(key)) for config in configs]
    return max(wanted, key=list(levels).index)


def with_sandbox(ctx: Context, record: Record) -> Record:
    """The record with the sandbox that the config asks for, once that is known to work here."""
    kind = kind_for(ctx, record)
    if kind is Sandbox.NONE:
        return record
    check(ctx, record, kind)
    return record._replace(sandbox=kind)


def after_joining(ctx: Context, before: Record, after: Record) -> Record:
    """As `with_sandbox`, but a new member that wants a stricter sandbox gets it."""
    joined = tuple(member for member in after.members if not before.member(member.name))
    if joined:
        wanted = _strictest(ctx, after._replace(members=joined), "sandbox", Sandbox)
        strictest = max(wanted, kind_for(ctx, after), key=list(Sandbox).index)
        if strictest is not Sandbox.NONE:
            after = after._replace(sandbox=strictest)
    return with_sandbox(ctx, after)


def require_offered(kind: Sandbox) -> None:
    if kind is Sandbox.OS and not sandboxes.HAS_OS_SANDBOX:
        hint = "use docker or podman, as the value of --sandbox or poly.sandbox"
        raise UsageError("the os sandbox exists only on Linux", hint)


def make_backend(kind: Sandbox) -> sandboxes.Backend:
    require_offered(kind)
    return container.Container(kind) if kind in CONTAINERS else bubblewrap.Bubblewrap()


def check(ctx: Context, record: Record, kind: Sandbox) -> None:
    """Raise unless the sandbox can give all of its guarantees."""
    make_backend(kind).check()
    checked_network(ctx, record, kind)


def checked_network(ctx: Context, record: Record, kind: Sandbox) -> network.NetworkPlan:
    return network.check(kind, network_for(ctx, record), ctx.config.all("allowHost"))
