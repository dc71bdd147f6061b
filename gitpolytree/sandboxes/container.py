"""Docker and podman, which share one code path."""

import csv
import io
import os
import shutil
import sys

from gitpolytree import process, text
from gitpolytree.config.keys import Network, Sandbox
from gitpolytree.errors import NotFoundError, PolyError
from gitpolytree.process import Launch
from gitpolytree.sandboxes.base import (
    HAS_OS_SANDBOX,
    Cache,
    Mount,
    SandboxContents,
    split_environment,
)
from gitpolytree.sandboxes.network import NetworkPlan

_LABEL = "git-poly.set"
_SESSION_LABEL = "git-poly.session"
_FIRST_UNPRIVILEGED_PORT = 1024
_RESTRICT = ("--cap-drop=ALL", "--security-opt=no-new-privileges", "--security-opt=label=disable")


class Container:
    def __init__(self, engine: Sandbox) -> None:
        self._program = engine.value
        self._is_podman = engine is Sandbox.PODMAN
        self._rootless = False

    def check(self) -> None:
        if not shutil.which(self._program):
            raise NotFoundError(f"{self._program} is not installed", self._hint("install it"))

        if self._is_podman:
            result = process.run([self._program, "version"], timeout=60)
            self._rootless = os.getuid() != 0
        else:
            argv = [self._program, "info", "--format={{.SecurityOptions}}"]
            result = process.run(argv, timeout=60)
            self._rootless = "rootless" in result.text
        if result.code:
            message = f"{self._program} is not working:{text.tail(result.err, 3)}"
            raise PolyError(message, self._hint("start it"))

    def _hint(self, first_choice: str) -> str:
        other_engine = Sandbox.DOCKER if self._is_podman else Sandbox.PODMAN
        return f"{first_choice}, or use --sandbox {Sandbox.OS if HAS_OS_SANDBOX else other_engine}"

    def wrap(self, contents: SandboxContents, launch: Launch, *, terminal: bool) -> Launch:
        env = dict(launch.env)
        argv = [*self._run_args(contents.label), "--interactive"]
        if terminal:
            argv.append("--tty")
        argv += [f"--label={_SESSION_LABEL}={contents.session}"]
        argv += [f"--network=container:{contents.holder}"]
        if self._is_podman and self._rootless:
            argv.append(f"--userns=container:{contents.holder}")
        argv += [_mount_arg(mount) for mount in contents.ordered_mounts()]

        for cache in self._usable(contents.caches):
            if cache.home != cache.shared:
                argv.append(f"--tmpfs={cache.home}:mode=1777")
            argv.append(f"--volume={cache.shared}:{cache.shared}:O")
            env[cache.variable] = cache.home

        as_arguments, env = split_environment(env)
        argv += [f"--env={name}={value}" for name, value in as_arguments.items()]
        argv += [f"--env={name}" for name in (*(launch.inherit or ()), *env)]
        argv += [f"--workdir={launch.cwd}", "--entrypoint=", contents.image, *launch.argv]
        return Launch(argv, env, launch.cwd)

    def network_holder(
        self, plan: NetworkPlan, name: str, folder: str, argv: list[str]
    ) -> list[str]:
        """The command that runs our program in the container whose network the others join."""
        options = [f"--name={name}", f"--network={self._network(plan.network)}"]
        if self._is_podman and self._rootless:
            options.append("--userns=keep-id")
        if plan.network is Network.OPEN:
            options.append("--cap-add=NET_ADMIN")
        if any(port < _FIRST_UNPRIVILEGED_PORT for port in plan.local_ports):
            options.append("--sysctl=net.ipv4.ip_unprivileged_port_start=0")
        options += [_mount_arg(Mount(folder, writable=True)), f"--workdir={folder}"]
        return [*self._run_args(plan.label), *options, "--entrypoint=", plan.image, *argv]

    def run_as_root(self, container: str, script: str) -> None:
        argv = [self._program, "exec", "--user=0", container, "sh", "-c", script]
        result = process.run(argv, timeout=60)
        if result.code:
            raise PolyError(f"in the image: {result.err}")

    def _network(self, network: Network) -> str:
        """It is always named, because the engine's own default may be this machine's network."""
        if network is not Network.OPEN:
            return "none"
        if self._is_podman and sys.platform == "linux":
            return "slirp4netns:allow_host_loopback=false,enable_ipv6=false"
        return "bridge"

    def _run_args(self, label: str) -> list[str]:
        # We run as whichever user inside is the user outside, so that new files are theirs.
        is_root_inside = self._rootless and not self._is_podman
        user = "0:0" if is_root_inside else f"{os.getuid()}:{os.getgid()}"
        program = shutil.which(self._program) or self._program  # a launch may have another PATH
        argv = [program, "run", "--rm", f"--label={_LABEL}={label}", f"--user={user}"]
        if self._is_podman:
            argv.append("--http-proxy=false")
        return [*argv, *_RESTRICT]

    def _usable(self, caches: list[Cache]) -> list[Cache]:
        """Only podman on Linux has overlay mounts, and --volume cannot quote a path."""
        can_overlay = self._is_podman and sys.platform == "linux"
        if not can_overlay:
            return []
        return [cache for cache in caches if ":" not in cache.home and "," not in cache.home]

    def remove_all(self, label: str, *, dry_run: bool = False) -> list[str]:
        """Remove the containers of one set, with their volumes. Returns their ids."""
        return self._remove(f"{_LABEL}={label}", dry_run=dry_run)

    def remove_session(self, session: str) -> None:
        self._remove(f"{_SESSION_LABEL}={session}", dry_run=False)

    def _remove(self, label: str, *, dry_run: bool) -> list[str]:
        listing = [self._program, "ps", "--all", "--quiet", f"--filter=label={label}"]
        containers = process.run(listing, timeout=60).text.split()
        if containers and not dry_run:
            process.run([self._program, "kill", *containers], timeout=60)
            remove = [self._program, "rm", "--force", "--volumes"]
            process.run([*remove, *containers], timeout=120)
            # Podman keeps the network's container until those that share it have gone.
            if left := process.run(listing, timeout=60).text.split():
                process.run([*remove, *left], timeout=120)
        return containers


def _mount_arg(mount: Mount) -> str:
    """Both engines read the value as a line of CSV."""
    fields = ["type=bind", f"source={mount.source or mount.path}", f"target={mount.path}"]
    if not mount.writable:
        fields.append("readonly")
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(fields)
    return f"--mount={line.getvalue()}"
