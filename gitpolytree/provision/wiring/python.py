"""Python: an editable install of each library, beside the published one and ahead of it.

Replacing the published package would not last, because `uv run` puts the locked version back.
So the library is installed into a folder of ours in the virtualenv, where no installer looks, and
a .pth file has Python look there first.
"""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from glob import escape, glob
from os.path import basename, join
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from gitpolytree import files
from gitpolytree.errors import PolyError
from gitpolytree.provision.installers import Language
from gitpolytree.provision.wiring import lockfiles, matching, python_install, virtualenvs
from gitpolytree.provision.wiring.matching import Need
from gitpolytree.provision.wiring.packages import Package, table, word, words
from gitpolytree.provision.wiring.python_manifests import files_in
from gitpolytree.provision.wiring.virtualenvs import Virtualenv
from gitpolytree.provision.wiring.work import CHECKING, WiringRound

_PROBE = join(os.path.dirname(__file__), "python_probe.txt")
_ANSWER = "resolved: "


class Wired(NamedTuple):
    virtualenv: Virtualenv
    needs: list[Need]


def connect(work: WiringRound) -> list[Wired]:
    """The projects of a workspace share one virtualenv."""
    by_virtualenv: dict[Virtualenv, list[Need]] = {}
    for dependent in work.dependents(Language.PYTHON):
        virtualenv = virtualenvs.near(dependent)
        installed = _brought_in(work, dependent, virtualenv)
        needs = work.accepted(matching.needs_of(dependent, work.providers, installed))
        if needs:
            work.watch(dependent.member, *files_in(dependent.path))
        with work.attempting(needs):
            virtualenv = virtualenv or virtualenvs.of_poetry(work, dependent, is_needed=bool(needs))
            if virtualenv:
                by_virtualenv.setdefault(virtualenv, []).extend(needs)
            elif needs:
                work.watch(dependent.member, join(dependent.path, ".venv"))
                if lockfiles.of(dependent):
                    work.not_installed(needs)
                else:
                    work.not_wired(
                        needs, "it has no virtualenv of its own; poly.install can make one"
                    )

    return [_connect_one(work, each, needs) for each, needs in by_virtualenv.items()]


def _brought_in(work: WiringRound, dependent: Package, virtualenv: Virtualenv | None) -> set[str]:
    """What is locked or installed in this very folder. A workspace's root answers for that."""
    names = set(matching.locked_here(dependent, work.providers))
    if virtualenv and os.path.dirname(virtualenv.path) == dependent.path:
        for path in glob(f"{escape(virtualenv.site_packages)}/*.*-info"):
            names.add(canonicalize_name(basename(path).rpartition(".")[0].partition("-")[0]))
    return names


def _connect_one(work: WiringRound, virtualenv: Virtualenv, needs: list[Need]) -> Wired:
    installed = []
    for library in matching.libraries_of(needs):
        work.watch(virtualenv.member, *files_in(library.path))
        with work.attempting([need for need in needs if need.library == library]):
            python_install.install(work, virtualenv, library)
            work.watch(virtualenv.member, virtualenv.receipt(library.name))
            installed.append(library)

    needs = [need for need in needs if need.library in installed]
    with work.attempting(needs):
        virtualenv.activate([library.name for library in installed])
    if needs:
        work.watch(virtualenv.member, virtualenv.hook)
    return Wired(virtualenv, needs)


def check(work: WiringRound, wired: Sequence[Wired]) -> None:
    for virtualenv, needs in wired:
        if needs:
            with work.attempting(needs):
                _check_one(work, virtualenv, needs)


def _probe(
    work: WiringRound, virtualenv: Virtualenv, needs: Sequence[Need]
) -> Mapping[str, object]:
    """Ask the dependent's own Python. It imports none of the library, which may be broken now."""
    libraries = {
        library.name: [library.path, virtualenv.target(library.name)]
        for library in matching.libraries_of(needs)
    }
    probe = join(virtualenv.own_folder, "probe.py")  # a sandbox cannot read it where it is
    files.write(probe, files.read_text(_PROBE))
    argv = [virtualenv.python, "-B", probe, json.dumps(libraries)]
    for line in work.run(virtualenv.member, CHECKING, argv, needs[0].dependent.path):
        if line.startswith(_ANSWER):
            with suppress(ValueError):
                return table(json.loads(line.removeprefix(_ANSWER)))
    raise PolyError("its Python gave no answer")


def _check_one(work: WiringRound, virtualenv: Virtualenv, needs: Sequence[Need]) -> None:
    answer = _probe(work, virtualenv, needs)
    libraries = matching.libraries_of(needs)
    present = {*table(answer, "versions"), *table(answer, "libraries")}
    missing = [
        str(requirement)
        for library in libraries
        for requirement in _requirements(answer, library)
        if canonicalize_name(requirement.name) not in present
    ]
    python_install.install_missing(work, virtualenv, sorted(missing), needs[0].dependent)

    for need in needs:
        found = table(answer, "libraries", need.library.name)
        modules = {name: word(path) for name, path in table(found, "modules").items()}
        own = (need.library.path, virtualenv.target(need.library.name))
        astray = [
            f"`import {name}` finds {files.shorten(path) if path else 'nothing'}"
            for name, path in modules.items()
            if not path or not any(files.stays_within(path, folder) for folder in own)
        ]
        if astray or not modules:
            work.not_wired([need], astray[0] if astray else "no module of it was found")
            continue
        work.resolved(need, word(found.get("version")) or need.library.manifest.version)
        _check_its_requirements(work, need, answer)


def _requirements(answer: Mapping[str, object], library: Package) -> list[Requirement]:
    """What the library needs under the dependent's Python."""
    machine = {name: word(value) for name, value in table(answer, "machine").items()}
    found = []
    for line in words(table(answer, "libraries", library.name).get("requires")):
        with suppress(InvalidRequirement):
            requirement = Requirement(line)
            if not requirement.marker or requirement.marker.evaluate(machine | {"extra": ""}):
                requirement.marker = None
                found.append(requirement)
    return found


def _check_its_requirements(work: WiringRound, need: Need, answer: Mapping[str, object]) -> None:
    for requirement in _requirements(answer, need.library):
        name = canonicalize_name(requirement.name)
        if name not in table(answer, "libraries"):
            version = word(table(answer, "versions").get(name))
            work.check_supplied(need, name, str(requirement.specifier), version)
