"""Which siblings' code each member uses, as it was last checked, and the builds made for that."""

import os
import stat
from collections.abc import Collection, Iterable, Mapping, Sequence
from os.path import join
from typing import NamedTuple

from gitpolytree import files, hashing, text
from gitpolytree.git import listing
from gitpolytree.sets import stored
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.paths import MemberPaths
from gitpolytree.sets.stored import Fields

# Our folder inside a virtualenv or a node_modules. It holds nothing that cannot be made again.
OWN_FOLDER = ".git-poly"
PYTHON_HOOK = "_git_poly_wires.pth"

_MARK = "Written by git poly, and left alone once you edit it. Checksum:"
_NOT_SOURCES = (".md", ".rst")


class Wires(NamedTuple):
    uses: list[str]  # the members whose code this one was seen to resolve
    problems: list[str]  # whole sentences, each of which names the member
    needs: list[str]  # the members that it depends on, wired or not
    needs_to_run: list[str]  # those of them that are not only for its tests or tools
    watched: dict[str, str]  # the stamp of each file whose change would affect a wire
    inputs: str = ""  # a digest of all that decided the wiring; empty if it is to be tried again
    doubt: str = ""  # that one of the problems which says that `uses` may no longer be true


class Build(NamedTuple):
    """The last build of one folder of a library."""

    folder: str
    command: str
    sources: str  # a digest of the names of its source files
    ended: float
    outputs: dict[str, str]  # the stamp of each file that it wrote, by its path in the member


def _paths(record: Record, member: Member) -> MemberPaths:
    return record.paths.member(member.name)


def read(record: Record, member: Member) -> Wires:
    def build(fields: Fields) -> Wires:
        return Wires(
            uses=[name for name in fields.list_of("uses", str) if record.member(name)],
            problems=fields.list_of("problems", str),
            needs=fields.list_of("needs", str),
            needs_to_run=fields.list_of("needs_to_run", str),
            watched=fields.dict_of("watched", str),
            inputs=fields.optional("inputs", str) or "",
        )

    found = stored.read_cache(_paths(record, member).wires, build)
    if found.uses and _has_changed(found):
        doubt = (
            f"{member.name} may no longer use {text.listing(found.uses)}, "
            f"because its dependencies have changed; wire it again: {catch_up_command(record)}"
        )
        return found._replace(problems=[*found.problems, doubt], doubt=doubt)
    if found.problems and _has_changed(found):  # they were found before that change
        again = f"wire it again: {catch_up_command(record)}"
        doubt = f"{member.name} was not fully wired, and its dependencies have changed; {again}"
        return found._replace(problems=[doubt], doubt=doubt)
    return found


def catch_up_command(record: Record) -> str:
    """It installs, wires and builds whatever is due."""
    return text.command("link", record.name, "--no-launch")


def write(record: Record, member: Member, wires: Wires) -> None:
    data = {
        "uses": wires.uses,
        "problems": wires.problems,
        "needs": wires.needs,
        "needs_to_run": wires.needs_to_run,
        "watched": wires.watched,
        "inputs": wires.inputs,
    }
    stored.write(_paths(record, member).wires, data, durable=False)


def stamp(path: str) -> str:
    """Words that change when the file or link does. They are empty if nothing is there."""
    try:
        facts = os.lstat(path)
        if stat.S_ISLNK(facts.st_mode):
            return f"link to {os.readlink(path)}"
    except OSError:
        return ""
    return "folder" if stat.S_ISDIR(facts.st_mode) else f"{facts.st_size} {facts.st_mtime_ns}"


def stamps(paths: Iterable[str]) -> dict[str, str]:
    return {path: stamp(path) for path in paths}


def _has_changed(wires: Wires) -> bool:
    return stamps(wires.watched) != wires.watched


def is_due(record: Record, member: Member) -> bool:
    """Whether a reinstall or an edited manifest has left the next `link` something to wire."""
    return _has_changed(read(record, member))


def libraries_first(record: Record) -> list[Member]:
    """The writable members in the order that their last wiring found."""
    found = {member.name: read(record, member) for member in record.writable}
    needs = {name: wires.needs for name, wires in found.items()}
    to_run = {name: wires.needs_to_run for name, wires in found.items()}
    return in_order(record.writable, needs, to_run)


def in_order(
    members: Sequence[Member],
    needs: Mapping[str, Collection[str]],
    needs_to_run: Mapping[str, Collection[str]],
) -> list[Member]:
    """Each member after those that it depends on, and otherwise as they were."""
    waiting = {member.name: member for member in members}
    ordered = []
    while waiting:
        free = [name for name in waiting if waiting.keys().isdisjoint(needs[name])]
        # A library's tests may use the app. In such a circle, what it needs to run decides.
        runnable = [name for name in waiting if waiting.keys().isdisjoint(needs_to_run[name])]
        wanted = {library for name in waiting for library in needs[name]}
        in_circle = [name for name in (*runnable, *waiting) if name in wanted]
        ordered.append(waiting.pop((free or in_circle)[0]))
    return ordered


