"""A seccomp filter that stops a sandbox from typing into the user's shell.

bwrap's --new-session would do that too, but it takes Ctrl-C and window resizes from the agent.
"""

import os
import struct
from typing import NamedTuple


class _Machine(NamedTuple):
    audit_architecture: int
    ioctl_number: int


MACHINES = {
    "x86_64": _Machine(audit_architecture=0xC000003E, ioctl_number=16),
    "aarch64": _Machine(audit_architecture=0xC00000B7, ioctl_number=29),
    "riscv64": _Machine(audit_architecture=0xC00000F3, ioctl_number=29),
}

# Instructions of classic BPF.
_LOAD = 0x20
_JUMP_IF_EQUAL = 0x15
_JUMP_IF_AT_LEAST = 0x35
_RETURN = 0x06

# Offsets in the kernel's struct seccomp_data.
_CALL_NUMBER = 0
_ARCHITECTURE = 4
_SECOND_ARGUMENT = 24

_FIRST_X32_CALL = 0x40000000  # the x32 ABI has other numbers for the same calls
_TIOCSTI = 0x5412
_TIOCLINUX = 0x541C
_ALLOW = 0x7FFF0000
_FAIL_WITH_EPERM = 0x00050001


def _instruction(code: int, value: int, *, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", code, skip_if_true, skip_if_false, value)


def terminal_filter() -> bytes:
    """Refuse the two ioctls that insert input, and every call that is made through another ABI."""
    machine = MACHINES[os.uname().machine]
    # Each jump lands on one of the last two instructions.
    program = [
        _instruction(_LOAD, _ARCHITECTURE),
        _instruction(_JUMP_IF_EQUAL, machine.audit_architecture, skip_if_false=7),
        _instruction(_LOAD, _CALL_NUMBER),
        _instruction(_JUMP_IF_AT_LEAST, _FIRST_X32_CALL, skip_if_true=5),
        _instruction(_JUMP_IF_EQUAL, machine.ioctl_number, skip_if_false=3),
        _instruction(_LOAD, _SECOND_ARGUMENT),
        _instruction(_JUMP_IF_EQUAL, _TIOCSTI, skip_if_true=2),
        _instruction(_JUMP_IF_EQUAL, _TIOCLINUX, skip_if_true=1),
        _instruction(_RETURN, _ALLOW),
        _instruction(_RETURN, _FAIL_WITH_EPERM),
    ]
    return b"".join(program)
