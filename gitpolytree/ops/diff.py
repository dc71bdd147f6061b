"""Show the whole feature as one patch, or all that has changed since a checkpoint."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gitpolytree import files, parallel, temporary, text
from gitpolytree.access import reading
from gitpolytree.errors import UsageError
from gitpolytree.git import commit as git_commit
from gitpolytree.git import diff, index, refs, status
from gitpolytree.git.diff import Form
from gitpolytree.git.handle import Git
from gitpolytree.history import own_work
from gitpolytree.sets import describe, lookup, placed_files
from gitpolytree.sets.checkpoints import as_tree, log
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Json

# Git puts no prefix on the paths in these lines.
_RENAME_HEADER = re.compile(rb'^((?:\x1b\[[0-9;]*m)?(?:rename|copy) (?:from|to) "?)', re.M)
_PIECE_BYTES = 1 << 20


class DiffRequest(NamedTuple):
    set: str | None
    repos: Sequence[str] = ()
    paths: Sequence[str] = ()
    committed: bool = False
    since: str | None = None  # a checkpoint


class FileChange(NamedTuple):
    path: str
    added: int | None  # None for a binary file
    removed: int | None


class DiffSummary(NamedTuple):
    record: Record
    files: dict[str, list[FileChange]]  # by member


def _open(ctx: Context, request: DiffRequest) -> tuple[Record, list[Member]]:
    if request.since and request.committed:
        raise UsageError("--since and --committed exclude each other", "give one of them")
    record = reading.open_set(ctx, request.set)
    if request.since:
        log.require(record, request.since)
    members = lookup.writable_named(record, request.repos)
    if request.paths:
        members = [member for member in members if _paths_in(ctx, record, member, request.paths)]
    lookup.require_healthy(record, members)
    return record, members


def _paths_in(ctx: Context, record: Record, member: Member, typed: Sequence[str]) -> list[str]:
    """The pathspecs that are for this member.

    A path may begin with a member's name, as the patch shows it. Any other is relative to the
    member that the user stands in, as in git, or else it is meant in every member.
    """
    standing_in = any(files.is_within(ctx.cwd, each.path) for each in record.members)
    found = []
    for word in typed:
        full = os.path.normpath(os.path.join(ctx.cwd, word))
        first, _, rest = os.path.normpath(word).partition("/")
        named = record.member(first)
        if named and not (standing_in and os.path.lexists(full)):
            full = os.path.normpath(os.path.join(named.path, rest))
        elif not standing_in and not os.path.isabs(word) and first not in (".", ".."):
            full = os.path.normpath(os.path.join(member.path, word))

        if files.is_within(full, member.path):
            found.append(os.path.relpath(full, member.path))
        elif files.is_within(member.path, full):
            found.append(".")
    return found


def _write_diff(
    ctx: Context, record: Record, member: Member, request: DiffRequest, form: Form, folder: str
) -> str:
    """Returns the file in `folder` that holds git's output."""
    output = os.path.join(folder, member.name)
    paths = _paths_in(ctx, record, member, request.paths)
    with _comparing_git(ctx, record, member, request) as git, open(output, "wb") as out:
        old = _starting_point(git, record, member, request)
        new = "HEAD" if request.committed else None
        nested = _inner_repos_to_leave_out(ctx, member, old, committed=request.committed)
        diff.write(
            git, out, old=old, new=new, form=form, prefix=member.name, paths=paths, left_out=nested
        )
    return output


def _inner_repos_to_leave_out(
    ctx: Context, member: Member, old: str, *, committed: bool
) -> list[str]:
    """The nested repos that git has taken. It also warns of edits inside submodules."""
    inner_repos = index.read(member.git).submodules
    if not inner_repos:
        return []
    undeclared = git_commit.not_submodules(member.git, inner_repos)
    nested = [path for path in undeclared if not refs.object_of(member.git, f"{old}:{path}")]
    _warn_of_nested_repos(ctx, member, nested)

    edited = [] if committed else status.changes(member.git).edited_submodules
    for path in edited:
        if path not in nested:
            see = text.git_command(os.path.join(member.path, path), "status", "-vv")
            problem = f"leaving out the changes inside the submodule {path}"
            ctx.warn_once(f"{member.name}: {problem}; see them with: {see}")
    return nested


