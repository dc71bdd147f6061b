"""Running one git command. Only this package may import it; the rest call named operations."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import IO

from gitpolytree import locks, process, text
from gitpolytree.errors import NotFoundError
from gitpolytree.git import layout, rare_settings
from gitpolytree.git.handle import Git, GitError
from gitpolytree.process import Completed, Env

_PIECE_BYTES = 1 << 18


@cache
def _find_git(search_path: str | None) -> str:
    found = shutil.which("git", path=search_path)
    if not found:
        raise NotFoundError("git is not installed", "install git 2.38 or newer")
    return os.path.abspath(found)


def program() -> str:
    return _find_git(os.environ.get("PATH"))


def _configured_hooks(git: Git) -> list[str]:
    git_dir = git.git_dir or layout.git_dir(git.folder)
    return rare_settings.hook_names(program(), git_dir) if git_dir else []


def _argv(git: Git, args: Sequence[str]) -> list[str]:
    settings = list(git.settings)
    if not git.hooks:
        settings += ["core.hooksPath=/dev/null", "core.fsmonitor=false"]
        settings += [f"{name}.enabled=false" for name in _configured_hooks(git)]

    argv = [program()]
    for setting in settings:
        argv += ["-c", setting]
    if git.git_dir:
        argv.append(f"--git-dir={git.git_dir}")
    if git.work_tree:
        argv.append(f"--work-tree={git.work_tree}")
    return [*argv, *args]


def attempt(
    git: Git,
    *args: str,
    stdin: bytes | IO[bytes] = b"",
    stdout: IO[bytes] | None = None,
    env: Env | None = None,
    own_session: bool = False,
    umask: int = -1,
) -> Completed:
    """Run git, and leave the exit code to the caller."""
    return process.run(
        _argv(git, args),
        cwd=git.folder,
        env={**(env or {}), locks.CALLED_BY_US: "1", **git.env},
        stdin=stdin,
        stdout=stdout,
        own_session=own_session,
        umask=umask,
    )


def run(
    git: Git,
    *args: str,
    stdin: bytes | IO[bytes] = b"",
    stdout: IO[bytes] | None = None,
    umask: int = -1,
) -> Completed:
    """Run git, and raise GitError if it fails."""
    return checked(args, attempt(git, *args, stdin=stdin, stdout=stdout, umask=umask))


def read(
    git: Git, *args: str, stdin: bytes | IO[bytes] = b"", stdout: IO[bytes] | None = None
) -> Completed:
    """As `run`, for quick plumbing. Loading the user's locale would be a third of its time."""
    return run(git.with_env(LC_ALL="C"), *args, stdin=stdin, stdout=stdout)


def read_in_pieces(git: Git, *args: str, stdin: bytes | IO[bytes] = b"") -> Iterator[Completed]:
    """As `read`, for an output with a NUL after each field, and perhaps a field for each file.

    Each piece has whole fields. All of a large repo's at once would take tens of megabytes.
    """
    with process.scratch_file() as output:
        read(git, *args, stdin=stdin, stdout=output)
        output.seek(0)
        rest = b""
        while block := output.read(_PIECE_BYTES):
            fields, nul, rest = (rest + block).rpartition(b"\0")
            yield Completed(0, fields + nul, "")


def each_field(git: Git, *args: str, stdin: bytes | IO[bytes] = b"") -> Iterator[str]:
    for piece in read_in_pieces(git, *args, stdin=stdin):
        yield from piece.fields


def write(git: Git, *args: str, stdin: bytes = b"") -> Completed:
    """As `run`, for a short change to refs, config or the index.

    Git finishes it even if our process group is killed, and so leaves no lock file behind.
    """
    return checked(args, attempt(git, *args, stdin=stdin, own_session=True))


def ask(git: Git, *args: str, stdin: bytes = b"") -> Completed | None:
    """For commands whose exit code 1 means "no" or "none", which gives None."""
    result = attempt(git.with_env(LC_ALL="C"), *args, stdin=stdin)
    return None if result.code == 1 else checked(args, result)


def checked(args: Sequence[str], result: Completed) -> Completed:
    if result.code == 0:
        return result
    verb = next(word for word in args if not word.startswith("-"))
    said = text.tail(result.err or result.text) or f" exit code {result.code}"
    raise GitError(f"git {verb} failed:{said}", "run it again with -v to see each command")


def nul_separated(items: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{item}\0" for item in items))


def one_per_line(items: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{item}\n" for item in items))
