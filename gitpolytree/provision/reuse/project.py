"""What an npm or Yarn install reads from the project, and whether that is all that it reads."""

import glob
import json
import os
import re
import stat
from os.path import dirname, join, normpath
from typing import NamedTuple

from gitpolytree import files, hashing
from gitpolytree.provision.installers import Installer
from gitpolytree.provision.reuse.doubt import DoubtError
from gitpolytree.sets.stored import Json

MODULES = "node_modules"
MANIFEST = "package.json"

# The project's own scripts that an install runs once the dependencies are in place, in order.
LIFECYCLE = ("install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare")
# Each tool writes this file when the dependencies are in place, and before those scripts.
MARKERS = {"npm": ".package-lock.json", "yarn": ".yarn-integrity"}

_OTHER_INPUTS = ("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", ".npmrc", ".yarnclean")
_DEPENDENCY_FIELDS = ("dependencies", "devDependencies", "optionalDependencies", "resolutions")
_LOCAL_PREFIXES = ("file:", "link:", "./", "../", "/", "~/")
_LOCAL_IN_YARN_LOCK = re.compile(r'(?:@|resolved ")((?:file:|link:|\.\.?/|/)[^",\n]*?)"?[:,#\n]')


class NodeProject(NamedTuple):
    tool: str
    folder: str
    worktree: str
    packages: list[str]  # its workspaces and linked folders, from `folder`
    scripts: dict[str, str]
    inputs: dict[str, str]  # a digest or a mode for each file that decides the result

    @property
    def module_folders(self) -> list[str]:
        """Those that an install may fill. The top one comes last."""
        return [*(join(package, MODULES) for package in self.packages), MODULES]

    @property
    def marker(self) -> str:
        return join(self.folder, MODULES, MARKERS[self.tool])

    @property
    def has_lifecycle(self) -> bool:
        return any(name in self.scripts for name in LIFECYCLE)


def read(worktree: str, folder: str, installer: Installer) -> NodeProject:
    manifest = read_object(join(folder, MANIFEST))
    scripts = table(manifest, "scripts")
    if "preinstall" in scripts or os.path.exists(join(folder, "binding.gyp")):
        raise DoubtError("the project has a preinstall script or a binding.gyp")

    packages = _workspaces(folder, manifest)
    lockfile = join(folder, installer.lockfile)
    if installer.tool == "npm":
        linked, archives = _local_in_npm_lock(lockfile)
        packages |= linked
    else:
        archives = _local_for_yarn(folder, packages, lockfile)

    inputs = {name: _digest(join(folder, name)) for name in (MANIFEST, *_OTHER_INPUTS)}
    for path in (*packages, *archives):
        if not files.stays_within(join(folder, path), worktree):
            raise DoubtError(f"{path} is outside the worktree")
    for path in archives:
        if not os.path.isfile(join(folder, path)):
            raise DoubtError(f"the install takes source files from {path}")
        inputs[path] = _digest(join(folder, path))
    for package in packages:
        inputs |= _inputs_of_package(folder, package)
    # A manifest further up can make this folder one of its own workspaces.
    for height, above in enumerate(files.ancestors(dirname(folder)), 1):
        if digest := _digest(join(above, MANIFEST)):
            inputs["../" * height + MANIFEST] = digest
    return NodeProject(installer.tool, folder, worktree, sorted(packages), scripts, inputs)


def read_object(path: str) -> Json:
    try:
        content = json.loads(files.read_bytes(path) or b"")
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise DoubtError(f"cannot read {path}")
    return content


def table(manifest: Json, field: str) -> Json:
    value = manifest.get(field)
    return value if isinstance(value, dict) else {}


def _digest(path: str) -> str:
    return hashing.digest(files.read_bytes(path) or b"") if os.path.isfile(path) else ""


def _workspaces(folder: str, manifest: Json) -> set[str]:
    """Patterns that exclude are passed over, as one folder too many does no harm."""
    declared = manifest.get("workspaces") or []
    if isinstance(declared, dict):
        declared = declared.get("packages") or []
    if not isinstance(declared, list):
        raise DoubtError("cannot read the workspaces")

    found = set()
    for pattern in map(str, declared):
        if re.search(r"[{(\\]|\[\^|^!!", pattern):
            raise DoubtError(f"cannot tell which workspaces {pattern} names")
        if not pattern.startswith("!"):
            matches = glob.glob(join(pattern, MANIFEST), root_dir=folder, recursive=True)
            found |= {normpath(dirname(path)) for path in matches}
    return {path for path in found if path != "." and MODULES not in path.split("/")}


def _local_in_npm_lock(lockfile: str) -> tuple[set[str], set[str]]:
    """The folders that are linked to, and the paths that are unpacked or copied."""
    entries = table(read_object(lockfile), "packages")
    if not entries:
        raise DoubtError("the lockfile is from before npm 7")
    linked, archives = set(), set()
    for place in entries:
        resolved = str(table(entries, place).get("resolved", ""))
        if place and MODULES not in place.split("/"):
            linked.add(normpath(place))
        elif resolved.startswith("file:"):
            archives.add(resolved.removeprefix("file:"))
    return linked, archives


def _local_for_yarn(folder: str, packages: set[str], lockfile: str) -> set[str]:
    """The paths that are unpacked, copied or linked to, other than workspaces."""
    locked = files.read_text(lockfile)
    if "yarn lockfile v1" not in locked[:200]:
        raise DoubtError("the lockfile is not one of Yarn 1")
    wanted = [("", version) for version in _LOCAL_IN_YARN_LOCK.findall(locked)]
    for package in ("", *packages):
        manifest = read_object(join(folder, package, MANIFEST))
        for field in _DEPENDENCY_FIELDS:
            wanted += [(package, str(version)) for version in table(manifest, field).values()]
    return {
        normpath(join(package, version.removeprefix("file:").removeprefix("link:")))
        for package, version in wanted
        if version.startswith(_LOCAL_PREFIXES)
    }


def _inputs_of_package(folder: str, package: str) -> dict[str, str]:
    path = join(package, MANIFEST)
    manifest = read_object(join(folder, path))
    # These run in the middle of the install, where we cannot tell their effects from the rest.
    has_scripts = any(name in table(manifest, "scripts") for name in ("preinstall", *LIFECYCLE))
    if has_scripts or os.path.exists(join(folder, package, "binding.gyp")):
        raise DoubtError(f"{package} has an install script")
    if "bin" in table(manifest, "directories"):
        raise DoubtError(f"{package} has a folder of programs")

    inputs = {path: _digest(join(folder, path))}
    declared = manifest.get("bin")
    for program in [declared] if isinstance(declared, str) else table(manifest, "bin").values():
        path = join(package, str(program))
        inputs[path] = _state_of_program(join(folder, path))
    return inputs


def _state_of_program(path: str) -> str:
    """A program is linked only if it exists, and then its mode and its first line are fixed."""
    if not os.path.isfile(path):
        return "absent"
    mode = stat.S_IMODE(os.stat(path).st_mode)
    with open(path, "rb") as file:
        first_line = file.readline(2048)
    if mode != 0o777 & ~files.UMASK or first_line.endswith(b"\r\n"):
        raise DoubtError(f"the install changes {path}")
    return "present"
