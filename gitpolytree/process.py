"""Starting and stopping child processes."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, NamedTuple, NoReturn

from gitpolytree import signals, temporary
from gitpolytree.errors import InterruptError, NotFoundError, PolyError

Env = Mapping[str, str | None]  # changes to the environment; None removes a variable
Child = subprocess.Popen[bytes]

PYTHON_MODULE = (sys.executable, "-P", "-m")
GIT_POLY = (*PYTHON_MODULE, "gitpolytree")

# Called with each command and its folder. --verbose sets it.
trace: Callable[[Sequence[str], str | None], None] | None = None

# A signal reaches the process as a whole, so what it has to stop is known to the whole process.
stopping = signals.Flag()
_running: set[Child] = set()

_INSISTING_SECONDS = 2


class Launch(NamedTuple):
    """A program to start. An agent adapter makes one, a sandbox wraps it, a terminal runs it."""

    argv: list[str]
    env: Mapping[str, str]
    cwd: str
    inherit: tuple[str, ...] | None = None  # the variables of ours that it gets; None for all


class Completed(NamedTuple):
    code: int
    out: bytes
    err: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.out).removesuffix("\n")

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n") if self.out else []

    @property
    def fields(self) -> list[str]:
        """The items of an output in which each one ends in NUL."""
        return os.fsdecode(self.out).split("\0")[:-1]


class TimedOutError(PolyError):
    pass


def scratch_file() -> IO[bytes]:
    """A nameless file for a child's output. With a pipe, a daemon could keep us waiting.

    It is in memory where possible, so that we can still undo things when the disk is full.
    """
    if hasattr(os, "memfd_create"):  # not on macOS, nor in conda's and uv's builds for Linux
        return open(os.memfd_create("git-poly"), "w+b", buffering=0)
    return temporary.file_in_memory()


def environment(changes: Env | None, inherit: Sequence[str] | None = None) -> dict[str, str]:
    """Our environment, or only its `inherit` names, with the changes."""
    variables = dict(os.environ)
    if inherit is not None:
        variables = {name: variables[name] for name in inherit if name in variables}
    for name, value in (changes or {}).items():
        if value is None:
            variables.pop(name, None)
        else:
            variables[name] = value
    return variables


def run(
    argv: Sequence[str],
    *,
    cwd: str | None = None,
    env: Env | None = None,
    inherit: Sequence[str] | None = None,
    stdin: bytes | IO[bytes] = b"",
    stdout: IO[bytes] | None = None,
    merge_stderr: bool = False,
    own_session: bool = False,
    timeout: float | None = None,
    umask: int = -1,
) -> Completed:
    """Run a program to its end.

    In its `own_session` it has no terminal, a signal to our process group does not reach it,
    and when we stop it, all that it has started stops too. `uninterrupted` implies `own_session`.
    """
    if stopping.is_set:
        raise InterruptError("interrupted")

    with ExitStack() as opened:
        out = stdout or opened.enter_context(scratch_file())
        err = out if merge_stderr else opened.enter_context(scratch_file())
        with _starting(argv, cwd), signals.kept_from_child():
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=environment(env, inherit) if env or inherit is not None else None,
                stdin=_as_input(stdin, opened),
                stdout=out,
                stderr=err,
                start_new_session=own_session or signals.shielded.is_set,
                umask=umask,
            )
        _wait(child, timeout)
        output = b"" if stdout else _contents(out)
        errors = "" if merge_stderr else _contents(err).decode(errors="replace").strip()
        return Completed(exit_code(child), output, errors)


def _as_input(stdin: bytes | IO[bytes], opened: ExitStack) -> IO[bytes] | int:
    if not isinstance(stdin, bytes):
        return stdin
    if not stdin:
        return subprocess.DEVNULL
    file = opened.enter_context(scratch_file())
    file.write(stdin)
    file.seek(0)
    return file


def _wait(child: Child, timeout: float | None) -> None:
    _running.add(child)
    try:
        if not stopping.is_set:
            child.wait(timeout)
    except subprocess.TimeoutExpired:
        raise TimedOutError(f"timed out after {timeout:g} s") from None
    finally:
        _running.discard(child)
        if child.returncode is None:
            end(child)
    if stopping.is_set:
        raise InterruptError("interrupted")


def _signal(child: Child, number: int) -> None:
    """Signal the child's process group if it leads one, and otherwise the child alone."""
    try:
        os.killpg(child.pid, number)
    except (ProcessLookupError, PermissionError):
        with suppress(PermissionError):
            child.send_signal(number)


