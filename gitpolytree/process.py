"""Starting and stopping child processes."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import IO, NamedTuple, NoReturn

from gitpolytree.errors import InterruptError, NotFoundError, PolyError

Env = Mapping[str, str | None]
Child = subprocess.Popen[bytes]
SELF = (sys.executable, "-P", "-m", "gitpolytree")
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

trace: Callable[[Sequence[str], str | None], None] | None = None
stopping = threading.Event()
_children: dict[Child, bool] = {}


class Result(NamedTuple):
    code: int
    out: bytes
    err: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.out).removesuffix("\n")

    @property
    def fields(self) -> list[str]:
        """Output whose items each end in NUL."""
        return os.fsdecode(self.out).split("\0")[:-1]


class TimedOutError(PolyError):
    pass


def which(program: str, path: str | None = None) -> str | None:
    folders = [""] if "/" in program else os.get_exec_path({"PATH": path} if path else None)
    for folder in folders:
        candidate = os.path.join(folder, program)
        if os.access(candidate, os.X_OK) and os.path.isfile(candidate):
            return os.path.abspath(candidate)
    return None


def scratch_file() -> IO[bytes]:
    """Output goes to files, not pipes, so that a daemon left behind cannot keep us waiting."""
    if hasattr(os, "memfd_create"):  # not on macOS, nor in conda's and uv's builds for Linux
        return open(os.memfd_create("git-poly"), "w+b", buffering=0)
    import tempfile

    # In memory where possible, so that we can still undo things when the disk is full.
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    return tempfile.TemporaryFile(buffering=0, dir=memory)


def environment(changes: Env | None, inherit: Sequence[str] | None = None) -> dict[str, str]:
    """Our environment, or only its `inherit` names, with changes. None removes a variable."""
    kept = {k: v for k, v in os.environ.items() if inherit is None or k in inherit}
    return {k: v for k, v in {**kept, **(changes or {})}.items() if v is not None}


def run(
    argv: Sequence[str],
    *,
    cwd: str | None = None,
    env: Env | None = None,
    inherit: Sequence[str] | None = None,
    stdin: bytes | IO[bytes] = b"",
    stdout: IO[bytes] | None = None,
    merge: bool = False,
    session: bool = False,
    timeout: float | None = None,
    umask: int = -1,
) -> Result:
    """Run to the end. With `session` it has no terminal, and all it starts is stopped with it."""
    if stopping.is_set():
        raise InterruptError("interrupted")
    with ExitStack() as files:
        out = stdout or files.enter_context(scratch_file())
        err = out if merge else files.enter_context(scratch_file())
        if isinstance(stdin, bytes) and stdin:
            data, stdin = stdin, files.enter_context(scratch_file())
            stdin.write(data)
            stdin.seek(0)
        with _starting(argv, cwd):
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=environment(env, inherit) if env or inherit is not None else None,
                stdin=subprocess.DEVNULL if isinstance(stdin, bytes) else stdin,
                stdout=out,
                stderr=err,
                start_new_session=session,
                umask=umask,
            )
        _wait(child, session, timeout)
        errors = "" if merge else _contents(err).decode(errors="replace").strip()
        return Result(_exit_code(child), b"" if stdout else _contents(out), errors)


def _wait(child: Child, session: bool, timeout: float | None) -> None:
    _children[child] = session
    try:
        if not stopping.is_set():
            child.wait(timeout)
    except subprocess.TimeoutExpired:
        raise TimedOutError(f"timed out after {timeout:g} s") from None
    finally:
        del _children[child]
        if child.returncode is None:
            end(child, session)
    if stopping.is_set():
        raise InterruptError("interrupted")


def _signal(child: Child, session: bool, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        (os.killpg if session else os.kill)(child.pid, number)


def end(child: Child, session: bool) -> None:
    _signal(child, session, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        child.wait(2)
    if session or child.returncode is None:
        _signal(child, session, signal.SIGKILL)
    child.wait()


def stop_children(force: bool = False) -> None:
    stopping.set()
    for child, session in list(_children.items()):
        _signal(child, session, signal.SIGKILL if force else signal.SIGTERM)


def _contents(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def _exit_code(child: Child) -> int:
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


@contextmanager
def _starting(argv: Sequence[str], cwd: str | None) -> Iterator[None]:
    if trace:
        trace(argv, cwd)
    try:
        yield
    except FileNotFoundError as error:
        if cwd and error.filename == cwd:
            raise PolyError(f"the folder {cwd} is gone", "see: git poly doctor") from None
        raise NotFoundError(f"'{argv[0]}' is not installed", "install it, or mend PATH") from None


@contextmanager
def handling(numbers: Sequence[int], handler: Callable[[int], object]) -> Iterator[None]:
    """Handle signals for a while. Unlike ignoring them, children do not inherit this."""
    if threading.current_thread() is not threading.main_thread():
        numbers = ()
    previous = [(n, signal.signal(n, lambda number, _: handler(number))) for n in numbers]
    try:
        yield
    finally:
        for number, old in previous:
            signal.signal(number, old)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For undoing and committing, which a second Ctrl-C must not cut short."""
    with handling(STOP_SIGNALS, lambda _: None):
        yield


def attach(
    argv: Sequence[str],
    *,
    cwd: str | None = None,
    env: Env | None = None,
    inherit: Sequence[str] | None = None,
    started: Callable[[int], object] | None = None,
    feed: Callable[[IO[bytes]], object] | None = None,
) -> int:
    """Run on our terminal. Ctrl-C is the child's; a request to terminate is passed on."""
    sys.stdout.flush()
    with handling((signal.SIGINT, signal.SIGQUIT), lambda _: None):
        with _starting(argv, cwd):
            stdin = subprocess.PIPE if feed else None
            child = subprocess.Popen(argv, cwd=cwd, env=environment(env, inherit), stdin=stdin)
        with handling((signal.SIGTERM, signal.SIGHUP), child.send_signal):
            if started:
                started(child.pid)
            if feed and child.stdin:
                with suppress(BrokenPipeError), child.stdin:
                    feed(child.stdin)
            child.wait()
    return _exit_code(child)


def replace(argv: Sequence[str], cwd: str | None = None, env: Env | None = None) -> NoReturn:
    sys.stdout.flush()
    sys.stderr.flush()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with _starting(argv, cwd):
        if cwd:
            os.chdir(cwd)
        os.execvpe(argv[0], list(argv), environment({"PWD": cwd, **(env or {})} if cwd else env))


def detach(argv: Sequence[str], cwd: str = "/", errors: IO[bytes] | None = None) -> Child:
    """Start a program that may outlive us."""
    null = subprocess.DEVNULL
    with _starting(argv, cwd):
        return subprocess.Popen(
            argv, cwd=cwd, stdin=null, stdout=null, stderr=errors or null, start_new_session=True
        )


def early_result(argv: Sequence[str], cwd: str) -> Result:
    """Detach a program. If it is still running after a moment, that counts as success."""
    with scratch_file() as errors:
        try:
            code = detach(argv, cwd, errors).wait(0.4)
        except subprocess.TimeoutExpired:
            code = 0
        return Result(code, b"", _contents(errors).decode(errors="replace"))


@cache
def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
