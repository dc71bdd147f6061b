"""All node_modules folders of a set as their installers left them, and the links planned there."""

import os
from collections.abc import Iterable
from functools import cache
from os.path import dirname, join

from gitpolytree import files
from gitpolytree.provision.wiring import node_modules
from gitpolytree.provision.wiring.node_modules import Place
from gitpolytree.provision.wiring.packages import Package
from gitpolytree.sets.model import Member


class Layout:
    """Our earlier links are looked through, so the plan does not depend on the one before."""

    def __init__(self, packages: Iterable[Package]) -> None:
        self.tops = {join(each.path, node_modules.NAME): each.member for each in packages}
        self._planned: dict[str, str] = {}
        self._places = cache(self._scan)

    def _scan(self, top: str) -> dict[str, list[Place]]:
        by_name: dict[str, list[Place]] = {}
        for place in node_modules.places(top):
            by_name.setdefault(place.name, []).append(place)
        return by_name

    def _top_of(self, path: str) -> str | None:
        return next((top for top in self.tops if files.is_within(path, top)), None)

    def original(self, path: str) -> str | None:
        """The real folder of what the installer put at this path."""
        top = self._top_of(path)
        return node_modules.as_installed(top, path) if top else None

    def installed_in(self, top: str, name: str) -> list[Place]:
        return [place for place in self._places(top).get(name, []) if self.original(place.path)]

    def installed_for(self, package: Package, folder: str, name: str) -> str | None:
        """Where the installer put the copy that is found from a folder of the package's member."""
        for above in files.ancestors(folder):
            path = join(above, node_modules.NAME, name)
            if files.is_within(above, package.member.path) and self.original(path):
                return path
        return None

    def same_copies(self, member: Member, path: str, name: str) -> list[str]:
        """Each place in the member that holds the same copy as this path."""
        found = []
        for top in (top for top, owner in self.tops.items() if owner == member):
            found += [place.path for place in self.installed_in(top, name)]
        return [each for each in found if self.original(each) == self.original(path)]

    def planned(self, path: str) -> str | None:
        return self._planned.get(path)

    def link(self, member: Member, path: str, folder: str) -> None:
        """The installer may have linked to that folder itself, as for `file:../library`."""
        if files.is_within(path, member.path) and self.original(path) != os.path.realpath(folder):
            self._planned[path] = folder

    def links_in(self, top: str) -> dict[str, str]:
        """Without those inside a package that is itself replaced."""
        return {
            path: folder
            for path, folder in self._planned.items()
            if files.is_within(path, top)
            and not any(above in self._planned for above in files.ancestors(dirname(path)))
        }