def end(child: Child) -> None:
    """Ask a child to end, and kill it if it has not after a moment."""
    _signal(child, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        child.wait(2)
    _signal(child, signal.SIGKILL)
    child.wait()


def stop_children(*, force: bool = False) -> None:
    """Signal every child that `run` is waiting for, and let no new one start."""
    stopping.set()
    for child in list(_running):
        _signal(child, signal.SIGKILL if force else signal.SIGTERM)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For undoing and for saving, which a second Ctrl-C must not cut short, in us or in git.

    Git may hang even then. So if Ctrl-C still comes seconds later, it ends the running children.
    """
    if signals.shielded.is_set or not signals.can_be_handled():
        yield
        return
    presses: list[float] = []

    def put_off(number: int) -> None:
        if number == signal.SIGINT:
            presses.append(time.monotonic())
            if presses[-1] - presses[0] > _INSISTING_SECONDS:
                for child in list(_running):
                    _signal(child, signal.SIGTERM)

    with signals.handling(signals.STOP, put_off):
        signals.shielded.set()
        try:
            yield
        finally:
            signals.shielded.clear()


def _contents(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def exit_code(child: Child) -> int:
    """Wait for it. As in a shell, death by a signal is 128 plus its number."""
    code = child.wait()
    return code if code >= 0 else 128 - code


@contextmanager
def _starting(argv: Sequence[str], cwd: str | None) -> Iterator[None]:
    if trace:
        trace(argv, cwd)
    try:
        yield
    except FileNotFoundError as error:
        if cwd and error.filename == cwd:
            raise PolyError(f"the folder {cwd} is gone", "see: git poly doctor") from None
        raise NotFoundError(f"'{argv[0]}' is not installed", "install it, or fix PATH") from None


def attach(
    argv: Sequence[str],
    *,
    cwd: str | None = None,
    env: Env | None = None,
    inherit: Sequence[str] | None = None,
    on_start: Callable[[int], object] | None = None,
    feed: Callable[[IO[bytes]], object] | None = None,
) -> int:
    """Run a program on our terminal. Ctrl-C is left to it, and a request to end is passed on.

    `on_start` is given its process id, and `feed` its standard input.
    """
    sys.stdout.flush()
    with signals.handling((signal.SIGINT, signal.SIGQUIT), lambda _: None):
        with _starting(argv, cwd):
            stdin = subprocess.PIPE if feed else None
            child = subprocess.Popen(argv, cwd=cwd, env=environment(env, inherit), stdin=stdin)
        with signals.handling((signal.SIGTERM, signal.SIGHUP), child.send_signal):
            if on_start:
                on_start(child.pid)
            if feed and child.stdin:
                with suppress(BrokenPipeError), child.stdin:
                    feed(child.stdin)
            child.wait()
    return exit_code(child)


def replace(argv: Sequence[str], cwd: str | None = None, env: Env | None = None) -> NoReturn:
    """Become the program."""
    sys.stdout.flush()
    sys.stderr.flush()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    changes = dict(env or {})
    with _starting(argv, cwd):
        if cwd:
            os.chdir(cwd)
            changes.setdefault("PWD", cwd)
        os.execvpe(argv[0], list(argv), environment(changes))


def start(launch: Launch, changes: Env, *, output: IO[bytes], stdin: int | None = None) -> Child:
    """Start a program in a session of its own. The caller waits for it, or ends it.

    `changes` are made to the environment before the launch's own.
    """
    with _starting(launch.argv, launch.cwd):
        return subprocess.Popen(
            launch.argv,
            cwd=launch.cwd,
            env=environment({**changes, "PWD": launch.cwd, **launch.env}, launch.inherit),
            stdin=subprocess.DEVNULL if stdin is None else stdin,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )


def detach(argv: Sequence[str], cwd: str = "/", errors: IO[bytes] | None = None) -> Child:
    """Start a program that may outlive us."""
    with _starting(argv, cwd):
        return subprocess.Popen(
            argv,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors or subprocess.DEVNULL,
            start_new_session=True,
        )
