"""The `os` sandbox on Linux."""

import os
import struct
from collections.abc import Iterable

from gitpolytree import files, process, text
from gitpolytree.errors import NotFoundError, PolyError
from gitpolytree.model import Launch
from gitpolytree.sandboxes.base import Box, through_socket

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# Not all of /etc, which has keys that root could read and git config that may hold tokens.
_ETC = """
alternatives ca-certificates ca-certificates.conf crypto-policies fonts gai.conf group host.conf
hosts inputrc ld.so.cache ld.so.conf ld.so.conf.d localtime locale.alias mime.types nsswitch.conf
os-release passwd pki/ca-trust pki/tls/certs pki/tls/cert.pem protocols resolv.conf services
ssl/cert.pem ssl/certs ssl/openssl.cnf terminfo timezone"""
# What is private below these needs a cover of its own; elsewhere, the box has nothing at all.
_NOT_ROOT = tuple(f"{path}/" for path in (*_SYSTEM, "/tmp", "/var/tmp"))
_ISOLATE = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL")
# By machine: its audit architecture, and the number of ioctl.
_IOCTL = {"x86_64": (0xC000003E, 16), "aarch64": (0xC00000B7, 29), "riscv64": (0xC00000F3, 29)}
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C


def _terminal_filter() -> bytes:
    """A seccomp program that stops the box from typing into the user's shell.

    bwrap's --new-session would too, but takes Ctrl-C and window resizes from the agent.
    """
    architecture, ioctl = _IOCTL[os.uname().machine]
    load, equals, at_least, answer = 0x20, 0x15, 0x35, 0x06
    program = [
        (load, 0, 0, 4),
        (equals, 0, 7, architecture),
        (load, 0, 0, 0),
        (at_least, 5, 0, 0x40000000),  # the x32 numbers for the same calls
        (equals, 0, 3, ioctl),
        (load, 0, 0, 24),
        (equals, 2, 0, _TIOCSTI),
        (equals, 1, 0, _TIOCLINUX),
        (answer, 0, 0, 0x7FFF0000),  # allow
        (answer, 0, 0, 0x00050001),  # EPERM
    ]
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in program)


def _system() -> list[str]:
    args = []
    for path in _SYSTEM:
        args += (
            ["--symlink", os.readlink(path), path]
            if os.path.islink(path)
            else ["--ro-bind-try", path, path]
        )
    return args


def _outermost(paths: Iterable[str]) -> list[str]:
    found = dict.fromkeys(paths)
    return [p for p in found if found.keys().isdisjoint(files.ancestors(os.path.dirname(p)))]


class Bubblewrap:
    def __init__(self) -> None:
        self._overlays = False

    def check(self) -> None:
        if not process.which("bwrap"):
            raise NotFoundError(
                "the os sandbox needs bubblewrap, which is not installed",
                "install the package bubblewrap",
            )
        if os.uname().machine not in _IOCTL:
            raise PolyError(
                f"the os sandbox does not support {os.uname().machine}", "use --sandbox podman"
            )
        probe = ["bwrap", *_ISOLATE, *_system(), "--proc", "/proc", "--dev", "/dev"]
        command = ["env", "--default-signal=INT", "true"]
        with files.temporary_folder() as empty:
            self._overlays = not process.run(
                [*probe, "--overlay-src", empty, "--tmp-overlay", "/tmp", *command]
            ).code
        if not self._overlays and (result := process.run([*probe, *command])).code:
            hint = "allow unprivileged user namespaces, or use --sandbox podman"
            raise PolyError(f"bubblewrap cannot make a sandbox here:{text.tail(result.err)}", hint)

    def wrap(self, box: Box, launch: Launch, terminal: bool) -> Launch:
        args = [*_ISOLATE, *(["--share-net"] if box.network == "open" else []), *_system()]
        args += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp"]
        for name in _ETC.split():
            args += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]
        hidden = _outermost(p for p in box.private if p.startswith(_NOT_ROOT))
        args += [word for path in hidden for word in ("--tmpfs", path)]
        for path in _outermost(box.programs):
            # Node finds a script's modules from where the script really is.
            link = os.path.islink(path)
            args += (
                ["--symlink", os.path.realpath(path), path] if link else ["--ro-bind", path, path]
            )
        env = {}
        for cache in box.caches if self._overlays else ():
            args += [
                "--tmpfs",
                cache.home,
                "--overlay-src",
                cache.shared,
                "--tmp-overlay",
                cache.shared,
            ]
            env[cache.variable] = cache.home
        for mount in box.ordered_mounts():
            args += [
                "--bind" if mount.writable else "--ro-bind",
                mount.source or mount.path,
                mount.path,
            ]
        for path in (*hidden, "/"):
            args += ["--remount-ro", path]
        seccomp = os.path.join(box.folder, "seccomp")
        if not os.path.exists(seccomp):
            files.write(seccomp, _terminal_filter())
        inner = through_socket(
            box, launch._replace(argv=["env", "--default-signal=INT,QUIT", *launch.argv])
        )
        # Ctrl-C is for the agent: bwrap would die of it, and take the box along.
        outer = [
            "sh",
            "-c",
            """trap '' INT QUIT; exec "$@" 9<"$0\"""",
            seccomp,
            process.which("bwrap") or "bwrap",
        ]
        argv = [*outer, *args, "--seccomp", "9", "--chdir", launch.cwd, "--", *inner.argv]
        return Launch(argv, {**env, **inner.env}, launch.cwd, (*(launch.inherit or ()), "PATH"))
