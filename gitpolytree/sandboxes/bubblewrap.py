"""The `os` sandbox, which is bubblewrap."""

import os
import shutil
from collections.abc import Iterable

from gitpolytree import files, process, temporary, text
from gitpolytree.errors import NotFoundError, PolyError
from gitpolytree.process import Launch
from gitpolytree.sandboxes import seccomp
from gitpolytree.sandboxes.base import SandboxContents, split_environment

_ISOLATE = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_TEMPORARY = ("/tmp", "/var/tmp")

# Not all of /etc, which has keys that root could read and git config that may hold tokens.
_ETC = """
alternatives ca-certificates ca-certificates.conf crypto-policies fonts gai.conf group host.conf
hosts inputrc ld.so.cache ld.so.conf ld.so.conf.d localtime locale.alias mime.types nsswitch.conf
os-release passwd pki/ca-trust pki/tls/certs pki/tls/cert.pem protocols resolv.conf services
ssl/cert.pem ssl/certs ssl/openssl.cnf terminfo timezone"""

# Ctrl-C is for the agent. bwrap would die of it and take the agent along, so it is started with
# the signal ignored, and the agent gets the signal back. $0 is the seccomp file.
_OUTSIDE = 'trap \'\' INT QUIT; exec "$@" 9<"$0"'
_INSIDE = ("env", "--default-signal=INT,QUIT")


class Bubblewrap:
    def __init__(self) -> None:
        self._has_overlays = False  # they came with bubblewrap 0.11

    def check(self) -> None:
        if not shutil.which("bwrap"):
            message = "the os sandbox needs bubblewrap, which is not installed"
            raise NotFoundError(message, "install the package bubblewrap")
        machine = os.uname().machine
        if machine not in seccomp.MACHINES:
            raise PolyError(f"the os sandbox does not support {machine}", "use --sandbox podman")

        with temporary.folder() as empty:
            self._has_overlays = _probe("--overlay-src", empty, "--tmp-overlay", "/tmp").code == 0
        if self._has_overlays:
            return
        result = _probe()
        if result.code:
            hint = "allow unprivileged user namespaces, or use --sandbox podman"
            raise PolyError(f"bubblewrap cannot make a sandbox here:{text.tail(result.err)}", hint)

    def wrap(self, contents: SandboxContents, launch: Launch, *, terminal: bool) -> Launch:
        # The order matters, as each mount covers what was at its path before.
        args = [*_ISOLATE, "--share-net", *_system_args()]
        for path in _TEMPORARY:
            args += ["--tmpfs", path]
        for name in _ETC.split():
            args += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]

        covered = _outermost(path for path in contents.hidden if _needs_a_cover(path))
        for path in covered:
            args += ["--tmpfs", path]

        env = {}
        if self._has_overlays:
            for cache in contents.caches:
                args += ["--tmpfs", cache.home]
                args += ["--overlay-src", cache.shared, "--tmp-overlay", cache.shared]
                env[cache.variable] = cache.home
        args += _program_args(contents.programs)  # cargo and pnpm are in their caches' folders

        for mount in contents.ordered_mounts():
            flag = "--bind" if mount.writable else "--ro-bind"
            args += [flag, mount.source or mount.path, mount.path]
        for path in (*covered, "/"):
            args += ["--remount-ro", path]
        as_arguments, env = split_environment({**env, **launch.env})
        for name, value in as_arguments.items():
            args += ["--setenv", name, value]
        args += ["--seccomp", "9", "--chdir", launch.cwd]

        if not os.path.exists(contents.seccomp_file):
            files.write(contents.seccomp_file, seccomp.terminal_filter())
        # The network that bubblewrap shares is the set's, because nsenter has gone there first.
        enter = [_found("nsenter"), "--target", contents.holder, "--user", "--net"]
        enter += ["--preserve-credentials", _found("bwrap"), *args, "--", *_INSIDE]
        return Launch(
            argv=["/bin/sh", "-c", _OUTSIDE, contents.seccomp_file, *enter, *launch.argv],
            env=env,
            cwd=launch.cwd,
            inherit=(*(launch.inherit or ()), "PATH"),
        )


def _found(program: str) -> str:
    """The launch may have another PATH than ours."""
    return shutil.which(program) or program


def network_holder(folder: str, argv: list[str]) -> list[str]:
    """The command that runs a program of ours in a new network, which has only a loopback."""
    options = ["--unshare-user", "--unshare-net", "--dev-bind", "/", "/", "--chdir", folder]
    options += ["--cap-drop", "ALL", "--cap-add", "CAP_NET_BIND_SERVICE"]
    return ["bwrap", *options, "--cap-add", "CAP_NET_ADMIN", *argv]


def _probe(*args: str) -> process.Completed:
    return process.run(["bwrap", *_ISOLATE, *_system_args(), *args, *_INSIDE, "true"])


def _system_args() -> list[str]:
    args = []
    for path in _SYSTEM:
        if os.path.islink(path):
            args += ["--symlink", os.readlink(path), path]
        else:
            args += ["--ro-bind-try", path, path]
    return [*args, "--proc", "/proc", "--dev", "/dev"]


def _program_args(paths: list[str]) -> list[str]:
    args = []
    for path in _outermost(paths):
        # A link stays a link, because Node finds a script's modules from where it really is.
        if os.path.islink(path):
            args += ["--symlink", os.path.realpath(path), path]
        else:
            args += ["--ro-bind", path, path]
    return args


def _needs_a_cover(path: str) -> bool:
    """Outside these folders, the sandbox has nothing to read and nowhere to write."""
    return any(path.startswith(f"{folder}/") for folder in (*_SYSTEM, *_TEMPORARY))


def _outermost(paths: Iterable[str]) -> list[str]:
    """The paths that are not inside another of them."""
    unique = dict.fromkeys(paths)
    outermost = []
    for path in unique:
        if not any(above in unique for above in files.ancestors(os.path.dirname(path))):
            outermost.append(path)
    return outermost
