"""Docker and podman, which share one code path."""

import csv
import io
import os
import sys

from gitpolytree import files, process, text
from gitpolytree.config.settings import Config, xdg
from gitpolytree.errors import NotFoundError, PolyError, RefusedError
from gitpolytree.events import Events
from gitpolytree.model import Launch
from gitpolytree.sandboxes.base import Box, Mount, through_socket

DEFAULT_TEMPLATE = os.path.join(os.path.dirname(__file__), "template")
_RECIPES = ("Containerfile", "Dockerfile")
_LABEL = "git-poly.set"


def template_folder(name: str) -> str:
    return os.path.join(xdg("CONFIG", ".config"), "git-poly", "templates", name)


def template(config: Config) -> tuple[str, str]:
    """The chosen template's folder, and the recipe in it."""
    name = config.get("template")
    folder = os.path.realpath(template_folder(name) if name else DEFAULT_TEMPLATE)
    recipe = next((path for r in _RECIPES if os.path.isfile(path := os.path.join(folder, r))), None)
    if not recipe:
        hint = f"make it: {text.command('setup', '--template', os.path.basename(name))}"
        raise NotFoundError(f"the template {files.shorten(folder)} has no Containerfile", hint)
    return folder, recipe


def _mount(mount: Mount) -> str:
    fields = ["type=bind", f"source={mount.source or mount.path}", f"target={mount.path}"]
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(fields + ([] if mount.writable else ["readonly"]))
    return f"--mount={line.getvalue()}"


class Container:
    def __init__(self, engine: str) -> None:
        self.engine = engine
        self._rootless = False

    def check(self) -> None:
        if not process.which(self.engine):
            raise NotFoundError(
                f"{self.engine} is not installed", "install it, or use --sandbox os"
            )
        docker = self.engine == "docker"
        result = process.run(
            [self.engine, *(["info", "--format={{.SecurityOptions}}"] if docker else ["version"])],
            timeout=60,
        )
        if result.code:
            raise PolyError(
                f"{self.engine} is not working:{text.tail(result.err, 3)}",
                "start it, or use --sandbox os",
            )
        self._rootless = "rootless" in result.text if docker else os.getuid() != 0

    def image(
        self, config: Config, off_limits: list[str], events: Events, build: bool = True
    ) -> str:
        """Built only when the template's content is new."""
        if ready := config.get("image"):
            return ready
        folder, recipe = template(config)
        if folder != os.path.realpath(DEFAULT_TEMPLATE) and any(
            files.is_within(folder, p) for p in off_limits
        ):
            hint = f"keep it outside: {text.command('setup', '--template', 'NAME')}"
            raise RefusedError(
                f"the template {files.shorten(folder)} is inside a repo or a set, "
                "where an agent could edit it",
                hint,
            )
        contents = sorted(
            (path, entry.path) for path, entry in files.walk(folder) if entry.is_file()
        )
        parts = [part for path, full in contents for part in (path, files.read_bytes(full) or b"")]
        tag = f"localhost/git-poly:{files.digest(*parts)[:16]}"
        if build and process.run([self.engine, "image", "inspect", tag]).code:
            events.note(
                f"building the image from {files.shorten(folder)}; "
                "this happens only when it changes"
            )
            with events.step(self.engine, "building the image"):
                result = process.run(
                    [self.engine, "build", "-t", tag, "-f", recipe, folder], merge=True
                )
            if result.code:
                raise PolyError(
                    f"the image did not build:{text.tail(result.text)}",
                    f"mend {recipe}, or set poly.image",
                )
        return tag

    def wrap(self, box: Box, launch: Launch, terminal: bool) -> Launch:
        if box.proxy and sys.platform != "linux":
            raise PolyError(
                "poly.network=allow works with containers only on Linux", "use --sandbox os"
            )
        podman = self.engine == "podman"
        args = [
            "run",
            "--rm",
            "--interactive",
            *(["--tty"] if terminal else []),
            f"--label={_LABEL}={box.label}",
        ]
        args += [
            "--cap-drop=ALL",
            "--security-opt=no-new-privileges",
            "--security-opt=label=disable",
        ]
        # Whichever user inside is the user outside, so that the files it makes are theirs.
        if not self._rootless:
            args.append(f"--user={os.getuid()}:{os.getgid()}")
        else:
            args += (
                ["--userns=keep-id", f"--user={os.getuid()}:{os.getgid()}"]
                if podman
                else ["--user=0:0"]
            )
        args += ["--http-proxy=false"] if podman else []
        args += [] if box.network == "open" else ["--network=none"]
        args += map(_mount, box.ordered_mounts())
        launch = through_socket(box, launch)
        env = dict(launch.env)
        for cache in box.caches if podman and sys.platform == "linux" else ():
            if not {":", ","} & set(cache.home):
                args += [f"--tmpfs={cache.home}:mode=1777"] if cache.home != cache.shared else []
                args.append(f"--volume={cache.shared}:{cache.shared}:O")
                env[cache.variable] = cache.home
        # Values stay out of the command line, where other users could read them.
        args.append(f"--env=HOME={env.pop('HOME')}")
        args += [f"--env={name}" for name in (*(launch.inherit or ()), *env)]
        argv = [
            self.engine,
            *args,
            f"--workdir={launch.cwd}",
            "--entrypoint=",
            box.image,
            *launch.argv,
        ]
        return Launch(argv, env, launch.cwd)

    def remove_all(self, label: str) -> None:
        found = process.run(
            [self.engine, "ps", "--all", "--quiet", f"--filter=label={_LABEL}={label}"], timeout=60
        )
        if containers := found.text.split():
            process.run([self.engine, "kill", *containers], timeout=60)
            process.run([self.engine, "rm", "--force", "--volumes", *containers], timeout=120)
