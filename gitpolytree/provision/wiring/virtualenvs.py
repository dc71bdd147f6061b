"""A member's own virtualenv, and the .pth file that puts libraries first in it."""

import os
from collections.abc import Sequence
from glob import escape, glob
from os.path import dirname, join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.errors import PolyError
from gitpolytree.provision.wiring.packages import Package
from gitpolytree.provision.wiring.work import WiringRound
from gitpolytree.sets import dependency_folders, wires
from gitpolytree.sets.model import Member

MISSING = "_missing"  # holds what a library needs and the dependent has not installed
METADATA = ".metadata"  # in each target, for its .dist-info folders

_HOOK = join(dirname(__file__), "python_hook.txt")


class Virtualenv(NamedTuple):
    member: Member
    path: str
    site_packages: str

    @property
    def python(self) -> str:
        return join(self.path, "bin", "python")

    @property
    def hook(self) -> str:
        return join(self.site_packages, wires.PYTHON_HOOK)

    @property
    def own_folder(self) -> str:
        return join(self.path, wires.OWN_FOLDER)

    def target(self, name: str) -> str:
        return join(self.own_folder, name)

    def receipt(self, name: str) -> str:
        """It says what was installed into the target, once that has succeeded."""
        return join(self.target(name), ".installed")

    def activate(self, names: Sequence[str]) -> None:
        """Put these libraries first, and take out all others."""
        if not names:
            files.discard(self.hook)
            files.remove_tree(self.own_folder)
            return
        given = {
            "site_packages": self.site_packages,
            "libraries": [self.target(name) for name in names],
            "missing": self.target(MISSING),
        }
        # Python runs a line of a .pth file only if it starts with `import`.
        line = f"import sys; exec({files.read_text(_HOOK)!a}, {given!a})"
        files.write_if_changed(self.hook, f"# Written by git poly.\n{line}\n")
        for name in files.names_in(self.own_folder):
            if name not in (*names, MISSING):
                files.remove_tree(self.target(name))


def _at(member: Member, path: str) -> Virtualenv | None:
    """None also if a link leads out of it, because we write and delete in there."""
    found = sorted(glob(f"{escape(path)}/lib/*/site-packages"))
    if os.path.islink(path) or not dependency_folders.is_virtualenv(path) or not found:
        return None
    if os.path.islink(join(path, wires.OWN_FOLDER)) or not files.stays_within(found[-1], path):
        return None
    return Virtualenv(member, path, found[-1])


def near(package: Package) -> Virtualenv | None:
    """The one in the project's folder, or else in the nearest above it."""
    for folder in package.folders_upward():
        for name in (".venv", *files.names_in(folder)):
            if found := _at(package.member, join(folder, name)):
                return found
        if os.path.exists(join(folder, "poetry.lock")):
            break
    return None


def of_poetry(work: WiringRound, package: Package, *, is_needed: bool) -> Virtualenv | None:
    """The one that Poetry keeps for the project outside the worktree.

    Asking takes a second, so one that only has to be unwired is known by our file in it.
    """
    member = package.member
    if not os.path.exists(join(package.path, "poetry.lock")):
        return None
    if not is_needed:
        for path in wires.read(work.record, member).watched:
            if path.endswith(wires.PYTHON_HOOK) and not files.is_within(path, member.path):
                return _at(member, dirname(dirname(dirname(dirname(path)))))
        return None

    printed = work.run(member, "poetry env info", ["poetry", "env", "info", "--path"], package.path)
    found = _at(member, printed[-1]) if printed else None
    if not found:
        return None
    # Poetry names a project's virtualenv NAME-HASH-pyVERSION. Any other may be shared.
    is_its_own = "-py" in os.path.basename(found.path)
    if not is_its_own or work.record.was_sandboxed:
        raise PolyError("its virtualenv is outside the worktree, and may be shared")
    return found
