"""Whether a finished install may stand in for later ones."""

import os
import re
import stat
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from os.path import basename, dirname, join

from gitpolytree import files
from gitpolytree.provision.reuse.doubt import DoubtError
from gitpolytree.provision.reuse.project import MANIFEST, MODULES, NodeProject, read_object, table
from gitpolytree.provision.reuse.toolchain import Toolchain
from gitpolytree.provision.reuse.trees import Item
from gitpolytree.sets.stored import Json

# An install script can read the project's source or write anywhere, and we cannot see that it did.
# The scripts of these packages only print, or choose a binary within node_modules.
_SELF_CONTAINED = frozenset(
    [
        "@parcel/watcher",
        "@swc/core",
        "bufferutil",
        "core-js",
        "core-js-pure",
        "es5-ext",
        "esbuild",
        "fsevents",
        "msgpackr-extract",
        "protobufjs",
        "sharp",
        "unrs-resolver",
        "utf-8-validate",
        "vue-demi",
    ]
)
_INSTALL_SCRIPTS = ("preinstall", "install", "postinstall")
_PACKAGE_MANIFEST = re.compile(rf"(?:.*/)?{MODULES}/((?:@[^/]+/)?[^/.@][^/]*)/package\.json")
_EXACT_VERSION = re.compile(r"\d+\.\d+\.\d+(?:-[\w.-]+)?")
# Packages do not all call a processor what node calls it: there is turbo-linux-64, for one.
_PROCESSOR_NAMES = {"x64": "x64|64|amd64|x86_64", "arm64": "arm64|aarch64"}
_LOOK_SECONDS = 0.01


@contextmanager
def watching_marker(project: NodeProject) -> Iterator[list[int]]:
    """Gives a list that holds, afterwards, the time at which the tool first wrote its marker.

    A later look would not do, as one of the project's scripts may run the tool again.
    """
    times: list[int] = []
    has_ended = threading.Event()

    def look() -> None:
        with suppress(OSError):
            facts = os.stat(project.marker)
            if facts.st_size and not times:
                times.append(facts.st_ctime_ns)

    def watch() -> None:
        while not times and not has_ended.wait(_LOOK_SECONDS):
            look()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield times
    finally:
        has_ended.set()
        watcher.join()
        look()


def check_untouched(project: NodeProject, items: Sequence[Item], marked: int) -> None:
    """Nothing may have changed since the marker, be it by the project's scripts or by a person."""
    if marked % 1_000_000_000 == 0:
        raise DoubtError("the file system's times are too coarse")
    written_with_the_marker = (project.marker, dirname(project.marker))
    for item in items:
        path = join(project.folder, item.path)
        changed = os.lstat(path).st_ctime_ns
        # The clock moves in ticks, and a quick script could write in the same one.
        is_the_tools = path in written_with_the_marker or _is_last_touch(item, marked)
        if changed > marked or (changed == marked and project.has_lifecycle and not is_the_tools):
            raise DoubtError(f"{item.path} changed after the dependencies were in place")


def _is_last_touch(item: Item, marked: int) -> bool:
    """Just before its marker, Yarn links the programs, and sets the modes and times of files."""
    if item.target is not None:
        return basename(dirname(item.path)) == ".bin"
    if stat.S_ISDIR(item.mode):
        return basename(item.path) == ".bin"
    return item.modified < marked


def check_no_folder_is_missing(project: NodeProject, folders: Sequence[str]) -> None:
    """A workspace's node_modules that was deleted whole leaves no changed time for us to see."""
    marker = read_object(project.marker)
    if project.tool == "yarn":
        filled = set(map(str, marker.get("modulesFolders") or []))
    else:
        parts = (place.partition(f"{MODULES}/") for place in table(marker, "packages"))
        filled = {package + MODULES for package, separator, _ in parts if separator}
    if missing := filled - set(folders):
        raise DoubtError(f"{min(missing)} was installed, but is gone")


def check_contents(project: NodeProject, toolchain: Toolchain, items: Sequence[Item]) -> None:
    packages = {}
    for item in items:
        if item.target is not None:
            _check_link(project, item.path, item.target)
        elif basename(item.path) == MANIFEST and (match := _PACKAGE_MANIFEST.fullmatch(item.path)):
            packages[dirname(item.path)] = match[1]

    own = [read_object(join(project.folder, each, MANIFEST)) for each in ("", *project.packages)]
    optional = {wanted for manifest in own for wanted in _optional_packages(manifest)}
    versions = defaultdict(set)
    for place, name in packages.items():
        manifest = read_object(join(project.folder, place, MANIFEST))
        has_script = any(each in table(manifest, "scripts") for each in _INSTALL_SCRIPTS)
        is_compiled = os.path.exists(join(project.folder, place, "binding.gyp"))
        if (has_script or is_compiled) and toolchain.runs_scripts and name not in _SELF_CONTAINED:
            raise DoubtError(f"{name} has an install script")
        optional |= _optional_packages(manifest)
        versions[name].add(str(manifest.get("version")))

    # An install succeeds even if an optional package fails, and the next one may do better.
    for name, version in sorted(optional):
        is_exact = _EXACT_VERSION.fullmatch(version)
        is_there = version in versions.get(name, ()) if is_exact else name in versions
        if not is_there and _is_needed_here(name, toolchain):
            raise DoubtError(f"the optional package {name} is missing")

    if project.tool == "yarn":
        _check_all_was_locked(project)


def _optional_packages(manifest: Json) -> set[tuple[str, str]]:
    wanted = table(manifest, "optionalDependencies")
    return {(name, str(version)) for name, version in wanted.items()}


def _check_link(project: NodeProject, path: str, target: str) -> None:
    reached = os.path.normpath(join(project.folder, dirname(path), target))
    if os.path.isabs(target) or not files.is_within(reached, project.worktree):
        raise DoubtError(f"{path} is a link that would not hold in another worktree")


def _is_needed_here(name: str, toolchain: Toolchain) -> bool:
    """Packages for one platform are named after it. Any other is taken to be for all."""
    if name == "fsevents":
        return toolchain.platform.startswith("darwin")
    if not re.search(r"linux|darwin|win32|windows|android|bsd|wasm|sunos|aix|openharmony", name):
        return True
    libc = "gnu|glibc" if toolchain.libc else "musl"
    system, _, processor = toolchain.platform.partition("-")
    processors = _PROCESSOR_NAMES.get(processor, processor)
    return bool(re.search(rf"[-/]{system}-({processors})(-({libc}))?$", name))


def _check_all_was_locked(project: NodeProject) -> None:
    """Even when frozen, Yarn takes the newest version of what only a workspace has added."""
    locked = set()
    for line in files.read_text(join(project.folder, "yarn.lock")).splitlines():
        if line.endswith(":") and not line.startswith(" "):
            locked |= {pattern.strip('"') for pattern in line[:-1].split(", ")}
    for pattern, source in table(read_object(project.marker), "lockfileEntries").items():
        if source and pattern not in locked:
            raise DoubtError(f"{pattern} is not in yarn.lock")
