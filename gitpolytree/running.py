"""Which other processes are using a folder. Linux says so in /proc, and macOS through lsof."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitpolytree import files, process, procfs

_SHELLS = ("ash", "bash", "csh", "dash", "fish", "ksh", "nu", "pwsh", "sh", "tcsh", "zsh")
_SHELL_OPTIONS_WITH_VALUE = ("--rcfile", "--init-file", "--init-command", "-C", "-o", "-O")
_TERMINALS = ("/dev/pts/", "/dev/tty")
_PIPE = "pipe:"


class RunningProcess(NamedTuple):
    pid: int
    argv: list[str]


class _Inspected(NamedTuple):
    pid: int
    parent: int
    argv: list[str]
    uses: dict[str, str]  # a path or a pipe, by "cwd", "exe" or the descriptor's number

    def pipes(self, *descriptors: str) -> set[str]:
        targets = (self.uses.get(descriptor, "") for descriptor in descriptors)
        return {target for target in targets if target.startswith(_PIPE)}


def inside(folders: Iterable[str]) -> list[RunningProcess]:
    """The processes whose current folder, program or an open file is in one of the folders.

    Left out are this command with its callers and its pipeline, and shells at their prompt.
    """
    real_folders = [os.path.realpath(folder) for folder in folders]
    everyone = _from_proc() if sys.platform == "linux" else _from_lsof()
    ours = _this_command(everyone)

    found = []
    for other in everyone.values():
        if other.pid in ours or _is_interactive_shell(other):
            continue
        if any(_uses(other, folder) for folder in real_folders):
            found.append(RunningProcess(other.pid, other.argv))
    return found


def _uses(other: _Inspected, folder: str) -> bool:
    return any(files.is_within(path, folder) for path in other.uses.values())


def _is_interactive_shell(other: _Inspected) -> bool:
    """Whatever such a shell is running is a process of its own, and is judged as one."""
    if not other.argv or os.path.basename(other.argv[0]).lstrip("-") not in _SHELLS:
        return False
    if not other.uses.get("0", "").startswith(_TERMINALS):
        return False
    for previous, word in zip(other.argv, other.argv[1:], strict=False):
        is_script = not word.startswith("-") and previous not in _SHELL_OPTIONS_WITH_VALUE
        if is_script:
            return False
    return True


def _this_command(everyone: dict[int, _Inspected]) -> set[int]:
    """Us, our ancestors, and the processes before and after us in a pipeline.

    The process group would say too much: a script's background jobs are in it too.
    """
    callers: dict[int, _Inspected] = {}
    pid = os.getpid()
    while pid in everyone and pid not in callers:
        callers[pid] = everyone[pid]
        pid = everyone[pid].parent

    start = list(callers.values())
    after = _along_pipes(everyone, start, near_end=("1", "2"), far_end=("0",))
    before = _along_pipes(everyone, start, near_end=("0",), far_end=("1",))
    return after | before


def _along_pipes(
    everyone: dict[int, _Inspected],
    start: Sequence[_Inspected],
    near_end: Sequence[str],
    far_end: Sequence[str],
) -> set[int]:
    """Follow pipes in one direction, from these descriptors to those of the next process."""
    reached = {each.pid for each in start}
    pending = list(start)
    while pending:
        pipes = pending.pop().pipes(*near_end)
        if not pipes:
            continue
        for other in everyone.values():
            if other.pid not in reached and pipes & other.pipes(*far_end):
                reached.add(other.pid)
                pending.append(other)
    return reached


def _from_proc() -> dict[int, _Inspected]:
    everyone = {}
    for pid in procfs.pids():
        if stat := procfs.stat(pid):
            with suppress(OSError):  # it has ended meanwhile
                argv = files.read_text(f"/proc/{pid}/cmdline").rstrip("\0").split("\0")
                everyone[pid] = _Inspected(pid, stat.parent, argv, _links(pid))
    return everyone


def _links(pid: int) -> dict[str, str]:
    """Empty for another user's process, which we may not look at."""
    links = ["cwd", "exe"]
    with suppress(OSError):
        links += [f"fd/{number}" for number in os.listdir(f"/proc/{pid}/fd")]

    uses = {}
    for link in links:
        with suppress(OSError):
            target = os.readlink(f"/proc/{pid}/{link}")
            if not target.endswith(" (deleted)"):
                uses[os.path.basename(link)] = target
    return uses


def _from_lsof() -> dict[int, _Inspected]:
    everyone = {}
    for line in process.run(["ps", "-A", "-o", "pid=,ppid=,args="], cwd="/").lines:
        pid, parent, *argv = line.split()
        everyone[int(pid)] = _Inspected(int(pid), int(parent), argv, {})

    lsof = shutil.which("lsof") or "/usr/sbin/lsof"
    listing = process.run([lsof, "-nPw", "-u", str(os.getuid()), "-F", "pfdn"], cwd="/")
    uses: dict[str, str] = {}
    descriptor = device = ""
    for line in listing.lines:
        field, value = line[:1], line[1:]
        if field == "p":
            uses = everyone[int(value)].uses if int(value) in everyone else {}
        elif field == "f":
            descriptor = value
        elif field == "d":
            device = value
        elif field == "n" and value.startswith("->"):
            # Each end of a pipe has an address, and names the other's. Both get the same name.
            uses[descriptor] = _PIPE + min(device, value.removeprefix("->"))
        elif field == "n":
            uses.setdefault(descriptor, value)
    return everyone