def read_builds(paths: MemberPaths) -> list[Build]:
    def one(fields: Fields) -> Build:
        return Build(
            folder=fields.get("folder", str),
            command=fields.get("command", str),
            sources=fields.get("sources", str),
            ended=fields.time("ended"),
            outputs=fields.dict_of("outputs", str),
        )

    def build(fields: Fields) -> list[Build]:
        return [one(child) for child in fields.children("builds")]

    return stored.read_cache(paths.builds, build)


def write_builds(paths: MemberPaths, builds: Sequence[Build]) -> None:
    rows = [
        {
            "folder": build.folder,
            "command": build.command,
            "sources": build.sources,
            "ended": build.ended,
            "outputs": build.outputs,
        }
        for build in builds
    ]
    stored.write(paths.builds, {"builds": rows}, durable=False)


def sources_of(member: Member, folder: str) -> list[str]:
    """The files that a build of this folder may read."""
    paths = listing.unignored_files(member.git, folder)
    sources = [path for path in paths if not path.endswith(_NOT_SOURCES)]
    return sorted(path for path in sources if os.path.lexists(join(member.path, path)))


def _is_deleted(member: Member, build: Build) -> bool:
    is_there = [files.modified(join(member.path, path)) for path in build.outputs]
    return bool(is_there) and not any(is_there)


def is_outdated(member: Member, build: Build) -> bool:
    """The user, or a watcher, may have built it again since we did."""
    if _is_deleted(member, build):
        return True
    written = [files.modified(join(member.path, path)) for path in build.outputs]
    sources = sources_of(member, build.folder)
    built = max([build.ended, *written])
    if built == build.ended and hashing.digest(*sources) != build.sources:
        return True
    return any(files.modified(join(member.path, path)) > built for path in sources)


def outdated_builds(record: Record, member: Member) -> list[str]:
    """A sentence for each build of this library that its siblings use, and that is too old."""
    builds = read_builds(record.paths.member(member.name))
    if not builds or member.health() is not Health.OK:
        return []
    if not any(member.name in read(record, other).uses for other in record.writable):
        return []
    sentences = []
    again = f"build it again: {catch_up_command(record)}"
    for build in builds:
        if is_outdated(member, build):
            where = join(member.name, build.folder).rstrip("/")
            fault = "was deleted" if _is_deleted(member, build) else "is older than its sources"
            sentences.append(f"the build of {where} {fault}; {again}")
    return sentences


def warnings_before_running(record: Record, members: Sequence[Member]) -> list[str]:
    """Why a command in these members may not see their siblings' code as it is now."""
    doubts = []
    reached = list(members)
    libraries: dict[Member, None] = {}
    for member in reached:  # it grows, because a library may use another
        found = read(record, member)
        if found.doubt:
            doubts.append(found.doubt)
        used = [other for other in record.writable if other.name in found.uses]
        libraries |= dict.fromkeys(used)
        reached += [other for other in used if other not in reached]
    return doubts + [line for library in libraries for line in outdated_builds(record, library)]


def with_mark(content: str, comment: str) -> str:
    """The content under a first line by which `is_marked` knows it."""
    return f"{comment} {_MARK} {hashing.digest(content)[:12]}\n{content}"


def is_marked(path: str) -> bool:
    """Whether this is a go.work or a Cargo config just as we wrote it."""
    if os.path.islink(path) or not os.path.isfile(path):
        return False
    first_line, _, content = files.read_text(path).partition("\n")
    return first_line.endswith(f"{_MARK} {hashing.digest(content)[:12]}")


def made_by_wiring(paths: MemberPaths, top: str, among: Iterable[str]) -> set[str]:
    """Those of the files of the worktree at `top` that wiring wrote, and would write again."""
    outputs: dict[str, str] = {}
    for build in read_builds(paths):
        outputs |= build.outputs

    def is_ours(path: str) -> bool:
        if path in outputs:
            return stamp(join(top, path)) == outputs[path]
        if path.endswith(("go.work", "go.work.sum", ".cargo/config.toml")):
            return is_marked(join(top, path.removesuffix(".sum")))
        return False

    return {path for path in among if is_ours(path)}


class NodeLinks(NamedTuple):
    """What we did in one node_modules. It is kept in there, so it goes when that folder does."""

    targets: dict[str, str]  # the text of each of our links, by its path in the folder
    changed: list[str]  # every path whose times we have changed


def node_links_file(node_modules: str) -> str:
    return join(node_modules, OWN_FOLDER, "links.json")


def read_node_links(node_modules: str) -> NodeLinks:
    def build(fields: Fields) -> NodeLinks:
        return NodeLinks(fields.dict_of("targets", str), fields.list_of("changed", str))

    path = node_links_file(node_modules)
    return stored.read_cache(path, build) if os.path.isfile(path) else NodeLinks({}, [])


def write_node_links(node_modules: str, links: NodeLinks) -> None:
    data = {"targets": links.targets, "changed": links.changed}
    stored.write(node_links_file(node_modules), data, durable=False)


def changed_by_wiring(node_modules: str) -> dict[str, float]:
    """The paths in a node_modules that wiring changed, each with the time at which it ended."""
    ended = files.modified(node_links_file(node_modules))
    return dict.fromkeys(read_node_links(node_modules).changed, ended)


def is_wiring_in_virtualenv(path: str) -> bool:
    """For a path in a virtualenv."""
    return files.is_within(path, OWN_FOLDER) or path.endswith(f"/site-packages/{PYTHON_HOOK}")
