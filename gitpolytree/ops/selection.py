"""From the repos that a user names to those that a set still needs."""

import os
from collections.abc import Iterable, Sequence

from gitpolytree import text
from gitpolytree.config import repos
from gitpolytree.errors import RefusedError
from gitpolytree.git import layout, refs
from gitpolytree.model import Member, Record
from gitpolytree.ops import lookup
from gitpolytree.ops.context import Context
from gitpolytree.ops.plan import Wanted


def named(
    ctx: Context,
    record: Record,
    words: Iterable[str],
    base: str | None = None,
    reference: bool = False,
    existing: bool = False,
) -> list[Wanted]:
    """From `REPO[:BASE]` words. A ref cannot hold a colon, but a path can."""
    wanted = []
    for word in map(str.strip, words):
        name, colon, own_base = word.rpartition(":")
        if not colon or os.path.isdir(os.path.expanduser(word)):
            name, own_base = word, ""
        if member := record.member(name):
            found = [member.repo]
        else:
            found = repos.select(ctx.config, name, [member.source for member in record.members])
        wanted += [
            Wanted(repo, own_base or base, reference, existing and not reference) for repo in found
        ]
    return wanted


def distinct(wanted: Sequence[Wanted]) -> list[Wanted]:
    """A repo named again, say after its group, keeps its place and takes the later terms."""
    repos.require_distinct([each.repo for each in wanted])
    return list({each.name: each for each in wanted}.values())


def again(member: Member, existing: bool) -> Wanted:
    base = member.base.removeprefix("refs/remotes/")
    return Wanted(member.repo, base, member.reference, existing)


def still_needed(record: Record, wanted: Sequence[Wanted], upgrade: bool = False) -> list[Wanted]:
    """The wanted repos that the set lacks, and its members whose folders are gone."""
    needed = {}
    for member in record.members:
        if layout.health(member.path) == "missing":
            layout.require_git_dir(member.source)
            needed[member.name] = again(member, existing=True)._replace(was=member)
        else:
            lookup.require_healthy(record, member)
    members = {member.source: member for member in record.members}
    for each in wanted:
        known = members.get(each.repo.path)
        if not known:
            needed[each.name] = each
        elif upgrade and known.reference and not each.reference and known.name not in needed:
            needed[known.name] = _upgrade(known, each)
    have = [member.repo for member in record.members]
    repos.require_distinct([*have, *(each.repo for each in needed.values())])
    return list(needed.values())


def _upgrade(member: Member, wanted: Wanted) -> Wanted:
    head = refs.commit_of(member.path, "HEAD") or member.start
    elsewhere = (member.start, member.base_start, "--branches", "--remotes", "--tags")
    if refs.has_commits(member.path, head, "--not", *elsewhere):
        hint = f"keep them first: {text.git_command(member.path, 'branch', 'NAME')}"
        raise RefusedError(f"{member.name}: it has commits on its detached HEAD", hint)
    same = again(member, wanted.existing)
    return same._replace(
        base=wanted.base or same.base, reference=False, was=member._replace(start=head)
    )
