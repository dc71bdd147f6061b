"""The whole feature as one patch. Work happens in a copy of each index."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os.path import join
from typing import NamedTuple

from gitpolytree import files, parallel
from gitpolytree.git import layout, status
from gitpolytree.git.run import NO_HOOKS, attempt, git, nul_separated
from gitpolytree.model import Member, Record
from gitpolytree.ops import lookup
from gitpolytree.ops.context import Context
from gitpolytree.sets import progress

_RENAME_HEADER = re.compile(rb'^((?:\x1b\[[0-9;]*m)?(?:rename|copy) (?:from|to) "?)', re.M)
_QUIET_INDEX = (*NO_HOOKS, "-c", "core.splitIndex=false", "-c", "diff.autoRefreshIndex=true")


class FileChange(NamedTuple):
    path: str
    added: int | None  # None for a binary file
    removed: int | None


def _write_diff(member: Member, committed: bool, options: Sequence[str], scratch: str) -> str:
    """Returns the file that holds git's output."""
    output, env = join(scratch, member.name), {}
    if not committed:
        index, copy = (
            join(layout.require_git_dir(member.path), "index"),
            join(scratch, f".{member.name}"),
        )
        env = {"GIT_INDEX_FILE": copy}
        written = os.stat(index).st_mtime_ns  # git trusts the entries that are older than this
        files.write(copy, files.read_bytes(index) or b"")
        os.utime(copy, ns=(written, written))
        if untracked := status.untracked_files(member.path):
            args = ("--literal-pathspecs", "add", "--intent-to-add", "--sparse")
            source = ("--pathspec-from-file=-", "--pathspec-file-nul")
            git(
                member.path,
                *_QUIET_INDEX,
                *args,
                *source,
                env=env | {"LC_ALL": "C"},
                stdin=nul_separated(untracked),
            )
    command = (
        *_QUIET_INDEX,
        "diff",
        "--no-ext-diff",
        "--no-relative",
        "--submodule=short",
        *options,
    )
    target = ("HEAD", "--") if committed else ("--",)
    with open(output, "wb") as out:
        if attempt(
            member.path, *command, "--merge-base", member.base, *target, env=env, stdout=out
        ).code:
            # The base is gone, or there are several merge bases.
            fork = git(member.path, "merge-base", progress.base_commit(member), "HEAD").text
            git(member.path, *command, fork, *target, env=env, stdout=out)
    return output


@contextmanager
def patch(
    ctx: Context, record: Record, committed: bool, colour: bool = False
) -> Iterator[Iterator[bytes]]:
    """The patch in pieces, so that its size does not matter."""

    def write(member: Member) -> str:
        options = [f"--src-prefix=a/{member.name}/", f"--dst-prefix=b/{member.name}/"]
        options += ["--color=always"] if colour else ["--no-color", "--no-textconv", "--binary"]
        return _write_diff(member, committed, options, scratch)

    def pieces(outputs: list[str]) -> Iterator[bytes]:
        for member, output in zip(record.writable, outputs, strict=True):
            folder = os.fsencode(member.name).replace(b"\\", b"\\\\") + b"/"
            with open(output, "rb") as file:
                while piece := file.read(1 << 20) + file.readline():
                    renames = b"rename " in piece or b"copy " in piece
                    yield _RENAME_HEADER.sub(rb"\g<1>" + folder, piece) if renames else piece

    with files.temporary_folder() as scratch:
        yield pieces(parallel.run_all(write, lookup.healthy_writable(record), ctx.jobs))


def changed_files(ctx: Context, record: Record, committed: bool) -> dict[str, list[FileChange]]:
    def read(member: Member) -> list[FileChange]:
        output = _write_diff(member, committed, ("--numstat", "-z", "--no-renames"), scratch)
        rows = (row.split("\t", 2) for row in files.read_text(output).split("\0")[:-1])
        return [
            FileChange(path, *(None if n == "-" else int(n) for n in (a, r))) for a, r, path in rows
        ]

    with files.temporary_folder() as scratch:
        found = parallel.run_all(read, lookup.healthy_writable(record), ctx.jobs)
    return {member.name: changes for member, changes in zip(record.writable, found, strict=True)}


def patch_text(
    ctx: Context, record: Record, committed: bool, most: int = 8 << 20
) -> dict[str, str | bool]:
    """For answers that are held in memory: the patch's first `most` bytes."""
    head = b""
    with patch(ctx, record, committed) as pieces:
        while len(head) <= most and (piece := next(pieces, None)):
            head += piece
    return {"patch": head[:most].decode(errors="replace"), "truncated": len(head) > most}
