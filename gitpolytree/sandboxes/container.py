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
from gitpolytree.sandboxes import proxy
from gitpolytree.sandboxes.base import HAS_OS_SANDBOX, Cache, Contents, Mount

_LABEL = "git-poly.set"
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

    def wrap(self, contents: Contents, launch: Launch, *, terminal: bool) -> Launch:
        launch = proxy.routed_through(contents.proxy_socket, launch)
        env = dict(launch.env)

        argv = [self._program, "run", "--rm", "--interactive"]
        if terminal:
            argv.append("--tty")
        argv += [f"--label={_LABEL}={contents.label}", *_RESTRICT, *self._user_args()]
        if self._is_podman:
            argv.append("--http-proxy=false")
        if contents.network is not Network.OPEN:
            argv.append("--network=none")
        argv += [_mount_arg(mount) for mount in contents.ordered_mounts()]

        for cache in self._usable(contents.caches):
            if cache.home != cache.shared:
                argv.append(f"--tmpfs={cache.home}:mode=1777")
            argv.append(f"--volume={cache.shared}:{cache.shared}:O")
            env[cache.variable] = cache.home

        # The engine needs the user's own HOME. The other values are handed over in the
        # environment, because other users can read a command line.
        argv.append(f"--env=HOME={env.pop('HOME')}")
        argv += [f"--env={name}" for name in (*(launch.inherit or ()), *env)]
        argv += [f"--workdir={launch.cwd}", "--entrypoint=", contents.image, *launch.argv]
        return Launch(argv, env, launch.cwd)

    def _user_args(self) -> list[str]:
        """Run as whichever user inside is the user outside, so that new files are theirs."""
        own_ids = f"--user={os.getuid()}:{os.getgid()}"
        if not self._rootless:
            return [own_ids]
        if self._is_podman:
            return ["--userns=keep-id", own_ids]
        return ["--user=0:0"]

    def _usable(self, caches: list[Cache]) -> list[Cache]:
        """Only podman on Linux has overlay mounts, and --volume cannot quote a path."""
        can_overlay = self._is_podman and sys.platform == "linux"
        if not can_overlay:
            return []
        return [cache for cache in caches if ":" not in cache.home and "," not in cache.home]

    def remove_all(self, label: str, *, dry_run: bool = False) -> list[str]:
        """Remove the containers of one set, with their volumes. Returns their ids."""
        listing = [self._program, "ps", "--all", "--quiet", f"--filter=label={_LABEL}={label}"]
        containers = process.run(listing, timeout=60).text.split()
        if containers and not dry_run:
            process.run([self._program, "kill", *containers], timeout=60)
            process.run([self._program, "rm", "--force", "--volumes", *containers], timeout=120)
        return containers


def _mount_arg(mount: Mount) -> str:
    """Both engines read the value as a line of CSV."""
    fields = ["type=bind", f"source={mount.source or mount.path}", f"target={mount.path}"]
    if not mount.writable:
        fields.append("readonly")
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(fields)
    return f"--mount={line.getvalue()}"
