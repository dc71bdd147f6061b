"""The one way to call git."""

import os
from functools import cache
from typing import IO

from gitpolytree import process, text
from gitpolytree.errors import NotFoundError, PolyError
from gitpolytree.process import Env, Result

OLDEST_VERSION = (2, 38)

# `git rev-parse --local-env-vars` less GIT_CONFIG*, which carries the user's `git -c`.
REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
_PATHSPEC_VARIABLES = tuple(f"GIT_{x}_PATHSPECS" for x in ("LITERAL", "GLOB", "NOGLOB", "ICASE"))
NO_HOOKS = ("-c", "core.hooksPath=/dev/null")
# These are let finish when our process group is killed; they would leave git's lock files behind.
_BRIEF_WRITES = ("update-ref", "config", "branch", "worktree")
# These start no program of the user's, and loading a locale would be a third of their time.
_PLAIN_READS = ("config", "for-each-ref", "ls-files", "log", "rev-list", "rev-parse", "diff-tree")

_distrusted: set[str] = set()


class GitError(PolyError):
    pass


def scrub_environment() -> None:
    """Forget the repo that a hook or an alias started us in, for us and all our children."""
    for name in (*REPOSITORY_VARIABLES, *_PATHSPEC_VARIABLES):
        os.environ.pop(name, None)


def distrust(worktree: str) -> None:
    """Its files are a boxed agent's or a stranger's, so git must run no program among them."""
    _distrusted.add(worktree)


@cache
def _program() -> str:
    found = process.which("git")
    if not found:
        raise NotFoundError("git is not installed", "install git 2.38 or newer")
    return found


def skips_hooks(worktree: str) -> bool:
    return worktree in _distrusted and _hooks_live_in(worktree)


@cache
def _hooks_live_in(worktree: str) -> bool:
    argv = [_program(), "config", "--type=path", "core.hooksPath"]
    hooks = process.run(argv, cwd=worktree).text
    return bool(hooks) and not os.path.isabs(hooks)


def argv_for(cwd: str, *args: str) -> list[str]:
    guard: tuple[str, ...] = ()
    if cwd in _distrusted:
        guard = ("-c", "core.fsmonitor=false", *(NO_HOOKS if skips_hooks(cwd) else ()))
    return [_program(), *guard, *args]


def attempt(
    cwd: str,
    *args: str,
    env: Env | None = None,
    stdin: bytes | IO[bytes] = b"",
    stdout: IO[bytes] | None = None,
    session: bool = False,
    umask: int = -1,
) -> Result:
    argv = argv_for(cwd, *args)
    if args[0] in _PLAIN_READS:
        env = {"LC_ALL": "C", **(env or {})}
    session = session or args[0] in _BRIEF_WRITES
    return process.run(
        argv, cwd=cwd, env=env, stdin=stdin, stdout=stdout, session=session, umask=umask
    )


def git(
    cwd: str,
    *args: str,
    env: Env | None = None,
    stdin: bytes | IO[bytes] = b"",
    stdout: IO[bytes] | None = None,
    umask: int = -1,
) -> Result:
    result = attempt(cwd, *args, env=env, stdin=stdin, stdout=stdout, umask=umask)
    if result.code:
        raise failure(args, result)
    return result


def holds(cwd: str, *args: str) -> bool:
    """For commands that answer by exit code: 0 is yes, 1 is no, and the rest are failures."""
    result = attempt(cwd, *args)
    if result.code > 1:
        raise failure(args, result)
    return result.code == 0


def failure(args: tuple[str, ...], result: Result) -> GitError:
    verb = next(word for word in args if not word.startswith("-") and "=" not in word)
    said = text.tail(result.err or result.text) or f" exit code {result.code}"
    return GitError(f"git {verb} failed:{said}", "run it again with -v to see each command")


def nul_separated(items: list[str]) -> bytes:
    return os.fsencode("".join(f"{item}\0" for item in items))


def version() -> tuple[int, ...]:
    number = git("/", "version").text.split()[2]
    return tuple(int(part) for part in number.split(".")[:2])
