"""Building the libraries whose siblings use their output and not their sources."""

import os
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from os.path import basename, join
from typing import NamedTuple

from gitpolytree import files, hashing, text
from gitpolytree.errors import PolyError
from gitpolytree.git import excludes, listing
from gitpolytree.provision.installers import Language
from gitpolytree.provision.wiring import lockfiles, manifests, node_peers
from gitpolytree.provision.wiring.packages import Package, table
from gitpolytree.provision.wiring.work import WiringRound
from gitpolytree.sets import dependency_folders, install_times, wires
from gitpolytree.sets.model import Member
from gitpolytree.sets.wires import Build

_OFF = ("off", "false", "no", "none")
_SCRIPTS = ("build", "prepack")
_TOOLS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


class BuildStep(NamedTuple):
    folder: str  # in the member
    command: str


def build(
    work: WiringRound, member: Member, libraries: Sequence[Package], own_command: str
) -> bool:
    """Build what is missing or too old of a member's packages. Says whether anything ran."""
    paths = work.record.paths.member(member.name)
    last = {BuildStep(each.folder, each.command): each for each in wires.read_builds(paths)}
    steps = _steps(work, libraries, own_command)
    done = {step: last[step] for step in steps if step in last}
    has_run = False
    try:
        for step in steps:
            # A later step may bundle the output of an earlier one.
            if has_run or step not in done or wires.is_outdated(member, done[step]):
                done[step] = _run(work, member, step, done.get(step))
                has_run = True
    except PolyError as error:
        work.failed(member, f"{member.name} is not built for its siblings", error)
    if done != last:
        wires.write_builds(paths, list(done.values()))
    return has_run


def _steps(work: WiringRound, libraries: Sequence[Package], own_command: str) -> list[BuildStep]:
    if not libraries or own_command.lower() in _OFF:
        return []
    if own_command:
        return [BuildStep("", own_command)]
    steps = []
    for library in libraries:
        if library.language is Language.NODE:
            for package in node_peers.with_its_workspace(work, library):
                if _has_generated_entry(package) and (step := _own_script(package)):
                    steps.append(step)
    return list(dict.fromkeys(steps))


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(item)


def _entries(package: Package) -> list[str]:
    """The paths that an import can lead to. Each may lack its ending, or stop at a `*`."""
    content = manifests.json_in(package.file)
    named = [content.get(key) for key in ("main", "module", "types", "exports", "bin")]
    paths = [os.path.normpath(path.partition("*")[0]) for path in _strings_in(named)]
    return [path for path in paths or ["index"] if path != "."]


def _has_generated_entry(package: Package) -> bool:
    sources = listing.unignored_files(package.member.git, package.folder)

    def is_a_source(entry: str) -> bool:
        path = join(package.folder, entry)
        endings = ("", ".js", ".json", ".d.ts")
        is_a_file = any(path + ending in sources for ending in endings)
        return is_a_file or any(source.startswith(f"{path}/") for source in sources)

    return not all(is_a_source(entry) for entry in _entries(package))


def _own_script(package: Package) -> BuildStep | None:
    """The package's, or else that of its workspace's root."""
    tool = _TOOLS.get(basename(lockfiles.of(package) or ""), "npm")
    for folder in package.folders_upward():
        scripts = table(manifests.json_in(join(folder, "package.json")), "scripts")
        if name := next((name for name in _SCRIPTS if name in scripts), None):
            inside = folder.removeprefix(package.member.path).lstrip("/")
            return BuildStep(inside, shlex.join([tool, "run", name]))
    return None


def _run(work: WiringRound, member: Member, step: BuildStep, last: Build | None) -> Build:
    folder = join(member.path, step.folder)
    sources_before = wires.sources_of(member, step.folder)
    before = _stamps(member, folder)
    try:
        # pnpm would otherwise see our links, and install again before it runs a script.
        argv = ["sh", "-c", step.command]
        with install_times.recording(work.record.paths.member(member.name)):  # for its caches
            work.run(member, "build", argv, folder, pnpm_config_verify_deps_before_run="false")
    finally:
        after = _stamps(member, folder)
        written = {path: stamp for path, stamp in after.items() if before.get(path) != stamp}
        if not last:  # later on, a new file may be from someone who is working meanwhile
            unignored = listing.unignored_files(member.git, step.folder)
            _hide(member, [path for path in unignored if path in written], before)

    if edited := [path for path in sources_before if path in written]:
        events = work.runners[member.name].events
        events.warn(f"{member.name}: its build wrote {text.listing(edited)}, which git can see")
    sources = wires.sources_of(member, step.folder)
    # A build may skip an output that is up to date.
    earlier = last.outputs if last else {}
    outputs = {path: stamp for path, stamp in earlier.items() if after.get(path) == stamp} | written
    outputs = {path: outputs[path] for path in outputs.keys() - set(sources)}
    return Build(step.folder, step.command, hashing.digest(*sources), time.time(), outputs)


def _stamps(member: Member, folder: str) -> dict[str, str]:
    """Of each file below the folder, apart from dependencies and caches."""

    def is_ordinary(path: str) -> bool:
        return not dependency_folders.is_dependency_or_cache(join(folder, path))

    return {
        os.path.relpath(entry.path, member.path): wires.stamp(entry.path)
        for _, entry in files.walk(folder, is_ordinary)
        if not entry.is_dir(follow_symlinks=False)
    }


def _hide(member: Member, written: Sequence[str], before: Mapping[str, str]) -> None:
    """Keep new output out of `git status`, by the outermost folder that is new."""
    existed = {above for path in before for above in files.ancestors(path)}
    entries = set()
    for path in written:
        if new := [above for above in files.ancestors(path) if above not in existed]:
            entries.add(new[-1])
    if entries:
        excludes.add(member.clone, member.path, sorted(entries))


def missing_entry(package: Package) -> str | None:
    """The file that a Node package's `main` or `exports` names, if none of them is there."""
    entries = _entries(package)
    for entry in entries:
        path = join(package.path, entry)
        if any(os.path.exists(path + ending) for ending in ("", ".js", ".json", ".d.ts")):
            return None
    return entries[0] if entries and entries != ["index"] else None
