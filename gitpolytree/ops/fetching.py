"""Refreshing what members know of their remotes."""

from collections.abc import Iterable

from gitpolytree.git import layout, remote
from gitpolytree.model import Member
from gitpolytree.ops.context import Context
from gitpolytree.sets.progress import base_refs


def is_url(push_remote: str | None) -> bool:
    return bool(push_remote and (":" in push_remote or push_remote.startswith(("/", "."))))


def tracking_ref(member: Member, branch: str | None) -> str | None:
    """Where the clone remembers the pushed branch."""
    if not branch or not member.push_remote or is_url(member.push_remote):
        return None
    return f"refs/remotes/{member.push_remote}/{branch}"


def fetch(ctx: Context, members: Iterable[Member], hint: str, branches: bool = False) -> None:
    """The members' bases, and with `branches` their own pushed branches: one call a remote."""
    wanted: dict[tuple[str, str], tuple[str, list[str]]] = {}
    for member in members:
        pairs = [(member.remote, ref) for ref in base_refs(member)]
        if branches and not member.reference:
            branch = layout.current_branch(member.path) or member.branch
            pairs.append((member.push_remote, tracking_ref(member, branch) or ""))
        for name, ref in pairs if layout.git_dir(member.source) else ():
            if name and ref.startswith(prefix := f"refs/remotes/{name}/"):
                specs = wanted.setdefault((member.source, name), (member.name, []))[1]
                specs.append(remote.if_present(name, ref.removeprefix(prefix)))
    calls = [remote.fetch(repo, *where, specs) for where, (repo, specs) in wanted.items()]
    remote.require(calls, ctx.network_jobs, ctx.events, hint)
