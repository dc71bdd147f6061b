"""What landing a set has to know: its order, and who still pins a library from before the change.

This reads the manifests as they are now, so it also holds for a set that was never wired.
"""

import re
from os.path import join, relpath
from typing import NamedTuple

from gitpolytree.git import commits, reflog, refs, trees
from gitpolytree.provision import installers
from gitpolytree.provision.installers import Language
from gitpolytree.provision.wiring import lockfiles, manifests, matching, ranges
from gitpolytree.provision.wiring.lockfiles import Locked
from gitpolytree.provision.wiring.matching import Need, Providers
from gitpolytree.provision.wiring.packages import Package, Purpose
from gitpolytree.sets import wires
from gitpolytree.sets.model import Health, Member, Record


class OldPin(NamedTuple):
    library: str  # a member's name
    sentence: str


def _needs(record: Record) -> list[Need]:
    packages = []
    for member in record.writable:
        if member.health() is Health.OK:
            paths = manifests.find(member, installers.list_files(member.path))
            packages += manifests.read_all(member, paths)[0]
    providers = Providers(packages)
    found = []
    for package in packages:
        locked = matching.locked_here(package, providers)
        found += matching.needs_of(package, providers, locked)
    return found


def _in_order(record: Record, needs: list[Need]) -> list[Member]:
    libraries: dict[str, set[str]] = {member.name: set() for member in record.writable}
    to_run: dict[str, set[str]] = {member.name: set() for member in record.writable}
    for need in needs:
        libraries[need.dependent.member.name].add(need.library.member.name)
        if need.purpose in (Purpose.RUNNING, Purpose.PEER):
            to_run[need.dependent.member.name].add(need.library.member.name)
    return wires.in_order(record.writable, libraries, to_run)


def libraries_first(record: Record) -> list[Member]:
    return _in_order(record, _needs(record))


def old_pins_of_each(record: Record, members: list[Member]) -> dict[str, list[OldPin]]:
    """By member. The set's manifests are read once for all of them."""
    needs = _needs(record)
    order = [each.name for each in _in_order(record, needs)]
    return {member.name: _old_pins(member, needs, order) for member in members}


def _old_pins(member: Member, needs: list[Need], order: list[str]) -> list[OldPin]:
    """Only for a library that the set has changed, and that lands before the member."""
    earlier = order[: order.index(member.name)] if member.name in order else []
    found = []
    for need in needs:
        library = need.library
        is_its_own = need.dependent.member.name == member.name and need.is_direct
        if is_its_own and library.member.name in earlier and (sentence := _why_old(need)):
            found.append(OldPin(library.member.name, sentence))
    return list(dict.fromkeys(found))


class _LibraryWork(NamedTuple):
    """The set's work on a library."""

    start: str
    tip: str


def _change_to(library: Package) -> _LibraryWork | None:
    """Once the work has landed, a sync leaves no commit of its own. The reflog still has them."""
    member = library.member
    base = member.base_commit or member.first_commit
    tip = refs.commit_of(member.git, "HEAD")
    start = commits.merge_base(member.git, base, "HEAD")
    if start == tip:
        moves = reflog.read(member.clone_git, f"refs/heads/{member.branch}")
        made = [move.new for move in moves if move.message.startswith("commit")]
        tip = made[-1] if made else None
        start = commits.merge_base(member.git, member.first_commit, tip) if tip else None
        # Work that was thrown away, and not landed, has left the files as they were.
        if start and not _differs(library, start, "HEAD"):
            return None
    return _LibraryWork(start, tip) if start and tip and _differs(library, start, tip) else None


def _differs(library: Package, one: str, other: str) -> bool:
    return bool(trees.changes(library.member.git, one, other, f":(literal){library.folder}"))


def _why_old(need: Need) -> str | None:
    dependent, library = need.dependent, need.library
    change = _change_to(library)
    if not change:
        return None

    def sentence(file: str, pinned: str, target: str) -> str:
        where = join(dependent.member.name, relpath(file, dependent.member.path))
        return f"{where} pins {library.name} {pinned}; bump it to {target}"

    version = library.manifest.version
    with_the_change = f"that has the change to {library.member.name}"
    if ranges.excludes(library.language, need.wanted, version):
        return sentence(dependent.file, need.wanted, version)

    file, locked = _pin(need)
    if locked.commit:
        if not _predates(change, library, locked.commit):
            return None
        return sentence(file, f"at {locked.commit[:7]}", f"a commit {with_the_change}")
    if not locked.version or not _is_old_release(library, locked.version, change):
        return None
    if version and manifests.version_at(library, change.start) != version:
        return sentence(file, locked.version, version)
    return sentence(file, locked.version, f"a release {with_the_change}")


def _pin(need: Need) -> tuple[str, Locked]:
    """The file that decides which version is installed, and what it says."""
    dependent, name = need.dependent, need.library.name
    if dependent.language is Language.GO:
        for line in manifests.go_directives(dependent.file, "replace"):
            if line[0] == name and line[-1].startswith((".", "/")):
                return dependent.file, Locked("", "")
        pseudo_version = re.search(r"\d{14}-([0-9a-f]{12})", need.wanted)
        return dependent.file, Locked(need.wanted, pseudo_version[1] if pseudo_version else "")
    if locked := lockfiles.entries(dependent, [name]).get(name):
        return lockfiles.of(dependent) or "", locked
    equals = "=" if dependent.language is Language.RUST else "=*"
    exact = re.fullmatch(rf"{equals}(\d+(\.\d+)+)", need.wanted)
    return dependent.file, Locked(exact[1] if exact else "", lockfiles.commit_in(need.wanted))


def _predates(change: _LibraryWork, library: Package, revision: str) -> bool:
    """A commit that the library's branch does not have is a later one, such as its squash."""
    git = library.member.git
    commit = refs.commit_of(git, revision)
    if not commit or not commits.is_ancestor(git, commit, change.tip):
        return False
    return _differs(library, commit, change.tip)


def _is_old_release(library: Package, locked: str, change: _LibraryWork) -> bool:
    version = library.manifest.version
    if not version:  # it comes from a tag
        tags = (locked, f"v{locked}", join(library.folder, locked))
        return any(_predates(change, library, f"refs/tags/{tag}") for tag in tags)
    if locked == version:
        return manifests.version_at(library, change.start) == version
    return ranges.is_older(locked, version)