def _warn_of_nested_repos(ctx: Context, member: Member, paths: Sequence[str]) -> None:
    if paths:
        names = text.listing(path.rstrip("/") for path in paths)
        ctx.warn_once(f"{member.name}: leaving out {names}, which is a nested repo")


@contextmanager
def _comparing_git(
    ctx: Context, record: Record, member: Member, request: DiffRequest
) -> Iterator[Git]:
    git = member.git
    if request.committed:
        yield git
        return

    untracked = status.untracked(git)
    hidden = [path for path in untracked if path.endswith("/")]
    _warn_of_nested_repos(ctx, member, hidden)
    if untracked and (exposed := placed_files.exposed(record, member)):
        ctx.warn_once(f"{member.name}: leaving out {text.listing(exposed)}, which may be secret")
        hidden += exposed

    if request.since and os.path.isdir(kept := record.paths.member(member.name).checkpoint_objects):
        git = git.borrowing(kept)
    with diff.seeing_all_files(git, untracked=untracked, hidden=hidden) as scratch:
        yield scratch


def _starting_point(git: Git, record: Record, member: Member, request: DiffRequest) -> str:
    # A member that joined after the checkpoint is shown whole.
    snapshot = log.snapshot_of(record, member, request.since) if request.since else None
    if snapshot:
        return as_tree.build(git, record, member, snapshot)
    tip = refs.commit_of(member.git, "HEAD") or member.first_commit
    return own_work.require_start(record, member, own_work.measure(record, member, tip))


@contextmanager
def patch(ctx: Context, request: DiffRequest, form: Form = Form.PATCH) -> Iterator[Iterator[bytes]]:
    """The patch in pieces, so that its size does not matter."""
    record, members = _open(ctx, request)
    with temporary.folder() as folder:
        outputs = parallel.for_each(
            lambda member: _write_diff(ctx, record, member, request, form, folder),
            members,
            ctx.jobs,
        )
        yield _pieces(outputs.require_all())


def _pieces(outputs: dict[str, str]) -> Iterator[bytes]:
    for name, output in outputs.items():
        with_folder = rb"\g<1>" + os.fsencode(name).replace(b"\\", b"\\\\") + b"/"
        with open(output, "rb") as file:
            while piece := file.read(_PIECE_BYTES) + file.readline():
                if b"rename " in piece or b"copy " in piece:
                    piece = _RENAME_HEADER.sub(with_folder, piece)
                yield piece


def summary(ctx: Context, request: DiffRequest) -> DiffSummary:
    def changed_files(member: Member) -> list[FileChange]:
        output = _write_diff(ctx, record, member, request, Form.NUMSTAT, folder)
        changes = []
        for row in files.read_text(output).split("\0")[:-1]:
            added, removed, path = row.split("\t", 2)
            if added == "-":
                changes.append(FileChange(path, None, None))
            else:
                changes.append(FileChange(path, int(added), int(removed)))
        return changes

    record, members = _open(ctx, request)
    with temporary.folder() as folder:
        found = parallel.for_each(changed_files, members, ctx.jobs).require_all()
    return DiffSummary(record, found)


def as_json(ctx: Context, request: DiffRequest, *, most_patch_bytes: int | None) -> Json:
    """The changed files and, unless `most_patch_bytes` is None, the beginning of the patch."""
    record, changed = summary(ctx, request)
    repos: dict[str, Json] = {}
    for name, changes in changed.items():
        rows = [{"path": c.path, "added": c.added, "removed": c.removed} for c in changes]
        repos[name] = {"files": rows}
    data = describe.one_set(record, repos)
    if most_patch_bytes is None:
        return data

    beginning = b""
    with patch(ctx, request) as pieces:
        for piece in pieces:
            beginning += piece
            if len(beginning) > most_patch_bytes:
                break
    return data | {
        "patch": beginning[:most_patch_bytes].decode(errors="replace"),
        "truncated": len(beginning) > most_patch_bytes,
    }
