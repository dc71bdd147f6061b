"""Giving a linked library the dependent's copy of each of its peer dependencies.

Node follows the link to the library, and looks for React from there. It would find the copy that
the library has for its own tests, and the app would run with two.
"""

import os
from collections.abc import Sequence
from os.path import join

from gitpolytree.provision.installers import Language
from gitpolytree.provision.wiring import manifests, node_modules
from gitpolytree.provision.wiring.matching import Need
from gitpolytree.provision.wiring.node_layout import Layout
from gitpolytree.provision.wiring.packages import Package, Purpose
from gitpolytree.provision.wiring.work import WiringRound
from gitpolytree.sets import wires


def with_its_workspace(work: WiringRound, library: Package) -> list[Package]:
    """The packages of its own member that the library runs with, and then the library."""
    ordered: list[Package] = []
    seen = {library}

    def visit(package: Package) -> None:
        for dependency in package.manifest.dependencies:
            for other in work.providers.all_named(Language.NODE, dependency.name):
                if other.member == library.member and other not in seen:
                    seen.add(other)
                    visit(other)
        ordered.append(package)

    visit(library)
    return ordered


def share(work: WiringRound, layout: Layout, need: Need, users: Sequence[str]) -> None:
    """Plan the links. `users` are the folders from which the library is imported."""
    for package in with_its_workspace(work, need.library):
        for name in _to_share(layout, package):
            if work.providers.all_named(Language.NODE, name):
                continue  # a member provides it, so both are wired to that
            # pnpm keeps what the project does not declare in a folder of its own.
            hoisted = join(need.dependent.nearest(node_modules.NAME) or "", ".pnpm")
            copies = [layout.installed_for(need.dependent, at, name) for at in (*users, hoisted)]
            if ours := next(filter(None, copies), None):
                _share_one(work, layout, need, package, name, ours)


def _to_share(layout: Layout, package: Package) -> list[str]:
    """Its peers, what has to match them, and any dependency that it has not installed."""
    dependencies = package.manifest.dependencies
    peers = [each.name for each in dependencies if each.purpose is Purpose.PEER]
    names = list(peers)
    for name, _, purpose, _ in dependencies:
        path = layout.installed_for(package, package.path, name)
        if purpose is Purpose.RUNNING and not path:
            names.append(name)
        elif purpose is Purpose.DEVELOPMENT and path:
            # react-dom refuses any React but that of its own version.
            its = manifests.installed_node_manifest(layout.original(path) or path).dependencies
            has_the_peer = any(each.purpose is Purpose.PEER and each.name in peers for each in its)
            is_companion = has_the_peer and name.startswith(tuple(f"{peer}-" for peer in peers))
            if is_companion or name.removeprefix("@types/") in peers:
                names.append(name)
    return list(dict.fromkeys(names))


def _share_one(
    work: WiringRound, layout: Layout, need: Need, package: Package, name: str, ours: str
) -> None:
    dependent = need.dependent
    folder = layout.planned(ours) or layout.original(ours) or ours
    if f"/{wires.OWN_FOLDER}/" in folder:
        folder = ours  # an earlier link replaced it, and it is about to come back
    its = layout.installed_for(package, package.path, name)
    path = its or join(package.path, node_modules.NAME, name)
    paths = layout.same_copies(package.member, its, name) if its else [path]

    # A library can have only one copy. So a second app gets that too, if it is the same version.
    if taken := layout.planned(path):
        if _version(layout, taken) != _version(layout, ours) or taken == folder:
            return
        member, folder = dependent.member, taken
        paths = layout.same_copies(member, ours, name)
    else:
        member = package.member
    if os.path.realpath(layout.original(path) or path) == folder or folder in paths:
        return
    for each in paths:
        layout.link(member, each, folder)
    work.watch(dependent.member, ours, *paths)
    work.watch(member, *paths)  # so that they are put back also when it is the last member

    for dependency in package.manifest.dependencies:
        if dependency.name == name and dependency.purpose is Purpose.PEER:
            work.check_supplied(need, name, dependency.wanted, _version(layout, ours))


def _version(layout: Layout, path: str) -> str:
    return manifests.installed_node_manifest(layout.original(path) or path).version
