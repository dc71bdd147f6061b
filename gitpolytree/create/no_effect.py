"""Refusing what `new` and `add` are asked for and would not do. Success would mislead the user."""

from collections.abc import Sequence

from gitpolytree import files, hashing, text
from gitpolytree.config import repos
from gitpolytree.create.request import RepoRequest, member_for, split_word
from gitpolytree.errors import NotFoundError, UsageError
from gitpolytree.git import refs
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.repo_view import RepoView


def check_base_is_used(base: str | None, words: Sequence[str]) -> None:
    if base and words and all(split_word(word).base for word in words):
        message = "--base has no effect, because every repo is given a base of its own"
        raise UsageError(message, "leave out --base")


def check_stay_writable(ctx: Context, record: Record, requests: Sequence[RepoRequest]) -> None:
    """--ref cannot make a member read-only, as that would hide its work."""
    for request in requests:
        member = member_for(record, request)
        if not member or member.reference or not request.reference:
            continue
        hint = "leave out --ref to keep it writable"
        if len(record.members) > 1:
            is_configured = member.name in [repo.name for repo in repos.configured(ctx.config)]
            repo = member.name if is_configured else member.clone
            remove = text.command("rm", record.name, "-r", member.name)
            attach = text.command("add", "--ref", repo, "--set", record.name)
            hint += f"\nor replace it with a reference: {remove} && {attach}"
        raise UsageError(f"{member.name} is a writable member, and --ref cannot change that", hint)


def check_stay_references(ctx: Context, record: Record, requests: Sequence[RepoRequest]) -> None:
    """For `new`, which never makes a reference writable."""
    for request in requests:
        member = member_for(record, request)
        if not member or not member.reference or request.reference:
            continue
        if not ctx.config_of(member).flag("readOnly"):
            raise UsageError(
                f"{member.name} is a read-only reference, and -r cannot change that",
                f"make it writable: {text.command('add', member.name, '--set', record.name)}",
            )


def check_bases(ctx: Context, record: Record, requests: Sequence[RepoRequest]) -> None:
    """A member that exists keeps its base."""
    for request in requests:
        member = member_for(record, request)
        if not member or not request.base or _has_base(ctx, member, request.base):
            continue
        move = text.command("sync", "--onto", request.base, "-r", member.name, "--set", record.name)
        raise UsageError(
            f"{member.name} is already in '{record.name}', with the base "
            f"{refs.short(member.base)}, so it cannot start from '{request.base}'",
            f"move it to that base: {move}",
        )


def _has_base(ctx: Context, member: Member, base: str) -> bool:
    if base in (member.base, refs.short(member.base), refs.branch_of(member.base, member.remote)):
        return True
    try:
        return RepoView(ctx, member.repo, base).base().ref == member.base
    except NotFoundError:
        return False


def is_rerun(record: Record, words: Sequence[str]) -> bool:
    """Whether these very words have been carried out on this set before.

    A rerun has to repair the set, even if a base such as HEAD now means something else.
    """
    return hashing.digest(*words) in files.read_text(record.paths.past_requests).split()


def remember_for_rerun(record: Record, words: Sequence[str]) -> None:
    if not is_rerun(record, words):
        earlier = files.read_text(record.paths.past_requests)
        files.write(record.paths.past_requests, f"{earlier}{hashing.digest(*words)}\n")
