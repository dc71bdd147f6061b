"""Which of its siblings' packages a member depends on, directly or by way of others."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitpolytree.provision.installers import Language
from gitpolytree.provision.wiring import lockfiles
from gitpolytree.provision.wiring.packages import Package, Purpose


class Need(NamedTuple):
    """One project's dependency on one package of a sibling."""

    dependent: Package
    library: Package
    wanted: str = ""  # the range, if a manifest of the set declares one
    by: Package | None = None  # that manifest: the dependent's, or that of a library between them
    purpose: Purpose = Purpose.RUNNING
    alias: str = ""

    @property
    def is_direct(self) -> bool:
        return self.by == self.dependent


class Providers:
    """The packages of all members, by name."""

    def __init__(self, packages: Iterable[Package]) -> None:
        self._by_name: dict[tuple[Language, str], list[Package]] = {}
        for package in sorted(packages, key=lambda package: package.path.count("/")):
            if package.name:
                self._by_name.setdefault((package.language, package.name), []).append(package)

    def all_named(self, language: Language, name: str) -> list[Package]:
        """One for each member. Of two in one member, that is the one nearer to its top."""
        by_member: dict[str, Package] = {}
        for package in self._by_name.get((language, name), []):
            by_member.setdefault(package.member.name, package)
        return list(by_member.values())

    def for_dependent(self, dependent: Package, name: str) -> list[Package]:
        """Nothing if its own member has that package, because then a workspace supplies it."""
        found = self.all_named(dependent.language, name)
        return [] if any(each.member == dependent.member for each in found) else found

    def names_for(self, dependent: Package) -> set[str]:
        names = {name for language, name in self._by_name if language is dependent.language}
        return {name for name in names if self.for_dependent(dependent, name)}


def needs_of(dependent: Package, providers: Providers, installed: Iterable[str] = ()) -> list[Need]:
    """`installed` names what its lockfile or its install holds, whoever asked for that."""
    found = []
    for name, wanted, purpose, alias in dependent.manifest.dependencies:
        for library in providers.for_dependent(dependent, name):
            found.append(Need(dependent, library, wanted, dependent, purpose, alias))

    declared = {need.library for need in found}
    for name in sorted(installed):
        for library in providers.for_dependent(dependent, name):
            # A published package cannot depend on a private one, so it only shares the name.
            if library not in declared and not library.manifest.private:
                found.append(Need(dependent, library, purpose=Purpose.OPTIONAL))

    followed = set()
    for need in found:  # the list grows as the libraries' own needs are found
        if need.library in followed:
            continue
        followed.add(need.library)
        for name, wanted, purpose, _ in need.library.manifest.dependencies:
            if purpose in (Purpose.RUNNING, Purpose.PEER):
                for library in providers.for_dependent(dependent, name):
                    found.append(Need(dependent, library, wanted, need.library, need.purpose))
    return found


def libraries_of(needs: Sequence[Need]) -> list[Package]:
    return list(dict.fromkeys(need.library for need in needs))


def locked_here(package: Package, providers: Providers) -> list[str]:
    """The siblings' packages in this very folder's lockfile. A workspace's root answers for it."""
    if os.path.dirname(lockfiles.of(package) or "") != package.path:
        return []
    return list(lockfiles.entries(package, providers.names_for(package)))
