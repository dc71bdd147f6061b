"""Stopping a change before each of its git calls and writes."""

import errno
import itertools
import os
import signal
import sys
import traceback

from gitpolytree.errors import PolyError

STEPS = {"subprocess.Popen", "os.rename", "os.remove", "os.rmdir", "os.symlink"}
FINISHED, STOPPED = 0, 1


def stop_at(number, how, change):
    """Run the change in a child that is killed, or whose disk fills, at that step."""

    def watch(event, args):
        writes = event == "open" and isinstance(args[2], int) and args[2] & os.O_EXCL
        if event in STEPS or writes:
            seen.append(event)
            if len(seen) > number and how == "kill":
                os.killpg(0, signal.SIGKILL)
            if len(seen) > number and writes:
                raise OSError(errno.ENOSPC, "No space left on device")

    seen = []
    if pid := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert code in (FINISHED, STOPPED, -signal.SIGKILL)
        return code != FINISHED
    code = 2
    try:
        os.setpgid(0, 0)
        sys.addaudithook(watch)
        change()
        code = FINISHED if len(seen) <= number else STOPPED
    except (PolyError, OSError):
        code = STOPPED
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def steps(how):
    """A sample, to keep CI short. With POLY_TEST_RUNS set, every step."""
    if "POLY_TEST_RUNS" in os.environ:
        return itertools.count()
    # A full disk only bites at the next write, so neighbouring steps mostly repeat each other.
    return itertools.count(0, 3 if how == "kill" else 7)
